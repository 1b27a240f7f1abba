package control

import (
	"cmp"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/trace"
)

const errDown engine.Error = "ERR the server is down; TEST OUTAGE END or TEST RESTART brings it back"

// Outage drops every client and refuses new ones, until it is ended. The client that asked, if any, stays connected, and can send only TEST.
func (p *Panel) Outage(asker *engine.Client) error {
	if err := p.Host.Listen(false); err != nil {
		return err
	}
	p.outageEnd.Stop()
	p.engine.Down, p.outage = true, nil
	p.Log.Note(trace.Outage, "an outage began")
	p.dropClients(asker)
	p.Faults.setDown(true)
	return nil
}

// EndOutage takes connections again, at the same address.
func (p *Panel) EndOutage() error {
	if !p.engine.Down {
		return nil
	}
	if err := p.Host.Listen(true); err != nil {
		return err
	}
	p.outageEnd.Stop()
	p.engine.Down = false
	p.Log.Note(trace.Outage, "the outage ended")
	p.Faults.setDown(false)
	return nil
}

func (p *Panel) dropClients(spared *engine.Client) {
	for _, cl := range p.engine.Clients() {
		if cl != spared {
			cl.Kill()
		}
	}
}

// Restart is a new process on the same port: it has no clients but asker, no scripts or changes to settings and
// users, and has the keys and functions only if keepData is set. The clock, faults and log carry on.
func (p *Panel) Restart(keepData bool, asker *engine.Client) error {
	if keepData {
		p.Log.Note(trace.Outage, "restarted")
	} else {
		p.Log.Note(trace.Outage, "restarted without its data")
	}
	p.dropClients(asker)
	p.reboot()
	p.engine.Restarts++
	p.engine.OutdateRequests(asker) // of Go callers, who have no connection to lose
	var err error
	if keepData {
		err = p.restartStates()
	} else {
		err = p.replaceData(emptySnapshot())
	}
	if err != nil {
		return err
	}
	return p.EndOutage()
}

// Strikes reports whether an outage or a restart of the scope takes in a server. Those of a whole group spare its sentinels.
func (s Scope) Strikes(e *engine.Engine) bool {
	return s.Node == e || s.Node == nil && !e.Served.Sentinel
}

// inOrder is Each for the replicas first, or else for them last.
func (s Scope) inOrder(replicasFirst bool, control func(*Panel) error) error {
	done := map[*Panel]bool{}
	pass := func(last bool) error {
		return s.Each(func(p *Panel) error {
			if done[p] || !last && p.engine.IsReplica != replicasFirst {
				return nil
			}
			done[p] = true
			return control(p)
		})
	}
	return cmp.Or(pass(false), pass(true))
}

// Outage is Panel.Outage on each server that the scope strikes, for d of real time or for 0 until it is ended.
// Replicas go down first and come back last, so that none can take over from a primary meanwhile.
func (s Scope) Outage(d time.Duration, asker *engine.Client) error {
	this := &timedOutage{Scope{Group: s.Group, Node: s.Node}}
	return s.inOrder(true, func(p *Panel) error {
		if !s.Strikes(p.engine) {
			return nil
		}
		err := p.Outage(asker)
		if err == nil && d > 0 {
			p.outage, p.outageEnd = this, p.engine.After(d, func() { p.engine.Go(this.end) })
		}
		return err
	})
}

// A timedOutage is ended for all its servers by whichever's timer comes first, unless one has had another since.
type timedOutage struct{ scope Scope }

func (o *timedOutage) end() {
	_ = o.scope.inOrder(false, func(p *Panel) error { // one that has closed has nothing to end
		if p.outage != o {
			return nil
		}
		if err := p.EndOutage(); err != nil {
			p.engine.Log.Warningf("The outage cannot end: %v", err)
		}
		return nil
	})
}

// EndOutage is Panel.EndOutage on each server. Replicas go last, so that they find their primaries.
func (s Scope) EndOutage() error {
	ended := false
	err := s.inOrder(false, func(p *Panel) error {
		ended = ended || p.engine.Down
		return p.EndOutage()
	})
	if ended {
		s.settle()
	}
	return err
}

// Restart is Panel.Restart on each server that the scope strikes.
func (s Scope) Restart(keepData bool, asker *engine.Client) error {
	defer s.settle()
	return s.inOrder(false, func(p *Panel) error {
		if !s.Strikes(p.engine) {
			return nil
		}
		return p.Restart(keepData, asker)
	})
}
