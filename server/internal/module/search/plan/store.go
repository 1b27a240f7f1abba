package plan

import "github.com/understudy-db/understudy/server/internal/module/search/index"

// A store hands out a plan's nodes, lists and sets. It keeps enough between queries that an ordinary one makes no garbage.
type store struct {
	nodes []node
	lists []*node
	spans []span
	words []uint64
	stack []*node // children that are being gathered
}

// The most of each that a store keeps.
const (
	keptNodes = 256
	keptSpans = 4
	keptWords = 1 << 15
)

func (s *store) reset() {
	clear(s.nodes)
	clear(s.lists)
	clear(s.spans)
	s.nodes, s.lists, s.spans, s.words, s.stack = s.nodes[:0], s.lists[:0], s.spans[:0], s.words[:0], s.stack[:0]
	if cap(s.stack) > keptNodes {
		s.stack = nil
	}
}

func (s *store) node() *node {
	if len(s.nodes) == cap(s.nodes) {
		s.nodes = make([]node, 0, min(2*cap(s.nodes)+8, keptNodes))
	}
	s.nodes = s.nodes[:len(s.nodes)+1]
	return &s.nodes[len(s.nodes)-1]
}

// list returns an empty list with room for n.
func (s *store) list(n int) []*node {
	if n > keptNodes {
		return make([]*node, 0, n)
	}
	if cap(s.lists)-len(s.lists) < n {
		s.lists = make([]*node, 0, min(2*cap(s.lists)+2*n, 4*keptNodes))
	}
	at := len(s.lists)
	s.lists = s.lists[:at+n]
	return s.lists[at : at : at+n]
}

// gathered takes off the stack what was put there since it had that depth.
func (s *store) gathered(depth int) []*node {
	list := append(s.list(len(s.stack)-depth), s.stack[depth:]...)
	clear(s.stack[depth:])
	s.stack = s.stack[:depth]
	return list
}

func (s *store) span() *span {
	if len(s.spans) == cap(s.spans) {
		s.spans = make([]span, 0, keptSpans)
	}
	s.spans = s.spans[:len(s.spans)+1]
	return &s.spans[len(s.spans)-1]
}

// set returns an empty set of n words.
func (s *store) set(n int) index.Set {
	if n > keptWords {
		return make(index.Set, n)
	}
	if cap(s.words)-len(s.words) < n {
		s.words = make([]uint64, 0, min(2*cap(s.words)+2*n, keptWords))
	}
	at := len(s.words)
	s.words = s.words[:at+n]
	clear(s.words[at:])
	return s.words[at:]
}
