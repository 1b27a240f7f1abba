package keyspace

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/table"
)

// A memberFinder is a collection that may look its members or fields up in a table.
type memberFinder interface{ MemberTable() *table.Table }

// memberHints are for the members that a batch names. The first request to reach a large
// collection prefetches the members of all the requests to it.
type memberHints struct {
	hints    []memberHint // by request, or none until a large collection is reached
	searches int
}

type memberHint struct {
	table.Pos
	prefetched bool
}

// maxSearches bounds how many times a batch is searched for the requests to one collection.
const maxSearches = 4

// prefetchMembers is told of each boxed collection that a command is given, and whether nothing else holds it.
func (p *prefetcher) prefetchMembers(key []byte, v datatypes.Value, owned bool) {
	if p.member {
		p.hintMember(key, v, owned)
	}
}

func (p *prefetcher) hintMember(key []byte, v datatypes.Value, owned bool) {
	finder, ok := v.(memberFinder)
	if !ok {
		return
	}
	m, members := &p.members, finder.MemberTable()
	if members == nil || !members.OutgrowsCache() {
		return
	}
	if len(m.hints) == 0 {
		m.hints = append(m.hints, make([]memberHint, len(p.batch))...)
	}
	if !m.hints[p.running].prefetched && m.searches < maxSearches {
		m.searches++
		for from := p.running; from < len(p.batch); {
			from = p.prefetchGroup(key, members, from)
		}
	}
	if p.spans[p.running].MemberStep != 0 && len(p.batch[p.running]) > PrefetchFrom && members.Len() >= manyMembers {
		p.prefetchFurther(members)
	}
	if owned {
		members.SetHint(m.hints[p.running].Pos)
	}
}

// manyMembers is the size from which a lookup waits for memory long enough to pay for a prefetch that leaves no hint.
const manyMembers = 1 << 14

// prefetchFurther prefetches the members after the first of the running request, once.
func (p *prefetcher) prefetchFurther(members *table.Table) {
	var names [table.PrefetchGroup][]byte
	var unused [table.PrefetchGroup]table.Pos
	args, span, n := p.batch[p.running], p.spans[p.running], 0
	step := int(span.MemberStep)
	for at := span.member(args) + step; int(span.First) < at && at < len(args) && n < prefetchTo; at += step {
		names[n%len(names)] = args[at]
		if n++; n%len(names) == 0 {
			members.Prefetch(names[:], unused[:])
		}
	}
	members.Prefetch(names[:n%len(names)], unused[:])
	p.member = false
}

// prefetchGroup prefetches one group of key's members, in the requests from the given one on. It returns where it stopped.
func (p *prefetcher) prefetchGroup(key []byte, members *table.Table, request int) int {
	var names [table.PrefetchGroup][]byte
	var requests [table.PrefetchGroup]int
	var hints [table.PrefetchGroup]table.Pos
	n := 0
	for ; request < len(p.batch) && n < len(names); request++ {
		args, span := p.batch[request], p.spans[request]
		if at := span.member(args); at != 0 && string(args[span.First]) == string(key) {
			names[n], requests[n] = args[at], request
			n++
		}
	}
	members.Prefetch(names[:n], hints[:])
	for i, request := range requests[:n] {
		p.members.hints[request] = memberHint{hints[i], true}
	}
	return request
}
