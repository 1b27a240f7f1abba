package server

import (
	"net"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/config"
)

// listen opens the configured sockets, and serves them once all are open.
func (s *Server) listen(cfg *config.Config) error {
	s.addr.IP = net.IPv4(127, 0, 0, 1)
	if cfg.Port == 0 && !cfg.PortAuto {
		return nil
	}
	var listeners []net.Listener
	defer func() {
		for _, l := range listeners {
			s.transport.Serve(l)
		}
	}()
	for _, bind := range cfg.Bind {
		host, optional := strings.CutPrefix(bind, "-")
		l, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(cfg.Port)))
		if err != nil && !optional {
			return err
		}
		if err == nil {
			if listeners = append(listeners, l); len(listeners) == 1 {
				s.addr = *l.Addr().(*net.TCPAddr)
				cfg.Port = s.addr.Port
			}
		}
	}
	return nil
}
