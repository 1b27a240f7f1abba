package hash

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
)

// The commands for fields' deadlines, and HGETDEL, name their fields after FIELDS and a count.

const (
	errFieldsMissing engine.Error = "ERR Mandatory argument FIELDS is missing or not at the right position"
	errFieldCount    engine.Error = "ERR The `numfields` parameter must match the number of arguments"
)

// takeFields takes "FIELDS numfields field ...", which must end the request.
func takeFields(c *call) [][]byte {
	if !c.Args.Flag("FIELDS") {
		c.Args.Fail(errFieldsMissing)
	}
	if c.Args.IntIn(1, math.MaxInt, "ERR Number of fields must be a positive integer") != c.Args.Len() {
		c.Args.Fail(errFieldCount)
	}
	return c.Args.Rest()
}

// A fieldList is "FIELDS numfields ..." where it may come among other options.
type fieldList struct {
	args [][]byte
	pos  int // of args in the request
}

// take consumes what follows the word FIELDS, with width arguments a field.
func (l *fieldList) take(c *call, width int, badCount engine.Error) {
	n := c.Args.IntIn(1, math.MaxInt32, badCount)
	if last := n*width == c.Args.Len(); !last && c.Lacks(release.OptionsAfterFields) {
		if width > 1 {
			c.Args.Fail(c.ArityError())
		}
		c.Args.Fail(errFieldCount)
	}
	if n > c.Args.Len()/width {
		c.Args.Fail(engine.Error("ERR wrong number of arguments"))
		return
	}
	l.pos, l.args = c.Args.Pos(), c.Args.Take(n*width)
}

// begins consumes the word FIELDS, and reports whether it was next.
func (l *fieldList) begins(c *call) bool {
	found := c.Args.Flag("FIELDS")
	if found && l.args != nil {
		c.Args.Fail(engine.Error("ERR FIELDS keyword specified multiple times"))
	}
	return found
}

func (l *fieldList) require(c *call) {
	if l.args == nil {
		c.Args.Fail(engine.Error("ERR missing FIELDS argument"))
	}
}

func failUnknownArgument(c *call) {
	c.Args.Fail(engine.Errorf("ERR unknown argument: %s", handler.CString(c.Args.Bytes())))
}

// takeFieldDeadline takes a time, and gives it in unix milliseconds.
func takeFieldDeadline(c *call, unit *handler.TimeUnit) int64 {
	n := c.Args.Int64()
	if n < 0 {
		c.Args.Fail(engine.Error("ERR invalid expire time, must be >= 0"))
	}
	deadline, err := unit.Deadline(c, n)
	if err != nil || deadline > maxFieldDeadline {
		c.Args.Fail(handler.ErrExpireTime(c))
	}
	return deadline
}

func takeHexpireOptions(c *call) (fields fieldList, condition fieldCondition) {
	for c.Args.More() {
		switch {
		case fields.begins(c):
			if c.Args.Len() < 2 {
				c.Args.Fail(engine.Error("ERR FIELDS requires at least numfields and one field argument"))
			}
			fields.take(c, 1, "ERR Parameter `numFields` should be greater than 0")
		case condition != 0 && c.Lacks(release.OptionsAfterFields):
			c.Args.Fail(errFieldsMissing)
		case c.Args.Flag("NX"):
			condition |= ifPersistent
		case c.Args.Flag("XX"):
			condition |= ifExpiring
		case c.Args.Flag("GT"):
			condition |= ifLater
		case c.Args.Flag("LT"):
			condition |= ifSooner
		default:
			failUnknownArgument(c)
		}
	}
	if fields.require(c); condition&(condition-1) != 0 {
		c.Args.Fail(engine.Error("ERR Multiple condition flags specified"))
	}
	return fields, condition
}

// fieldOptions are those of HGETEX and HSETEX.
type fieldOptions struct {
	fields   fieldList
	deadline int64
	timePos  int  // of EX or its kin in the request, or 0
	other    bool // PERSIST or KEEPTTL
	fnx, fxx bool
}

// takeFieldOptions takes HGETEX's options if width is 1, and HSETEX's if it is 2. other is the alternative to a time.
func takeFieldOptions(c *call, width int, other string) (o fieldOptions) {
	for c.Args.More() {
		timed, conditional := o.timePos != 0 || o.other, o.fnx || o.fxx
		switch unit := takeTimeUnit(c); {
		case unit != nil || c.Args.Flag(other):
			if timed {
				c.Args.Fail(engine.Errorf("ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", other))
			}
			if o.other = unit == nil; o.other {
				continue
			}
			if c.Args.Len() == 0 {
				c.Args.Fail(engine.Error("ERR missing expire time"))
			}
			o.timePos = c.Args.Pos() - 1
			o.deadline = takeFieldDeadline(c, unit)
		case o.fields.begins(c):
			if c.Args.Len() == 0 {
				c.Args.Fail(c.ArityError())
			}
			o.fields.take(c, width, "ERR invalid number of fields")
		case width == 2 && c.Args.Flag("FNX"):
			o.fnx = true
			failSecondCondition(c, conditional)
		case width == 2 && c.Args.Flag("FXX"):
			o.fxx = true
			failSecondCondition(c, conditional)
		default:
			failUnknownArgument(c)
		}
	}
	o.fields.require(c)
	return o
}

func failSecondCondition(c *call, second bool) {
	if second {
		c.Args.Fail(engine.Error("ERR Only one of FXX or FNX arguments can be specified"))
	}
}

func takeTimeUnit(c *call) *handler.TimeUnit {
	for _, unit := range handler.TimeUnits {
		if c.Args.Flag(unit.Option) {
			return unit
		}
	}
	return nil
}
