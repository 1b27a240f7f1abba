package server

import (
	"maps"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const maxUnsupported = 100

// Unsupported lists the commands that clients have sent to this server or its forks, and that it does not have.
func (s *Server) Unsupported() []string {
	s.lineage.mu.Lock()
	defer s.lineage.mu.Unlock()
	return slices.Sorted(maps.Keys(s.lineage.unsupported))
}

// noteRefusal remembers an unknown command that Redis may have. Clients probe for subcommands of CLIENT as
// they connect, and expect refusals; TEST is ours alone; and a real sentinel refuses most commands too.
func (l *lineage) noteRefusal(c *engine.Call, refusal error) {
	if _, answered := refusal.(engine.Answer); answered || c.Command != nil || c.Engine.Served.Sentinel {
		return
	}
	args := c.Args.All()
	name := control.AppendWord(nil, engine.Quote(args[0], 64))
	if parent := c.Engine.Served.Lookup(args[0]); parent != nil && (parent.Name == "client" || parent.Name == "test") {
		return
	} else if parent != nil {
		name = control.AppendWord(append(name, ' '), engine.Quote(args[1], 64))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unsupported == nil {
		l.unsupported = map[string]struct{}{}
	}
	if len(l.unsupported) < maxUnsupported {
		l.unsupported[strings.ToUpper(string(name))] = struct{}{}
	}
}
