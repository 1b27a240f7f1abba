package controls

import (
	"math"
	"strings"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var faultRows = []engine.Command{
	{Name: "fault", Arity: -3, Flags: testFlags, Run: testFault,
		Syntax: "action<ERROR=text|DELAY=milliseconds:int|HANG|DROP|DROP-REPLY|CLEAR|LIST|UNUSED> [COMMAND=names] [KEY=key-pattern:pattern] " +
			"[CLIENT=name-pattern:pattern] [COUNT=times:int] [RATE=share:float]",
		Summary: "Fails matching commands. DROP hangs up before one runs, and DROP-REPLY after. CLEAR ends all faults, " +
			"LIST tells how often each has struck, and UNUSED tells once of each that never has."},
}

// TEST FAULT CLEAR | LIST | UNUSED, or TEST FAULT action [COMMAND names] [KEY pattern] [CLIENT pattern] [COUNT times] [RATE share]
func testFault(c *call) error {
	switch a := &c.Args; {
	case a.Flag("CLEAR"):
		return steer(c, control.Scope.ClearFaults)
	case a.Flag("LIST"):
		return listFaults(c)
	case a.Flag("UNUSED"):
		var unused []string
		return ask(c, func(s control.Scope) error {
			unused = s.TakeUnused()
			return nil
		}, func(c *call) error { return c.Reply.Texts(unused...) })
	}
	return armFault(c)
}

func listFaults(c *call) error {
	var faults []control.FaultStatus
	return ask(c, func(s control.Scope) (err error) {
		faults, err = s.Faults()
		return err
	}, func(c *call) error {
		c.Reply.Array(len(faults))
		for _, f := range faults {
			m := handler.BeginFields(c)
			m.Name("fault").Text(f.String())
			m.Name("node").Int(f.Port)
			m.Name("struck").Int(f.Struck)
			m.Name("active").Flag(f.Active)
			m.End()
		}
		return nil
	})
}

func armFault(c *call) error {
	a := &c.Args
	var f control.Fault
	var commands []string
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
		case a.Flag("COMMAND"):
			commands = append(commands, a.Text())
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
	f.Command = strings.Join(commands, ",")
	// A cluster client may send one request to every node.
	return steer(c, func(s control.Scope) error { return s.Inject(f, s.Group != nil) })
}
