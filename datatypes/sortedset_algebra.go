package datatypes

import (
	"cmp"
	"iter"
	"math"
	"slices"
)

// A ScoredInput is an operand of sorted-set algebra: a sorted set, a plain set, whose
// members all score 1, or neither, which is empty.
type ScoredInput struct {
	Sorted *SortedSet
	Plain  *Set
	Weight float64
}

func (in ScoredInput) len() int {
	switch {
	case in.Sorted != nil:
		return in.Sorted.Len()
	case in.Plain != nil:
		return in.Plain.Len()
	}
	return 0
}

func (in ScoredInput) each(yield func([]byte, float64) bool) {
	switch {
	case in.Sorted != nil:
		in.Sorted.Unordered()(yield)
	case in.Plain != nil:
		in.Plain.All()(func(member []byte) bool { return yield(member, 1) })
	}
}

func (in ScoredInput) score(member []byte) (float64, bool) {
	if in.Sorted != nil {
		return in.Sorted.Score(member)
	}
	return 1, in.Plain != nil && in.Plain.Has(member)
}

// An Aggregate is a way to combine the weighted scores that one member has in several inputs.
type Aggregate uint8

// The aggregates.
const (
	AggregateSum Aggregate = iota
	AggregateMin
	AggregateMax
	AggregateCount // the sum of the weights alone
)

func (a Aggregate) weigh(score, weight float64) float64 {
	if a == AggregateCount {
		return weight
	}
	return float64(score * weight)
}

// combine takes a score that may be NaN, which makes a sum 0 and is otherwise passed over.
func (a Aggregate) combine(total, score float64) float64 {
	switch {
	case a == AggregateSum || a == AggregateCount:
		return zeroIfNaN(total + score)
	case a == AggregateMin && score < total, a == AggregateMax && score > total:
		return score
	}
	return total
}

func zeroIfNaN(f float64) float64 {
	if math.IsNaN(f) {
		return 0
	}
	return f
}

// smallestFirst is the order in which Redis adds scores up, which shows in their last digits.
func smallestFirst(inputs []ScoredInput) {
	slices.SortStableFunc(inputs, func(a, b ScoredInput) int { return cmp.Compare(a.len(), b.len()) })
}

// UniteScored gathers the members of any input, in O(members of all). It reorders inputs.
func UniteScored(env *Env, inputs []ScoredInput, a Aggregate) *SortedSetBuilder {
	smallestFirst(inputs)
	total := 0
	for _, in := range inputs {
		total += in.len()
	}
	b := NewSortedSetBuilder(env, min(total, 2*inputs[len(inputs)-1].len()))
	for _, in := range inputs {
		for member, score := range in.each {
			b.Merge(member, zeroIfNaN(a.weigh(score, in.Weight)), a.combine)
		}
	}
	return b
}

// ScoredIntersection yields the members of every input, in O(inputs * members of the smallest). It reorders inputs.
func ScoredIntersection(inputs []ScoredInput, a Aggregate) iter.Seq2[[]byte, float64] {
	smallestFirst(inputs)
	return func(yield func([]byte, float64) bool) {
		inputs[0].each(func(member []byte, score float64) bool {
			total := zeroIfNaN(a.weigh(score, inputs[0].Weight))
			for _, in := range inputs[1:] {
				score, found := in.score(member)
				if !found {
					return true
				}
				total = a.combine(total, a.weigh(score, in.Weight))
			}
			return yield(member, total)
		})
	}
}

// IntersectScored gathers what ScoredIntersection yields.
func IntersectScored(env *Env, inputs []ScoredInput, a Aggregate) *SortedSetBuilder {
	b := NewSortedSetBuilder(env, 0)
	for member, score := range ScoredIntersection(inputs, a) {
		b.Add(member, score)
	}
	return b
}

// SubtractScored gathers the members of the first input that no other has, in O(members of all).
func SubtractScored(env *Env, inputs []ScoredInput) *SortedSetBuilder {
	first, others, total := inputs[0], inputs[1:], 0
	for _, in := range others {
		total += in.len()
	}
	if len(others) > 2 && first.len()*len(others) > 4*total {
		// One union costs less than asking each of many small inputs.
		others = []ScoredInput{{Sorted: UniteScored(env, others, AggregateCount).Build(env)}}
	}
	b := NewSortedSetBuilder(env, 0)
	for member, score := range first.each {
		if !slices.ContainsFunc(others, func(in ScoredInput) bool { _, found := in.score(member); return found }) {
			b.Add(member, score)
		}
	}
	return b
}
