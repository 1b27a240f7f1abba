package command

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var setAlgebraCommands = engine.Family{Group: "set", ACL: spec.ACLSet, Commands: []engine.Command{
	{Name: "sinter", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyRange(1, -1, spec.RO|spec.Access), Since: 1_00_00, Run: sinter,
		Tips: "nondeterministic_output_order", Syntax: "key...", Summary: "Lists the members that all the sets share."},
	{Name: "sintercard", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyCount(1, spec.RO|spec.Access), Since: 7_00_00, Run: sintercard,
		Syntax: "numkeys:int key... [LIMIT=limit:int]", Summary: "Counts the members that all the sets share."},
	{Name: "sinterstore", Arity: -3, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyRange(2, -1, spec.RO|spec.Access)), Since: 1_00_00, Run: sinterstore,
		Syntax: "destination:key key:key1...", Summary: "Stores the members that all the sets share."},
	{Name: "sunion", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyRange(1, -1, spec.RO|spec.Access), Since: 1_00_00, Run: sunion,
		Tips: "nondeterministic_output_order", Syntax: "key...", Summary: "Lists the members of any of the sets."},
	{Name: "sunionstore", Arity: -3, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyRange(2, -1, spec.RO|spec.Access)), Since: 1_00_00, Run: sunionstore,
		Syntax: "destination:key key:key1...", Summary: "Stores the members of any of the sets."},
	{Name: "sdiff", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyRange(1, -1, spec.RO|spec.Access), Since: 1_00_00, Run: sdiff,
		Tips: "nondeterministic_output_order", Syntax: "key...", Summary: "Lists the members of the first set that no other has."},
	{Name: "sdiffstore", Arity: -3, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyRange(2, -1, spec.RO|spec.Access)), Since: 1_00_00, Run: sdiffstore,
		Syntax: "destination:key key:key1...", Summary: "Stores the members of the first set that no other has."},
}}

// readSets looks up keys, giving nil for each that is missing.
func readSets(c *call, keys [][]byte) (operands []*datatypes.Set, err error) {
	operands = make([]*datatypes.Set, len(keys))
	for i, key := range keys {
		if operands[i], err = sets.Read(c, key); err != nil {
			return nil, err
		}
	}
	return operands, nil
}

// SINTER key [key ...]
func sinter(c *call) error {
	operands, err := readSets(c, c.Args.Rest())
	if err != nil {
		return err
	}
	mark := c.Reply.Mark()
	return c.Reply.Enclose(mark, (*resp.Writer).Set, replyEach(c, datatypes.SetIntersection(operands)))
}

// SINTERCARD numkeys key [key ...] [LIMIT limit]
func sintercard(c *call) error {
	numKeys := c.Args.IntIn(1, math.MaxInt, "ERR numkeys should be greater than 0")
	if numKeys > c.Args.Len() {
		return engine.Error("ERR Number of keys can't be greater than number of args")
	}
	keys, limit := c.Args.Take(numKeys), takeCardinalityLimit(c)
	if err := c.Args.Done(); err != nil {
		return err
	}
	operands, err := readSets(c, keys)
	if err != nil {
		return err
	}
	n := 0
	for range datatypes.SetIntersection(operands) {
		if n++; n == limit {
			break
		}
	}
	return c.Reply.Int(n)
}

type setOperation func(*datatypes.Env, []*datatypes.Set) *datatypes.Set

// SUNION key [key ...]
func sunion(c *call) error { return replySetOperation(c, datatypes.UniteSets) }

// SDIFF key [key ...]
func sdiff(c *call) error { return replySetOperation(c, datatypes.SubtractSets) }

func replySetOperation(c *call, operate setOperation) error {
	operands, err := readSets(c, c.Args.Rest())
	if err != nil {
		return err
	}
	return replyMembers(c, operate(c.Env, operands))
}

// SINTERSTORE destination key [key ...]
func sinterstore(c *call) error { return storeSetOperation(c, datatypes.IntersectSets) }

// SUNIONSTORE destination key [key ...]
func sunionstore(c *call) error { return storeSetOperation(c, datatypes.UniteSets) }

// SDIFFSTORE destination key [key ...]
func sdiffstore(c *call) error { return storeSetOperation(c, datatypes.SubtractSets) }

func storeSetOperation(c *call, operate setOperation) error {
	target := c.Args.Key()
	operands, err := readSets(c, c.Args.Rest())
	if err != nil {
		return err
	}
	result := operate(c.Env, operands)
	store(c, target, result, setEvent(c.Command.Name))
	return c.Reply.Int(result.Len())
}
