package control

import "github.com/understudy-db/understudy/server/internal/engine"

// Spawn forks the scope's servers, from a snapshot or for "" empty, and returns the port of the first fork:
// its TLS port if secure is set, or if it has no other.
func (s Scope) Spawn(snapshot string, secure bool) (port int, err error) {
	s.inspect(s.Members()[0], func(p *Panel) { port = p.listensOn(secure) })
	if port == 0 {
		return 0, engine.Error("ERR this server has no TCP port, so one that it spawned could not be reached")
	}
	var fork *engine.Engine
	if s.Node == nil {
		fork, err = s.Group.Spawn(snapshot)
	} else {
		err = s.Each(func(p *Panel) (err error) {
			fork, err = p.Host.Spawn(snapshot)
			return err
		})
	}
	if err != nil {
		return 0, err
	}
	fork.Inspect(func(bool) { port = Of(fork).listensOn(secure) })
	return port, nil
}

// Ports lists one for each of the scope's servers, of the kind that Spawn gives. A member that has no socket has a made-up one.
func (s Scope) Ports(secure bool) (ports []int) {
	for _, e := range s.Members() {
		s.inspect(e, func(p *Panel) {
			port := p.listensOn(secure)
			if port == 0 && p.Group != nil {
				port = p.Group.portOf(e)
			}
			ports = append(ports, port)
		})
	}
	return ports
}

func (p *Panel) listensOn(secure bool) (port int) {
	cfg := p.engine.Config
	if cfg.Port == 0 || secure && cfg.TLS.Port != 0 {
		return cfg.TLS.Port
	}
	return cfg.Port
}
