package array

import (
	"bytes"
	"iter"
	"math"
	"slices"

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
		aggregate = extremeElement(slices.Min, -1)
	case a.Flag("MAX"):
		aggregate = extremeElement(slices.Max, 1)
	case a.Flag("AND"):
		aggregate = foldIntegers(func(x int64, run []int64) int64 { return reduce(x, run, func(x, y int64) int64 { return x & y }) })
	case a.Flag("OR"):
		aggregate = foldIntegers(func(x int64, run []int64) int64 { return reduce(x, run, func(x, y int64) int64 { return x | y }) })
	case a.Flag("XOR"):
		aggregate = foldIntegers(func(x int64, run []int64) int64 { return reduce(x, run, func(x, y int64) int64 { return x ^ y }) })
	case a.Flag("USED"):
		// The pages know, without a look at their elements.
	case a.Flag("MATCH"):
		if a.Len() != 1 {
			return engine.Error("ERR MATCH requires a value argument")
		}
		aggregate = countEqual(a.Bytes())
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
	return aggregate(c.Reply, array.Values(from, to))
}

// arrayValues yields runs of integers, and the text of each other element.
type arrayValues = iter.Seq2[[]int64, []byte]

// An arrayAggregate replies with what it makes of some elements.
type arrayAggregate func(w *resp.Writer, values arrayValues) error

func countEqual(want []byte) arrayAggregate {
	return func(w *resp.Writer, values arrayValues) error {
		count := 0
		wantInt, isInt := datatypes.ParseInt(want)
		for run, text := range values {
			if run == nil && bytes.Equal(text, want) {
				count++
			}
			for _, n := range run {
				if n == wantInt && isInt {
					count++
				}
			}
		}
		return w.Int(count)
	}
}

// sumElements adds as integers until that overflows or another number comes. Long doubles would give the same.
func sumElements(w *resp.Writer, values arrayValues) error {
	var whole int64
	var sum arrayNumber
	found, integral := false, true
	add := func(x arrayNumber) {
		if integral {
			sum = arrayNumber{value: number.LongDoubleOf(whole), minusZero: !found}
		}
		sum, found, integral = sum.plus(x), true, false
	}
	for run, text := range values {
		if run == nil {
			if x, ok := parseArrayNumber(text); ok {
				add(x)
			}
		} else if integral {
			whole, run = addExactly(whole, run)
			found = true
		}
		for _, n := range run {
			add(arrayNumber{value: number.LongDoubleOf(n)})
		}
	}
	if !found {
		return w.Null()
	} else if integral {
		sum.value = number.LongDoubleOf(whole)
	}
	return replyArrayNumber(w, sum)
}

// addExactly adds to sum as much of run as it can without overflow, and returns the rest.
func addExactly(sum int64, run []int64) (int64, []int64) {
	for i, n := range run {
		next := sum + n
		if (next^sum)&(next^n) < 0 {
			return sum, run[i:]
		}
		sum = next
	}
	return sum, nil
}

// reduce is small enough to be inlined together with combine, so a run costs one call and not one for each element.
func reduce(x int64, run []int64, combine func(x, y int64) int64) int64 {
	for _, y := range run {
		x = combine(x, y)
	}
	return x
}

// foldIntegers combines the numbers that fit an integer once truncated. It replies with null if there are none.
func foldIntegers(combine func(x int64, run []int64) int64) arrayAggregate {
	return func(w *resp.Writer, values arrayValues) error {
		var result int64
		var truncated [1]int64
		found := false
		for run, text := range values {
			if run == nil {
				x, ok := parseArrayNumber(text)
				n, fits := x.value.Truncate()
				if !ok || !fits {
					continue
				}
				run = append(truncated[:0], n)
			}
			if !found {
				result, run, found = run[0], run[1:], true
			}
			result = combine(result, run)
		}
		if !found {
			return w.Null()
		}
		return w.Int64(result)
	}
}

// extremeElement replies with the first of the numbers that lie farthest to one side, or with null.
func extremeElement(ofRun func([]int64) int64, side int) arrayAggregate {
	return func(w *resp.Writer, values arrayValues) error {
		var result arrayNumber
		found := false
		for run, text := range values {
			x, ok := arrayNumber{}, true
			if run == nil {
				x, ok = parseArrayNumber(text)
			} else {
				x.value = number.LongDoubleOf(ofRun(run))
			}
			if ok && (!found || x.value.Cmp(result.value) == side) {
				result, found = x, true
			}
		}
		if !found {
			return w.Null()
		}
		return replyArrayNumber(w, result)
	}
}

func parseArrayNumber(text []byte) (arrayNumber, bool) {
	x, ok := number.ParseLongDouble(text)
	if f, narrow := keptAsDouble(text); narrow {
		x = number.Widen(f)
	}
	return arrayNumber{value: x, minusZero: ok && x.Sign() == 0 && text[0] == '-'}, ok
}

// keptAsDouble reports whether Redis computes with an element as a double, so that 59.59 sums to 59.590000000000003.
// Those are the decimals that it would spell the same way itself, and whose last two bits are zero.
func keptAsDouble(text []byte) (float64, bool) {
	if bytes.IndexByte(text, '.') < 0 || bytes.IndexByte(text, 'e') >= 0 {
		return 0, false
	}
	var room [32]byte
	f, ok := number.ParseDouble(text)
	return f, ok && math.Float64bits(f)&3 == 0 && bytes.Equal(number.AppendDouble(room[:0], f), bytes.TrimSuffix(text, []byte(".0")))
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
