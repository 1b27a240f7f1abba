package keys

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var keyCommands = engine.Family{Group: "generic", ACL: spec.ACLKeyspace, Commands: []engine.Command{
	{Name: "del", Arity: -2, Flags: spec.Write | engine.Quick, Keys: spec.KeyRange(1, -1, spec.RM|spec.Delete), Since: 1_00_00, Run: Del,
		Tips: "request_policy:multi_shard response_policy:agg_sum", Syntax: "key...",
		Summary: "Removes keys."},
	{Name: "unlink", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.KeyRange(1, -1, spec.RM|spec.Delete), Since: 4_00_00, Run: Del,
		Tips: "request_policy:multi_shard response_policy:agg_sum", Syntax: "key...",
		Summary: "Removes keys, as DEL does."},
	{Name: "exists", Arity: -2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyRange(1, -1, spec.RO), Since: 1_00_00, Run: exists,
		Tips: "request_policy:multi_shard response_policy:agg_sum", Syntax: "key...",
		Summary: "Counts how many of the keys exist."},
	{Name: "touch", Arity: -2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyRange(1, -1, spec.RO), Since: 3_02_01, Run: touch,
		Tips: "request_policy:multi_shard response_policy:agg_sum", Syntax: "key...",
		Summary: "Marks keys as just used, and counts those that exist."},
	{Name: "type", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Since: 1_00_00, Run: typeOf,
		Syntax: "key", Summary: "Tells what kind of value a key holds."},
	{Name: "rename", Arity: 3, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.OW|spec.Update)), Since: 1_00_00, Run: rename,
		Syntax: "key newkey:key1", Summary: "Gives a key another name, replacing any key of that name."},
	{Name: "renamenx", Arity: 3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete).And(spec.KeyAt(2, spec.OW|spec.Insert)), Since: 1_00_00, Run: renamenx,
		Syntax: "key newkey:key1", Summary: "Gives a key another name, if that is free."},
	{Name: "copy", Arity: -3, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RO|spec.Access).And(spec.KeyAt(2, spec.OW|spec.Update)), Since: 6_02_00, Run: copyKey,
		Syntax:  "source:key destination:key1 [DB=destination-db:int] [REPLACE]",
		Summary: "Copies a key, within its database or to another."},
	{Name: "move", Arity: 3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 1_00_00, Run: move,
		Syntax: "key db:int", Summary: "Hands a key to another database, unless the name is taken there."},
	{Name: "randomkey", Arity: 1, Flags: spec.ReadOnly | spec.TouchesArbitraryKeys, Since: 1_00_00, Run: randomkey,
		Tips:    "request_policy:all_shards response_policy:special nondeterministic_output",
		Summary: "Names one key, drawn at random."},
}}

const errSameObject engine.Error = "ERR source and destination objects are the same"

// DEL or UNLINK key [key ...]
func Del(c *call) error {
	var e entry
	removed := 0
	c.DB.Prefetch(c.Args.All()[1:])
	for _, key := range c.Args.Rest() {
		if c.Find(&e, key, engine.Quietly); e.Delete() {
			c.Changed(key, engine.Deleted)
			removed++
		}
	}
	return c.Reply.Int(removed)
}

// EXISTS key [key ...]
func exists(c *call) error { return countKeys(c, false) }

// TOUCH key [key ...]
func touch(c *call) error { return countKeys(c, true) }

func countKeys(c *call, use bool) error {
	var e entry
	found := 0
	for _, key := range c.Args.Rest() {
		if c.Find(&e, key, engine.ToPeek); e.Found() {
			if found++; use {
				c.Touch(&e)
			}
		}
	}
	return c.Reply.Int(found)
}

// TYPE key
func typeOf(c *call) error {
	var e entry
	c.Find(&e, c.Args.Key(), engine.ToPeek)
	return c.Reply.Status(e.Type().String())
}

// RENAME key newkey
func rename(c *call) error {
	if _, err := renameKey(c, true); err != nil {
		return err
	}
	return c.Reply.OK()
}

