package hash

import (
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var hashReadCommands = engine.Family{Group: "hash", ACL: spec.ACLHash, Commands: []engine.Command{
	{Name: "hget", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, Since: 2_00_00, Run: hget,
		Syntax: "key field", Summary: "Gives a field's value."},
	{Name: "hmget", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Member: 2, MemberStep: 1, Since: 2_00_00, Run: hmget,
		Syntax: "key field...", Summary: "Gives the values of several fields."},
	{Name: "hexists", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Member: 2, Since: 2_00_00, Run: hexists,
		Syntax: "key field", Summary: "Tells whether a hash has a field."},
	{Name: "hstrlen", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Member: 2, Since: 3_02_00, Run: hstrlen,
		Syntax: "key field", Summary: "Gives the length of a field's value."},
	{Name: "hlen", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO), Since: 2_00_00, Run: hlen,
		Syntax: "key", Summary: "Counts a hash's fields."},
	{Name: "hgetall", Arity: 2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_00_00, Run: hgetall,
		Tips: "nondeterministic_output_order", Syntax: "key", Summary: "Lists a hash's fields with their values."},
	{Name: "hkeys", Arity: 2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_00_00, Run: hkeys,
		Tips: "nondeterministic_output_order", Syntax: "key", Summary: "Lists a hash's fields."},
	{Name: "hvals", Arity: 2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_00_00, Run: hvals,
		Tips: "nondeterministic_output_order", Syntax: "key", Summary: "Lists a hash's values."},
	{Name: "hscan", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_00, Run: hscan,
		Tips: "nondeterministic_output", Syntax: "key cursor:int [MATCH=pattern:pattern] [COUNT=count:int] [NOVALUES@7.4]",
		Summary: "Lists some of a hash's fields, and gives a cursor for the rest."},
	{Name: "hrandfield", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 6_02_00, Run: hrandfield,
		Tips: "nondeterministic_output", Syntax: "key [options(count:int [WITHVALUES])]",
		Summary: "Draws random fields from a hash."},
}}

// ReadField returns the value of a field of the hash at key.
func ReadField(c *call, key []byte, field [][]byte) ([]byte, bool, error) {
	h, err := readHash(c, key, field)
	value, ok := fieldValue(c, h, field[0])
	return value, ok, err
}

// HGET key field
func hget(c *call) error {
	value, ok, err := ReadField(c, c.Args.Key(), c.Args.Rest())
	if !ok {
		return handler.NullUnless(c, err)
	}
	return c.Reply.Bulk(value)
}

// HEXISTS key field
func hexists(c *call) error {
	if _, ok, err := ReadField(c, c.Args.Key(), c.Args.Rest()); !ok {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(1)
}

// HSTRLEN key field
func hstrlen(c *call) error {
	value, ok, err := ReadField(c, c.Args.Key(), c.Args.Rest())
	if !ok {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(len(value))
}

// HMGET key field [field ...]
func hmget(c *call) error {
	key, fields := c.Args.Key(), c.Args.Rest()
	h, err := readHash(c, key, fields)
	if err != nil {
		return err
	}
	c.Reply.Array(len(fields))
	for _, field := range fields {
		c.Reply.BulkOrNull(fieldValue(c, h, field))
	}
	return nil
}

// HLEN key
func hlen(c *call) error {
	h, err := hashes.Read(c, c.Args.Key())
	if h == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(h.Len())
}

// HGETALL key
func hgetall(c *call) error { return listHash(c, (*resp.Writer).Map, true, true) }

// HKEYS key
func hkeys(c *call) error { return listHash(c, (*resp.Writer).Array, true, false) }

// HVALS key
func hvals(c *call) error { return listHash(c, (*resp.Writer).Array, false, true) }

func listHash(c *call, begin func(*resp.Writer, int) error, withFields, withValues bool) error {
	h, err := hashes.Read(c, c.Args.Key())
	if err != nil {
		return err
	}
	if h == nil {
		return begin(c.Reply, 0)
	}
	mark, n, sift := c.Reply.Mark(), h.Len(), anyExpired(c, h)
	if !sift {
		err = begin(c.Reply, n)
	}
	for field, value := range h.All() {
		if sift && fieldExpired(c, h, field) {
			n--
			continue
		}
		if withFields {
			c.Reply.Bulk(field)
		}
		if withValues {
			c.Reply.Bulk(value)
		}
	}
	if sift {
		return c.Reply.Enclose(mark, begin, n)
	}
	return err
}

// HSCAN key cursor [MATCH pattern] [COUNT count] [NOVALUES]
func hscan(c *call) error {
	return handler.ScanCollection(c, hashes, func(h *hash.Hash, cursor uint64, o *handler.ScanOptions) (next uint64, n int) {
		next = h.Scan(cursor, o.Count, func(field, value []byte) {
			if !o.Filter.Match(field) || fieldExpired(c, h, field) {
				return
			}
			c.Reply.Bulk(field)
			if n++; !o.NoValues {
				c.Reply.Bulk(value)
				n++
			}
		})
		return next, n
	})
}
