package ranked

import (
	"bytes"
	"iter"

	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A Builder gathers members in any order and sorts them once, which is
// several times faster than keeping them sorted.
type Builder struct {
	table   *table.Table
	items   []radix.Item // their keys are filled in by sort
	longest int
}

// NewBuilder returns a builder with room for about n members, whose table has the given seed.
func NewBuilder(seed uint64, n int) Builder {
	return Builder{table: table.NewFor(seed, min(n, 31)), items: make([]radix.Item, 0, min(n, 1<<16))} // n may be far too many
}

// Expect prepares an empty builder for exactly n members.
func (b *Builder) Expect(n int) { b.table.Presize(n) }

// Len counts the members.
func (b *Builder) Len() int { return len(b.items) }

// Add adds a member, and reports false, changing nothing, if it is there already.
func (b *Builder) Add(member []byte, score float64) bool {
	n := b.Len()
	b.Merge(member, score, func(old, _ float64) float64 { return old })
	return b.Len() > n
}

// Merge adds a member, or combines its score with the one that it has.
func (b *Builder) Merge(member []byte, score float64, combine func(old, score float64) float64) {
	p, value := b.table.Find(member)
	if p.Found() {
		putTableScore(value, combine(tableScore(value), score)) // no fork shares this table
		return
	}
	putTableScore(b.table.Resize(&p, member, scoreSize, 0), score)
	b.items = append(b.items, radix.Item{Ref: p.Ref()})
	b.longest = max(b.longest, len(member))
}

// Sorted yields the members in order.
func (b *Builder) Sorted() iter.Seq2[[]byte, float64] {
	return func(yield func([]byte, float64) bool) {
		b.sort()
		for _, it := range b.items {
			if member, value := b.table.Entry(it.Ref); !yield(member, tableScore(value)) {
				return
			}
		}
	}
}

// Longest is the length of the longest member.
func (b *Builder) Longest() int { return b.longest }

// Table returns the members as a table. The builder must not be used again.
func (b *Builder) Table() *Table {
	b.sort()
	r := &Table{b.table, rankTree{members: b.table}}
	r.tree.load(b.items)
	return r
}

func (b *Builder) sort() {
	members := b.table
	for i, it := range b.items {
		_, value := members.Entry(it.Ref)
		b.items[i].Key = radix.FloatKey(tableScore(value))
	}
	b.items = radix.Sort(b.items, func(x, y radix.Item) int {
		first, _ := members.Entry(x.Ref)
		second, _ := members.Entry(y.Ref)
		return bytes.Compare(first, second)
	})
}
