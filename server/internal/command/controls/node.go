package controls

import (
	"fmt"
	"math"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var nodeRows = []engine.Command{
	{Name: "node", Arity: -4, Flags: testFlags, Run: testNode, Syntax: "port:int subcommand [argument...]",
		Summary: "Applies a subcommand to one node, even one that is down. Without this, each covers the whole cluster or Sentinel set-up."},
	{Name: "nodes", Arity: 2, Flags: testFlags, Run: testNodes, Summary: "Lists the port of each node."},
}

// TEST NODE port subcommand [argument ...]
func testNode(c *call) error {
	c.Args.IntIn(1, math.MaxUint16, "ERR Invalid port")
	name := c.Args.Bytes()
	if err := c.Args.Err(); err != nil {
		return err
	}
	row := c.Command
	sub := row.Parent.Subcommand(name)
	if sub == nil {
		return engine.Errorf("ERR unknown subcommand '%s'. Try TEST HELP.", engine.Quote(name, 128))
	}
	switch sub.Name {
	case "clock", "reset", "snapshot", "restore", "stop", "cluster", "node", "help":
		return engine.Errorf("ERR TEST %s cannot be for one node: send it without NODE", strings.ToUpper(sub.Name))
	}
	c.Command = sub
	defer func() { c.Command = row }()
	if !sub.Accepts(2 + c.Args.Len()) {
		return c.ArityError()
	}
	if err := c.Check(engine.StageAccess); err != nil {
		return err
	}
	return sub.Run(c)
}

// TEST NODES
func testNodes(c *call) error {
	var ports []int
	secure := clientinfo.UsesTLS(c.Client)
	return ask(c, func(s control.Scope) error {
		ports = s.Ports(secure)
		return nil
	}, func(c *call) error {
		c.Reply.Array(len(ports))
		for _, port := range ports {
			c.Reply.Int(port)
		}
		return nil
	})
}

// namedPort is the port that TEST NODE has put before the subcommand, or 0.
func namedPort(c *call) int {
	args := c.Args.All()
	if !engine.EqualFold(args[1], "NODE") {
		return 0
	}
	port, _ := datatypes.ParseInt(args[2])
	return int(port)
}

// steer is ask for a subcommand that replies OK.
func steer(c *call, work func(control.Scope) error) error {
	return ask(c, work, func(c *call) error { return c.Reply.OK() })
}

// ask runs work on the servers that a subcommand covers, if its arguments have proved sound, and then reply.
// In a group, work runs on another goroutine while the client waits, so it must not use c.
func ask(c *call, work func(control.Scope) error, reply func(*call) error) error {
	if control.Of(c.Engine).Group != nil {
		return askOffLock(c, work, reply)
	}
	if err := checkAlone(c); err != nil {
		return err
	}
	if err := work(control.Locked(c.Engine)); err != nil {
		return err
	}
	return reply(c)
}

// askOffLock is ask for work that waits, and so never has the lock.
func askOffLock(c *call, work func(control.Scope) error, reply func(*call) error) error {
	e, group, port := c.Engine, control.Of(c.Engine).Group, namedPort(c)
	if group == nil {
		if err := checkAlone(c); err != nil {
			return err
		}
		return handler.OffLockThen(c, func() error { return work(control.Scope{Node: e}) }, reply)
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	return handler.OffLockThen(c, func() error {
		scope, err := group.Named(port)
		if err != nil {
			return err
		}
		return work(scope)
	}, reply)
}

// checkAlone checks the arguments for a server that is in no group, and so is the only node that they can name.
func checkAlone(c *call) error {
	if port := namedPort(c); port != 0 && !control.Of(c.Engine).HasPort(port) {
		c.Args.Fail(control.ErrNoNode(port))
	}
	return c.Args.Done()
}

// whenAnswered calls f once the client has stopped waiting in its present request, or has gone.
func whenAnswered(cl *engine.Client, f func()) {
	hook, request := &cl.Engine.Hooks.TurnEnding, cl.Requests
	name := fmt.Sprint("answered ", cl.ID, " ", request)
	engine.SetHook(hook, name, func() {
		if !cl.Blocked() || cl.Requests != request {
			engine.UnsetHook(hook, name)
			f()
		}
	})
}
