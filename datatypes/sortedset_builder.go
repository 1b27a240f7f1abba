package datatypes

import (
	"bytes"
	"iter"
)

// A SortedSetBuilder gathers members in any order and sorts them once, which is
// several times faster than keeping them sorted.
type SortedSetBuilder struct {
	table   *Table
	items   []rankItem // their keys are filled in by sort
	longest int
}

// NewSortedSetBuilder returns a builder with room for about n members.
func NewSortedSetBuilder(env *Env, n int) *SortedSetBuilder {
	return newSortedSetBuilder(env.tableSeed(), n)
}

func newSortedSetBuilder(seed uint64, n int) *SortedSetBuilder {
	return &SortedSetBuilder{table: NewTable(seed), items: make([]rankItem, 0, min(n, 1<<16))} // n may be far too many
}

// Expect prepares an empty builder for exactly n members.
func (b *SortedSetBuilder) Expect(n int) { b.table.presize(n) }

// Len counts the members.
func (b *SortedSetBuilder) Len() int { return len(b.items) }

// Add adds a member, and reports false, changing nothing, if it is there already.
func (b *SortedSetBuilder) Add(member []byte, score float64) bool {
	n := b.Len()
	b.Merge(member, score, func(old, _ float64) float64 { return old })
	return b.Len() > n
}

// Merge adds a member, or combines its score with the one that it has.
func (b *SortedSetBuilder) Merge(member []byte, score float64, combine func(old, score float64) float64) {
	p, value := b.table.Find(member)
	if p.Found() {
		putTableScore(value, combine(tableScore(value), score)) // no fork shares this table
		return
	}
	putTableScore(b.table.Resize(&p, member, scoreSize, 0), score)
	b.items = append(b.items, rankItem{ref: p.ref})
	b.longest = max(b.longest, len(member))
}

// Sorted yields the members in order.
func (b *SortedSetBuilder) Sorted() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		b.sort()
		for _, it := range b.items {
			if member, value := b.table.heap.entry(it.ref); !yield(member, tableScore(value)) {
				return
			}
		}
	}
}

// Build returns the sorted set, in the small form if it fits. The builder must not be used again.
func (b *SortedSetBuilder) Build(env *Env) *SortedSet {
	if b.Len() > env.ZsetMaxListpackEntries || b.longest > env.ZsetMaxListpackValue {
		return &SortedSet{large: b.ranked()}
	}
	z := new(SortedSet)
	for member, score := range b.Sorted() {
		z.small.insert(member, score)
	}
	return z
}

func (b *SortedSetBuilder) ranked() *rankedTable {
	b.sort()
	r := &rankedTable{b.table, rankTree{members: &b.table.heap}}
	r.tree.load(b.items)
	return r
}

func (b *SortedSetBuilder) sort() {
	members := &b.table.heap
	for i, it := range b.items {
		_, value := members.entry(it.ref)
		b.items[i].key = sortKey(tableScore(value))
	}
	b.items = sortItems(b.items, func(x, y rankItem) int {
		first, _ := members.entry(x.ref)
		second, _ := members.entry(y.ref)
		return bytes.Compare(first, second)
	})
}
