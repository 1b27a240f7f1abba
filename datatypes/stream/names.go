package stream

import (
	"github.com/understudy-db/understudy/datatypes/ordered"
	"github.com/understudy-db/understudy/datatypes/sorted"
)

// A byName is an item of an ordered.Set that serves as a sorted map from names.
type byName[V any] struct {
	name  []byte
	value V
}

func (n byName[V]) Before(other byName[V]) bool { return string(n.name) < string(other.name) }
func (n byName[V]) SortKey() sorted.Key         { return sorted.Key{Name: n.name} }

// eachByName yields the values of such a map in the order of their names.
func eachByName[V any](o *ordered.Set[byName[V]], yield func(V) bool) {
	ordered.Ascend(o, byName[V]{}, func(item byName[V]) bool { return yield(item.value) })
}
