// Package query is the query language: a parser for each dialect, the tree that they build, the expansion of its terms, and FT.EXPLAIN's text.
package query

import "github.com/understudy-db/understudy/server/internal/module/search/schema"

// A Kind is what a Node matches.
type Kind uint8

// The kinds. Those from Term to Fuzzy match Text in the Fields, or as a tag if they lie beneath a Tag.
const (
	Nothing   Kind = iota // as a stop word does
	All                   // *
	Term                  // one term, which may be a stem, a sound or a synonym group; see package text
	Prefix                // text*
	Suffix                // *text
	Infix                 // *text*
	Wildcard              // w'text', with ? and *
	Fuzzy                 // %text%, within Distance edits
	Intersect             // all of the Children
	Union                 // any of the Children
	Not                   // what its one child does not match
	Optional              // everything, scored by its one child
	Tag                   // any of the Children in Field. An Intersect among them is one tag, its Terms joined by spaces
	Numeric               // a Range of Field
	Geo                   // a Circle of Field
	Shape                 // a Geometry of Field
	Vector                // a Similarity in Field, among the matches of its child if it has one
	Missing               // the documents that lack Field
	Keys                  // the documents of INKEYS
)

// A Node is a query, or a part of one. It shares no bytes with the request.
type Node struct {
	Kind     Kind
	Exact    bool // an Intersect is a phrase in quotes
	InOrder  bool // an Intersect's children must come in order
	Expanded bool // a Term was not in the query, but comes of one that was
	Distance int  // of a Fuzzy, from 1 to 3
	Slop     int  // how many words may lie among an Intersect's children, or -1 for any number
	Weight   float64
	Weighted bool // the query gave Weight

	// Fields are the TEXT fields that it is confined to, by its own modifiers, those above it and INFIELDS.
	Fields Mask
	// Text is in lower case and without escapes. Beneath a Tag it is as written; see TagText.
	Text     string
	Children []*Node

	Field      *schema.Field
	Range      *Range
	Circle     *Circle
	Geometry   *Geometry
	Similarity *Similarity
	Keys       []string

	verbatim          bool // it is not expanded
	phonetic, ordered choice
	fault             error // in one of its parameters
}

// A choice is an attribute that may be left to the schema or the command.
type choice uint8

const (
	unsaid choice = iota
	yes
	no
)

// A Mask is a set of TEXT fields, by their TextID.
type Mask [2]uint64

// AllFields is the Mask of a node that names no field.
func AllFields() Mask { return Mask{^uint64(0), ^uint64(0)} }

// Has reports whether the field with this TextID is in m.
func (m Mask) Has(id int) bool { return id >= 0 && m[id/64]>>(id%64)&1 != 0 }

// With returns m and the field with this TextID.
func (m Mask) With(id int) Mask {
	if id >= 0 {
		m[id/64] |= 1 << (id % 64)
	}
	return m
}

// And returns the fields that are in both.
func (m Mask) And(other Mask) Mask { return Mask{m[0] & other[0], m[1] & other[1]} }

// A Range is the numbers from Min to Max.
type Range struct {
	Min, Max                 float64
	ExcludesMin, ExcludesMax bool
}

// A Circle is the places within Radius of a point.
type Circle struct {
	Longitude, Latitude float64
	Radius              float64
	Unit                string // m, km, mi or ft
}

// Meters is the radius in meters.
func (c *Circle) Meters() float64 {
	switch c.Unit {
	case "km":
		return c.Radius * 1000
	case "mi":
		return c.Radius * 1609.34
	case "ft":
		return c.Radius * 0.3048
	}
	return c.Radius
}

// A Relation is how a document's shape must lie to a query's.
type Relation uint8

// The relations, as FT.EXPLAIN numbers them.
const (
	Contains Relation = iota + 1
	Within
	Disjoint
	Intersects
)

// A Geometry is a shape in well-known text, which the parser has not checked.
type Geometry struct {
	Relation Relation
	WKT      string
}

// A Similarity asks for the K nearest vectors, or for those within Radius.
type Similarity struct {
	ByRadius bool // it is VECTOR_RANGE, and not KNN
	K        int64
	Radius   float64
	Blob     string // its size has not been checked
	BlobName string // the parameter that gave it
	// Yield names the distance in the results. It is __FIELD_score for a KNN that names none, and "" for such a range.
	Yield string
	// Tuning is EF_RUNTIME, EPSILON, HYBRID_POLICY and the like, in order. Neither names nor values have been checked.
	Tuning []Attribute
}

// An Attribute is a name and a value.
type Attribute struct{ Name, Value string }

// New returns a node with the default attributes.
func New(kind Kind, children ...*Node) *Node {
	return &Node{Kind: kind, Slop: -1, Weight: 1, Fields: AllFields(), Children: children}
}
