package datatypes

import (
	"encoding/binary"
	"math"
	"sort"
)

// A rankedTable is the large form of a sorted set: a table from member to score,
// and a tree over the table's entries. An entry moves only while it is out of the
// tree, or when the table is compacted, and then the tree is told.
type rankedTable struct {
	table *Table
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

func (r *rankedTable) size() int {
	const treeBytesPerMember = 15 // with leaves five sixths full
	return r.table.Size() + r.table.Len()*treeBytesPerMember
}

func (r *rankedTable) fork() *rankedTable {
	table := r.table.Fork()
	return &rankedTable{table, rankTree{r.tree.root, &table.heap, r.tree.generation + 1}}
}

func (r *rankedTable) entry(at ref) ([]byte, float64) {
	member, value := r.table.heap.entry(at)
	return member, tableScore(value)
}

func (r *rankedTable) score(member []byte) (float64, bool) {
	if value, found := r.table.Get(member); found {
		return tableScore(value), true
	}
	return 0, false
}

func (r *rankedTable) rank(member []byte) (int, float64, bool) {
	p, value := r.table.Find(member)
	if !p.Found() {
		return 0, 0, false
	}
	score := tableScore(value)
	return r.tree.rank(rankItem{sortKey(score), p.ref}), score, true
}

func (r *rankedTable) update(member []byte, decide func(float64, bool) (float64, bool)) {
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
		r.tree.remove(rankItem{sortKey(old), p.ref})
	}
	if room := max(len(value), roomForScore(score)); room > len(value) || !r.table.Writable(p) {
		value = r.table.Resize(&p, member, room, 0)
	}
	putTableScore(value, score)
	r.tree.insert(rankItem{sortKey(score), p.ref})
}

func (r *rankedTable) remove(member []byte) bool {
	p, value := r.table.Find(member)
	if p.Found() {
		r.tree.remove(rankItem{sortKey(tableScore(value)), p.ref})
		r.table.Remove(p)
		r.compact()
	}
	return p.Found()
}

func (r *rankedTable) removeRange(from, to int) {
	r.walk(from, to, false, func(member []byte, _ float64) bool {
		p, _ := r.table.Find(member)
		r.table.Remove(p)
		return true
	})
	r.tree.removeRange(from, to)
	for from < to && r.compact() { // each removal pays for a step
		from++
	}
}

func (r *rankedTable) compact() bool {
	return r.table.Compact(func(from, to Pos) {
		_, score := r.entry(to.ref)
		r.tree.repoint(rankItem{sortKey(score), from.ref}, to.ref)
	})
}

// countBelow counts the members whose sort key is less than key.
func (r *rankedTable) countBelow(key uint64) int {
	return r.tree.countPrefix(func(row *rankRow) int { return row.below(key) })
}

// countWhile counts the members in the prefix for which holds is true.
func (r *rankedTable) countWhile(holds func(member []byte) bool) int {
	return r.tree.countPrefix(func(row *rankRow) int {
		return sort.Search(int(row.n), func(i int) bool { return !holds(r.tree.member(row.refs[i])) })
	})
}

func (r *rankedTable) walk(from, to int, reverse bool, yield func([]byte, float64) bool) {
	for from < to {
		var refs []ref
		if reverse {
			leaf, i := r.tree.leafAt(to - 1)
			refs = leaf.refs[max(i+1-(to-from), 0) : i+1]
			to -= len(refs)
		} else {
			leaf, i := r.tree.leafAt(from)
			refs = leaf.refs[i:min(i+to-from, int(leaf.n))]
			from += len(refs)
		}
		touchEntries(&r.table.heap, refs)
		for i := range refs {
			if reverse {
				i = len(refs) - 1 - i
			}
			if !yield(r.entry(refs[i])) {
				return
			}
		}
	}
}
