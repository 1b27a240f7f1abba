package command

import (
	"bytes"
	"iter"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// AROP key start end <SUM | MIN | MAX | AND | OR | XOR | MATCH value | USED>
func arop(c *call) error {
	a := &c.Args
	key, from, to := a.Key(), takeArrayIndex(a), takeArrayIndex(a)
	var aggregate arrayAggregate
	switch {
	case a.Flag("SUM"):
		aggregate = sumElements
	case a.Flag("MIN"):
		aggregate = foldNumbers(func(x, y arrayNumber) arrayNumber { return x.unless(y, -1) })
	case a.Flag("MAX"):
		aggregate = foldNumbers(func(x, y arrayNumber) arrayNumber { return x.unless(y, 1) })
	case a.Flag("AND"):
		aggregate = foldIntegers(func(x, y int64) int64 { return x & y })
	case a.Flag("OR"):
		aggregate = foldIntegers(func(x, y int64) int64 { return x | y })
	case a.Flag("XOR"):
		aggregate = foldIntegers(func(x, y int64) int64 { return x ^ y })
	case a.Flag("USED"):
		// The pages know, without a look at their elements.
	case a.Flag("MATCH"):
		if a.Len() != 1 {
			return engine.Error("ERR MATCH requires a value argument")
		}
		want := a.Bytes()
		aggregate = countElements(func(value []byte) bool { return bytes.Equal(value, want) })
	default:
		a.Fail(engine.Error("ERR unknown operation"))
	}
	if a.More() {
		return c.ArityError()
	}
	array, err := readArray(c, key)
	if err != nil {
		return err
	}
	if aggregate == nil {
		return c.Reply.Int(array.Count(min(from, to), max(from, to)))
	}
	return aggregate(c.Reply, array.Range(from, to))
}

// An arrayAggregate replies with what it makes of some elements.
type arrayAggregate func(w *resp.Writer, elements iter.Seq2[uint64, []byte]) error

func countElements(counts func([]byte) bool) arrayAggregate {
	return func(w *resp.Writer, elements iter.Seq2[uint64, []byte]) error {
		n := 0
		for _, value := range elements {
			if counts(value) {
				n++
			}
		}
		return w.Int(n)
	}
}

// foldElements combines the elements that parse and replies with the result, or with null if none do.
func foldElements[T any](parse func([]byte) (T, bool), combine func(T, T) T, reply func(*resp.Writer, T) error) arrayAggregate {
	return func(w *resp.Writer, elements iter.Seq2[uint64, []byte]) error {
		var result T
		found := false
		for _, value := range elements {
			if x, ok := parse(value); ok && found {
				result = combine(result, x)
			} else if ok {
				result, found = x, true
			}
		}
		if !found {
			return w.Null()
		}
		return reply(w, result)
	}
}

// sumElements adds as integers for as long as that is exact, which is what long doubles would give.
func sumElements(w *resp.Writer, elements iter.Seq2[uint64, []byte]) error {
	const exact = 1 << 61
	var whole int64
	var sum arrayNumber
	found, integral := false, true
	for _, text := range elements {
		if n, ok := datatypes.ParseInt(text); integral && ok && -exact < min(n, whole) && max(n, whole) < exact {
			whole, found = whole+n, true
		} else if x, ok := parseArrayNumber(text); ok {
			if integral {
				sum = arrayNumber{value: number.LongDoubleOf(whole), minusZero: !found}
			}
			sum, found, integral = sum.plus(x), true, false
		}
	}
	if !found {
		return w.Null()
	} else if integral {
		sum.value = number.LongDoubleOf(whole)
	}
	return replyArrayNumber(w, sum)
}

func foldIntegers(combine func(x, y int64) int64) arrayAggregate {
	return foldElements(func(text []byte) (int64, bool) {
		if n, ok := datatypes.ParseInt(text); ok {
			return n, true
		}
		x, ok := number.ParseLongDouble(text)
		n, fits := x.Truncate()
		return n, ok && fits
	}, combine, (*resp.Writer).Int64)
}

func foldNumbers(combine func(x, y arrayNumber) arrayNumber) arrayAggregate {
	return foldElements(parseArrayNumber, combine, replyArrayNumber)
}

func parseArrayNumber(text []byte) (arrayNumber, bool) {
	if n, ok := datatypes.ParseInt(text); ok {
		return arrayNumber{value: number.LongDoubleOf(n)}, true
	}
	x, ok := number.ParseLongDouble(text)
	return arrayNumber{value: x, minusZero: ok && x.Sign() == 0 && text[0] == '-'}, ok
}

func replyArrayNumber(w *resp.Writer, x arrayNumber) error {
	switch {
	case x.nan:
		return w.Text("nan")
	case x.minusZero:
		return w.Text("-0")
	}
	return w.Bulk(x.value.AppendSignificant(nil))
}

// An arrayNumber is a long double with the two values that LongDouble leaves out.
type arrayNumber struct {
	value          number.LongDouble
	minusZero, nan bool
}

func (x arrayNumber) plus(y arrayNumber) arrayNumber {
	sum, _ := x.value.Add(y.value)
	opposed := x.value.IsInf() && y.value.IsInf() && x.value.Sign() != y.value.Sign()
	return arrayNumber{sum, x.minusZero && y.minusZero, x.nan || opposed}
}

// unless gives x, unless y lies to that side of it.
func (x arrayNumber) unless(y arrayNumber, side int) arrayNumber {
	if y.value.Cmp(x.value) == side {
		return y
	}
	return x
}
