package strings

import (
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var stringCommands = engine.Family{Group: "string", ACL: spec.ACLString, Commands: []engine.Command{
	{Name: "get", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: get,
		Syntax: "key", Summary: "Reads a string."},
	{Name: "mget", Arity: -2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyRange(1, -1, spec.RO|spec.Access), Since: 1_00_00, Run: mget,
		Tips: "request_policy:multi_shard", Syntax: "key...", Summary: "Reads several strings, with null for anything else."},
	{Name: "getdel", Arity: 2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 6_02_00, Run: getdel,
		Syntax: "key", Summary: "Reads a string and removes it."},
	{Name: "getex", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 6_02_00, Run: getex,
		Syntax:  "key [expiration<EX=seconds:int|PX=milliseconds:int|EXAT=unix-time-seconds:time|PXAT=unix-time-milliseconds:time|PERSIST>]",
		Summary: "Reads a string and changes its lifetime."},
	{Name: "getrange", Arity: 4, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_04_00, Run: getrange,
		Syntax: "key start:int end:int", Summary: "Reads part of a string."},
	{Name: "substr", Arity: 4, Flags: spec.ReadOnly | spec.Deprecated, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 1_00_00, Run: getrange,
		Syntax: "key start:int end:int", Summary: "Reads part of a string, as GETRANGE does."},
	{Name: "strlen", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Since: 2_02_00, Run: strlen,
		Syntax: "key", Summary: "Tells a string's length in bytes."},
	{Name: "digest", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_04_00, Run: digest,
		Syntax: "key", Summary: "Gives a string's XXH3 hash, for IFDEQ and IFDNE."},
	{Name: "append", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 2_00_00, Run: appendString,
		Syntax: "key value", Summary: "Adds bytes to the end of a string."},
	{Name: "setrange", Arity: 4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 2_02_00, Run: setrange,
		Syntax: "key offset:int value", Summary: "Overwrites part of a string, padding it with zeros if need be."},
}}

// GET key
func get(c *call) error {
	var e entry
	return replyString(c, &e, c.Args.Key())
}

// replyString reads key into e, and replies with its value.
func replyString(c *call, e *entry, key []byte) error {
	if err := findString(c, e, key, engine.ToRead); err != nil {
		return err
	}
	if !e.Found() {
		return c.Reply.Null()
	}
	return replyPart(c, e, e.Bytes())
}

// replyPart replies with all or part of the string that has just been found at e. A loan keeps
// the whole string alive and makes its next writer copy it, so a small share is never lent.
func replyPart(c *call, e *entry, part []byte) error {
	if len(part) >= resp.LendFrom && len(part) >= len(e.Bytes())/4 {
		return c.Reply.Lend(part, e.Lend())
	}
	return c.Reply.Bulk(part)
}

// MGET key [key ...]
func mget(c *call) error {
	c.Reply.Array(c.Args.Len())
	c.DB.Prefetch(c.Args.All()[1:])
	var e entry
	for _, key := range c.Args.Rest() {
		if c.Find(&e, key, engine.ToRead); e.Type() == datatypes.String {
			_ = replyPart(c, &e, e.Bytes())
		} else {
			c.Reply.Null()
		}
	}
	return nil
}

// GETDEL key
func getdel(c *call) error {
	var e entry
	if err := replyString(c, &e, c.Args.Key()); err != nil {
		return err
	}
	handler.DeleteKey(c, &e, false)
	return nil
}

// GETEX key [EX seconds | PX milliseconds | EXAT time | PXAT time | PERSIST]
func getex(c *call) error {
	key := c.Args.Key()
	var expiry handler.ExpiryOption
	var forever bool
	for c.Args.More() {
		if expiry.Unit == nil && c.Args.Flag("PERSIST") {
			forever = true
		} else if forever || !expiry.Take(c) {
			return engine.ErrSyntax
		}
	}
	var e entry
	if err := replyString(c, &e, key); err != nil || !e.Found() {
		return err
	}
	deadline, err := expiry.Deadline(c)
	if deadline != 0 {
		handler.SetDeadline(c, &e, deadline)
	} else if forever {
		handler.ClearDeadline(c, &e)
	}
	return err
}

// GETRANGE key start end
func getrange(c *call) error {
	key, start, end := c.Args.Key(), c.Args.Int(), c.Args.Int()
	var e entry
	if err := c.Args.Err(); err != nil {
		return err
	}
	if err := findString(c, &e, key, engine.ToRead); err != nil {
		return err
	}
	value := e.Bytes()
	if end < 0 && end < start && start < 0 {
		return c.Reply.Bulk(nil)
	}
	if start < 0 {
		start = max(len(value)+start, 0)
	}
	if end < 0 {
		end = max(len(value)+end, 0)
	}
	if end = min(end, len(value)-1); start > end {
		return c.Reply.Bulk(nil)
	}
	return replyPart(c, &e, value[start:end+1])
}

// STRLEN key
func strlen(c *call) error {
	var e entry
	if err := findString(c, &e, c.Args.Key(), engine.ToRead); err != nil {
		return err
	}
	return c.Reply.Int(len(e.Bytes()))
}

// DIGEST key
func digest(c *call) error {
	var e entry
	if err := findString(c, &e, c.Args.Key(), engine.ToRead); err != nil {
		return err
	}
	return c.Reply.BulkOrNull(digestOf(e.Bytes()), e.Found())
}

func digestOf(value []byte) []byte { return fmt.Appendf(nil, "%016x", xxh3.Hash(value)) }

// checkStringSize refuses a string that would have size bytes from offset on.
func checkStringSize(c *call, offset, size int) error {
	if int64(offset) > c.Config.ProtoMaxBulkLen-int64(size) && c.Client.Flags&engine.MustObey == 0 {
		return engine.Error("ERR string exceeds maximum allowed size (proto-max-bulk-len)")
	}
	return nil
}

// growString returns the string at e to be written to, at least n bytes long. A missing key is created.
func growString(c *call, e *entry, n int) ([]byte, error) {
	n = max(n, len(e.Bytes()))
	var err error
	if cost, shared := e.EditCost(n); shared {
		err = c.ReserveCopy(cost)
	} else if cost > 0 {
		err = c.Reserve(cost)
	}
	if err != nil {
		return nil, err
	}
	if !e.Found() {
		c.Notify(e.Key, engine.Created)
	}
	return e.EditString(n), nil
}

// updateString gives the key at e a new value and keeps its deadline. A missing key is created.
func updateString(c *call, e *entry, value []byte, form keyspace.Form) {
	if !e.Found() {
		c.Notify(e.Key, engine.Created)
	}
	e.SetString(value, form, e.Deadline())
}

// APPEND key value
func appendString(c *call) error {
	key, tail := c.Args.Key(), c.Args.Bytes()
	var e entry
	if err := findString(c, &e, key, engine.ToWrite); err != nil {
		return err
	}
	end := len(e.Bytes())
	if err := checkStringSize(c, end, len(tail)); err != nil {
		return err
	}
	if e.Found() {
		b, err := growString(c, &e, end+len(tail))
		if err != nil {
			return err
		}
		copy(b[end:], tail)
	} else {
		updateString(c, &e, tail, keyspace.Plain)
	}
	c.Changed(key, stringEvent("append"))
	return c.Reply.Int(end + len(tail))
}

// SETRANGE key offset value
func setrange(c *call) error {
	key, offset, patch := c.Args.Key(), c.Args.Int(), c.Args.Bytes()
	if offset < 0 {
		c.Args.Fail(engine.Error("ERR offset is out of range"))
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	var e entry
	if err := findString(c, &e, key, engine.ToWrite); err != nil {
		return err
	}
	if len(patch) > 0 {
		if err := checkStringSize(c, offset, len(patch)); err != nil {
			return err
		}
		b, err := growString(c, &e, offset+len(patch))
		if err != nil {
			return err
		}
		copy(b[offset:], patch)
		c.Changed(key, stringEvent("setrange"))
	}
	return c.Reply.Int(len(e.Bytes()))
}
