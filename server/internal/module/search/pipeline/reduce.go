package pipeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A reducer has a state for each group. Its first two methods return the bytes that they have added.
type reducer interface {
	grow() int
	add(group int, r *Row) int
	result(group int) expr.Value
}

// maxSample bounds RANDOM_SAMPLE's size and QUANTILE's resolution.
const maxSample = 1000

// An input is the column that a reducer reads.
type input struct {
	column  int
	applied bool
}

// each passes f a row's value, or the items of its array. It sums what f returns.
func (in input) each(r *Row, f func(expr.Value) int) (bytes int) {
	switch v := r.values[in.column]; {
	case v.Kind() == expr.KindArray && !in.applied:
		for _, item := range v.Items() {
			bytes += f(item)
		}
	case v.Kind() != expr.KindMissing:
		bytes = f(v)
	}
	return bytes
}

// distinguishable returns a row's value, unless it is one that is not counted.
func (in input) distinguishable(r *Row) (expr.Value, bool) {
	v := r.values[in.column]
	return v, v.Kind() != expr.KindMissing && (v.Kind() != expr.KindNull || in.applied)
}

// arguments are those of one REDUCE.
type arguments struct {
	words.Cursor
	*builder
	reduce *reduce
}

func (a *arguments) input() (input, error) { return a.inputOf(a.reduce.function) }

// inputOf takes a property that is an argument of a function or of one of its options.
func (a *arguments) inputOf(option string) (input, error) {
	arg, err := a.Bytes()
	switch name := text(arg); {
	case err != nil:
		return input{}, failure.ParseArgs.Errorf("Missing arguments for %s", a.reduce.function)
	case a.steps.Hybrid && !strings.HasPrefix(name, "@") && !strings.HasPrefix(name, "$"):
		return input{}, missingPrefix(arg, option)
	}
	at := a.need(property(arg))
	if at < 0 {
		return input{}, errNotInPipeline(property(arg))
	}
	return input{at, a.table.columns[at].applied}, nil
}

func (a *arguments) done() error {
	if !a.More() {
		return nil
	}
	return failure.ArgUnrecognized.Errorf("Unknown argument `%s` at position %d for %s",
		text(a.Cursor[0]), len(a.reduce.args)-len(a.Cursor), a.reduce.function)
}

func (b *builder) reducer(r *reduce) (reducer, error) {
	a := arguments{r.args, b, r}
	var build func(input) (reducer, error)
	switch function := strings.ToUpper(r.function); function {
	case "COUNT":
		if a.More() {
			return nil, failure.AttrBad.Error("Count accepts 0 values only")
		}
		return new(count), nil
	case "COLLECT":
		return a.collect()
	case "SUM", "AVG":
		build = func(in input) (reducer, error) { return &sum{input: in, average: function == "AVG"}, nil }
	case "MIN":
		build = func(in input) (reducer, error) { return &extreme{input: in, sign: -1}, nil }
	case "MAX":
		build = func(in input) (reducer, error) { return &extreme{input: in, sign: 1}, nil }
	case "STDDEV":
		build = func(in input) (reducer, error) { return &deviation{input: in}, nil }
	case "COUNT_DISTINCT":
		build = func(in input) (reducer, error) { return &distinct{input: in}, nil }
	case "COUNT_DISTINCTISH", "HLL", "HLL_SUM":
		build = func(in input) (reducer, error) {
			return &sketches{input: in, merges: function == "HLL_SUM", raw: function == "HLL"}, nil
		}
	case "TOLIST":
		build = func(in input) (reducer, error) { return &list{input: in}, nil }
	case "QUANTILE":
		build = a.quantile
	case "FIRST_VALUE":
		build = a.firstValue
	case "RANDOM_SAMPLE":
		build = a.randomSample
	default:
		return nil, failure.ReducerNotFound.Errorf("No such reducer: %s", r.function)
	}
	in, err := a.input()
	if err != nil {
		return nil, err
	}
	return build(in)
}

