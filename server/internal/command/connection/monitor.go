package connection

import (
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var monitorCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "monitor", Arity: 1, Flags: handler.Administrative, Since: 1_00_00, Run: monitor,
		Summary: "Streams every command that the server runs."},
}}

// monitors are the clients that have sent MONITOR. The hooks are set only while there are any.
type monitors struct {
	clients []*engine.Client
	script  *engine.Call // the running script, if its own line has been sent
	line    []byte
}

var monitorsLocal = engine.NewLocal[monitors]()

// MONITOR
func monitor(c *call) error {
	if !c.CanBlock() {
		return engine.Error("ERR MONITOR isn't allowed for DENY BLOCKING client")
	}
	if c.Client.Flags&(engine.Monitoring|engine.Replica) != 0 {
		return nil
	}
	m, hooks := monitorsLocal.Of(c.Engine), &c.Engine.Hooks
	c.Client.Flags |= engine.Monitoring
	if m.clients = append(m.clients, c.Client); len(m.clients) == 1 {
		engine.SetHook(&hooks.Ran, "monitor", m.ran)
		engine.SetHook(&hooks.Cleared, "monitor", m.remove)
	}
	return c.Reply.OK()
}

func (m *monitors) remove(cl *engine.Client) {
	if m.clients = slices.DeleteFunc(m.clients, func(other *engine.Client) bool { return other == cl }); len(m.clients) == 0 {
		engine.UnsetHook(&cl.Engine.Hooks.Ran, "monitor")
		engine.UnsetHook(&cl.Engine.Hooks.Cleared, "monitor")
		*m = monitors{}
	}
}

// ran reports a command once it has run, except that a script comes before the commands that it calls.
func (m *monitors) ran(c *call, _ error) {
	if c == m.script {
		m.script = nil
		return
	}
	if c.Origin&engine.InScript != 0 && m.script == nil {
		m.script = c.Parent
		m.send(c.Parent)
	}
	if c.Origin&engine.Retry == 0 {
		m.send(c)
	}
}

func (m *monitors) send(c *call) {
	if c.Command.Flags&spec.Admin != 0 {
		return
	}
	source, _ := clientinfo.Addresses(c.Client)
	db, now := c.Client.DB, c.Engine.Clock.Time()
	if c.Origin&engine.InScript != 0 {
		db, source = c.Index, "lua"
	} else if path := clientinfo.SocketPath(c.Client); path != "" {
		source = "unix:" + path
	}
	m.line = fmt.Appendf(m.line[:0], "%d.%06d [%d %s]", now.Unix(), now.Nanosecond()/1000, db, source)
	for _, arg := range c.Shown() {
		m.line = resp.AppendQuoted(append(m.line, ' '), arg)
	}
	line := string(m.line)
	for _, cl := range slices.Clone(m.clients) { // one that has no room ends
		if w := cl.PushWithin(len(line)); w != nil {
			w.Status(line)
		}
	}
	if cap(m.line) > 64<<10 {
		m.line = nil
	}
}
