package strings

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/bitmap"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var bitmapCommands = engine.Family{Group: "bitmap", ACL: spec.ACLBitmap, Commands: []engine.Command{
	{Name: "getbit", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_02_00, Run: getbit,
		Syntax: "key offset:int", Summary: "Reads one bit of a string."},
	{Name: "setbit", Arity: 4, Flags: spec.Write | spec.DenyOOM | engine.Quick, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 2_02_00, Run: setbit,
		Syntax: "key offset:int value:int", Summary: "Sets or clears one bit of a string, growing it if need be."},
	{Name: "bitcount", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_06_00, Run: bitcount,
		Syntax: "key [range(start:int end:int [unit<BYTE|BIT>@7.0])]", Summary: "Counts the set bits in a string, or in part of it."},
	{Name: "bitpos", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_08_07, Run: bitpos,
		Syntax:  "key bit:int [range(start:int [end-unit-block(end:int [unit<BYTE|BIT>@7.0])])]",
		Summary: "Finds the first set or clear bit in a string, or in part of it."},
	{Name: "bitop", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(2, spec.OW|spec.Update).And(spec.KeyRange(3, -1, spec.RO|spec.Access)), Since: 2_06_00, Run: bitop,
		Syntax:  "operation<AND|OR|XOR|NOT|DIFF@8.2|DIFF1@8.2|ANDOR@8.2|ONE@8.2> destkey:key key:key1...",
		Summary: "Combines strings bit by bit, and stores the result."},
	{Name: "bitfield", Arity: -2, Flags: spec.Write | spec.DenyOOM, Keys: spec.BitfieldKeys(), Since: 3_02_00, Run: bitfield,
		Syntax:  "key [operation<GET=get-block(encoding offset:int)|write([OVERFLOW=overflow-block<WRAP|SAT|FAIL>] write-operation<SET=set-block(encoding offset:int value:int)|INCRBY=incrby-block(encoding offset:int increment:int)>)>...]",
		Summary: "Reads and changes integers of any width within a string."},
	{Name: "bitfield_ro", Arity: -2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 6_00_00, Run: bitfield,
		Syntax: "key [GET=get-block(encoding offset:int)...!]", Summary: "Reads integers of any width within a string."},
}}

// bitOffset reads a count of units, each of width bits, that stays within the longest string allowed.
func bitOffset(c *call, text []byte, width int64) int64 {
	n, ok := datatypes.ParseInt(text)
	if !ok || n < 0 || n > math.MaxInt64/width || n*width/8 >= c.Config.ProtoMaxBulkLen && c.Client.Flags&engine.MustObey == 0 {
		c.Args.Fail(engine.Error("ERR bit offset is not an integer or out of range"))
	}
	return n * width
}

// findBitmap is findString for a handler that has read its arguments, whose errors come first.
func findBitmap(c *call, e *entry, key []byte, mode engine.Mode) (bitmap.Bitmap, error) {
	if err := c.Args.Done(); err != nil {
		return nil, err
	}
	if err := findString(c, e, key, mode); err != nil {
		return nil, err
	}
	return e.Bytes(), nil
}

// GETBIT key offset
func getbit(c *call) error {
	key, offset := c.Args.Key(), bitOffset(c, c.Args.Bytes(), 1)
	var e entry
	b, err := findBitmap(c, &e, key, engine.ToRead)
	if err != nil {
		return err
	}
	return c.Reply.Int(int(b.Bit(offset)))
}

// SETBIT key offset value
func setbit(c *call) error {
	key, offset := c.Args.Key(), bitOffset(c, c.Args.Bytes(), 1)
	bit := byte(c.Args.IntIn(0, 1, "ERR bit is not an integer or out of range"))
	var e entry
	b, err := findBitmap(c, &e, key, engine.ToWrite)
	if err != nil {
		return err
	}
	old, size := b.Bit(offset), len(b)
	if b, err = growString(c, &e, int(offset/8)+1); err != nil {
		return err
	}
	if old != bit {
		b.Flip(offset)
	}
	if old != bit || len(b) > size {
		c.Changed(key, stringEvent("setbit"))
	}
	return c.Reply.Int(int(old))
}

// A bitRange is part of a string, from start to end inclusive. Negative places count from the string's end.
type bitRange struct {
	start, end int64
	inBits     bool
}

func (r *bitRange) takeUnit(c *call) {
	if r.inBits = c.Args.Flag("BIT"); !r.inBits && c.Args.More() && !c.Args.Flag("BYTE") {
		c.Args.Fail(engine.ErrSyntax)
	}
}

