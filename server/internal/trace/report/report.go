// Package report presents the record of package trace: as lines of text, and as a page to open in a browser.
// Like control.Scope, it must be called without any lock, unless the scope is Locked.
package report

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/trace"
)

// A Log is what has been recorded on the servers of a scope.
type Log struct {
	Events []trace.Event
	Lost   int // the events before them, on any node

	// Recording is false if no server of the scope is.
	Recording bool
	group     *control.Group // nil for a lone server
}

// Read does not wait for a busy script, and works on servers that have closed.
func Read(s control.Scope) *Log {
	var log Log
	var record trace.Copy
	var nodes []int
	s.Inspect(func(p *control.Panel, _ bool) {
		if nodes == nil {
			record, log.group = p.Log.Copy(), p.Group
		}
		nodes, log.Recording = append(nodes, p.Log.Node()), log.Recording || p.Log.On()
	})
	log.Events, log.Lost = record.Events()
	log.Events = slices.DeleteFunc(log.Events, func(e trace.Event) bool { return !e.OfGroup() && !slices.Contains(nodes, e.Node) })
	return &log
}

// Port is that of a node of the group, or 0 for a lone server.
func (l *Log) Port(node int) int {
	if l.group == nil {
		return 0
	}
	return l.group.Port(node)
}

// find returns the index of an event, or -1 if it has not been kept.
func (l *Log) find(id trace.ID) int {
	i, found := slices.BinarySearchFunc(l.Events, id, func(e trace.Event, id trace.ID) int { return cmp.Compare(e.ID, id) })
	if !found {
		return -1
	}
	return i
}

// Commands lists the events that are commands which came over a connection.
func (l *Log) Commands() (commands []*trace.Event) {
	for i := range l.Events {
		if e := &l.Events[i]; e.Kind == trace.Command && e.Flags&trace.FromGo == 0 {
			commands = append(commands, e)
		}
	}
	return commands
}
