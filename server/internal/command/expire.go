package command

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var expireCommands = engine.Family{Group: "generic", ACL: spec.ACLKeyspace, Commands: []engine.Command{
	{Name: "expire", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 1_00_00, Widened: 7_00_00, Run: expireIn(seconds),
		Syntax: "key seconds:int [condition<NX|XX|GT|LT>@7.0]", Summary: "Gives a key a lifetime in seconds."},
	{Name: "pexpire", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_06_00, Widened: 7_00_00, Run: expireIn(milliseconds),
		Syntax: "key milliseconds:int [condition<NX|XX|GT|LT>@7.0]", Summary: "Gives a key a lifetime in milliseconds."},
	{Name: "expireat", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 1_02_00, Widened: 7_00_00, Run: expireIn(unixSeconds),
		Syntax: "key unix-time-seconds:time [condition<NX|XX|GT|LT>@7.0]", Summary: "Makes a key expire at a unix time in seconds."},
	{Name: "pexpireat", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_06_00, Widened: 7_00_00, Run: expireIn(unixMilliseconds),
		Syntax: "key unix-time-milliseconds:time [condition<NX|XX|GT|LT>@7.0]", Summary: "Makes a key expire at a unix time in milliseconds."},
	{Name: "ttl", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: ttlIn(seconds),
		Tips: "nondeterministic_output", Syntax: "key", Summary: "Tells how many seconds a key has left."},
	{Name: "pttl", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_06_00, Run: ttlIn(milliseconds),
		Tips: "nondeterministic_output", Syntax: "key", Summary: "Tells how many milliseconds a key has left."},
	{Name: "expiretime", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_00_00, Run: ttlIn(unixSeconds),
		Syntax: "key", Summary: "Tells the unix time, in seconds, at which a key expires."},
	{Name: "pexpiretime", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_00_00, Run: ttlIn(unixMilliseconds),
		Syntax: "key", Summary: "Tells the unix time, in milliseconds, at which a key expires."},
	{Name: "persist", Arity: 2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_02_00, Run: persist,
		Syntax: "key", Summary: "Lets a key live for ever."},
}}

// A timeUnit is one of the four ways to state a deadline.
type timeUnit struct {
	option   string
	millis   int64
	absolute bool
}

var (
	seconds          = &timeUnit{"EX", 1000, false}
	milliseconds     = &timeUnit{"PX", 1, false}
	unixSeconds      = &timeUnit{"EXAT", 1000, true}
	unixMilliseconds = &timeUnit{"PXAT", 1, true}
	timeUnits        = [...]*timeUnit{seconds, milliseconds, unixSeconds, unixMilliseconds}
)

// deadline converts n to unix milliseconds.
func (u *timeUnit) deadline(c *call, n int64) (int64, error) {
	base := c.Now
	if u.absolute {
		base = 0
	}
	const mostSeconds = math.MaxInt64 / 1000
	deadline, ok := addInts(base, n*u.millis)
	if !ok || u.millis > 1 && (n > mostSeconds || n < -mostSeconds) {
		return 0, errExpireTime(c)
	}
	return deadline, nil
}

func errExpireTime(c *call) error {
	return engine.Errorf("ERR invalid expire time in '%s' command", c.Command.FullName)
}

// An expiryOption is the EX, PX, EXAT or PXAT of a command. Its number is checked last, after the syntax.
type expiryOption struct {
	unit   *timeUnit
	amount []byte
}

// take consumes such an option, unless a different one came before.
func (o *expiryOption) take(c *call) bool {
	for _, unit := range timeUnits {
		if (o.unit == nil || o.unit == unit) && c.Args.Option(unit.option, 1) {
			o.unit, o.amount = unit, c.Args.Bytes()
			return true
		}
	}
	return false
}

// deadline is the time that the option asks for, or 0 if there was none.
func (o *expiryOption) deadline(c *call) (int64, error) {
	if o.unit == nil {
		return 0, nil
	}
	n, ok := datatypes.ParseInt(o.amount)
	if !ok {
		return 0, engine.ErrNotInteger
	}
	if n <= 0 {
		return 0, errExpireTime(c)
	}
	return o.unit.deadline(c, n)
}

// hasPassed reports whether a new deadline removes its key at once. A replica, or a log being replayed, waits to be told.
func hasPassed(c *call, deadline int64) bool {
	return deadline <= c.Now && !c.Engine.Follower && c.Client.Flags&engine.Authoritative == 0
}

// deleteKey removes the key, if it exists, with UNLINK as the effect if lazy, and otherwise DEL.
func deleteKey(c *call, e *entry, lazy bool) bool {
	if !e.Delete() {
		return false
	}
	c.As(engine.Removal(lazy)).Bytes(e.Key)
	c.Changed(e.Key, engine.Deleted)
	return true
}

func setDeadline(c *call, e *entry, deadline int64) {
	if hasPassed(c, deadline) {
		deleteKey(c, e, c.Engine.Config.Lazyfree.Expire)
		return
	}
	e.SetDeadline(max(deadline, 1))
	c.As("PEXPIREAT").Bytes(e.Key).Int(deadline)
	c.Shrank(e.Key, keyEvent("expire"), 1)
}

func clearDeadline(c *call, e *entry) bool {
	if e.Deadline() == 0 {
		return false
	}
	e.SetDeadline(0)
	c.As("PERSIST").Bytes(e.Key)
	c.Shrank(e.Key, keyEvent("persist"), 1)
	return true
}

// EXPIRE, PEXPIRE, EXPIREAT or PEXPIREAT key time [NX | XX | GT | LT]
func expireIn(unit *timeUnit) func(*call) error {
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
				return engine.Errorf("ERR Unsupported option %s", bytes.TrimRight(cString(c.Args.Bytes()), "\r\n"))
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
		deadline, err := unit.deadline(c, n)
		if err != nil {
			return err
		}
		var e entry
		c.Find(&e, key, engine.ToWrite)
		old := e.Deadline()
		if !e.Found() || old == 0 && (xx || gt) || old != 0 && (nx || gt && deadline <= old || lt && deadline >= old) {
			return c.Reply.Int(0)
		}
		setDeadline(c, &e, deadline)
		return c.Reply.Int(1)
	}
}

// TTL, PTTL, EXPIRETIME or PEXPIRETIME key
func ttlIn(unit *timeUnit) func(*call) error {
	return func(c *call) error {
		var e entry
		c.Find(&e, c.Args.Key(), engine.ToPeek)
		left := e.Deadline()
		switch {
		case !e.Found():
			return c.Reply.Int(-2)
		case left == 0:
			return c.Reply.Int(-1)
		case !unit.absolute:
			left = max(left-c.Now, 0)
		}
		if unit.millis > 1 {
			left = int64((uint64(left) + uint64(unit.millis/2)) / uint64(unit.millis))
		}
		return c.Reply.Int64(left)
	}
}

// PERSIST key
func persist(c *call) error {
	var e entry
	c.Find(&e, c.Args.Key(), engine.ToWrite)
	return c.Reply.Flag(clearDeadline(c, &e))
}