// within gives the first and last bit of the range in b. It is empty if first > last.
func (r *bitRange) within(b bitmap.Bitmap) (first, last int64) {
	n, unit := int64(len(b)), int64(8)
	if r.inBits {
		n, unit = 8*n, 1
	}
	place := func(i int64) int64 {
		if i < 0 {
			return max(n+i, 0)
		}
		return min(i, n)
	}
	return place(r.start) * unit, min(place(r.end)+1, n)*unit - 1
}

// BITCOUNT key [start end [BYTE | BIT]]
func bitcount(c *call) error {
	key, r := c.Args.Key(), bitRange{end: -1}
	if n := c.Args.Len(); n == 2 || n == 3 {
		r.start, r.end = c.Args.Int64(), c.Args.Int64()
		r.takeUnit(c)
	}
	var e entry
	b, err := findBitmap(c, &e, key, engine.ToRead)
	if err != nil {
		return err
	}
	first, last := r.within(b)
	if first > last || r.end < r.start && r.start < 0 {
		return c.Reply.Int(0)
	}
	return c.Reply.Int64(b.Count(first, last))
}

// BITPOS key bit [start [end [BYTE | BIT]]]
func bitpos(c *call) error {
	key, bit, r := c.Args.Key(), c.Args.Int64(), bitRange{end: -1}
	if bit != 0 && bit != 1 {
		c.Args.Fail(engine.Error("ERR The bit argument must be 1 or 0."))
	}
	given := c.Args.Len()
	switch given {
	case 1:
		r.start = c.Args.Int64()
	case 2, 3:
		r.start = c.Args.Int64()
		end, ok := c.Args.Bytes(), false
		r.takeUnit(c) // a bad unit is reported before a bad end
		if r.end, ok = datatypes.ParseInt(end); !ok {
			c.Args.Fail(engine.ErrNotInteger)
		}
	}
	var e entry
	b, err := findBitmap(c, &e, key, engine.ToRead)
	if err != nil || !e.Found() {
		return cmp.Or(err, c.Reply.Int64(-bit))
	}
	first, last := r.within(b)
	if first > last {
		return c.Reply.Int(-1)
	}
	at := b.Index(byte(bit), first, last)
	if at < 0 && bit == 0 && given < 2 {
		at = last + 1 // with no end given, the string goes on with zeros
	}
	return c.Reply.Int64(at)
}

var bitOpNames = [...]string{
	bitmap.And: "AND", bitmap.Or: "OR", bitmap.Xor: "XOR", bitmap.Not: "NOT",
	bitmap.Diff: "DIFF", bitmap.Diff1: "DIFF1", bitmap.AndOr: "ANDOR", bitmap.One: "ONE",
}

// bitopWorkspace holds the old value of a destination that is also a source, unless that is larger than keptBitopBytes.
type bitopWorkspace struct {
	bitmap.Combiner
	old []byte
}

var bitopWorkspaceLocal = engine.NewLocal[bitopWorkspace]()

const keptBitopBytes = 2 << 20

// BITOP AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE destination key [key ...]
func bitop(c *call) error {
	named := slices.IndexFunc(bitOpNames[:], c.Args.Flag)
	op, destination, keys := bitmap.Op(named), c.Args.Key(), c.Args.Rest()
	switch {
	case named < 0:
		return engine.ErrSyntax
	case op == bitmap.Not && len(keys) > 1:
		return engine.Error("ERR BITOP NOT must be called with a single source key.")
	case (op == bitmap.Diff || op == bitmap.Diff1 || op == bitmap.AndOr) && len(keys) < 2:
		return engine.Errorf("ERR BITOP %s must be called with at least two source keys.", bitOpNames[op])
	}
	var e entry
	longest := 0
	for _, key := range keys {
		if _, err := findBitmap(c, &e, key, engine.ToRead); err != nil {
			return err
		}
		longest = max(longest, len(e.Bytes()))
	}
	if err := c.Reserve(longest); err != nil {
		return err
	}
	var target entry
	c.Find(&target, destination, engine.ToWrite)
	room, was := bitopWorkspaceLocal.Of(c.Engine), target.Type()
	var old []byte
	// Only now that every expired key is gone do the others stay where they are.
	sources, size := make([]bitmap.Bitmap, 0, 8), 0
	for _, key := range keys {
		c.Find(&e, key, engine.Quietly)
		source := e.Bytes()
		if bytes.Equal(key, destination) {
			if len(old) == 0 {
				old = append(room.old[:0], source...)
			}
			source = old
		}
		sources, size = append(sources, source), max(size, len(source))
	}
	if size == 0 {
		if target.Delete() {
			c.Changed(destination, engine.Deleted)
		}
		return c.Reply.Int(0)
	}
	room.Combine(op, target.BlankString(size), sources)
	if old != nil && cap(old) <= keptBitopBytes {
		room.old = old
	}
	c.Changed(destination, stringEvent("set").Overwriting(was))
	return c.Reply.Int(size)
}
