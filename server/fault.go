package server

import (
	"errors"
	"time"

	"github.com/understudy-db/understudy/server/internal/control"
)

// A Fault is a failure for clients to meet. Set one action, and any filters; a command must match them all.
type Fault struct {
	Error     string        // reply with this; "LOADING", "READONLY", "OOM" and the like stand for Redis's texts
	Delay     time.Duration // run the command, and reply this much later
	Hang      bool          // neither run nor answer it until faults are cleared
	Drop      bool          // close the connection before it runs
	DropReply bool          // close the connection after it ran, in place of its reply

	Command string  // such as "SET" or "CLIENT LIST"
	Key     string  // a pattern for any of its keys
	Client  string  // a pattern for the name that CLIENT SETNAME gave
	Count   int     // strike so many times; 0 is until cleared
	Rate    float64 // strike this share of the matching commands, as the seed draws them; 0 is all
}

// Inject arms a fault. It does not touch [Server.Do].
func (s *Server) Inject(f Fault) error {
	fault := control.Fault{Error: f.Error, Delay: f.Delay, Command: f.Command, Key: f.Key, Client: f.Client, Count: f.Count, Rate: f.Rate}
	actions := 0
	for action, set := range [...]bool{control.Fail: f.Error != "", control.Delay: f.Delay != 0, control.Hang: f.Hang, control.Drop: f.Drop, control.DropReply: f.DropReply} {
		if set {
			fault.Action = control.Action(action)
			actions++
		}
	}
	if actions != 1 {
		return errors.New("understudy: a Fault needs exactly one of Error, Delay, Hang, Drop and DropReply")
	}
	return control.With(s.engine, func(p *control.Panel) error { return p.Faults.Add(fault) })
}

// ClearFaults ends every fault, and any outage. Delayed replies are sent, and hung commands run.
func (s *Server) ClearFaults() error {
	return control.With(s.engine, func(p *control.Panel) error {
		p.Faults.Clear()
		return p.EndOutage()
	})
}

// Outage drops every connection and refuses new ones, until ClearFaults, Restart or Reset. The server keeps its port and all it holds.
func (s *Server) Outage() error {
	return control.With(s.engine, func(p *control.Panel) error { return p.Outage(0, nil) })
}

// Restart is a new server process on the same port. Connections, cached scripts and changes to
// settings and users are lost; keys and functions are too, unless keepData is set.
func (s *Server) Restart(keepData bool) error {
	return control.With(s.engine, func(p *control.Panel) error { return p.Restart(keepData, nil) })
}
