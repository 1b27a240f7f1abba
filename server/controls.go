package server

import (
	"errors"
	"fmt"
	"time"

	"github.com/understudy-db/understudy/server/internal/control"
)

// everywhere applies a control to the server, and to the others of its cluster or replica set.
func (s *Server) everywhere(apply func(*control.Panel) error) error {
	return control.Everywhere(s.engine, apply)
}

// must is for controls that can fail only through a mistake in the calling code, or harmlessly on a closed server.
func must(err error) {
	if err != nil && err != control.ErrClosed {
		panic("understudy: " + err.Error())
	}
}

// Advance moves the server's clock forward by d. When it returns, the keys that fell due have expired, their
// events are sent, and blocked clients have timed out. It panics if d is negative. The clock also runs by itself.
func (s *Server) Advance(d time.Duration) {
	must(s.everywhere(func(p *control.Panel) error { return p.Advance(d) }))
}

// SetTime sets the clock; setting it later is advancing it. It panics unless t is in the years 1970 to 9999.
func (s *Server) SetTime(t time.Time) {
	must(s.everywhere(func(p *control.Panel) error { return p.SetTime(t) }))
}

// Freeze stops the clock, except for Advance and SetTime. Blocking timeouts still end in real time.
func (s *Server) Freeze() { must(s.everywhere((*control.Panel).Freeze)) }

// Resume lets a frozen clock run on from where it stands.
func (s *Server) Resume() { must(s.everywhere((*control.Panel).Resume)) }

// Reset makes the server as it started: its data, scripts, users, settings and clock. Blocked
// clients time out and faults are cleared. Connections, snapshots and forks stay.
func (s *Server) Reset() error { return s.everywhere((*control.Panel).Reset) }

// Snapshot records the keys, the functions and the clock under a name, in microseconds whatever their size.
func (s *Server) Snapshot(name string) error {
	return s.everywhere(func(p *control.Panel) error { return p.Snapshot(name) })
}

// Restore goes back to a snapshot, clock included, so that its TTLs hold.
func (s *Server) Restore(name string) error {
	return s.everywhere(func(p *control.Panel) error { return p.Restore(name) })
}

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

// AwaitBlocked waits until at least n clients, or for 0 none, are blocked on a key.
func (s *Server) AwaitBlocked(key string, n int, timeout time.Duration) error {
	return s.await(control.Condition{Name: key, Clients: n}, timeout)
}

// AwaitSubscribed waits until at least n clients, or for 0 none, would get a message sent to a channel.
func (s *Server) AwaitSubscribed(channel string, n int, timeout time.Duration) error {
	return s.await(control.Condition{Subscribed: true, Name: channel, Clients: n}, timeout)
}

func (s *Server) await(condition control.Condition, timeout time.Duration) error {
	outcome := make(chan error, 1)
	err := control.With(s.engine, func(p *control.Panel) error {
		p.Await(condition, timeout, nil, func(_ int, err error) { outcome <- err })
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case err = <-outcome:
		return err
	case <-s.done:
		return control.ErrClosed
	}
}

// Record is an option that keeps the last 10,000 commands of clients, for [Server.Commands].
// If a test fails, [Run] prints the last of them, and the data.
func Record() Option {
	return func(s *settings) error {
		s.record = true
		return nil
	}
}

// A Command is one request that a client sent.
type Command struct {
	Client int64    // as CLIENT ID tells
	Name   string   // as CLIENT SETNAME gave
	DB     int      // the selected database
	Script bool     // a script sent it
	Args   []string // without passwords, and cut short past 4 KB
	Error  string   // the reply, if it failed or was refused
}

// String gives the command as redis-cli would take it, followed by any error.
func (c Command) String() string {
	var line []byte
	for i, arg := range c.Args {
		if i > 0 {
			line = append(line, ' ')
		}
		line = control.AppendWord(line, []byte(arg))
	}
	if c.Error != "" {
		line = fmt.Appendf(line, " -> %q", c.Error)
	}
	return string(line)
}

// Commands returns what has been recorded since the start or the last Reset, oldest first.
// Recording is off without the [Record] option or TEST LOG ON.
func (s *Server) Commands() (commands []Command) {
	must(control.With(s.engine, func(p *control.Panel) error {
		for _, entry := range p.Log.Entries() {
			commands = append(commands, Command(entry))
		}
		return nil
	}))
	return commands
}

// Show lists the keys that match a pattern, with their values, for people to read.
func (s *Server) Show(pattern string) (listing string) {
	must(control.With(s.engine, func(p *control.Panel) error {
		listing = string(p.Show(pattern))
		return nil
	}))
	return listing
}

// explain prints what a failed test did to the server.
func (s *Server) explain(t TB) {
	const shown = 200
	commands := s.Commands()
	report := fmt.Appendf(nil, "understudy: the last %d of %d recorded commands:\n", min(len(commands), shown), len(commands))
	for _, c := range commands[max(0, len(commands)-shown):] {
		if report = fmt.Appendf(report, "  client %d, db %d: ", c.Client, c.DB); c.Script {
			report = append(report, "(script) "...)
		}
		report = fmt.Appendln(report, c)
	}
	t.Logf("%sunderstudy: the data:\n%s", report, s.Show("*"))
}
