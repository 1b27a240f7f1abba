package server

import (
	"fmt"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/trace"
	"github.com/understudy-db/understudy/server/internal/trace/report"
)

// Record is an option that logs the last 10,000 commands and what happened among them, for [Server.Commands] and
// [Server.Trace]; Config("test-log", "100000") keeps more. If a test fails, [Run] prints the last events and the data,
// and writes the trace to a new file in the folder $UNDERSTUDY_TRACE_DIR, or else in the system's temporary one.
func Record() Option {
	return func(s *settings) error {
		if s.config.TestLog == 0 {
			s.config.TestLog = config.DefaultLogLimit
		}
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
	Port   int      // of the node that got it, or 0 if the server is in no group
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

// Commands returns what clients have sent since the start or the last Reset, oldest first.
// Recording is off without the [Record] option or TEST LOG ON.
func (s *Server) Commands() []Command { return commands(s.scope()) }

// Commands is [Server.Commands] for all the nodes, in one order.
func (g *group) Commands() []Command { return commands(g.scope()) }

func commands(scope control.Scope) (all []Command) {
	log := report.Read(scope)
	for _, e := range log.Commands() {
		all = append(all, Command{Client: e.Client, Name: e.Name, DB: e.DB, Script: e.Flags&trace.InScript != 0,
			Args: e.Args, Error: e.Error(), Port: log.Port(e.Node)})
	}
	return all
}

// Trace returns what has been recorded, and the data, as an HTML page that needs no other file. It holds no password.
func (s *Server) Trace() []byte { return report.Page(s.scope(), report.Read(s.scope()), "") }

// Trace is [Server.Trace] for all the nodes, on one page.
func (g *group) Trace() []byte { return report.Page(g.scope(), report.Read(g.scope()), "") }

// Show lists the keys that match a pattern, with their values, for people to read.
func (s *Server) Show(pattern string) string { return show(s.scope(), pattern) }
