package zset

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/ranked"
)

// A Builder gathers members in any order and sorts them once.
type Builder struct{ ranked.Builder }

// NewBuilder returns a builder with room for about n members.
func NewBuilder(env *datatypes.Env, n int) *Builder {
	return &Builder{ranked.NewBuilder(env.TableSeed(), n)}
}

// Build returns the sorted set, in the small form if it fits. The builder must not be used again.
func (b *Builder) Build(env *datatypes.Env) *Set {
	if b.Len() > env.ZsetMaxListpackEntries || b.Longest() > env.ZsetMaxListpackValue {
		return &Set{large: b.Table()}
	}
	z := new(Set)
	for member, score := range b.Sorted() {
		z.small.insert(member, score)
	}
	return z
}
