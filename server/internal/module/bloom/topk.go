package bloom

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/datatypes/topk"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/storage"
)

var topKCommands = engine.Family{Group: "topk", Category: "topk", Commands: []engine.Command{
	{Name: "topk.reserve", Arity: -3, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 2_00_00, Run: topkReserve,
		Syntax: "key topk:int [params(width:int depth:int decay:float)]", Summary: "Makes an empty Top-K sketch."},
	{Name: "topk.add", Arity: -3, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 2_00_00, Run: topkAdd,
		Syntax: "key items...", Summary: "Counts items once each in a Top-K sketch, and gives those that they push out."},
	{Name: "topk.incrby", Arity: -4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 2_00_00, Run: topkIncrBy,
		Syntax: "key items(item increment:int)...", Summary: "Adds to items' counts in a Top-K sketch, and gives those that they push out."},
	{Name: "topk.query", Arity: -3, Flags: reads | engine.Quick, ACL: aclRead, Keys: readKey, Since: 2_00_00, Run: topkQuery,
		Syntax: "key item...", Summary: "Tells which of some items are at the top of a Top-K sketch."},
	{Name: "topk.count", Arity: -3, Flags: reads | engine.Quick, ACL: aclRead, Keys: readKey, Since: 2_00_00, Run: topkCount,
		Syntax: "key item...", Summary: "Estimates items' counts from a Top-K sketch."},
	{Name: "topk.list", Arity: -2, Flags: reads, ACL: aclRead, Keys: readKey, Since: 2_00_00, Run: topkList,
		Syntax: "key [WITHCOUNT]", Summary: "Lists the top items of a Top-K sketch."},
	{Name: "topk.info", Arity: 2, Flags: reads | engine.Quick, ACL: aclReadFast, Keys: readKey, Since: 2_00_00, Run: topkInfo,
		Syntax: "key", Summary: "Gives a Top-K sketch's parameters."},
}}

// TOPK.RESERVE key topk [width depth decay]
func topkReserve(c *call) error {
	const errTaken, errDecay engine.Error = "TopK: key already exists", "TopK: invalid decay value. must be '<= 1' & '> 0'"
	if n := c.Args.Len(); n != 2 && n != 5 {
		return c.ArityError()
	}
	key := c.Args.Key()
	c.Args.Fail(topKs.vacant(c, key, errTaken, errTaken))
	size := func(invalid engine.Error) uint32 { return uint32(takeInt(c, 1, math.MaxUint32, invalid, invalid)) }
	shape := topk.Shape{K: size("TopK: invalid k"), Grid: paged.Grid{Width: 8, Depth: 7}, Decay: 0.9}
	if c.Args.More() {
		shape.Width, shape.Depth, shape.Decay = size("TopK: invalid width"), size("TopK: invalid depth"), c.Args.FloatOr(errDecay)
	}
	if shape.Decay <= 0 || shape.Decay > 1 {
		c.Args.Fail(errDecay)
	}
	if err := c.Args.Err(); err != nil {
		return refuse(c, key, err)
	}
	var seed uint32 // Redis's own stream and files have none, and must replay alike every time
	if c.Client.Flags&engine.MustObey == 0 {
		seed = c.Env.Rand.Uint32()
	}
	s, err := topk.New(c, shape, seed)
	if err == nil && seed != 0 && c.Propagating() {
		err = propagateWhole(c, key, s)
	}
	if err != nil {
		return refuse(c, key, engine.Error("ERR Insufficient memory to create topk data structure"))
	}
	return createOK(c, key, s)
}

// propagateWhole sends a new sketch as RESTORE, which unlike TOPK.RESERVE carries its seed.
func propagateWhole(c *call, key []byte, s *topk.Sketch) error {
	const copies = 4 // the sketch, its payload, the unit of effects and the stream
	if err := c.Reserve(copies * s.Size()); err != nil {
		return err
	}
	c.Propagate("RESTORE").Bytes(key).Int(0).Bytes(persistence.Dump(storage.Settings(c.Engine), nil, s))
	return nil
}

// TOPK.ADD key item [item ...]
func topkAdd(c *call) error {
	key := c.Args.Key()
	s, err := topKs.edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	}
	c.Reply.Array(c.Args.Len())
	for _, item := range c.Args.Rest() {
		addToTopK(c, s, item, 1)
	}
	changed(c, key)
	return nil
}

func addToTopK(c *call, s *topk.Sketch, item []byte, n uint32) {
	if expelled, ok := s.Add(item, n); ok {
		c.Reply.Bulk(handler.CString(expelled))
	} else {
		c.Reply.Null()
	}
}

// TOPK.INCRBY key item increment [item increment ...]
//
// A bad increment ends the command, and the reply. Redis has by then promised more elements, which leaves its client waiting.
func topkIncrBy(c *call) error {
	const errIncrement engine.Error = "TopK: increment must be an integer greater or equal to 0                            and smaller or equal to 100,000"
	if c.Args.Len()%2 == 0 {
		return c.ArityError()
	}
	key := c.Args.Key()
	s, err := topKs.edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	}
	start, answered := c.Reply.Mark(), 0
	for c.Args.More() {
		item := c.Args.Bytes()
		n, ok := datatypes.ParseInt(c.Args.Bytes())
		if answered++; !ok || n < 0 || n > 100_000 {
			c.Fail(errIncrement)
			propagateDone(c, answered-1, 2+c.Args.Len())
			break
		}
		addToTopK(c, s, item, uint32(n))
	}
	changed(c, key)
	return c.Reply.Enclose(start, (*resp.Writer).Array, answered)
}

// TOPK.QUERY key item [item ...]
func topkQuery(c *call) error {
	s, err := topKs.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return replyEach(c, s.Has)
}

// TOPK.COUNT key item [item ...]
func topkCount(c *call) error {
	s, err := topKs.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return replyCounts(c, s.Count)
}

// TOPK.LIST key [WITHCOUNT]
func topkList(c *call) error {
	const word = "WITHCOUNT"
	if c.Args.Len() > 2 {
		return c.ArityError()
	}
	key, width := c.Args.Key(), 1
	if c.Args.More() {
		if option := c.Args.Bytes(); !engine.EqualFold(option, word[:min(len(option), len(word))]) { // any start of it will do
			return engine.Error("WITHCOUNT keyword expected")
		}
		width = 2
	}
	s, err := topKs.read(c, key)
	if err != nil {
		return err
	}
	c.Reply.Array(width * s.Len())
	for item, count := range s.List {
		if c.Reply.Bulk(handler.CString(item)); width == 2 {
			c.Reply.Int64(int64(count))
		}
	}
	return nil
}

// TOPK.INFO key
func topkInfo(c *call) error {
	s, err := topKs.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	c.Reply.Map(4)
	for _, f := range [...]figure{{"k", int64(s.K)}, {"width", int64(s.Width)}, {"depth", int64(s.Depth)}} {
		c.Reply.Status(f.name)
		c.Reply.Int64(f.value)
	}
	c.Reply.Status("decay")
	return c.Reply.Double(s.Decay)
}
