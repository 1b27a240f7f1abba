// Package zset is Redis's sorted set.
package zset

import (
	"bytes"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/ranked"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A Set holds distinct members in order of score, and then of their bytes.
// Scores are never NaN. Costs are given for the large form; the small form is
// bounded by Env, and is searched from end to end.
type Set struct {
	small packedScores
	large *ranked.Table
}

// Type is the type of every Set.
var Type = &datatypes.Type{Name: "zset", Histogram: "zsets_items", New: func() datatypes.Value { return new(Set) }}

// Type is the package's Type.
func (*Set) Type() *datatypes.Type { return Type }

// Len counts the members.
func (z *Set) Len() int {
	if z.large != nil {
		return z.large.Len()
	}
	return z.small.Len() / 2
}

// Size estimates the bytes held.
func (z *Set) Size() int {
	if z.large != nil {
		return z.large.Size()
	}
	return len(z.small.Seq)
}

// Encoding is "listpack" or "skiplist".
func (z *Set) Encoding() string {
	if z.large != nil {
		return "skiplist"
	}
	return "listpack"
}

// Fork returns a writable copy and freezes z.
func (z *Set) Fork() datatypes.Value {
	if z.large != nil {
		return &Set{large: z.large.Fork()}
	}
	return &Set{small: packedScores{slices.Clone(z.small.Seq)}}
}

// Elements yields each member and its score.
func (z *Set) Elements(yield func(words [][]byte) bool) {
	var number []byte
	words := make([][]byte, 0, 2)
	z.All()(func(member []byte, score float64) bool {
		number = strconv.AppendFloat(number[:0], score, 'g', -1, 64)
		return yield(append(words, member, number))
	})
}

// Digest takes the elements in order.
func (z *Set) Digest(d datatypes.Digest) { datatypes.DigestInOrder(d, z) }

// Packed returns the small form, if z is in it.
func (z *Set) Packed() ([]byte, bool) { return z.small.Seq, z.large == nil }

// Unpack makes z the sorted set that Packed described as b.
func (z *Set) Unpack(b []byte) { *z = Set{small: packedScores{b}} }

// MemberTable is the table that holds the members of the large form, or nil. It must not be changed.
func (z *Set) MemberTable() *table.Table {
	if z.large == nil {
		return nil
	}
	return z.large.MemberTable()
}

// Expect moves to the large form if n members, about to be added, would not fit the small one by themselves.
func (z *Set) Expect(env *datatypes.Env, n int) {
	if z.large == nil && n > env.ZsetMaxListpackEntries {
		z.enlarge(env)
	}
}

func (z *Set) enlarge(env *datatypes.Env) {
	b := NewBuilder(env, z.Len())
	for member, score := range z.All() {
		b.Add(member, score)
	}
	*z = Set{large: b.Table()}
}

// Score returns member's score in O(1).
func (z *Set) Score(member []byte) (float64, bool) {
	if z.large != nil {
		return z.large.Score(member)
	}
	_, rank, score := z.small.locate(member)
	return score, rank >= 0
}

// Rank returns the number of members before member, and its score, in O(log n).
func (z *Set) Rank(member []byte) (rank int, score float64, found bool) {
	if z.large != nil {
		return z.large.Rank(member)
	}
	_, rank, score = z.small.locate(member)
	return rank, score, rank >= 0
}

// Set gives member a score in O(log n), and reports whether the member is new.
func (z *Set) Set(env *datatypes.Env, member []byte, score float64) (added bool) {
	z.Update(env, member, func(_ float64, found bool) (float64, bool) {
		added = !found
		return score, true
	})
	return added
}

// Update shows decide the member's score, if it has one, and stores the score that decide returns with true.
func (z *Set) Update(env *datatypes.Env, member []byte, decide func(old float64, found bool) (float64, bool)) {
	if z.large != nil {
		z.large.Update(member, decide)
		return
	}
	at, rank, old := z.small.locate(member)
	score, store := decide(old, rank >= 0)
	switch {
	case !store || rank >= 0 && score == old:
	case rank >= 0:
		z.small.Splice(at, 2)
		z.small.insert(member, score)
	case z.Len() < env.ZsetMaxListpackEntries && len(member) <= env.ZsetMaxListpackValue:
		z.small.insert(member, score)
	default:
		z.enlarge(env)
		z.large.Update(member, func(float64, bool) (float64, bool) { return score, true })
	}
}

// Remove deletes member in O(log n), and reports whether it was there.
func (z *Set) Remove(member []byte) bool {
	if z.large != nil {
		return z.large.Remove(member)
	}
	at, rank := z.small.Find(member, 2)
	if rank >= 0 {
		z.small.Splice(at, 2)
	}
	return rank >= 0
}

// RemoveRange deletes the members of ranks from to to-1, in O(log n + to-from).
func (z *Set) RemoveRange(from, to int) {
	switch {
	case from >= to:
	case z.large != nil:
		z.large.RemoveRange(from, to)
	default:
		z.small.Splice(z.small.Seek(2*from), 2*(to-from))
	}
}

// All yields every member in order.
func (z *Set) All() iter.Seq2[[]byte, float64] { return z.Range(0, z.Len(), false) }

// Range yields the members of ranks from to to-1, the last first if reverse, in O(log n + to-from).
func (z *Set) Range(from, to int, reverse bool) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) { z.walk(from, to, reverse, yield) }
}

