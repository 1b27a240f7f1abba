package engine

import (
	"slices"
	"strconv"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/server/internal/number"
)

// A Propagation is the effects of one atomic unit: commands that repeat what it did, whenever and wherever they
// are replayed. A command that called Changed is propagated as it is, unless it calls Propagate.
// It is valid only during the hook that gets it.
type Propagation struct {
	Author *Client // whose command began the unit, or the server's own client

	commands []propagatedCommand
	args     []byte // the arguments of all of them, as RESP
	voided   bool   // a panic cut the unit short, so nobody gets it
	loose    bool   // it is only the expiries that a SCAN or RANDOMKEY came upon, which need not be atomic
}

type propagatedCommand struct {
	db, args, end int
	withheld      Target
}

// A Target is a set of the places that effects are propagated to.
type Target uint8

// The targets, with the values that scripts know them by.
const (
	ToAOF Target = 1 << iota
	ToReplicas
)

// For returns the unit without the commands that are withheld from one target. It may be empty.
func (u *Propagation) For(target Target) *Propagation {
	if !slices.ContainsFunc(u.commands, func(c propagatedCommand) bool { return c.withheld&target != 0 }) {
		return u
	}
	shown, start := &Propagation{loose: u.loose}, 0
	for _, command := range u.commands {
		if command.withheld&target == 0 {
			shown.args = append(shown.args, u.args[start:command.end]...)
			shown.commands = append(shown.commands, propagatedCommand{db: command.db, args: command.args, end: len(shown.args)})
		}
		start = command.end
	}
	return shown
}

// A Propagated is a command being spelled out. Finish one before starting another or looking up a key.
// While there is no AOF and no replica, its methods do nothing.
type Propagated struct{ unit *Propagation }

// Propagating reports whether there is an AOF or a replica to propagate to.
func (c *Call) Propagating() bool { return len(c.Engine.Hooks.Propagate) > 0 }

// PreventPropagation keeps the request itself out of the effects.
func (c *Call) PreventPropagation() { c.explicit = true }

// Propagate begins a command that stands for this one, or for part of it, among the effects:
// c.Propagate("PEXPIREAT").Bytes(key).Int(deadline).
func (c *Call) Propagate(name string) Propagated {
	if c.explicit = true; !c.Propagating() {
		return Propagated{}
	}
	return c.AlsoPropagate([]byte(name))
}

// AlsoPropagate begins an effect that comes before the request's own, and does not replace it.
func (c *Call) AlsoPropagate(name []byte) Propagated {
	if !c.Propagating() {
		return Propagated{}
	}
	unit := &c.Engine.propagation
	if unit.Author == nil || c.Client != c.Engine.system {
		unit.Author = c.Client
	}
	unit.commands = append(unit.commands, propagatedCommand{db: c.Index, withheld: c.Withhold})
	return Propagated{unit}.Bytes(name)
}

// Bytes adds an argument.
func (f Propagated) Bytes(arg []byte) Propagated {
	if f.unit != nil {
		f.unit.add(arg)
	}
	return f
}

func (u *Propagation) add(arg []byte) {
	u.args = redcon.AppendBulk(u.args, arg)
	last := &u.commands[len(u.commands)-1]
	last.args, last.end = last.args+1, len(u.args)
}

// Text adds an argument.
func (f Propagated) Text(arg string) Propagated {
	if f.unit != nil {
		f.unit.add([]byte(arg))
	}
	return f
}

// All adds several arguments.
func (f Propagated) All(args [][]byte) Propagated {
	for i := 0; f.unit != nil && i < len(args); i++ {
		f.unit.add(args[i])
	}
	return f
}

// Int adds an integer.
func (f Propagated) Int(n int64) Propagated {
	if f.unit != nil {
		var room [20]byte
		f.unit.add(strconv.AppendInt(room[:0], n, 10))
	}
	return f
}

// Double adds a number that reads back exactly.
func (f Propagated) Double(x float64) Propagated {
	if f.unit != nil {
		var room [32]byte
		f.unit.add(number.AppendDouble(room[:0], x))
	}
	return f
}

// void adds a command, so that the end of the unit has something to look at.
func (u *Propagation) void() { u.voided, u.commands = true, append(u.commands, propagatedCommand{}) }

func (e *Engine) propagate() {
	unit := &e.propagation
	if unit.voided {
		*unit = Propagation{}
		return
	}
	for _, l := range e.Hooks.Propagate {
		l.f(unit)
	}
	unit.Author, unit.loose, unit.commands, unit.args = nil, false, unit.commands[:0], unit.args[:0]
	if cap(unit.args) > pooledBytes {
		*unit = Propagation{}
	}
}

// Append encodes the unit for a stream, as a transaction if it has several commands. selected
// is the database that the stream's reader is in, or -1 if unknown, and is kept up to date.
func (u *Propagation) Append(dst []byte, selected *int) []byte {
	start, atomic := 0, len(u.commands) > 1 && !u.loose
	for i, command := range u.commands {
		if command.db != *selected {
			*selected = command.db
			dst = redcon.AppendBulkInt(append(dst, "*2\r\n$6\r\nSELECT\r\n"...), int64(command.db))
		}
		if i == 0 && atomic {
			dst = append(dst, "*1\r\n$5\r\nMULTI\r\n"...)
		}
		dst = append(redcon.AppendArray(dst, command.args), u.args[start:command.end]...)
		start = command.end
	}
	if atomic {
		dst = append(dst, "*1\r\n$4\r\nEXEC\r\n"...)
	}
	return dst
}
