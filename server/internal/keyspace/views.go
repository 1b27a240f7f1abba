package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
)

// viewBuffer is the least room in which a packed collection can grow without allocating.
const (
	viewBuffer = 4096
	keptViews  = 8
)

// A view is the object through which an inline or shelved collection is used, for the length of a command.
type view struct {
	value  datatypes.Packer
	buffer []byte
}

// load makes the view a copy of a packed value.
func (v *view) load(packed []byte) {
	v.buffer = append(slices.Grow(v.buffer[:0], max(viewBuffer, len(packed)+viewBuffer/2)), packed...)
	v.value.Unpack(v.buffer)
}

// views keeps them for use again, in a pool for each type that has been asked for.
type views struct {
	pools []viewPool
	taken int
}

type viewPool struct {
	all      []*view
	taken    int
	noPacker bool // its type is not a Packer, and so has no views
}

// take returns a view of a type until release, or nil if that is not a Packer.
func (p *views) take(types *typeTable, c code) *view {
	for int(c-firstType) >= len(p.pools) {
		p.pools = append(p.pools, viewPool{})
	}
	pool := &p.pools[c-firstType]
	if pool.taken == len(pool.all) && !pool.grow(types[c]) {
		return nil
	}
	pool.taken++
	p.taken++
	return pool.all[pool.taken-1]
}

func (pool *viewPool) grow(t *datatypes.Type) bool {
	if !pool.noPacker {
		packer, ok := t.New().(datatypes.Packer)
		if pool.noPacker = !ok; ok {
			pool.all = append(pool.all, &view{value: packer})
		}
	}
	return !pool.noPacker
}

func (p *views) release() {
	for i := range p.pools {
		pool := &p.pools[i]
		if pool.taken = 0; len(pool.all) > keptViews {
			pool.all = slices.Clone(pool.all[:keptViews])
		}
	}
	p.taken = 0
}
