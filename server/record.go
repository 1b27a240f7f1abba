package server

import (
	"fmt"

	"github.com/understudy-db/understudy/server/internal/control"
)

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
func (s *Server) Show(pattern string) string { return show(s.scope(), pattern) }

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
