package plan

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// build returns the node for a part of the query. Like Redis, it leaves out whatever cannot change the matches,
// and a group that is left with one child becomes that child, which loses the group's weight.
func (p *Plan) build(q *query.Node) (*node, error) {
	if err := p.checkMemory(); err != nil {
		return nil, err
	}
	switch q.Kind {
	case query.All:
		return p.newEverything(q, q.Weight, 1), nil
	case query.Term:
		name := nocopy.Bytes(q.Text)
		return p.newTerm(word, name, p.index.Terms().Find(name), q, q.Weight), nil
	case query.Prefix, query.Suffix, query.Infix, query.Wildcard, query.Fuzzy:
		return p.expandWords(q)
	case query.Intersect, query.Union:
		return p.buildGroup(q)
	case query.Not, query.Optional:
		return p.buildUnary(q)
	case query.Tag:
		return p.buildTags(q)
	case query.Numeric, query.Geo:
		return p.buildSpan(q), nil
	case query.Missing:
		return p.newTerm(missing, nocopy.Bytes(q.Field.Name), p.index.Missing(q.Field), q, 0), nil
	case query.Keys:
		return p.buildKeys(q), nil
	case query.Vector:
		return p.buildVector(q)
	case query.Shape:
		return p.buildShape(q)
	}
	return p.newNode(nothing, q), nil
}

func (p *Plan) newNode(k kind, q *query.Node) *node {
	p.memory += nodeSize
	n := p.store.node()
	n.kind, n.source, n.weight = k, q, q.Weight
	if p.options.Profile {
		n.tally = new(tally)
	}
	return n
}

// newEverything returns a node that matches each document, and gives scorers that weight and frequency.
func (p *Plan) newEverything(q *query.Node, weight float64, frequency uint32) *node {
	n := p.newNode(everything, q)
	n.weight, n.frequency, n.estimate = weight, frequency, p.index.Len()
	return n
}

// newTerm returns the node for a term, which may be nil.
func (p *Plan) newTerm(k kind, name []byte, t *index.Term, q *query.Node, weight float64) *node {
	fields := index.Fields{Low: q.Fields[0], High: q.Fields[1]}
	allFields := k != word || p.schema.NoFields || fields == index.AllFields()
	if t == nil {
		return p.newNode(nothing, q)
	}
	n := p.newNode(k, q)
	n.name, n.reader, n.weight, n.frequency, n.estimate = name, t.Reader(), weight, 1, t.Docs()
	if n.fields, n.allFields = fields, allFields; !allFields && p.seek(n, 1) == index.End {
		n.kind = nothing
	}
	return n
}

// newList returns the node for documents that are in order, and their distances if they have any.
func (p *Plan) newList(q *query.Node, docs []index.DocID, distances []float64) *node {
	n := p.newNode(listed, q)
	n.list, n.estimate = &list{docs, distances}, len(docs)
	return n
}

func (p *Plan) buildKeys(q *query.Node) *node {
	docs := make([]index.DocID, 0, len(q.Keys))
	for _, key := range q.Keys {
		if doc := p.index.Lookup(nocopy.Bytes(key)); doc != 0 {
			docs = append(docs, doc)
		}
	}
	slices.Sort(docs)
	return p.newList(q, slices.Compact(docs), nil)
}

func (p *Plan) buildGroup(q *query.Node) (*node, error) {
	children := p.store.list(len(q.Children))
	for _, child := range q.Children {
		n, err := p.build(child)
		if err != nil {
			return nil, err
		}
		children = append(children, n)
	}
	if q.Kind == query.Union {
		return p.newUnion(q, children, q.Weight == 0), nil
	}
	return p.newIntersection(q, children), nil
}

func (p *Plan) newUnion(q *query.Node, children []*node, firstOnly bool) *node {
	children = slices.DeleteFunc(children, func(child *node) bool { return child.kind == nothing })
	switch len(children) {
	case 0:
		return p.newNode(nothing, q)
	case 1:
		return children[0]
	}
	if i := slices.IndexFunc(children, func(child *node) bool { return child.kind == everything }); firstOnly && i >= 0 {
		return children[i]
	}
	return p.unite(q, children, firstOnly)
}

func (p *Plan) unite(q *query.Node, children []*node, firstOnly bool) *node {
	n := p.newNode(union, q)
	n.children, n.firstOnly = children, firstOnly
	n.active, n.current = append(p.store.list(len(children)), children...), p.store.list(len(children))
	for _, child := range children {
		n.estimate += child.estimate
	}
	return n
}

func (p *Plan) newIntersection(q *query.Node, children []*node) *node {
	if len(children) == 0 || slices.ContainsFunc(children, func(child *node) bool { return child.kind == nothing }) {
		return p.newNode(nothing, q)
	}
	last := children[len(children)-1]
	children = slices.DeleteFunc(children, func(child *node) bool { return child.kind == everything })
	switch len(children) {
	case 0:
		return last
	case 1:
		return children[0]
	}
	n := p.newNode(intersection, q)
	n.children, n.slop, n.inOrder = children, q.Slop, q.InOrder
	if !n.inOrder {
		slices.SortStableFunc(children, func(a, b *node) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	n.estimate = children[0].estimate
	for _, child := range children {
		n.estimate = min(n.estimate, child.estimate)
	}
	return n
}

// rank decides a node's place in an intersection.
func (n *node) rank() float64 {
	if n.kind == intersection {
		return float64(n.estimate) / float64(len(n.children))
	}
	return float64(n.estimate)
}

func (p *Plan) buildUnary(q *query.Node) (*node, error) {
	if len(q.Children) == 0 {
		return p.newNode(nothing, q), nil
	}
	child, err := p.build(q.Children[0])
	if err != nil {
		return nil, err
	}
	var n *node
	switch {
	case q.Kind == query.Not && child.kind == nothing:
		return p.newEverything(q, q.Weight, 0), nil
	case q.Kind == query.Not && child.kind == everything:
		return p.newNode(nothing, q), nil
	case q.Kind == query.Not:
		n = p.newNode(negation, q)
	case child.kind == nothing:
		return p.newEverything(q, 0, 1), nil
	case child.kind == everything:
		child.weight = q.Weight
		return child, nil
	default:
		// The option's weight takes the place of its child's. It is itself scored only where the child is absent.
		n = p.newNode(option, q)
		n.weight, n.frequency = 0, 1
		for below := child; ; below = below.children[0] {
			if below.weight = q.Weight; below.kind != option {
				break
			}
		}
	}
	n.children, n.estimate = append(p.store.list(1), child), int(p.index.Limit())-1
	return n, nil
}

// checkMemory refuses a plan that has grown too large.
func (p *Plan) checkMemory() error {
	const step = 256 << 10
	switch {
	case p.memory > maxMemory:
		return ErrTooLarge
	case p.memory < p.reserved+step || p.options.Budget == nil:
		return nil
	}
	p.reserved = p.memory
	return p.options.Budget.Reserve(p.memory)
}
