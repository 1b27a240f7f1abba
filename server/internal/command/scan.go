package command

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var scanCommands = engine.Family{Group: "generic", ACL: spec.ACLKeyspace, Commands: []engine.Command{
	{Name: "keys", Arity: 2, Flags: spec.ReadOnly, ACL: spec.ACLDangerous, Since: 1_00_00, Run: listKeys,
		Tips: "request_policy:all_shards nondeterministic_output_order", Syntax: "pattern:pattern",
		Summary: "Lists every key that matches a pattern."},
	{Name: "scan", Arity: -2, Flags: spec.ReadOnly | spec.TouchesArbitraryKeys, Since: 2_08_00, Run: scan,
		Tips: "nondeterministic_output request_policy:special response_policy:special", Syntax: "cursor:int [MATCH=pattern:pattern] [COUNT=count:int] [TYPE=type@6.0]",
		Summary: "Lists some keys, and gives a cursor for the rest."},
}}

// KEYS pattern
func listKeys(c *call) error {
	const fewKeys = 256
	pattern := c.Args.Bytes()
	filter := glob.NewFilter(pattern)
	if string(pattern) == "*" || c.DB.Len() <= fewKeys {
		mark, n := c.Reply.Mark(), 0
		c.DB.Scan(0, math.MaxInt, func(key []byte, record keyspace.Record) {
			if filter.Match(key) && !record.Expired(c.Cutoff()) {
				c.Reply.Bulk(key)
				n++
			}
		})
		return c.Reply.Enclose(mark, (*resp.Writer).Array, n)
	}
	// Memory order is the fast way past keys that do not match, but it would let a test lean on the order of insertion.
	var matches [][]byte
	for key, record := range c.DB.Keys() {
		if filter.Match(key) && !record.Expired(c.Cutoff()) {
			if len(matches) == cap(matches) {
				matches = slices.Grow(matches, min(max(8*len(matches), 16), c.DB.Len()-len(matches)))
			}
			matches = append(matches, key)
		}
	}
	rank := func(i int) uint64 { return uint64(c.DB.Rank(matches[i])) }
	order := radix.NewOrder(nil, len(matches), func(i int) uint64 { return rank(i) >> 12 }, func(i, j int) int { return cmp.Compare(rank(i), rank(j)) })
	c.Reply.Array(len(matches))
	for key := range radix.Arranged(matches, order) {
		c.Reply.Bulk(*key)
	}
	return nil
}

func scanCursor(c *call) uint64 {
	cursor, ok := parseUnsigned(cString(c.Args.Bytes()))
	if !ok {
		c.Args.Fail(engine.Error("ERR invalid cursor"))
	}
	return cursor
}

// scanOptions are those of SCAN, SSCAN, HSCAN and ZSCAN.
type scanOptions struct {
	filter   glob.Filter
	count    int
	kind     []byte // nil for any
	noValues bool
}

// takeScanOptions reads the options of a scan of a collection of the given type, or of keys for nil.
func takeScanOptions(c *call, of *datatypes.Type) (scanOptions, error) {
	o := scanOptions{count: 10}
	for c.Args.More() {
		switch {
		case c.Args.Option("COUNT", 1):
			if o.count = c.Args.Int(); o.count < 1 {
				c.Args.Fail(engine.ErrSyntax)
			}
		case c.Args.Option("MATCH", 1):
			o.filter = glob.NewFilter(c.Args.Bytes())
		case of == nil && c.Args.Option("TYPE", 1):
			o.kind = c.Args.Bytes()
		case !c.Predates(7_04_00) && c.Args.Flag("NOVALUES"):
			if o.noValues = true; of != hash.Type {
				return o, engine.Error("ERR NOVALUES option can only be used in HSCAN")
			}
		default:
			return o, engine.ErrSyntax
		}
	}
	return o, c.Args.Err()
}

// replyScan replies to any scan. page writes the elements, and returns the next cursor and their number.
func replyScan(c *call, page func() (next uint64, elements int)) error {
	c.Reply.Array(2)
	mark := c.Reply.Mark()
	next, elements := page()
	c.Reply.Enclose(mark, (*resp.Writer).Array, elements)
	return c.Reply.Enclose(mark, func(w *resp.Writer, _ int) error { return w.BulkInt(int64(next)) }, 0)
}

// SCAN cursor [MATCH pattern] [COUNT count] [TYPE type]
func scan(c *call) error {
	cursor := scanCursor(c)
	o, err := takeScanOptions(c, nil)
	if err != nil {
		return err
	}
	return replyScan(c, func() (next uint64, n int) {
		var expired [][]byte
		next = c.DB.Scan(cursor, o.count, func(key []byte, record keyspace.Record) {
			switch {
			case !o.filter.Match(key):
			case record.Expired(c.Cutoff()):
				expired = append(expired, bytes.Clone(key))
			case o.kind == nil || engine.EqualFold(o.kind, c.DB.TypeOf(record).String()):
				c.Reply.Bulk(key)
				n++
			}
		})
		var e entry
		for _, key := range expired {
			c.Find(&e, key, engine.Quietly)
		}
		return next, n
	})
}

// scanCollection serves SSCAN and its kin. page writes the elements of an existing collection, as for replyScan.
func scanCollection[T datatypes.Value](c *call, of engine.Type[T], page func(v T, cursor uint64, o *scanOptions) (uint64, int)) error {
	key, cursor := c.Args.Key(), scanCursor(c)
	if err := c.Args.Err(); err != nil {
		return err
	}
	var e entry
	if err := c.FindType(&e, key, of.Type, engine.ToRead); err != nil {
		return err
	}
	if !e.Found() {
		return replyScan(c, func() (uint64, int) { return 0, 0 })
	}
	o, err := takeScanOptions(c, of.Type)
	if err != nil {
		return err
	}
	return replyScan(c, func() (uint64, int) { return page(e.Value().(T), cursor, &o) })
}
