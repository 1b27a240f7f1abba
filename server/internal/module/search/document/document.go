// Package document reads hashes and JSON values as an index sees them.
package document

import "github.com/understudy-db/understudy/server/internal/module/search/text"

// A Document is what one key gives an index. Its bytes are valid only until the Reader's next use, or the key's next change.
type Document struct {
	Key      []byte
	Score    float64
	Language text.Language
	Payload  []byte  // nil if it has none
	Values   []Value // one for each of the schema's Fields
	Meter    *Meter
}

// A Value is what a document has for one field. Only JSON can give several texts, numbers or points.
type Value struct {
	// Present is false for a field that ismissing finds. One that is present may still have nothing to index, as a null has.
	Present bool
	// Texts are a TEXT's strings as they were written; a TAG's tags, split, trimmed and folded as the field asks, and perhaps
	// repeated; a GEOSHAPE's WKT, not yet checked; or a VECTOR's blobs, each of the right size.
	Texts   [][]byte
	Numbers []float64
	Points  []Point
	// Sort is a SORTABLE field's sort value.
	Sort SortValue
}

// A Point is a place on Earth, in degrees.
type Point struct{ Lon, Lat float64 }

// A SortValue is a number, a text that has been normalised unless the field is UNF, null or nothing.
type SortValue struct {
	Kind   SortKind
	Number float64
	Text   []byte
}

// A SortKind is what a SortValue holds.
type SortKind uint8

// The kinds.
const (
	SortNothing SortKind = iota
	SortNumber
	SortText
	SortNull // the first of several JSON values is null, which sorts before all else
)
