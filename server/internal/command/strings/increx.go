package strings

import (
	"cmp"
	"math"
	"strconv"
	"sync"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/resp"
)

type increxOptions struct {
	byInt                  int64
	byFloat                number.LongDouble
	stepped, float         bool
	low, high              []byte // nil if not given
	saturate, forever, enx bool
	expiry                 handler.ExpiryOption
}

func (o *increxOptions) take(c *call) bool {
	switch {
	case !o.stepped && c.Args.Option("BYINT", 1):
		o.stepped, o.byInt = true, c.Args.Int64Or("ERR Increment is not an integer or out of range")
	case !o.stepped && c.Args.Option("BYFLOAT", 1):
		o.stepped = true
		if o.byFloat, o.float = number.ParseLongDouble(c.Args.Bytes()); !o.float {
			c.Args.Fail(engine.Error("ERR Increment is not a valid float"))
		} else if o.byFloat.IsInf() {
			c.Args.Fail(engine.Error("ERR BYFLOAT increment cannot be Infinity"))
		}
	case o.low == nil && c.Args.Option("LBOUND", 1):
		o.low = c.Args.Bytes()
	case o.high == nil && c.Args.Option("UBOUND", 1):
		o.high = c.Args.Bytes()
	case !o.saturate && c.Args.Flag("SATURATE"):
		o.saturate = true
	case !o.forever && !o.enx && c.Args.Flag("ENX"):
		o.enx = true
	case !o.forever && !o.enx && o.expiry.Unit == nil && c.Args.Flag("PERSIST"):
		o.forever = true
	default:
		return !o.forever && o.expiry.Unit == nil && o.expiry.Take(c)
	}
	return true
}

// arithmetic is what INCREX needs to know of integers, or of long doubles.
type arithmetic[N any] struct {
	parse    func([]byte) (N, bool)
	add, sub func(a, b N) (N, bool)
	compare  func(a, b N) int
	spell    func(N, []byte) []byte
	reply    func(*resp.Writer, N) error
	limits   func() (lowest, highest N)
	form     keyspace.Form
	event    string
	tooFar   engine.Error
	noun     engine.Error // completes "is not ..."
}

var (
	integers = arithmetic[int64]{
		parse: datatypes.ParseInt, add: handler.AddInts, compare: cmp.Compare[int64], reply: (*resp.Writer).Int64,
		sub:    func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) },
		spell:  func(n int64, dst []byte) []byte { return strconv.AppendInt(dst, n, 10) },
		limits: func() (int64, int64) { return math.MinInt64, math.MaxInt64 },
		form:   keyspace.Plain, event: "incrby", noun: "an integer or out of range", tooFar: "ERR applied increment would overflow",
	}
	longDoubles = arithmetic[number.LongDouble]{
		parse: number.ParseLongDouble, add: number.LongDouble.Add, compare: number.LongDouble.Cmp, spell: number.LongDouble.Append,
		sub:   func(a, b number.LongDouble) (number.LongDouble, bool) { return a.Add(b.Neg()) },
		reply: func(w *resp.Writer, n number.LongDouble) error { return w.SpelledDouble(n.Append(nil)) },
		limits: sync.OnceValues(func() (number.LongDouble, number.LongDouble) {
			highest, _ := number.ParseLongDouble([]byte("0xffffffffffffffffp16320"))
			return highest.Neg(), highest
		}),
		form: keyspace.Spelled, event: "incrbyfloat", noun: "a valid float", tooFar: "ERR applied increment would be Infinity",
	}
)

// INCREX key [BYFLOAT n | BYINT n] [SATURATE] [LBOUND n] [UBOUND n] [expiry | PERSIST] [ENX]
func increx(c *call) error {
	key, o := c.Args.Key(), increxOptions{byInt: 1}
	for o.take(c) {
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	if o.float {
		return longDoubles.increx(c, key, o.byFloat, &o)
	}
	return integers.increx(c, key, o.byInt, &o)
}

func (a *arithmetic[N]) bounds(o *increxOptions) (low, high N, err error) {
	low, high = a.limits()
	var ok bool
	if o.low != nil {
		if low, ok = a.parse(o.low); !ok {
			return low, high, "ERR LBOUND is not " + a.noun
		}
	}
	if o.high != nil {
		if high, ok = a.parse(o.high); !ok {
			return low, high, "ERR UBOUND is not " + a.noun
		}
	}
	if a.compare(low, high) > 0 {
		err = engine.Error("ERR LBOUND can't be greater than UBOUND")
	}
	return low, high, err
}

func (a *arithmetic[N]) increx(c *call, key []byte, by N, o *increxOptions) error {
	low, high, err := a.bounds(o)
	if err != nil {
		return err
	}
	if o.enx && o.expiry.Unit == nil {
		return engine.Error("ERR ENX flag requires an expiration")
	}
	deadline, err := o.expiry.Deadline(c)
	if err != nil {
		return err
	}
	var e entry
	var zero N
	old, err := readCounter(c, &e, key, a.parse, "ERR value is not "+a.noun)
	if err != nil {
		return err
	}
	if _, finite := a.add(old, zero); !finite {
		return engine.Error("ERR value cannot be Infinity")
	}
	n, ok := a.add(old, by)
	above, below := ok && a.compare(n, high) > 0 || !ok && a.compare(by, zero) > 0, ok && a.compare(n, low) < 0 || !ok && a.compare(by, zero) < 0
	switch {
	case (above || below) && !o.saturate:
		return a.replyPair(c, old, zero)
	case above:
		n = high
	case below:
		n = low
	}
	if by, ok = a.sub(n, old); !ok {
		return a.tooFar
	}
	if o.enx && e.Deadline() != 0 {
		deadline = 0
	}
	if deadline != 0 && handler.HasPassed(c, deadline) {
		handler.DeleteKey(c, &e, c.Config.Lazyfree.Expire)
		return a.replyPair(c, n, by)
	}
	text := a.spell(n, nil)
	updateString(c, &e, text, a.form)
	c.Changed(key, stringEvent(a.event))
	if deadline != 0 {
		e.SetDeadline(deadline)
		c.Notify(key, handler.KeyEvent("expire"))
	} else if o.forever && e.Deadline() != 0 {
		e.SetDeadline(0)
		c.Notify(key, handler.KeyEvent("persist"))
	}
	propagateSet(c, key, text, e.Deadline())
	return a.replyPair(c, n, by)
}

func (a *arithmetic[N]) replyPair(c *call, value, step N) error {
	c.Reply.Array(2)
	_ = a.reply(c.Reply, value)
	return a.reply(c.Reply, step)
}
