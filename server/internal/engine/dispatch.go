package engine

import (
	"cmp"
	"strings"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// progress is what dispatch did with a request.
type progress uint8

const (
	answered  progress = iota // it ran, blocked, or was queued or refused
	postponed                 // it must be offered again when the client resumes
	forRunner                 // it must be offered again on a runner; see BusyScript
)

// dispatch runs, queues or refuses one top-level request.
//
// Not inlined, so that its own calls are; docs/architecture.md has the measurement.
//
//go:noinline
func (cl *Client) dispatch(args [][]byte, row *Command) progress {
	e, c := cl.Engine, cl.begin(0)
	err := c.resolve(args, row)
	switch {
	case err != nil:
		if c.Command == nil && cl.speaksHTTP(args[0]) {
			return answered
		}
	case cl.needsRunner(c.Command):
		return forRunner
	default:
		err = c.admit()
	}
	if err != nil {
		if err = c.reconsider(err); err == ErrPostponed {
			cl.parked, cl.LastCommand = parked, c.Command
			return postponed
		}
	}
	cl.LastCommand = c.Command
	cl.Requests++
	cl.answer(c, err)
	if e.waiters.Signalled() {
		e.serveWaiters()
	}
	return answered
}

// reconsider lets StageIntercept overrule a refusal, which may have come before any gate.
func (c *Call) reconsider(refusal error) error {
	if refusal == ErrPostponed {
		return refusal
	}
	return cmp.Or(c.Check(StageIntercept), refusal)
}

// An Answer, from a gate, is the encoded reply to a request that will not run. Unlike an error, it spoils no transaction.
type Answer string

func (Answer) Error() string { return "not run, but answered by the test" }

// turnDown replies to a request that will not reach its handler.
func (c *Call) turnDown(refusal error) {
	c.Refuse(refusal)
	answer, answered := refusal.(Answer)
	if !answered {
		c.Fail(c.Client.spoil(c.Command, refusal))
		return
	}
	if c.Reply.Encoded([]byte(answer)); c.Command != nil && c.Command.Flags&Commits != 0 {
		c.Client.Discard()
	}
}

// begin readies the client's top-level call.
func (cl *Client) begin(origin Origin) *Call {
	c := &cl.call
	c.Origin, c.Now, c.micros, c.Blocked = origin, cl.Engine.Clock.now, cl.Engine.Clock.micros, false
	if c.DB == nil || c.Index != cl.DB {
		c.Use(cl.DB)
	}
	return c
}

// answer takes an admitted or refused call through to the end of its unit.
func (cl *Client) answer(c *Call, refusal error) {
	e, out := cl.Engine, cl.Out()
	mark, silent := out.Mark(), cl.Flags&(ReplySkip|ReplyOff) != 0
	cl.Flags &^= ReplySkip
	outer := e.current
	e.current = cl
	switch {
	case refusal != nil:
		c.turnDown(refusal)
	case cl.Flags&InMulti != 0 && c.Command.Flags&Immediate == 0:
		cl.enqueue(c)
	default:
		if err := c.Run(); err != nil {
			c.Fail(err)
		}
	}
	e.current = outer
	if silent || cl.Flags&(ReplyOff|ReplySkip|Silent) != 0 {
		if cl.discardReply(mark); cl.Flags&Cut != 0 && !c.Blocked {
			cl.Quit()
		}
	}
	if e.Script.client == cl {
		e.Script.endOverrun()
		cl.leadTurn(mark) // the turn in which it began has ended, and sent nothing of its reply
	}
	if len(e.propagation.commands)+len(e.Hooks.UnitEnded) > 0 && e.Script.client == nil {
		e.endUnit()
	}
	if cl.pushes != nil || out.Bytes() > smallOutput || out.Overflowed || cl.Flags&doomed != 0 {
		cl.afterReply()
	}
}

// endUnit hands on what an atomic unit did.
func (e *Engine) endUnit() {
	if len(e.propagation.commands) > 0 {
		e.propagate()
	}
	for _, l := range e.Hooks.UnitEnded {
		l.f()
	}
}

// admit finds the first reason, in Redis's order, not to run a resolved request now.
//
// Not inlined, so that its own calls are; docs/architecture.md has the measurement.
//
//go:noinline
func (c *Call) admit() error {
	e, cl, flags := c.Engine, c.Client, c.Command.Flags
	switch {
	case e.Script.client != nil && e.Script.reply == "":
		return e.postpone(cl)
	case flags&spec.Protected != 0 && c.forbidden() != nil:
		return c.forbidden()
	case cl.Unauthenticated() && flags&spec.NoAuth == 0:
		return ErrNoAuth
	case flags&spec.NoMulti != 0 && cl.Flags&InMulti != 0:
		return Error("ERR Command not allowed inside a transaction")
	}
	for _, g := range e.gates {
		if err := g.check(c); err != nil {
			return err
		}
	}
	switch {
	case cl.Flags&Subscribed != 0 && !cl.out.RESP3 && flags&WhileSubscribed == 0:
		return Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", c.Command.FullName)
	case e.Script.client != nil && flags&spec.AllowBusy == 0:
		return e.Script.reply
	case cl.Flags&(Monitoring|Replica) != 0 && c.Flags()&(spec.ReadOnly|spec.Write|spec.MayReplicate) != 0:
		return Error("ERR Replica can't interact with the keyspace")
	case e.Pauses.mode != NotPaused && c.paused():
		return e.postpone(cl)
	}
	return nil
}

// forbidden returns the refusal of a Protected command, unless the settings allow it to this client.
func (c *Call) forbidden() error {
	name, access := "debug", c.Config.EnableDebugCommand
	if parent := c.Command.Parent; parent != nil && parent.Name == "module" {
		name, access = parent.Name, c.Config.EnableModuleCommand
	} else if c.Command.Flags&Own != 0 {
		name, access = "test", c.Config.EnableTestCommand
	}
	if access.Allows(c.Client.Local()) {
		return nil
	}
	return Errorf(`ERR %s command not allowed. If the enable-%s-command option is set to "local", you can run it from a local connection, `+
		"otherwise you need to set this option in the configuration file, and then restart the server.", strings.ToUpper(name), name)
}

// Local reports whether the client is on this machine.
func (cl *Client) Local() bool { return cl.Peer == nil || cl.Peer.Local() }

// speaksHTTP drops a connection that a web page may have been made to open.
func (cl *Client) speaksHTTP(name []byte) bool {
	if !EqualFold(name, "POST") && !EqualFold(name, "HOST:") {
		return false
	}
	cl.Engine.Log.Warningf("Dropped a connection that spoke HTTP, which may be a cross-protocol attack")
	cl.Kill()
	return true
}
