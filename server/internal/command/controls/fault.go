package controls

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var faultRows = []engine.Command{
	{Name: "fault", Arity: -3, Flags: testFlags, Run: testFault,
		Syntax: "action<ERROR=text|DELAY=milliseconds:int|HANG|DROP|DROP-REPLY|CLEAR> [COMMAND=name] [KEY=key-pattern:pattern] " +
			"[CLIENT=name-pattern:pattern] [COUNT=times:int] [RATE=share:float]",
		Summary: "Fails matching commands. DROP hangs up before one runs, and DROP-REPLY after. CLEAR ends all faults."},
}

// TEST FAULT CLEAR, or TEST FAULT action [COMMAND name] [KEY pattern] [CLIENT pattern] [COUNT times] [RATE share]
func testFault(c *call) error {
	a, faults := &c.Args, &control.Of(c.Engine).Faults
	if a.Len() == 1 && a.Flag("CLEAR") {
		faults.Clear()
		return c.Reply.OK()
	}
	var f control.Fault
	act := func(action control.Action) {
		if f.Action != 0 {
			a.Fail(engine.Error("ERR a fault has one action"))
		}
		f.Action = action
	}
	for a.More() {
		switch {
		case a.Flag("ERROR"):
			act(control.Fail)
			f.Error = a.Text()
		case a.Flag("DELAY"):
			act(control.Delay)
			f.Delay = handler.TakeMillis(c)
		case a.Flag("HANG"):
			act(control.Hang)
		case a.Flag("DROP"):
			act(control.Drop)
		case a.Flag("DROP-REPLY"):
			act(control.DropReply)
		case f.Command == "" && a.Flag("COMMAND"):
			f.Command = a.Text()
		case f.Key == "" && a.Flag("KEY"):
			f.Key = a.Text()
		case f.Client == "" && a.Flag("CLIENT"):
			f.Client = a.Text()
		case a.Flag("COUNT"):
			f.Count = a.IntIn(1, math.MaxInt, "ERR COUNT must be a positive integer")
		case a.Flag("RATE"):
			if f.Rate = a.Float(); f.Rate <= 0 || f.Rate > 1 {
				a.Fail(engine.Error("ERR RATE must be above 0, and at most 1"))
			}
		default:
			return c.SubcommandError()
		}
	}
	if f.Action == 0 {
		a.Fail(engine.Error("ERR a fault needs an action: ERROR, DELAY, HANG, DROP or DROP-REPLY"))
	}
	if err := a.Err(); err != nil {
		return err
	}
	return handler.ReplyOK(c, faults.Add(f))
}
