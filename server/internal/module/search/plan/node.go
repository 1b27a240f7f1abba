package plan

import (
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
)

type kind uint8

const (
	nothing    kind = iota
	everything      // also what is left of a negation or an option when its child matches nothing
	word
	tag
	missing
	numbers // a numeric range or a circle
	listed  // documents that were found beforehand
	intersection
	union
	negation
	option
)

// A node finds the documents of one part of a query.
type node struct {
	kind kind
	// Nothing from the last target up to floor matches. The last target that did was hit.
	floor, hit index.DocID
	estimate   int // about how many documents it has
	weight     float64
	frequency  uint32 // of a leaf, in the current document

	// Of a word, a tag or a missing field.
	name      []byte
	reader    index.Reader
	fields    index.Fields
	allFields bool
	idf       float64 // for the plan's scorer, once it has been needed

	children  []*node // in Redis's order
	active    []*node // a union's children that have not run out
	current   []*node // those of them that have its next match
	firstOnly bool    // a union is scored by one matching child
	inOrder   bool
	slop      int // -1 for any

	span   *span
	list   *list
	filter *node // of a KNN, as it was used to choose the list
	source *query.Node
	tally  *tally // while profiling
}

// nodeSize is about the bytes that a node takes, with its places in its parent.
const nodeSize = 360

// A list is the documents of a listed node from the current one on, in order.
type list struct {
	docs      []index.DocID
	distances []float64 // one for each, or nil
}

// probe returns target if the node matches it, and otherwise a higher number before which the node matches nothing.
// Targets must not fall. No node has to find its next match, so a negation, or a range that checks another node's
// documents, does no more than answer for the target. A node may match removed documents.
func (p *Plan) probe(n *node, target index.DocID) index.DocID {
	if n.floor > target {
		return n.floor
	}
	if n.hit == target {
		return target
	}
	if n.tally != nil {
		return p.timedAdvance(n, target)
	}
	return p.advance(n, target)
}

// seek returns a node's first match at or after target among the live documents, or End.
func (p *Plan) seek(n *node, target index.DocID) index.DocID {
	if n.hit >= target && p.live.Has(n.hit) {
		return n.hit
	}
	for target = p.live.Seek(target); target != index.End; {
		if p.steps > p.maxSteps {
			p.TimedOut = true
			break
		}
		doc := p.probe(n, target)
		if doc == target || doc == n.hit && p.live.Has(doc) {
			return doc
		}
		target = p.live.Seek(doc)
	}
	return index.End
}

func (p *Plan) advance(n *node, target index.DocID) index.DocID {
	p.steps++
	doc := target
	switch n.kind {
	case nothing:
		doc = index.End
	case word, tag, missing:
		for doc = n.reader.Seek(target); doc != index.End && !n.allFields; doc = n.reader.Seek(doc + 1) {
			if _, fields, _ := n.reader.Hit(); fields.Meets(n.fields) {
				break
			}
			p.steps++
		}
		n.hit = doc
	case numbers:
		doc = p.probeSpan(n.span, target)
	case listed:
		doc = n.list.seek(target)
	case intersection:
		doc = p.probeAll(n, target)
	case union:
		doc = p.probeAny(n, target)
		n.hit = doc
	case negation:
		if p.probe(n.children[0], target) == target {
			doc++
		}
	}
	if n.floor = doc; doc == target {
		n.hit = doc
	}
	return doc
}

func (l *list) seek(target index.DocID) index.DocID {
	at, _ := slices.BinarySearch(l.docs, target)
	if l.docs = l.docs[at:]; l.distances != nil {
		l.distances = l.distances[at:]
	}
	if len(l.docs) == 0 {
		return index.End
	}
	return l.docs[0]
}

func (p *Plan) probeAll(n *node, target index.DocID) index.DocID {
	for _, child := range n.children {
		if doc := p.probe(child, target); doc != target {
			return doc
		}
	}
	if (n.slop >= 0 || n.inOrder) && !p.closeEnough(n) {
		return target + 1
	}
	return target
}

// present returns what stands for a node that has just matched: an option gives way to its child, if that matches too.
func (p *Plan) present(n *node) *node {
	for n.kind == option && p.probe(n.children[0], n.hit) == n.hit {
		n = n.children[0]
	}
	return n
}

// parts returns the children by which a node has just matched.
func (n *node) parts() []*node {
	switch {
	case n.kind == intersection:
		return n.children
	case n.kind != union:
		return nil
	case n.firstOnly:
		return n.current[:1]
	}
	return n.current
}
