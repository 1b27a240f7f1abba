package vectorset

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/datatypes/vectorset"
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// emptyUnless is handler.ZeroUnless for a reply of an empty array.
func emptyUnless(c *call, err error) error {
	if err != nil {
		return err
	}
	return c.Reply.Array(0)
}

// VCARD key
func vcard(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	if s == nil {
		return handler.ZeroUnless(c, err)
	}
	return c.Reply.Int(s.Len())
}

// VDIM key
func vdim(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	switch {
	case err != nil:
		return err
	case s == nil:
		return engine.Error("ERR key does not exist")
	}
	return c.Reply.Int(s.Format().Dim)
}

// VINFO key
func vinfo(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	switch {
	case err != nil:
		return err
	case s == nil:
		return c.Reply.NullArray()
	}
	f := s.Format()
	figures := [...]struct {
		name  string
		value int64
	}{
		{"hnsw-m", int64(f.M)}, {"vector-dim", int64(f.Dim)}, {"projection-input-dim", int64(f.InputDim)},
		{"size", int64(s.Len())}, {"max-level", int64(s.Graph().TopLevel())}, {"attributes-count", int64(s.Attributed())},
		{"vset-uid", s.UID()}, {"hnsw-max-node-uid", int64(s.LastSerial())},
	}
	c.Reply.Map(1 + len(figures))
	c.Reply.Status("quant-type")
	c.Reply.Status(f.Quantization.String())
	for _, figure := range figures {
		c.Reply.Status(figure.name)
		c.Reply.Int64(figure.value)
	}
	return nil
}

// VEMB key element [RAW]
func vemb(c *call) error {
	a := &c.Args
	raw := a.Len() > 2
	for a.Seek(3); a.More(); {
		if !a.Flag("RAW") {
			return engine.Error("ERR invalid option")
		}
	}
	a.Seek(1)
	s, id, err := readElement(c)
	if s == nil {
		return handler.NullUnless(c, err)
	}
	if raw {
		return replyRaw(c, s.Format().Quantization, s.Vector(id))
	}
	w := workspaces.Of(c.Engine)
	w.values = s.Format().AppendValues(w.values[:0], s.Vector(id))
	c.Reply.Array(len(w.values))
	for _, x := range w.values {
		c.Reply.Double(float64(x))
	}
	return nil
}

func replyRaw(c *call, q vectorset.Quantization, v vectorset.Vector) error {
	figures := []float32{v.Norm, v.Range}
	if q != vectorset.Q8 {
		figures = figures[:1]
	}
	c.Reply.Array(2 + len(figures))
	c.Reply.Status(q.String())
	c.Reply.Bulk(v.Data)
	for _, x := range figures {
		c.Reply.Double(float64(x))
	}
	return nil
}

// VGETATTR key element
func vgetattr(c *call) error {
	s, id, err := readElement(c)
	if s == nil {
		return handler.NullUnless(c, err)
	}
	return c.Reply.BulkOrNull(s.Attributes(id))
}

// VISMEMBER key element
func vismember(c *call) error {
	s, _, err := readElement(c)
	if err != nil {
		return err
	}
	return c.Reply.Bool(s != nil)
}

// VRANDMEMBER key [count]
func vrandmember(c *call) error {
	a := &c.Args
	key, counted, count := a.Key(), a.More(), 1
	if a.Len() > 1 {
		return c.ArityError()
	}
	if counted {
		if count = a.IntIn(math.MinInt, math.MaxInt, "ERR COUNT value is not an integer"); count == 0 {
			return emptyUnless(c, a.Err())
		}
	}
	s, err := sets.Read(c, key)
	reply := func(id int) bool { return c.Reply.Bulk(s.Name(uint32(id))) == nil }
	switch {
	case s == nil && counted:
		return emptyUnless(c, err)
	case s == nil:
		return handler.NullUnless(c, err)
	case !counted:
		reply(c.Env.Rand.IntN(s.Len()))
	case count > 0:
		mark := c.Reply.Mark()
		c.Reply.Array(min(count, s.Len()))
		table.Pick(c.Env.Rand, count, s.Len(), reply)
		c.Reply.Shuffle(mark, 0, 1, c.Env.Rand)
	default:
		count = -max(count, -math.MaxInt)
		if err := handler.AffordDraws(c, count, s.Names()); err != nil {
			return err
		}
		for c.Reply.Array(count); count > 0; count-- {
			reply(c.Env.Rand.IntN(s.Len()))
		}
	}
	return nil
}

// parseBound reads an end of a lexical range. Unlike a sorted set's, it cannot be the empty string.
func parseBound(text []byte) (zset.LexBound, bool) {
	switch {
	case string(text) == "-":
		return zset.LexBound{Infinite: -1}, true
	case string(text) == "+":
		return zset.LexBound{Infinite: 1}, true
	case len(text) < 2:
		return zset.LexBound{}, false
	}
	return zset.LexBound{Member: text[1:], Exclusive: text[0] == '('}, text[0] == '(' || text[0] == '['
}

// VRANGE key start end [count]
func vrange(c *call) error {
	a := &c.Args
	key, count := a.Key(), -1
	start, goodStart := parseBound(a.Bytes())
	end, goodEnd := parseBound(a.Bytes())
	if a.Len() > 1 {
		return c.ArityError()
	}
	if a.More() {
		count = a.IntIn(math.MinInt, math.MaxInt, "ERR invalid COUNT value")
	}
	switch {
	case a.Err() != nil:
		return a.Err()
	case !goodStart:
		return engine.Error("ERR invalid start range format")
	case !goodEnd:
		return engine.Error("ERR invalid end range format")
	case start.Infinite > 0 || end.Infinite < 0:
		return engine.Error("ERR '-' can only be used as first argument, '+' only as second")
	}
	s, err := sets.Read(c, key)
	if s == nil {
		return emptyUnless(c, err)
	}
	from, to := s.Names().LexRanks(start, end, false)
	if count >= 0 {
		to = from + min(to-from, count)
	}
	c.Reply.Array(to - from)
	for name := range s.Names().Range(from, to, false) {
		c.Reply.Bulk(name)
	}
	return nil
}
