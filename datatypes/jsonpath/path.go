// Package jsonpath is RedisJSON's language of paths: JSONPath with filters, and the legacy paths, which
// are the same without the leading $.
//
// Compile a Path once, and give it to a Finder with any number of documents. A compiled Path is only read.
package jsonpath

import (
	"github.com/understudy-db/understudy/datatypes/json"
)

// A Path selects values of a document. Compile fills one in, and uses its memory again.
type Path struct {
	nodes    []node // the first is the query from the root
	source   []byte // what Compile was given, while the nodes are what that spells
	text     []byte // names lie in this
	literals json.Builder
	values   []Match
}

// A node is a part of a path. Nodes refer to each other by their place in Path.nodes, and 0 is none.
type node struct {
	name             []byte
	start, end, step int
	first, next      int32
	op               op
}

type op uint8

const (
	// A query is a list of steps, from first on.
	fromRoot op = iota
	fromCurrent

	// The steps.
	descend  // the value, and all beneath it
	member   // name
	element  // start
	slice    // start, end and step
	wildcard // all items
	union    // the members or elements that are listed from first on
	filter   // the items for which the condition at first holds

	// The conditions, whose operands are listed from first on.
	anyOf
	allOf
	exists
	equal
	unequal
	less
	lessOrEqual
	greater
	greaterOrEqual
	matches

	// An operand is a query or one of these, which are Path.values[start].
	literal
	escapedString // which Redis does not take as a regular expression
)

// IsLegacy reports whether a path is in the old syntax, for which commands give one result instead of a list.
func IsLegacy(text []byte) bool {
	return len(text) == 0 || text[0] != '$' || len(text) > 1 && text[1] != '.' && text[1] != '['
}

// IsRoot reports whether a path is one of the two that name the whole document.
func IsRoot(text []byte) bool { return len(text) == 1 && (text[0] == '$' || text[0] == '.') }

// IsStatic reports whether each step is one key or one index, so that there is at most one match.
func (p *Path) IsStatic() bool {
	for i := p.nodes[0].first; i != 0; i = p.nodes[i].next {
		if op := p.nodes[i].op; op != member && op != element {
			return false
		}
	}
	return true
}

// CutKey removes the last step of a static path if that is a key, and returns the key. Otherwise it returns nil.
func (p *Path) CutKey() []byte {
	link := &p.nodes[0].first
	for *link != 0 && p.nodes[*link].next != 0 {
		link = &p.nodes[*link].next
	}
	last := &p.nodes[*link]
	if last.op != member {
		return nil
	}
	*link, p.source = 0, p.source[:0]
	return last.name
}
