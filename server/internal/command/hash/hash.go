package hash

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var hashCommands = engine.Family{Group: "hash", ACL: spec.ACLHash, Commands: []engine.Command{
	{Name: "hset", Arity: -4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Member: 2, MemberStep: 2, Since: 2_00_00, Run: hset,
		Syntax: "key data(field value)...", Summary: "Sets fields of a hash."},
	{Name: "hmset", Arity: -4, Flags: spec.Write | spec.DenyOOM | spec.Fast | spec.Deprecated, Keys: spec.KeyAt(1, spec.RW|spec.Update), Member: 2, MemberStep: 2, Since: 2_00_00, Run: hmset,
		Syntax: "key data(field value)...", Summary: "Sets fields of a hash, and answers OK."},
	{Name: "hsetnx", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Member: 2, Since: 2_00_00, Run: hsetnx,
		Syntax: "key field value", Summary: "Sets a field, unless it exists."},
	{Name: "hdel", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Member: 2, MemberStep: 1, Since: 2_00_00, Run: hdel,
		Syntax: "key field...", Summary: "Removes fields from a hash."},
	{Name: "hgetdel", Arity: -5, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Delete), Since: 8_00_00, Run: hgetdel,
		Syntax: "key FIELDS=fields(numfields:int field...)", Summary: "Takes fields out of a hash, and gives their values."},
	{Name: "hincrby", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Member: 2, Since: 2_00_00, Run: hincrby,
		Syntax: "key field increment:int", Summary: "Adds to an integer in a field."},
	{Name: "hincrbyfloat", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Member: 2, Since: 2_06_00, Run: hincrbyfloat,
		Syntax: "key field increment:float", Summary: "Adds to a decimal number in a field."},
}}

// fieldsChanged is Changed for an event that names the fields it concerns. It does nothing if there are none.
func fieldsChanged(c *call, key []byte, event string, fields ...[]byte) {
	for _, field := range fields {
		pubsub.Subkey(c, field)
	}
	if len(fields) > 0 {
		c.Changed(key, hashEvent(event).Times(len(fields)))
	}
}

// HSET key field value [field value ...]
func hset(c *call) error {
	added, err := setFields(c)
	if err != nil {
		return err
	}
	return c.Reply.Int(added)
}

// HMSET key field value [field value ...]
func hmset(c *call) error {
	if _, err := setFields(c); err != nil {
		return err
	}
	return c.Reply.OK()
}

func setFields(c *call) (added int, err error) {
	key, pairs := c.Args.Key(), c.Args.Rest()
	if len(pairs)%2 != 0 {
		return 0, c.ArityError()
	}
	h, err := hashes.Create(c, key)
	if err != nil {
		return 0, err
	}
	h.Reserve(c.Env, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		pubsub.Subkey(c, pairs[i])
		if h.Set(c.Env, pairs[i], pairs[i+1]) {
			added++
		}
	}
	c.Changed(key, hashEvent("hset").Times(len(pairs)/2))
	return added, nil
}

// HSETNX key field value
func hsetnx(c *call) error {
	key, field := c.Args.Key(), c.Args.Take(1)
	h, err := createHash(c, key, field)
	if err != nil {
		return err
	}
	if _, ok := h.Get(field[0]); ok {
		return c.Reply.Int(0)
	}
	h.Set(c.Env, field[0], c.Args.Bytes())
	fieldsChanged(c, key, "hset", field...)
	return c.Reply.Int(1)
}

// HDEL key field [field ...]
func hdel(c *call) error {
	key := c.Args.Key()
	h, err := hashes.Edit(c, key)
	if h == nil {
		return handler.ZeroUnless(c, err)
	}
	deleted := make([][]byte, 0, fewFields)
	for _, field := range c.Args.Rest() {
		if h.Delete(field) {
			deleted = append(deleted, field)
		}
	}
	fieldsChanged(c, key, "hdel", deleted...)
	return c.Reply.Int(len(deleted))
}

// HGETDEL key FIELDS numfields field [field ...]
func hgetdel(c *call) error {
	key, fields := c.Args.Key(), takeFields(c)
	h, err := editHash(c, key, fields)
	if err != nil {
		return err
	}
	deleted := make([][]byte, 0, fewFields)
	c.Reply.Array(len(fields))
	for _, field := range fields {
		value, ok := fieldValue(c, h, field)
		if c.Reply.BulkOrNull(value, ok); ok {
			h.Delete(field)
			deleted = append(deleted, field)
		}
	}
	if len(deleted) > 0 {
		c.Propagate("HDEL").Bytes(key).All(fields)
	}
	fieldsChanged(c, key, "hdel", deleted...)
	return nil
}

// A fieldCounter is a field of an open hash that is about to get a new number.
type fieldCounter struct {
	hash  *hash.Hash
	place hash.FieldPlace
}

// readFieldCounter opens the hash at key, and parses the one field's value; a missing field is zero.
func readFieldCounter[N any](c *call, key []byte, field [][]byte, parse func([]byte) (N, bool), invalid engine.Error) (f fieldCounter, n N, err error) {
	if f.hash, err = createHash(c, key, field); err != nil {
		return f, n, err
	}
	value, ok, place := f.hash.Locate(field[0])
	if f.place = place; ok {
		if n, ok = parse(value); !ok {
			return f, n, invalid
		}
	}
	return f, n, nil
}

// HINCRBY key field increment
func hincrby(c *call) error {
	key, field, by := c.Args.Key(), c.Args.Take(1), c.Args.Int64()
	if err := c.Args.Err(); err != nil {
		return err
	}
	f, n, err := readFieldCounter(c, key, field, datatypes.ParseInt, "ERR hash value is not an integer")
	if err != nil {
		return err
	}
	n, ok := handler.AddInts(n, by)
	if !ok {
		return handler.ErrOverflow
	}
	var room [20]byte
	text := decimal.AppendInt(room[:0], n)
	f.hash.UpdateAt(c.Env, f.place, field[0], text)
	fieldsChanged(c, key, "hincrby", field...)
	return c.Reply.SpelledInt(n, text)
}

// HINCRBYFLOAT key field increment
func hincrbyfloat(c *call) error {
	key, field := c.Args.Key(), c.Args.Take(1)
	by, ok := number.ParseLongDouble(c.Args.Bytes())
	if !ok {
		return engine.ErrNotFloat
	}
	if by.IsInf() {
		return engine.Error("ERR value is NaN or Infinity")
	}
	f, n, err := readFieldCounter(c, key, field, number.ParseLongDouble, "ERR hash value is not a float")
	if err != nil {
		return err
	}
	if n, ok = n.Add(by); !ok {
		return handler.ErrNotFinite
	}
	var room [64]byte
	text := n.Append(room[:0])
	f.hash.UpdateAt(c.Env, f.place, field[0], text)
	c.Propagate("HSETEX").Bytes(key).Text("KEEPTTL").Text("FIELDS").Int(1).All(field).Bytes(text)
	fieldsChanged(c, key, "hincrbyfloat", field...)
	return c.Reply.Bulk(text)
}