type count struct{ counts []int }

func (s *count) grow() int                   { s.counts = push(s.counts, 0); return 8 }
func (s *count) add(group int, _ *Row) int   { s.counts[group]++; return 0 }
func (s *count) result(group int) expr.Value { return expr.Number(float64(s.counts[group])) }

// A tally is the running figures of a group's numbers.
type tally struct{ n, total, mean, squares float64 }

const tallySize = 32

type sum struct {
	input
	average bool
	tallies []tally
}

func (s *sum) grow() int { s.tallies = push(s.tallies, tally{}); return tallySize }

func (s *sum) add(group int, r *Row) int {
	if x, ok := r.values[s.column].ToNumber(); ok {
		t := &s.tallies[group]
		t.n, t.total = t.n+1, expr.Add(t.total, x)
	}
	return 0
}

func (s *sum) result(group int) expr.Value {
	switch t := s.tallies[group]; {
	case t.n == 0:
		return expr.Number(math.NaN())
	case s.average:
		return expr.Number(t.total / t.n)
	default:
		return expr.Number(t.total)
	}
}

// deviation is the standard deviation of a sample, by Welford's method.
type deviation struct {
	input
	tallies []tally
}

func (s *deviation) grow() int { s.tallies = push(s.tallies, tally{}); return tallySize }

func (s *deviation) add(group int, r *Row) int {
	t := &s.tallies[group]
	return s.each(r, func(v expr.Value) int {
		if x, ok := v.ToNumber(); ok {
			step := x - t.mean
			t.n++
			t.mean += step / t.n
			t.squares += float64(step * (x - t.mean))
		}
		return 0
	})
}

func (s *deviation) result(group int) expr.Value {
	if t := s.tallies[group]; t.n > 1 {
		return expr.Number(math.Sqrt(t.squares / (t.n - 1)))
	}
	return expr.Number(0)
}

type extreme struct {
	input
	sign     int // 1 for the greatest
	extremes []float64
}

func (s *extreme) grow() int { s.extremes = push(s.extremes, math.Inf(-s.sign)); return 8 }

func (s *extreme) add(group int, r *Row) int {
	// A NaN takes the place of what was there, and then gives way to the next number.
	if x, ok := r.values[s.column].ToNumber(); ok && !(float64(s.sign)*s.extremes[group] > float64(s.sign)*x) {
		s.extremes[group] = x
	}
	return 0
}

func (s *extreme) result(group int) expr.Value { return expr.Number(s.extremes[group]) }

// distinct has one set for all groups, of the hashes of a group's number and a value.
type distinct struct {
	input
	count
	seen hashSet
}

func (s *distinct) add(group int, r *Row) int {
	if v, ok := s.distinguishable(r); ok {
		const odd = 0x9e3779b97f4a7c15
		if _, added := s.seen.add((hashValue(0, v) + uint64(group)*odd) * odd); added {
			s.counts[group]++
			return hashEntrySize
		}
	}
	return 0
}

type list struct {
	input
	sets valueSets
}

func (s *list) grow() int                   { return s.sets.grow() }
func (s *list) result(group int) expr.Value { return expr.Array(s.sets.values(group)) }

func (s *list) add(group int, r *Row) int {
	return s.each(r, func(v expr.Value) int { return s.sets.add(group, v) })
}

// quantile is exact. Redis's is too for small groups, and is otherwise within a hundredth of the rank.
type quantile struct {
	input
	fraction float64
	numbers  [][]float64
}

func (a *arguments) quantile(in input) (reducer, error) {
	fraction, err := a.FloatOrBlank()
	if err != nil {
		return nil, words.Bad(a.reduce.function, words.Malformed)
	}
	if fraction < 0 || fraction > 1 {
		return nil, failure.ParseArgs.Error("Percentage must be between 0.0 and 1.0")
	}
	if a.More() {
		if resolution, err := a.Int(0, math.MaxUint32); err != nil {
			return nil, words.Bad("<resolution>", err)
		} else if resolution < 1 || resolution > maxSample {
			return nil, failure.ParseArgs.Error("Invalid resolution")
		}
	}
	return &quantile{input: in, fraction: fraction}, a.done()
}

