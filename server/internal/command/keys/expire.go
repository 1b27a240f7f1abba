package keys

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var expireCommands = engine.Family{Group: "generic", ACL: spec.ACLKeyspace, Commands: []engine.Command{
	{Name: "expire", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 1_00_00, Widened: 7_00_00, Run: expireIn(handler.Seconds),
		Syntax: "key seconds:int [condition<NX|XX|GT|LT>@7.0]", Summary: "Gives a key a lifetime in seconds."},
	{Name: "pexpire", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_06_00, Widened: 7_00_00, Run: expireIn(handler.Milliseconds),
		Syntax: "key milliseconds:int [condition<NX|XX|GT|LT>@7.0]", Summary: "Gives a key a lifetime in milliseconds."},
	{Name: "expireat", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 1_02_00, Widened: 7_00_00, Run: expireIn(handler.UnixSeconds),
		Syntax: "key unix-time-seconds:time [condition<NX|XX|GT|LT>@7.0]", Summary: "Makes a key expire at a unix time in seconds."},
	{Name: "pexpireat", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_06_00, Widened: 7_00_00, Run: expireIn(handler.UnixMilliseconds),
		Syntax: "key unix-time-milliseconds:time [condition<NX|XX|GT|LT>@7.0]", Summary: "Makes a key expire at a unix time in milliseconds."},
	{Name: "ttl", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: ttlIn(handler.Seconds),
		Tips: "nondeterministic_output", Syntax: "key", Summary: "Tells how many seconds a key has left."},
	{Name: "pttl", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_06_00, Run: ttlIn(handler.Milliseconds),
		Tips: "nondeterministic_output", Syntax: "key", Summary: "Tells how many milliseconds a key has left."},
	{Name: "expiretime", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_00_00, Run: ttlIn(handler.UnixSeconds),
		Syntax: "key", Summary: "Tells the unix time, in seconds, at which a key expires."},
	{Name: "pexpiretime", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_00_00, Run: ttlIn(handler.UnixMilliseconds),
		Syntax: "key", Summary: "Tells the unix time, in milliseconds, at which a key expires."},
	{Name: "persist", Arity: 2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_02_00, Run: persist,
		Syntax: "key", Summary: "Lets a key live for ever."},
}}

// EXPIRE, PEXPIRE, EXPIREAT or PEXPIREAT key time [NX | XX | GT | LT]
func expireIn(unit *handler.TimeUnit) func(*call) error {
	return func(c *call) error {
		key, amount := c.Args.Key(), c.Args.Bytes()
		var nx, xx, gt, lt bool
		for c.Args.More() {
			switch {
			case c.Args.Flag("NX"):
				nx = true
			case c.Args.Flag("XX"):
				xx = true
			case c.Args.Flag("GT"):
				gt = true
			case c.Args.Flag("LT"):
				lt = true
			default:
				return engine.Errorf("ERR Unsupported option %s", bytes.TrimRight(handler.CString(c.Args.Bytes()), "\r\n"))
			}
		}
		n, ok := datatypes.ParseInt(amount)
		switch {
		case nx && (xx || gt || lt):
			return engine.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
		case gt && lt:
			return engine.Error("ERR GT and LT options at the same time are not compatible")
		case !ok:
			return engine.ErrNotInteger
		}
		deadline, err := unit.Deadline(c, n)
		if err != nil {
			return err
		}
		var e entry
		c.Find(&e, key, engine.ToWrite)
		old := e.Deadline()
		if !e.Found() || old == 0 && (xx || gt) || old != 0 && (nx || gt && deadline <= old || lt && deadline >= old) {
			return c.Reply.Int(0)
		}
		handler.SetDeadline(c, &e, deadline)
		return c.Reply.Int(1)
	}
}

// TTL, PTTL, EXPIRETIME or PEXPIRETIME key
func ttlIn(unit *handler.TimeUnit) func(*call) error {
	return func(c *call) error {
		var e entry
		c.Find(&e, c.Args.Key(), engine.ToPeek)
		left := e.Deadline()
		switch {
		case !e.Found():
			return c.Reply.Int(-2)
		case left == 0:
			return c.Reply.Int(-1)
		case !unit.Absolute:
			left = max(left-c.Now, 0)
		default:
			left += c.Lead()
		}
		if unit.Millis > 1 {
			left = int64((uint64(left) + uint64(unit.Millis/2)) / uint64(unit.Millis))
		}
		return c.Reply.Int64(left)
	}
}

// PERSIST key
func persist(c *call) error {
	var e entry
	c.Find(&e, c.Args.Key(), engine.ToWrite)
	return c.Reply.Flag(handler.ClearDeadline(c, &e))
}
