package controls

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var awaitRows = []engine.Command{
	{Name: "await", Arity: -5, Flags: testFlags, Run: testAwait,
		Syntax:  "state<BLOCKED=key-name|SUBSCRIBED=channel> clients:int [timeout-milliseconds:int]",
		Summary: "Waits until at least so many clients, or for 0 none, are blocked on a key or subscribed to a channel."},
}

// TEST AWAIT BLOCKED key clients [timeout], or TEST AWAIT SUBSCRIBED channel clients [timeout]
func testAwait(c *call) error {
	condition, timeout := control.Condition{Subscribed: c.Args.Flag("SUBSCRIBED")}, 5*time.Second
	if !condition.Subscribed && !c.Args.Flag("BLOCKED") {
		return c.SubcommandError()
	}
	if condition.Name, condition.Clients = c.Args.Text(), c.Args.Count(); c.Args.More() {
		timeout = handler.TakeMillis(c)
	}
	if p := control.Of(c.Engine); p.Group == nil && checkAlone(c) == nil {
		if count, met := p.Count(condition); met {
			return c.Reply.Int(count)
		}
	}
	count, gone := 0, make(chan struct{})
	err := askOffLock(c, func(s control.Scope) (err error) {
		count, err = s.Await(condition, timeout, gone)
		return err
	}, func(c *call) error { return c.Reply.Int(count) })
	if c.Blocked {
		whenAnswered(c.Client, func() { close(gone) })
	}
	return err
}
