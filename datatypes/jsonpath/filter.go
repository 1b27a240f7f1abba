package jsonpath

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes/json"
)

// test reports whether a filter's condition holds for an item.
func (f *Finder) test(condition int32, item json.Value) bool {
	if !f.spend(1) {
		return false
	}
	nodes := f.path.nodes
	n := &nodes[condition]
	if n.op == anyOf || n.op == allOf {
		for i := n.first; i != 0; i = nodes[i].next {
			if holds := f.test(i, item); holds == (n.op == anyOf) {
				return holds
			}
		}
		return n.op == allOf
	}
	start, locating := len(f.found), f.locating
	f.locating = false
	left := &nodes[n.first]
	lefts := f.operand(left, item)
	holds := len(lefts) > 0
	if n.op != exists && holds {
		right := &nodes[left.next]
		holds = f.anyPair(n.op, lefts, f.operand(right, item), left.op, right.op)
	}
	f.reached = max(f.reached, len(f.found))
	f.found, f.locating = f.found[:start], locating
	return holds != (n.op == unequal)
}

// operand returns an operand's values. Those of a query lie at the end of found.
func (f *Finder) operand(n *node, item json.Value) []Match {
	start := len(f.found)
	switch n.op {
	case fromRoot:
		f.walk(n.first, f.root)
	case fromCurrent:
		// As in Redis, $ stands for the item in any filter within this query.
		root := f.root
		f.root = item
		f.walk(n.first, item)
		f.root = root
	default:
		return f.path.values[n.start:][:1]
	}
	return f.found[start:]
}

// anyPair reports whether a comparison holds between any value of one operand and any of the other.
// For unequal it reports whether any are equal.
func (f *Finder) anyPair(comparison op, lefts, rights []Match, left, right op) bool {
	stored := left < literal && right < literal
	if comparison == matches && (left >= literal || right == escapedString) {
		return false
	}
	for i := range lefts {
		for j := range rights {
			if !f.spend(1) {
				return false
			}
			if f.compare(comparison, lefts[i].Value, rights[j].Value, stored) {
				return true
			}
		}
	}
	return false
}

// compare is told whether both values are from the document, since then Redis tests equality in another way.
func (f *Finder) compare(comparison op, a, b json.Value, stored bool) bool {
	if comparison == matches {
		return a.Kind() == json.String && b.Kind() == json.String && f.matches(a.Text(), b.Text())
	}
	if a.Kind() == json.String && b.Kind() == json.String && !f.spend(min(a.Len(), b.Len())/bytesPerStep) {
		return false
	}
	if stored && (comparison == equal || comparison == unequal) {
		if a.IsContainer() && a.Kind() == b.Kind() && a.Len() == b.Len() && !f.spend(a.Size()/2) {
			return false
		}
		return json.Equal(a, b)
	}
	order, ok := order(a, b)
	switch {
	case !ok:
		return false
	case order < 0:
		return comparison == less || comparison == lessOrEqual
	case order > 0:
		return comparison == greater || comparison == greaterOrEqual
	}
	return comparison != less && comparison != greater
}

// order compares two scalars of one kind.
func order(a, b json.Value) (order int, ok bool) {
	switch kind := a.Kind(); {
	case a.IsNumber() && b.IsNumber():
		return a.Number().Compare(b.Number()), true
	case kind != b.Kind() || a.IsContainer():
		return 0, false
	case kind == json.String:
		return bytes.Compare(a.Text(), b.Text()), true
	case a.Bool() == b.Bool():
		return 0, true
	case a.Bool():
		return 1, true
	}
	return -1, true
}
