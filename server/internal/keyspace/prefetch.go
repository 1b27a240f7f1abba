package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/table"
)

// A prefetcher overlaps the cache misses of a batch of requests before they run, and keeps the hints that
// this leaves. The table checks each hint, so nothing here can change a result.
type prefetcher struct {
	batch   [][][]byte
	spans   []Span
	running int  // the index in batch of the request that is running
	member  bool // whether that names a member

	hints  []table.Pos // of the batch's keys, in order
	ranges []hintRange // by request
	unused hintRange   // of the running request

	members memberHints
}

type hintRange struct{ from, to int32 }

// A Span is where a request's keys are: from First, at each Step, to Last. The zero Span has none. Member, unless 0,
// is where it names a member or field of its first key. Last and Member count from the end if they are negative.
// Further members, unless MemberStep is 0, lie at each such step from the first.
type Span struct{ First, Last, Step, Member, MemberStep int8 }

// member is the index of the member that a request names, or 0.
func (s Span) member(args [][]byte) int {
	at := int(s.Member)
	if at < 0 {
		at += len(args)
	}
	if at <= int(s.First) || at >= len(args) {
		return 0
	}
	return at
}

const (
	// PrefetchFrom is the number of lookups at which overlapping their cache misses pays.
	PrefetchFrom = 4
	// prefetchTo is the most keys of a batch that are prefetched, so that they are still in the cache when they are needed.
	prefetchTo = 512
)

// PrefetchBatch prefetches the keys of some requests. Neither they nor the spans may change until EndBatch.
func (db *DB) PrefetchBatch(batch [][][]byte, spans []Span) {
	p := &db.space.prefetcher
	p.EndBatch()
	if p.batch, p.spans = batch, spans[:len(batch)]; db.table.WorthPrefetching() {
		p.prefetchKeys(db.table)
		db.prefetchBoxes()
	}
	p.Step(0)
}

func (p *prefetcher) prefetchKeys(t *table.Table) {
	var keys [table.PrefetchGroup][]byte
	hints, ranges := slices.Grow(p.hints[:0], prefetchTo)[:prefetchTo], slices.Grow(p.ranges[:0], len(p.batch))[:len(p.batch)]
	n := uint(0)
	for i, args := range p.batch {
		span, first := p.spans[i], n
		last := min(int(span.Last), len(args)-1)
		if last < 0 {
			last += len(args)
		}
		for at := int(span.First); at > 0 && at <= last && n < prefetchTo; at += max(int(span.Step), 1) {
			keys[n%table.PrefetchGroup] = args[at]
			if n++; n%table.PrefetchGroup == 0 {
				t.Prefetch(keys[:], hints[n-table.PrefetchGroup:])
			}
		}
		ranges[i] = hintRange{int32(first), int32(n)}
	}
	if rest := n % table.PrefetchGroup; rest > 0 {
		t.Prefetch(keys[:rest], hints[n-rest:])
	}
	p.hints, p.ranges = hints, ranges
}

// Step says that the request to run next lies so many further on in the batch, or back.
func (p *prefetcher) Step(requests int) {
	p.running += requests
	p.member = uint(p.running) < uint(len(p.spans)) && p.spans[p.running].Member != 0
	if uint(p.running) < uint(len(p.ranges)) {
		p.unused = p.ranges[p.running]
	}
}

// EndBatch forgets the requests.
func (p *prefetcher) EndBatch() {
	if p.running = 0; p.batch != nil {
		p.batch, p.spans, p.member, p.ranges, p.unused = nil, nil, false, p.ranges[:0], hintRange{}
		p.members.hints, p.members.searches = p.members.hints[:0], 0
	}
}

// Prefetch overlaps the cache misses of keys that one command is about to look up, unless its batch has.
func (db *DB) Prefetch(keys [][]byte) {
	if p := &db.space.prefetcher; len(keys) < PrefetchFrom || len(keys) <= int(p.unused.to-p.unused.from) || !db.table.WorthPrefetching() {
		return
	}
	var unused [table.PrefetchGroup]table.Pos
	for group := range slices.Chunk(keys[:min(len(keys), 4096)], len(unused)) {
		db.table.Prefetch(group, unused[:])
	}
}

// hint guesses where the key that is being looked up is: where the running request's next was prefetched, or else
// where the last large collection was. Commands in a row often name the same one.
func (db *DB) hint() table.Pos {
	p := &db.space.prefetcher
	if p.unused.from == p.unused.to {
		return db.lastBoxed
	}
	p.unused.from++
	return p.hints[p.unused.from-1]
}
