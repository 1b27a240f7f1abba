package server

import (
	"cmp"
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

	Command string  // such as "SET", "CLIENT LIST" or the ACL category "@write", or several with commas between
	Key     string  // a pattern for any of its keys
	Client  string  // a pattern for the name that CLIENT SETNAME gave
	Count   int     // strike so many times; 0 is until cleared
	Rate    float64 // strike this share of the matching commands, as the seed draws them; 0 is all
}

// Inject arms a fault. It does not touch [Server.Do].
func (s *Server) Inject(f Fault) error { return inject(s.scope(), f) }

func inject(scope control.Scope, f Fault) error {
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
	return scope.Inject(fault, false)
}

// A FaultStatus is a fault that has been injected, and what it has done.
type FaultStatus struct {
	Fault  Fault
	Port   int  // of the node, if it is one node's own in a group
	Struck int  // the times so far
	Active bool // false once it has reached its Count
}

// Faults lists those that have been injected since they were last cleared, oldest first.
func (s *Server) Faults() []FaultStatus { return faults(s.scope()) }

func faults(scope control.Scope) (list []FaultStatus) {
	all, err := scope.Faults()
	must(err)
	for _, f := range all {
		list = append(list, FaultStatus{Port: f.Port, Struck: f.Struck, Active: f.Active, Fault: Fault{
			Error: f.Error, Delay: f.Delay, Hang: f.Action == control.Hang, Drop: f.Action == control.Drop, DropReply: f.Action == control.DropReply,
			Command: f.Command, Key: f.Key, Client: f.Client, Count: f.Count, Rate: f.Rate,
		}})
	}
	return list
}

// UnusedFaults describes the faults that have never struck, even those that were cleared, and those of forks that have closed.
// It tells of each only once, and works after Close. [Run] logs the rest when the test ends, since they proved nothing.
func (s *Server) UnusedFaults() []string { return s.scope().TakeUnused() }

func (s *Server) logUnusedFaults(t TB) {
	for _, fault := range s.UnusedFaults() {
		t.Logf("understudy: this fault never struck, so it tested nothing: %s", fault)
	}
}

// ClearFaults ends every fault, every Intercept and any outage. Delayed replies are sent, and hung or held commands run.
func (s *Server) ClearFaults() error { return clearFaults(s.scope()) }

func clearFaults(scope control.Scope) error { return cmp.Or(scope.ClearFaults(), scope.EndOutage()) }

// Outage drops every connection and refuses new ones, until ClearFaults, Restart or Reset. The server keeps its port and all it holds.
func (s *Server) Outage() error { return s.scope().Outage(0, nil) }

// Restart is a new server process on the same port. Connections, cached scripts and changes to
// settings and users are lost; keys and functions are too, unless keepData is set.
func (s *Server) Restart(keepData bool) error { return s.scope().Restart(keepData, nil) }