func (z *Set) walk(from, to int, reverse bool, yield func([]byte, float64) bool) {
	switch {
	case from >= to:
	case z.large != nil:
		z.large.Walk(from, to, reverse, yield)
	default:
		z.small.walk(from, to, reverse, yield)
	}
}

// Unordered yields every member in whatever order is fastest.
func (z *Set) Unordered() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		if z.large == nil {
			z.walk(0, z.Len(), false, yield)
			return
		}
		z.large.Unordered(yield)
	}
}

// At returns the member of the given rank, in O(log n).
func (z *Set) At(rank int) (member []byte, score float64) {
	if z.large != nil {
		return z.large.At(rank)
	}
	member, score, _ = z.small.nextPair(z.small.Seek(2 * rank))
	return member, score
}

// Sample yields n distinct random members, or all, the last first, if there are no more than n.
func (z *Set) Sample(random *rand.Rand, n int) iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		switch {
		case n >= z.Len():
			z.walk(0, z.Len(), true, yield)
		case z.large != nil:
			z.large.Sample(random, n, yield)
		default:
			table.Sample(random, n, z.Len(), nil, z.small.Pairs(), func(member, entry []byte) bool { return yield(member, unpackScore(entry)) })
		}
	}
}

// Scan is Table.Scan. The small form is visited whole, in order.
func (z *Set) Scan(cursor uint64, count int, visit func(member []byte, score float64)) uint64 {
	if z.large != nil {
		return z.large.Scan(cursor, count, visit)
	}
	for member, score := range z.All() {
		visit(member, score)
	}
	return 0
}

// A ScoreBound is one end of a range of scores.
type ScoreBound struct {
	Score     float64
	Exclusive bool
}

// ScoreRanks returns the ranks, from to to-1, of the members between two scores, in O(log n).
func (z *Set) ScoreRanks(low, high ScoreBound) (from, to int) {
	start, end := radix.FloatKey(low.Score), radix.FloatKey(high.Score)
	if low.Exclusive {
		start++
	}
	if !high.Exclusive {
		end++
	}
	if start >= end {
		return 0, 0
	}
	if z.large != nil {
		return z.large.CountBelow(start), z.large.CountBelow(end)
	}
	at, from := z.small.seekScore(z.small.Start(), 0, start)
	_, to = z.small.seekScore(at, from, end)
	return from, to
}

// A LexBound is one end of a range of members.
type LexBound struct {
	Member    []byte
	Exclusive bool
	Infinite  int // -1 before every member, 1 after every member, otherwise 0
}

// beyond reports whether member is outside the bound on the given side: -1 below it, or 1 above it.
func (b LexBound) beyond(member []byte, side int) bool {
	if b.Infinite != 0 {
		return b.Infinite != side
	}
	order := bytes.Compare(member, b.Member)
	return order == side || order == 0 && b.Exclusive
}

// LexRanks returns the ranks, from to to-1, of the members between two bounds, in
// O(log n). That has a meaning only if all scores are equal; if they are not, the
// small form gives what Redis finds when it reads in the given direction.
func (z *Set) LexRanks(low, high LexBound, reverse bool) (from, to int) {
	n := z.Len()
	if n == 0 {
		return 0, 0
	}
	excludes := func(b LexBound, rank, side int) bool {
		var member []byte
		if b.Infinite == 0 {
			member, _ = z.At(rank)
		}
		return b.beyond(member, side)
	}
	if excludes(low, n-1, -1) || excludes(high, 0, 1) {
		return 0, 0
	}
	if z.large != nil {
		if to = n; low.Infinite == 0 {
			from = z.large.CountWhile(func(member []byte) bool { return low.beyond(member, -1) })
		}
		if high.Infinite == 0 {
			to = max(from, z.large.CountWhile(func(member []byte) bool { return !high.beyond(member, 1) }))
		}
		return from, to
	}
	near, far, ahead := low, high, 1
	if reverse {
		near, far, ahead = high, low, -1
	}
	for member := range z.Range(0, n, reverse) {
		if from == to && near.beyond(member, -ahead) {
			from++
		} else if far.beyond(member, ahead) {
			break
		}
		to++
	}
	if reverse {
		return n - to, n - from
	}
	return from, to
}
