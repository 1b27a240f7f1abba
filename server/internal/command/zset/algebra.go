package zset

import (
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var sortedSetAlgebraCommands = engine.Family{Group: "sorted-set", ACL: spec.ACLSortedSet, Commands: []engine.Command{
	{Name: "zunion", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyCount(1, spec.RO|spec.Access), Since: 6_02_00, Run: handler.RunWith(listCombined, scoredUnion),
		Syntax:  "numkeys:int key... [WEIGHTS=weight:int...] [AGGREGATE=aggregate<SUM|MIN|MAX|COUNT@8.8>] [WITHSCORES]",
		Summary: "Lists the members of any of several sorted sets."},
	{Name: "zinter", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyCount(1, spec.RO|spec.Access), Since: 6_02_00, Run: handler.RunWith(listCombined, scoredIntersection),
		Syntax:  "numkeys:int key... [WEIGHTS=weight:int...] [AGGREGATE=aggregate<SUM|MIN|MAX|COUNT@8.8>] [WITHSCORES]",
		Summary: "Lists the members common to several sorted sets."},
	{Name: "zdiff", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyCount(1, spec.RO|spec.Access), Since: 6_02_00, Run: handler.RunWith(listCombined, scoredDifference),
		Syntax: "numkeys:int key... [WITHSCORES]", Summary: "Lists the members of one sorted set that the others lack."},
	{Name: "zunionstore", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyCount(2, spec.RO|spec.Access)), Since: 2_00_00, Run: handler.RunWith(storeCombined, scoredUnion),
		Syntax:  "destination:key numkeys:int key:key1... [WEIGHTS=weight:int...] [AGGREGATE=aggregate<SUM|MIN|MAX|COUNT@8.8>]",
		Summary: "Stores the union of sorted sets."},
	{Name: "zinterstore", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyCount(2, spec.RO|spec.Access)), Since: 2_00_00, Run: handler.RunWith(storeCombined, scoredIntersection),
		Syntax:  "destination:key numkeys:int key:key1... [WEIGHTS=weight:int...] [AGGREGATE=aggregate<SUM|MIN|MAX|COUNT@8.8>]",
		Summary: "Stores the intersection of sorted sets."},
	{Name: "zdiffstore", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.OW|spec.Update).And(spec.KeyCount(2, spec.RO|spec.Access)), Since: 6_02_00, Run: handler.RunWith(storeCombined, scoredDifference),
		Syntax: "destination:key numkeys:int key:key1...", Summary: "Stores the members of one sorted set that the others lack."},
	{Name: "zintercard", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyCount(1, spec.RO|spec.Access), Since: 7_00_00, Run: zintercard,
		Syntax: "numkeys:int key... [LIMIT=limit:int]", Summary: "Counts the members common to several sorted sets."},
}}

type scoredOperation uint8

const (
	scoredUnion scoredOperation = iota
	scoredIntersection
	scoredDifference
)

var scoredBounds = [...]handler.SizeBound{scoredUnion: handler.UnionBound, scoredIntersection: handler.IntersectionBound, scoredDifference: handler.DifferenceBound}

// takeScoredInputs reads "numkeys key ..." and looks the keys up, which Redis does before it reads any option.
func takeScoredInputs(c *call) ([]zset.Input, error) {
	n := c.Args.Int()
	if n < 1 {
		c.Args.Fail(engine.Errorf("ERR at least 1 input key is needed for '%s' command", c.Command.Name))
	}
	keys := c.Args.Take(n)
	if err := c.Args.Err(); err != nil {
		return nil, err
	}
	inputs := make([]zset.Input, n)
	for i, key := range keys {
		var e entry
		inputs[i].Weight = 1
		switch c.Find(&e, key, engine.ToRead); e.Type() {
		case nil:
		case zset.Type:
			inputs[i].Sorted = e.Value().(*zset.Set)
		case set.Type:
			inputs[i].Plain = e.Value().(*set.Set)
		default:
			return nil, engine.ErrWrongType
		}
	}
	return inputs, nil
}

func takeAggregate(c *call) zset.Aggregate {
	switch {
	case c.Args.Flag("MIN"):
		return zset.AggregateMin
	case c.Args.Flag("MAX"):
		return zset.AggregateMax
	case c.Args.Flag("COUNT"):
		return zset.AggregateCount
	case !c.Args.Flag("SUM"):
		c.Args.Fail(engine.ErrSyntax)
	}
	return zset.AggregateSum
}

// run reads the inputs and options, and combines them.
func (op scoredOperation) run(c *call, storing bool) (result *zset.Builder, withScores bool, err error) {
	inputs, err := takeScoredInputs(c)
	if err != nil {
		return nil, false, err
	}
	var aggregate zset.Aggregate
	for c.Args.More() {
		switch {
		case op != scoredDifference && c.Args.Option("WEIGHTS", len(inputs)):
			for i := range inputs {
				inputs[i].Weight = c.Args.FloatOr("ERR weight value is not a float")
			}
		case op != scoredDifference && c.Args.Option("AGGREGATE", 1):
			aggregate = takeAggregate(c)
		case !storing && c.Args.Flag("WITHSCORES"):
			withScores = true
		default:
			c.Args.Fail(engine.ErrSyntax)
		}
	}
	if err := c.Args.Err(); err != nil {
		return nil, false, err
	}
	if err := handler.ReserveResult(c, inputs, sizeOfScored, scoredBounds[op]); err != nil {
		return nil, false, err
	}
	switch op {
	case scoredUnion:
		result = zset.Unite(c.Env, inputs, aggregate)
	case scoredIntersection:
		result = zset.Intersect(c.Env, inputs, aggregate)
	default:
		result = zset.Subtract(c.Env, inputs)
	}
	return result, withScores, nil
}

// ZUNION, ZINTER and ZDIFF numkeys key [key ...] [WEIGHTS weight ...] [AGGREGATE how] [WITHSCORES]
func listCombined(c *call, op scoredOperation) error {
	result, withScores, err := op.run(c, false)
	if err != nil {
		return err
	}
	out := beginMembers(c, result.Len(), withScores)
	for member, score := range result.Sorted() {
		out.add(member, score)
	}
	return nil
}

// ZUNIONSTORE, ZINTERSTORE and ZDIFFSTORE destination numkeys key [key ...] [WEIGHTS weight ...] [AGGREGATE how]
func storeCombined(c *call, op scoredOperation) error {
	destination := c.Args.Key()
	result, _, err := op.run(c, true)
	if err != nil {
		return err
	}
	return storeSortedSet(c, destination, result.Build(c.Env), c.Command.Name)
}

// ZINTERCARD numkeys key [key ...] [LIMIT limit]
func zintercard(c *call) error {
	inputs, err := takeScoredInputs(c)
	if err != nil {
		return err
	}
	limit, n := handler.TakeCardinalityLimit(c), 0
	if err := c.Args.Done(); err != nil {
		return err
	}
	for range zset.Intersection(inputs, zset.AggregateSum) {
		if n++; n == limit {
			break
		}
	}
	return c.Reply.Int(n)
}
