// Package ranked is a table that is also kept in order of score: a large sorted set, or a large hash's deadlines.
package ranked

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"sort"

	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A Table is a table from member to score, and a tree over the table's entries.
// Changes and ranks cost O(log n). An entry moves only while it is out of the
// tree, or when the table is compacted, and then the tree is told.
type Table struct {
	table *table.Table
	tree  rankTree
}

// A score is a double, or if the member has had no other kind, such as points or seconds, an int32.
const (
	scoreSize      = 8
	wholeScoreSize = 4
)

func roomForScore(score float64) int {
	if math.Abs(score) <= math.MaxInt32 && math.Float64bits(float64(int32(score))) == math.Float64bits(score) {
		return wholeScoreSize
	}
	return scoreSize
}

func tableScore(value []byte) float64 {
	if len(value) == wholeScoreSize {
		return float64(int32(binary.LittleEndian.Uint32(value)))
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(value))
}

func putTableScore(value []byte, score float64) {
	if len(value) == wholeScoreSize {
		binary.LittleEndian.PutUint32(value, uint32(int32(score)))
	} else {
		binary.LittleEndian.PutUint64(value, math.Float64bits(score))
	}
}

// Len counts the members.
func (r *Table) Len() int { return r.table.Len() }

// MemberTable is the table in which members are looked up. It must not be changed.
func (r *Table) MemberTable() *table.Table { return r.table }

// Size estimates the bytes held.
func (r *Table) Size() int {
	const treeBytesPerMember = 15 // with leaves five sixths full
	return r.table.Size() + r.table.Len()*treeBytesPerMember
}

// Fork returns a writable copy and freezes r.
func (r *Table) Fork() *Table {
	members := r.table.Fork()
	return &Table{members, rankTree{r.tree.root, members, r.tree.generation + 1}}
}

// Entry returns the member and score that a reference from Refs names.
func (r *Table) Entry(at table.Ref) ([]byte, float64) {
	member, value := r.table.Entry(at)
	return member, tableScore(value)
}

// Score returns member's score in O(1).
func (r *Table) Score(member []byte) (float64, bool) {
	if value, found := r.table.Get(member); found {
		return tableScore(value), true
	}
	return 0, false
}

// Rank returns the number of members before member, its score, and whether it is there.
func (r *Table) Rank(member []byte) (int, float64, bool) {
	p, value := r.table.Find(member)
	if !p.Found() {
		return 0, 0, false
	}
	score := tableScore(value)
	return r.tree.rank(radix.Item{Key: radix.FloatKey(score), Ref: p.Ref()}), score, true
}

// Update shows decide the member's score, if it has one, and stores the score that decide returns with true.
func (r *Table) Update(member []byte, decide func(float64, bool) (float64, bool)) {
	var old float64
	p, value := r.table.Find(member)
	if p.Found() {
		old = tableScore(value)
	}
	score, store := decide(old, p.Found())
	if !store || p.Found() && score == old {
		return
	}
	if p.Found() {
		r.tree.remove(radix.Item{Key: radix.FloatKey(old), Ref: p.Ref()})
	}
	if room := max(len(value), roomForScore(score)); room > len(value) || !r.table.Writable(p) {
		value = r.table.Resize(&p, member, room, 0)
	}
	putTableScore(value, score)
	r.tree.insert(radix.Item{Key: radix.FloatKey(score), Ref: p.Ref()})
}

// Remove deletes member, and reports whether it was there.
func (r *Table) Remove(member []byte) bool {
	p, value := r.table.Find(member)
	if p.Found() {
		r.tree.remove(radix.Item{Key: radix.FloatKey(tableScore(value)), Ref: p.Ref()})
		r.table.Remove(p)
		r.compact()
	}
	return p.Found()
}

// RemoveRange deletes the members of ranks from to to-1, in O(log n + to-from).
func (r *Table) RemoveRange(from, to int) {
	r.Walk(from, to, false, func(member []byte, _ float64) bool {
		p, _ := r.table.Find(member)
		r.table.Remove(p)
		return true
	})
	r.tree.removeRange(from, to)
	for from < to && r.compact() { // one step of compaction for each member removed
		from++
	}
}

func (r *Table) compact() bool {
	return r.table.Compact(func(from, to table.Pos) {
		_, score := r.Entry(to.Ref())
		r.tree.repoint(radix.Item{Key: radix.FloatKey(score), Ref: from.Ref()}, to.Ref())
	})
}

// CountBelow counts the members whose sort key is less than key.
func (r *Table) CountBelow(key uint64) int {
	return r.tree.countPrefix(func(row *rankRow) int { return row.below(key) })
}

// CountWhile counts the members in the prefix for which holds is true.
func (r *Table) CountWhile(holds func(member []byte) bool) int {
	return r.tree.countPrefix(func(row *rankRow) int {
		return sort.Search(int(row.n), func(i int) bool { return !holds(r.tree.member(row.refs[i])) })
	})
}

// Walk yields the members of ranks from to to-1, the last first if reverse, in O(log n + to-from).
func (r *Table) Walk(from, to int, reverse bool, yield func([]byte, float64) bool) {
	for from < to {
		var refs []table.Ref
		if reverse {
			leaf, i := r.tree.leafAt(to - 1)
			refs = leaf.refs[max(i+1-(to-from), 0) : i+1]
			to -= len(refs)
		} else {
			_, refs = r.Refs(from, to)
			from += len(refs)
		}
		r.table.PrefetchEntries(refs)
		for i := range refs {
			if reverse {
				i = len(refs) - 1 - i
			}
			if !yield(r.Entry(refs[i])) {
				return
			}
		}
	}
}

// At returns the member of the given rank.
func (r *Table) At(rank int) ([]byte, float64) {
	leaf, i := r.tree.leafAt(rank)
	return r.Entry(leaf.refs[i])
}

// LeastKey is the sort key of the least score, in O(1).
func (r *Table) LeastKey() (key uint64, ok bool) { return r.tree.root.keys[0], r.tree.root.n > 0 }

// Refs returns the sort keys and entries of some ranks from from on, and before to: at least one. It reads no member.
func (r *Table) Refs(from, to int) (keys []uint64, refs []table.Ref) {
	leaf, i := r.tree.leafAt(from)
	end := min(i+to-from, int(leaf.n))
	return leaf.keys[i:end], leaf.refs[i:end]
}

// Unordered yields every member in the order of memory.
func (r *Table) Unordered(yield func([]byte, float64) bool) {
	for member, value := range r.table.Stored() {
		if !yield(member, tableScore(value)) {
			return
		}
	}
}

// Sample yields n distinct random members.
func (r *Table) Sample(random *rand.Rand, n int, yield func([]byte, float64) bool) {
	table.Sample(random, n, r.Len(), r.table, r.table.All(), func(member, value []byte) bool { return yield(member, tableScore(value)) })
}

// Scan visits about count members from cursor on, as table.Table.Scan does.
func (r *Table) Scan(cursor uint64, count int, visit func([]byte, float64)) uint64 {
	return r.table.Scan(cursor, count, func(member, value []byte) { visit(member, tableScore(value)) })
}

// Sift yields the members that may also be in other, as table.Sift does.
func (r *Table) Sift(other *Table, yield func([]byte, float64) bool) {
	table.Sift(r.table, other.table, func(member, value []byte) bool { return yield(member, tableScore(value)) })
}