// RENAMENX key newkey
func renamenx(c *call) error {
	renamed, err := renameKey(c, false)
	if err != nil {
		return err
	}
	return c.Reply.Flag(renamed)
}

func renameKey(c *call, replace bool) (bool, error) {
	var from, to entry
	if c.Find(&from, c.Args.Key(), engine.ToWrite); !from.Found() {
		return false, engine.ErrNoSuchKey
	}
	if c.Find(&to, c.Args.Key(), engine.ToWrite); bytes.Equal(from.Key, to.Key) || to.Found() && !replace {
		return false, nil
	}
	was := to.Type()
	moved := from.Type()
	from.MoveTo(&to, carried(&from))
	c.Placed(moved, to.Key, engine.Renamed)
	c.Moved(c.Index, from.Key, to.Key, handler.KeyEvent("rename_from"), handler.KeyEvent("rename_to").Replacing(was))
	return true, nil
}

// carried is an entry's value on its way to another key. A string that was too long to
// embed beside its old name stays "raw", however short the new one.
func carried(from *entry) keyspace.Item {
	item := from.Item()
	if item.Value == nil && from.Encoding() == "raw" {
		item.Form = keyspace.Edited
	}
	return item
}

// COPY source destination [DB index] [REPLACE]
func copyKey(c *call) error {
	source, destination, db, replace := c.Args.Key(), c.Args.Key(), c.Index, false
	for c.Args.More() {
		switch {
		case c.Args.Flag("REPLACE"):
			replace = true
		case c.Args.Option("DB", 1):
			db = handler.TakeDatabase(c)
		default:
			return engine.ErrSyntax
		}
	}
	switch {
	case c.Args.Err() != nil:
		return c.Args.Err()
	case c.Config.ClusterEnabled && db != 0:
		return engine.Error("ERR Copying to another database is not allowed in cluster mode")
	case db == c.Index && bytes.Equal(source, destination):
		return errSameObject
	}
	var from, to entry
	if c.Find(&from, source, engine.ToRead); !from.Found() {
		return c.Reply.Int(0)
	}
	defer c.Use(c.Use(db))
	if c.Find(&to, destination, engine.ToWrite); to.Found() && !replace {
		return c.Reply.Int(0)
	}
	if from.Type().NoCopy {
		return engine.Error("ERR not supported for this module key")
	}
	was := to.Type()
	if err := c.Reserve(from.Size()); err != nil {
		return err
	}
	from.Share()
	to.Put(carried(&from))
	c.Placed(to.Type(), destination, engine.Copied)
	c.Changed(destination, handler.KeyEvent("copy_to").Replacing(was))
	return c.Reply.Int(1)
}

// MOVE key db
func move(c *call) error {
	if c.Config.ClusterEnabled {
		return engine.Error("ERR MOVE is not allowed in cluster mode")
	}
	key, db := c.Args.Key(), handler.TakeDatabase(c)
	if db == c.Index {
		c.Args.Fail(errSameObject)
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	var from, to entry
	if c.Find(&from, key, engine.ToWrite); !from.Found() {
		return c.Reply.Int(0)
	}
	home := c.Use(db)
	defer c.Use(home)
	if c.Find(&to, key, engine.ToWrite); to.Found() {
		return c.Reply.Int(0)
	}
	from.MoveTo(&to, carried(&from))
	c.Moved(home, key, key, handler.KeyEvent("move_from"), handler.KeyEvent("move_to").Replacing(nil))
	return c.Reply.Int(1)
}

// RANDOMKEY
func randomkey(c *call) error {
	// Where expired keys cannot be removed, all of them may be expired.
	const patience = 100
	var e entry
	for tries := 1; c.DB.Len() > 0; tries++ {
		key, record := c.DB.Random()
		if !record.Expired(c.Cutoff()) || tries >= patience && !c.Reaps() {
			return c.Reply.Bulk(key)
		}
		if c.Find(&e, bytes.Clone(key), engine.Quietly); e.Found() {
			return c.Reply.Bulk(e.Key)
		}
	}
	return c.Reply.Null()
}
