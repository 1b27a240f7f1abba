package zset

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/set"
)

// A Input is an operand of sorted-set algebra: a sorted set, a plain set, whose
// members all score 1, or neither, which is empty.
type Input struct {
	Sorted *Set
	Plain  *set.Set
	Weight float64
}

func (in Input) len() int {
	switch {
	case in.Sorted != nil:
		return in.Sorted.Len()
	case in.Plain != nil:
		return in.Plain.Len()
	}
	return 0
}

func (in Input) isLarge() bool { return in.Sorted != nil && in.Sorted.large != nil }

func (in Input) each(yield func([]byte, float64) bool) {
	switch {
	case in.Sorted != nil:
		in.Sorted.Unordered()(yield)
	case in.Plain != nil:
		in.Plain.All()(func(member []byte) bool { return yield(member, 1) })
	}
}

func (in Input) score(member []byte) (float64, bool) {
	if in.Sorted != nil {
		return in.Sorted.Score(member)
	}
	return 1, in.Plain != nil && in.Plain.Has(member)
}

// Of returns a sorted set of n distinct members, in the small form if they fit it.
func Of(env *datatypes.Env, n int, members iter.Seq2[[]byte, float64]) *Set {
	const few = 24 // up to which inserting each in its place costs less than a builder's table
	if n <= min(few, env.ZsetMaxListpackEntries) {
		z := &Set{small: packedScores{make(packed.Seq, 0, 24*n)}}
		for member, score := range members {
			if len(member) > env.ZsetMaxListpackValue {
				break
			}
			z.small.insert(member, score)
		}
		if z.Len() == n {
			return z
		}
	}
	b := NewBuilder(env, n)
	for member, score := range members {
		b.Add(member, score)
	}
	return b.Build(env)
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
func smallestFirst(inputs []Input) {
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(a.len(), b.len()) })
}

// Unite gathers the members of any input, in O(members of all). It reorders inputs.
func Unite(env *datatypes.Env, inputs []Input, a Aggregate) *Builder {
	smallestFirst(inputs)
	total := 0
	for _, in := range inputs {
		total += in.len()
	}
	b := NewBuilder(env, min(total, 2*inputs[len(inputs)-1].len()))
	for _, in := range inputs {
		for member, score := range in.each {
			b.Merge(member, zeroIfNaN(a.weigh(score, in.Weight)), a.combine)
		}
	}
	return b
}

// Intersection yields the members of every input, in O(inputs * members of the smallest). It reorders inputs.
func Intersection(inputs []Input, a Aggregate) iter.Seq2[[]byte, float64] {
	smallestFirst(inputs)
	return func(yield func([]byte, float64) bool) {
		check := func(member []byte, score float64) bool {
			total := zeroIfNaN(a.weigh(score, inputs[0].Weight))
			for _, in := range inputs[1:] {
				score, found := in.score(member)
				if !found {
					return true
				}
				total = a.combine(total, a.weigh(score, in.Weight))
			}
			return yield(member, total)
		}
		if len(inputs) > 1 && inputs[0].isLarge() && inputs[1].isLarge() {
			inputs[0].Sorted.large.Sift(inputs[1].Sorted.large, check)
		} else {
			inputs[0].each(check)
		}
	}
}

// likelyResult is the most members that a result of unknown size is given room for at first.
const likelyResult = 32

// Intersect gathers what Intersection yields.
func Intersect(env *datatypes.Env, inputs []Input, a Aggregate) *Builder {
	members := Intersection(inputs, a)
	b := NewBuilder(env, min(inputs[0].len(), likelyResult))
	for member, score := range members {
		b.Add(member, score)
	}
	return b
}

// Subtract gathers the members of the first input that no other has, in O(members of all).
func Subtract(env *datatypes.Env, inputs []Input) *Builder {
	first, others, total := inputs[0], inputs[1:], 0
	for _, in := range others {
		total += in.len()
	}
	if len(others) > 2 && first.len()*len(others) > 4*total {
		// One union costs less than asking each of many small inputs.
		others = []Input{{Sorted: Unite(env, others, AggregateCount).Build(env)}}
	}
	b := NewBuilder(env, min(first.len(), likelyResult))
	for member, score := range first.each {
		if !slices.ContainsFunc(others, func(in Input) bool { _, found := in.score(member); return found }) {
			b.Add(member, score)
		}
	}
	return b
}
