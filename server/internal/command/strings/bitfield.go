package strings

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/bitmap"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

type bitfieldAction uint8

const (
	fieldGet bitfieldAction = iota
	fieldSet
	fieldIncrement
)

type overflowPolicy uint8

const (
	overflowWraps overflowPolicy = iota
	overflowSaturates
	overflowFails
)

// A bitfieldStep is one GET, SET or INCRBY of a BITFIELD command.
type bitfieldStep struct {
	bitmap.Field
	action   bitfieldAction
	overflow overflowPolicy
	operand  int64
}

func takeBitField(c *call) (f bitmap.Field) {
	var width int64
	if name := c.Args.Bytes(); len(name) > 0 && (name[0] == 'i' || name[0] == 'u') {
		if n, ok := datatypes.ParseInt(name[1:]); ok {
			f.Signed, width = name[0] == 'i', n
		}
	}
	if width < 1 || width > 64 || width == 64 && !f.Signed {
		c.Args.Fail(engine.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is."))
		return f
	}
	offset, inFields := bytes.CutPrefix(c.Args.Bytes(), []byte("#"))
	if f.Width = uint8(width); !inFields {
		width = 1
	}
	f.Offset = bitOffset(c, offset, width)
	return f
}

func takeOverflowPolicy(c *call) overflowPolicy {
	switch {
	case c.Args.Flag("SAT"):
		return overflowSaturates
	case c.Args.Flag("FAIL"):
		return overflowFails
	case !c.Args.Flag("WRAP"):
		c.Args.Fail(engine.Error("ERR Invalid OVERFLOW type specified"))
	}
	return overflowWraps
}

func takeBitfieldSteps(c *call, steps []bitfieldStep) []bitfieldStep {
	for overflow := overflowWraps; c.Args.More(); {
		switch {
		case c.Args.Option("GET", 2):
			steps = append(steps, bitfieldStep{Field: takeBitField(c)})
		case c.Args.Option("SET", 3):
			steps = append(steps, bitfieldStep{takeBitField(c), fieldSet, overflow, c.Args.Int64()})
		case c.Args.Option("INCRBY", 3):
			steps = append(steps, bitfieldStep{takeBitField(c), fieldIncrement, overflow, c.Args.Int64()})
		case c.Args.Option("OVERFLOW", 1):
			overflow = takeOverflowPolicy(c)
		default:
			c.Args.Fail(engine.ErrSyntax)
		}
	}
	return steps
}

// next is the value that a writing step gives its field, unless the step fails.
func (s *bitfieldStep) next(old int64) (int64, bool) {
	delta := s.operand
	if s.action == fieldSet {
		old = 0
	}
	if s.overflow == overflowWraps {
		return s.Wrap(old + delta), true
	}
	if s.action == fieldSet && !s.Signed && delta < 0 {
		// Redis takes a negative value for an unsigned field as a huge one.
		return s.Wrap(-1), s.overflow == overflowSaturates
	}
	if most := int64(1)<<(s.Width-1) - 1; s.action == fieldSet && s.Width < 64 && delta < 0 && most-delta < 0 {
		// So far below the field that Redis's subtraction overflows, and it takes the value for too large.
		return most, s.overflow == overflowSaturates
	}
	value, exact := s.Saturate(old, delta)
	return value, exact || s.overflow == overflowSaturates
}

// run does the step and replies. It reports whether it wrote the field, and whether that changed it.
func (s *bitfieldStep) run(c *call, b bitmap.Bitmap) (wrote, changed bool) {
	old := b.Field(s.Field)
	if s.action == fieldGet {
		c.Reply.Int64(old)
		return false, false
	}
	value, ok := s.next(old)
	switch {
	case !ok:
		c.Reply.Null()
		return false, false
	case s.action == fieldSet:
		c.Reply.Int64(old)
	default:
		c.Reply.Int64(value)
	}
	b.SetField(s.Field, value)
	return true, value != old
}

// BITFIELD and BITFIELD_RO key [GET type offset | SET type offset value | INCRBY type offset increment | OVERFLOW policy] ...
func bitfield(c *call) error {
	key, steps := c.Args.Key(), takeBitfieldSteps(c, make([]bitfieldStep, 0, 16))
	needed, mode := 0, engine.ToRead
	for _, s := range steps {
		if s.action != fieldGet {
			needed, mode = max(needed, int((s.Offset+int64(s.Width)+7)/8)), engine.ToWrite
		}
	}
	if mode == engine.ToWrite && c.Command.Flags&spec.Write == 0 {
		c.Args.Fail(engine.Error("ERR BITFIELD_RO only supports the GET subcommand"))
	}
	var e entry
	b, err := findBitmap(c, &e, key, mode)
	if err != nil {
		return err
	}
	grown, changes := needed > len(b), 0
	if mode == engine.ToWrite {
		if b, err = growString(c, &e, needed); err != nil {
			return err
		}
	}
	c.Reply.Array(len(steps))
	for i := range steps {
		if wrote, changed := steps[i].run(c, b); changed || wrote && grown {
			changes++
		}
	}
	if changes > 0 {
		c.Changed(key, stringEvent("setbit").Times(changes))
	} else if grown {
		c.Changed(key, engine.Event{}.Times(0))
	}
	return nil
}
