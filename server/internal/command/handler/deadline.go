package handler

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A TimeUnit is one of the four ways to state a deadline.
type TimeUnit struct {
	Option   string
	Millis   int64
	Absolute bool
}

var (
	Seconds          = &TimeUnit{"EX", 1000, false}
	Milliseconds     = &TimeUnit{"PX", 1, false}
	UnixSeconds      = &TimeUnit{"EXAT", 1000, true}
	UnixMilliseconds = &TimeUnit{"PXAT", 1, true}
	TimeUnits        = [...]*TimeUnit{Seconds, Milliseconds, UnixSeconds, UnixMilliseconds}
)

// Deadline converts n to unix milliseconds.
func (u *TimeUnit) Deadline(c *call, n int64) (int64, error) {
	base := c.Now
	if u.Absolute {
		base = -c.Lead()
	}
	const mostSeconds = math.MaxInt64 / 1000
	deadline, ok := AddInts(base, n*u.Millis)
	if !ok || u.Millis > 1 && (n > mostSeconds || n < -mostSeconds) {
		return 0, ErrExpireTime(c)
	}
	return deadline, nil
}

// ErrExpireTime refuses a lifetime or deadline that is out of range.
func ErrExpireTime(c *call) error {
	return engine.Errorf("ERR invalid expire time in '%s' command", c.Command.FullName)
}

// An ExpiryOption is the EX, PX, EXAT or PXAT of a command. Its number is checked last, after the syntax.
type ExpiryOption struct {
	Unit   *TimeUnit
	Amount []byte
}

// Take consumes such an option, unless a different one came before.
func (o *ExpiryOption) Take(c *call) bool {
	for _, unit := range TimeUnits {
		if (o.Unit == nil || o.Unit == unit) && c.Args.Option(unit.Option, 1) {
			o.Unit, o.Amount = unit, c.Args.Bytes()
			return true
		}
	}
	return false
}

// Deadline is the time that the option asks for, or 0 if there was none.
func (o *ExpiryOption) Deadline(c *call) (int64, error) {
	if o.Unit == nil {
		return 0, nil
	}
	n, ok := datatypes.ParseInt(o.Amount)
	if !ok {
		return 0, engine.ErrNotInteger
	}
	if n <= 0 {
		return 0, ErrExpireTime(c)
	}
	return o.Unit.Deadline(c, n)
}

// HasPassed reports whether a new deadline removes its key at once. A replica, or a log being replayed, waits to be told.
func HasPassed(c *call, deadline int64) bool {
	return deadline <= c.Now && !c.Engine.IsReplica && c.Client.Flags&engine.MustObey == 0
}

// DeleteKey removes the key, if it exists, and propagates UNLINK if lazy, and otherwise DEL.
func DeleteKey(c *call, e *entry, lazy bool) bool {
	if !e.Delete() {
		return false
	}
	c.Propagate(engine.Removal(lazy)).Bytes(e.Key)
	c.Changed(e.Key, engine.Deleted)
	return true
}

// SetDeadline gives an existing key a deadline, or removes the key if that has passed.
func SetDeadline(c *call, e *entry, deadline int64) {
	if HasPassed(c, deadline) {
		DeleteKey(c, e, c.Config.Lazyfree.Expire)
		return
	}
	e.SetDeadline(max(deadline, 1))
	c.Propagate("PEXPIREAT").Bytes(e.Key).Int(deadline)
	c.Changed(e.Key, KeyEvent("expire"))
}

// ClearDeadline removes a key's deadline, and reports whether it had one.
func ClearDeadline(c *call, e *entry) bool {
	if e.Deadline() == 0 {
		return false
	}
	e.SetDeadline(0)
	c.Propagate("PERSIST").Bytes(e.Key)
	c.Changed(e.Key, KeyEvent("persist"))
	return true
}
