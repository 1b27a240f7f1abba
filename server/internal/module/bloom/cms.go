package bloom

import (
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/datatypes/countmin"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var countMinCommands = engine.Family{Group: "cms", Category: "cms", Commands: []engine.Command{
	{Name: "cms.initbydim", Arity: 4, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 2_00_00, Run: handler.RunWith(cmsInit, takeDimensions),
		Syntax: "key width:int depth:int", Summary: "Makes a count-min sketch of a given size."},
	{Name: "cms.initbyprob", Arity: 4, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 2_00_00, Run: handler.RunWith(cmsInit, takeTolerances),
		Syntax: "key error:float probability:float", Summary: "Makes a count-min sketch of a given accuracy."},
	{Name: "cms.incrby", Arity: -4, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 2_00_00, Run: cmsIncrBy,
		Syntax: "key items(item increment:int)...", Summary: "Adds to items' counts in a count-min sketch."},
	{Name: "cms.query", Arity: -3, Flags: reads | engine.Quick, ACL: aclRead, Keys: readKey, Since: 2_00_00, Run: cmsQuery,
		Syntax: "key item...", Summary: "Estimates items' counts from a count-min sketch."},
	{Name: "cms.merge", Arity: -4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 2_00_00, Run: cmsMerge,
		Syntax: "destination:key numkeys:int source... [WEIGHTS=weight:int...]", Summary: "Makes a count-min sketch the weighted sum of others."},
	{Name: "cms.info", Arity: 2, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_00_00, Run: cmsInfo,
		Syntax: "key", Summary: "Gives a count-min sketch's size and total count."},
}}

const errCountMinArguments engine.Error = "CMS: invalid init arguments"

// CMS.INITBYDIM key width depth
// CMS.INITBYPROB key error probability
func cmsInit(c *call, takeSize func(*call) (width, depth uint64)) error {
	const errTaken engine.Error = "CMS: key already exists"
	key := c.Args.Key()
	c.Args.Fail(countMins.vacant(c, key, errTaken, errTaken))
	width, depth := takeSize(c)
	if over, _ := bits.Mul64(width, depth); over != 0 {
		c.Args.Fail(errCountMinArguments)
	}
	if err := c.Args.Err(); err != nil {
		return refuse(c, key, err)
	}
	if max(width, depth) <= math.MaxUint32 { // the hashes reach no further
		if s, err := countmin.New(c, paged.Grid{Width: uint32(width), Depth: uint32(depth)}); err == nil {
			return createOK(c, key, s)
		}
	}
	return refuse(c, key, engine.Error("CMS: Insufficient memory to create the key"))
}

func takeDimensions(c *call) (width, depth uint64) {
	const errWidth, errDepth engine.Error = "CMS: invalid width", "CMS: invalid depth"
	return uint64(takeInt(c, 1, math.MaxInt64, errWidth, errWidth)), uint64(takeInt(c, 1, math.MaxInt64, errDepth, errDepth))
}

func takeTolerances(c *call) (width, depth uint64) {
	const errExcess, errChance engine.Error = "CMS: invalid overestimation value", "CMS: invalid prob value"
	excess, chance := takeFraction(c, errExcess, errExcess), takeFraction(c, errChance, errChance)
	// Each row halves the chance. Redis works this out in single precision.
	log10 := func(x float64) float32 { return float32(math.Log10(float64(float32(x)))) }
	columns, rows := math.Ceil(2/excess), math.Ceil(float64(log10(chance)/log10(0.5)))
	if c.Args.Err() != nil || columns >= 1<<63 || rows < 1 || math.IsInf(rows, 0) {
		c.Args.Fail(errCountMinArguments)
		return 0, 0
	}
	return uint64(columns), uint64(rows)
}

// CMS.INCRBY key item increment [item increment ...]
func cmsIncrBy(c *call) error {
	if c.Args.Len()%2 == 0 {
		return c.ArityError()
	}
	key := c.Args.Key()
	s, err := countMins.edit(c, key)
	c.Args.Fail(err)
	pairs, increments := c.Args.All()[c.Args.Pos():], make([]int64, 0, fewArguments)
	for c.Args.More() {
		c.Args.Bytes()
		increments = append(increments, takeInt(c, 0, math.MaxInt64, "CMS: Cannot parse number", "CMS: Number cannot be negative"))
	}
	if err := c.Args.Err(); err != nil {
		return refuse(c, key, err)
	}
	c.Reply.Array(len(increments))
	for i, n := range increments {
		if count := s.Add(pairs[2*i], uint64(n)); count == countmin.MaxCount {
			c.Fail(engine.Error("CMS: INCRBY overflow"))
		} else {
			c.Reply.Int64(int64(count))
		}
	}
	changed(c, key)
	return nil
}

// CMS.QUERY key item [item ...]
func cmsQuery(c *call) error {
	s, err := countMins.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return replyCounts(c, s.Count)
}

// CMS.MERGE destination numKeys source [source ...] [WEIGHTS weight [weight ...]]
func cmsMerge(c *call) error {
	key := c.Args.Key()
	s, err := countMins.edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	}
	terms, err := takeTerms(c, s)
	if err == nil {
		err = c.Reserve(s.Size())
	}
	if err != nil {
		return refuse(c, key, err)
	} else if !s.Merge(terms) {
		return refuse(c, key, engine.Error("CMS: MERGE overflow"))
	}
	changed(c, key)
	return c.Reply.OK()
}

func takeTerms(c *call, destination *countmin.Sketch) ([]countmin.Term, error) {
	n := takeInt(c, 1, math.MaxInt64, "CMS: invalid numkeys", "CMS: Number of keys must be positive")
	first, weights := c.Args.Pos(), place(c, "WEIGHTS", 2)
	switch {
	case c.Args.Err() != nil:
		return nil, c.Args.Err()
	case weights < 0 && n != int64(c.Args.Len()):
		return nil, engine.Error("CMS: wrong number of keys")
	case weights >= 0 && (n != int64(weights-first) || c.Args.Len() != 2*int(n)+1):
		return nil, engine.Error("CMS: wrong number of keys/weights")
	}
	terms, keys := make([]countmin.Term, n), c.Args.Take(int(n))
	c.Args.Flag("WEIGHTS")
	for i, key := range keys {
		weight := int64(1)
		if weights >= 0 {
			weight = c.Args.Int64Or("CMS: invalid weight value")
		}
		if err := c.Args.Err(); err != nil {
			return nil, err
		}
		source, err := countMins.read(c, key)
		if err != nil {
			return nil, err
		} else if source.Grid != destination.Grid {
			return nil, engine.Error("CMS: width/depth is not equal")
		}
		terms[i] = countmin.Term{Sketch: source, Weight: weight}
	}
	return terms, nil
}

// CMS.INFO key
func cmsInfo(c *call) error {
	s, err := countMins.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return replyFigures(c, figure{"width", int64(s.Width)}, figure{"depth", int64(s.Depth)}, figure{"count", int64(s.Total())})
}
