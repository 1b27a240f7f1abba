package keys

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/server/internal/command/handler"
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

// SCAN cursor [MATCH pattern] [COUNT count] [TYPE type]
func scan(c *call) error {
	cursor := handler.ScanCursor(c)
	o, err := handler.TakeScanOptions(c, nil)
	if err != nil {
		return err
	}
	return handler.ReplyScan(c, func() (next uint64, n int) {
		var expired [][]byte
		next = c.DB.Scan(cursor, o.Count, func(key []byte, record keyspace.Record) {
			switch {
			case !o.Filter.Match(key):
			case record.Expired(c.Cutoff()):
				expired = append(expired, bytes.Clone(key))
			case o.Kind == nil || engine.EqualFold(o.Kind, c.DB.TypeOf(record).String()):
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
