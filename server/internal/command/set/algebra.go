package set

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/server/internal/command/handler"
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
func readSets(c *call, keys [][]byte) (operands []*set.Set, err error) {
	operands = make([]*set.Set, len(keys))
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
	return c.Reply.Enclose(mark, (*resp.Writer).Set, handler.ReplyEach(c, set.Intersection(operands)))
}

// SINTERCARD numkeys key [key ...] [LIMIT limit]
func sintercard(c *call) error {
	numKeys := c.Args.IntIn(1, math.MaxInt, "ERR numkeys should be greater than 0")
	if numKeys > c.Args.Len() {
		return engine.Error("ERR Number of keys can't be greater than number of args")
	}
	keys, limit := c.Args.Take(numKeys), handler.TakeCardinalityLimit(c)
	if err := c.Args.Done(); err != nil {
		return err
	}
	operands, err := readSets(c, keys)
	if err != nil {
		return err
	}
	n := 0
	for range set.Intersection(operands) {
		if n++; n == limit {
			break
		}
	}
	return c.Reply.Int(n)
}

type setOperation struct {
	combine func(*datatypes.Env, []*set.Set) *set.Set
	bound   handler.SizeBound
}

var (
	setUnion        = setOperation{set.Unite, handler.UnionBound}
	setIntersection = setOperation{set.Intersect, handler.IntersectionBound}
	setDifference   = setOperation{set.Subtract, handler.DifferenceBound}
)

// run combines the sets at the remaining arguments.
func (op setOperation) run(c *call) (*set.Set, error) {
	operands, err := readSets(c, c.Args.Rest())
	if err != nil {
		return nil, err
	}
	if err := handler.ReserveResult(c, operands, handler.SizeOfSet, op.bound); err != nil {
		return nil, err
	}
	return op.combine(c.Env, operands), nil
}

// SUNION key [key ...]
func sunion(c *call) error { return replySetOperation(c, setUnion) }

// SDIFF key [key ...]
func sdiff(c *call) error { return replySetOperation(c, setDifference) }

func replySetOperation(c *call, op setOperation) error {
	result, err := op.run(c)
	if err != nil {
		return err
	}
	return replyMembers(c, result)
}

// SINTERSTORE destination key [key ...]
func sinterstore(c *call) error { return storeSetOperation(c, setIntersection) }

// SUNIONSTORE destination key [key ...]
func sunionstore(c *call) error { return storeSetOperation(c, setUnion) }

// SDIFFSTORE destination key [key ...]
func sdiffstore(c *call) error { return storeSetOperation(c, setDifference) }

func storeSetOperation(c *call, op setOperation) error {
	target := c.Args.Key()
	result, err := op.run(c)
	if err != nil {
		return err
	}
	handler.Store(c, target, result, setEvent(c.Command.Name))
	return c.Reply.Int(result.Len())
}
