package strings

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var counterCommands = engine.Family{Group: "string", ACL: spec.ACLString, Commands: []engine.Command{
	{Name: "incr", Arity: 2, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 1_00_00, Run: incr,
		Syntax: "key", Summary: "Adds one to an integer."},
	{Name: "decr", Arity: 2, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 1_00_00, Run: decr,
		Syntax: "key", Summary: "Takes one from an integer."},
	{Name: "incrby", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 1_00_00, Run: incrby,
		Syntax: "key increment:int", Summary: "Adds to an integer."},
	{Name: "decrby", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 1_00_00, Run: decrby,
		Syntax: "key decrement:int", Summary: "Takes from an integer."},
	{Name: "incrbyfloat", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 2_06_00, Run: incrbyfloat,
		Syntax: "key increment:float", Summary: "Adds to a decimal number."},
	{Name: "increx", Arity: -2, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 8_08_00, Run: increx,
		Syntax:  "key [increment<BYFLOAT=float:float|BYINT=integer:int>] [SATURATE] [LBOUND=lowerbound] [UBOUND=upperbound] [expiration<EX=seconds:int|PX=milliseconds:int|EXAT=unix-time-seconds:time|PXAT=unix-time-milliseconds:time|PERSIST>] [ENX]",
		Summary: "Adds to a number within bounds, and sets its lifetime."},
}}

// INCR key
func incr(c *call) error { return increment(c, c.Args.Key(), 1) }

// DECR key
func decr(c *call) error { return increment(c, c.Args.Key(), -1) }

// INCRBY key increment
func incrby(c *call) error { return increment(c, c.Args.Key(), c.Args.Int64()) }

// DECRBY key decrement
func decrby(c *call) error {
	key, by := c.Args.Key(), c.Args.Int64()
	if by == math.MinInt64 {
		return engine.Error("ERR decrement would overflow")
	}
	return increment(c, key, -by)
}

// readCounter points e at key and parses its value; a missing key is zero.
func readCounter[N any](c *call, e *entry, key []byte, parse func([]byte) (N, bool), invalid engine.Error) (n N, err error) {
	if err := findString(c, e, key, engine.ToWrite); err != nil || !e.Found() {
		return n, err
	}
	n, ok := parse(e.Bytes())
	if !ok {
		return n, invalid
	}
	return n, nil
}

func increment(c *call, key []byte, by int64) error {
	if err := c.Args.Err(); err != nil {
		return err
	}
	var e entry
	n, err := readCounter(c, &e, key, datatypes.ParseInt, engine.ErrNotInteger)
	if err != nil {
		return err
	}
	n, ok := handler.AddInts(n, by)
	if !ok {
		return handler.ErrOverflow
	}
	var room [20]byte
	text := decimal.AppendInt(room[:0], n)
	updateString(c, &e, text, keyspace.Plain)
	c.Changed(key, stringEvent("incrby"))
	return c.Reply.SpelledInt(n, text)
}

// INCRBYFLOAT key increment
func incrbyfloat(c *call) error {
	var e entry
	n, err := readCounter(c, &e, c.Args.Key(), number.ParseLongDouble, engine.ErrNotFloat)
	if err != nil {
		return err
	}
	by, ok := number.ParseLongDouble(c.Args.Bytes())
	if !ok {
		return engine.ErrNotFloat
	}
	if n, ok = n.Add(by); !ok {
		return handler.ErrNotFinite
	}
	var room [64]byte
	text := n.Append(room[:0])
	updateString(c, &e, text, keyspace.Spelled)
	c.Propagate("SET").Bytes(e.Key).Bytes(text).Text("KEEPTTL")
	c.Changed(e.Key, stringEvent("incrbyfloat"))
	return c.Reply.Bulk(text)
}