func (s *quantile) grow() int { s.numbers = push(s.numbers, nil); return 24 }

func (s *quantile) add(group int, r *Row) int {
	return s.each(r, func(v expr.Value) int {
		if x, ok := v.ToNumber(); ok {
			s.numbers[group] = push(s.numbers[group], x)
		}
		return 8
	})
}

func (s *quantile) result(group int) expr.Value {
	numbers := s.numbers[group]
	if len(numbers) == 0 {
		return expr.Number(math.NaN())
	}
	if slices.ContainsFunc(numbers, func(x float64) bool { return !math.IsNaN(x) }) {
		numbers = slices.DeleteFunc(numbers, math.IsNaN)
		slices.Sort(numbers)
	}
	return expr.Number(numbers[max(int(math.Ceil(s.fraction*float64(len(numbers)))), 1)-1])
}

type firstValue struct {
	input
	by     int // a column, or -1
	sign   int // 1 if the greatest is first
	firsts []struct{ value, by expr.Value }
}

func (a *arguments) firstValue(in input) (reducer, error) {
	s := &firstValue{input: in, by: -1, sign: -1}
	if a.Flag("BY") {
		by, err := a.input()
		if err != nil {
			return nil, err
		}
		if s.by = by.column; !a.Flag("ASC") && a.Flag("DESC") {
			s.sign = 1
		}
	}
	return s, a.done()
}

func (s *firstValue) grow() int {
	s.firsts = push(s.firsts, struct{ value, by expr.Value }{})
	return 2 * expr.ValueSize
}

func orNull(v expr.Value) expr.Value {
	if v.Kind() == expr.KindMissing {
		return expr.Null()
	}
	return v
}

func (s *firstValue) add(group int, r *Row) int {
	first, by := &s.firsts[group], expr.Null()
	if s.by >= 0 {
		by = orNull(r.values[s.by])
	}
	before := first.value.Size() + first.by.Size()
	switch order, _ := expr.Compare(by, first.by); {
	case first.value.Kind() == expr.KindMissing:
		first.value, first.by = orNull(r.values[s.column]), by
	case by.Kind() == expr.KindNull:
	case first.by.Kind() == expr.KindNull:
		first.by = by // Redis keeps the value that it has
	case order*s.sign > 0:
		first.value, first.by = orNull(r.values[s.column]), by
	}
	return first.value.Size() + first.by.Size() - before
}

func (s *firstValue) result(group int) expr.Value { return s.firsts[group].value }

// randomSample keeps a reservoir.
type randomSample struct {
	input
	size    int
	random  *rand.Rand
	seen    []int
	samples [][]expr.Value
}

func (a *arguments) randomSample(in input) (reducer, error) {
	size, err := a.Int(0, math.MaxUint32)
	if err != nil {
		return nil, words.Bad("<sample size>", err)
	} else if size > maxSample {
		return nil, failure.ParseArgs.Error("Sample size too large")
	}
	return &randomSample{input: in, size: int(size), random: a.Random}, nil
}

func (s *randomSample) grow() int {
	s.seen, s.samples = append(s.seen, 0), append(s.samples, nil)
	return 32
}

func (s *randomSample) add(group int, r *Row) int {
	v, sample := r.values[s.column], s.samples[group]
	if v.Kind() == expr.KindMissing {
		return 0
	}
	if s.seen[group]++; len(sample) < s.size {
		s.samples[group] = append(sample, v)
		return expr.ValueSize + v.Size()
	}
	if at := s.random.IntN(s.seen[group]); at < s.size {
		before := sample[at].Size()
		sample[at] = v
		return v.Size() - before
	}
	return 0
}

func (s *randomSample) result(group int) expr.Value { return expr.Array(s.samples[group]) }
