package keyspace

import (
	"runtime"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/arena"
	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/internal/prefetch"
)

// A boxGroup is boxes that requests are about to reach, each with the member that its request names, or nil.
// A member lies up to eight loads from its key, so each load is made for all the group before the next.
type boxGroup struct {
	boxes   [table.PrefetchGroup]*box
	members [table.PrefetchGroup][]byte
	n       int
}

// prefetchBoxes follows the batch's keys into their collections, if there are too many of those to stay in the cache.
func (db *DB) prefetchBoxes() {
	if !arena.Many(&db.boxes.all) {
		return
	}
	var g boxGroup
	p := &db.space.prefetcher
	for i, keys := range p.ranges {
		for _, hint := range p.hints[keys.from:keys.to] {
			if !hint.Found() {
				continue
			}
			if _, r := db.table.At(hint); Record(r).boxed() {
				g.boxes[g.n], g.members[g.n] = db.boxes.get(Record(r).box()), nil
				if at := p.spans[i].member(p.batch[i]); at != 0 {
					g.members[g.n] = p.batch[i][at]
				}
				if g.n++; g.n == len(g.boxes) {
					g.prefetch(&db.boxes.shelves)
				}
			}
		}
	}
	if g.n > 1 {
		g.prefetch(&db.boxes.shelves)
	}
}

// prefetch empties the group.
func (g *boxGroup) prefetch(shelves *shelves) {
	var tableRoom [table.PrefetchGroup]*table.Table
	var valueRoom [table.PrefetchGroup]datatypes.Prefetcher
	var shelvedRoom [table.PrefetchGroup][]byte
	tables, values, shelved, sum := tableRoom[:0], valueRoom[:0], shelvedRoom[:0], 0
	for _, b := range g.boxes[:g.n] {
		sum += b.size
	}
	for i, b := range g.boxes[:g.n] {
		if b.shelved() {
			shelved = append(shelved, shelves.bytes(b.slot))
		}
		if v, ok := b.value.(datatypes.Prefetcher); ok {
			values = append(values, v)
		}
		if v, ok := b.value.(memberFinder); ok && g.members[i] != nil {
			if members := v.MemberTable(); members != nil {
				g.members[len(tables)], tables = g.members[i], append(tables, members)
			}
		}
	}
	prefetch.Heads(shelved, prefetch.Walk)
	if len(tables) > 1 {
		table.PrefetchAcross(tables, g.members[:])
	}
	for step := range datatypes.PrefetchSteps {
		for _, v := range values {
			sum += v.Prefetch(step)
		}
	}
	runtime.KeepAlive(sum)
	g.n = 0
}
