// Package schema is an index's definition: which keys it covers, and what it takes from each. It has FT.CREATE's grammar.
package schema

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

// The limits on an index's fields.
const (
	MaxFields     = 1024
	MaxTextFields = 128
	// NarrowTextFields is the most that FT.ALTER may bring an index to, unless it is Wide.
	NarrowTextFields = 32
)

// A Schema is an index's definition. After FT.CREATE, only Fields, Synonyms and the counts change, and they only grow.
type Schema struct {
	Name     string
	JSON     bool     // it covers JSON documents, and not hashes
	Prefixes []string // at least one, which may be ""
	Filter   string   // an expression, or ""

	Language      text.Language
	Score         float64
	LanguageField string // these three are "" if not given
	ScoreField    string
	PayloadField  string

	NoOffsets   bool // the positions of terms are not kept
	NoHighlight bool // NOHL, which NOOFFSETS implies
	NoFields    bool // nor which fields a term is in
	NoFreqs     bool // nor how often
	Wide        bool // MAXTEXTFIELDS, or more than NarrowTextFields at the start

	SkipInitialScan bool
	IndexAll        bool
	Temporary       bool
	Timeout         int64 // how long a Temporary index lasts unused, in milliseconds

	StopWords    text.StopWords // nil for the default ones
	Synonyms     Synonyms
	SynonymTerms []string // the keys of Synonyms, oldest first
	// SynonymPairs counts each term once for each of its groups, and SynonymBytes is the length of all those terms and groups.
	SynonymPairs, SynonymBytes int

	Fields     []*Field
	TextFields int // how many have a TextID
	Sortables  int // how many have a SortSlot
}

// A Type is a kind of field.
type Type uint8

// The types.
const (
	Text Type = iota
	Numeric
	Geo
	Tag
	Vector
	GeoShape
)

var typeNames = [...]string{"TEXT", "NUMERIC", "GEO", "TAG", "VECTOR", "GEOSHAPE"}

func (t Type) String() string { return typeNames[t] }

// A Field is one attribute of an index.
type Field struct {
	Name  string // what queries call it
	Path  string // the hash's field, or a JSONPath
	Type  Type
	Index int // in Schema.Fields

	Sortable bool
	SortSlot int  // among the sortable fields, or -1
	UNF      bool // its sort value is not normalised

	NoIndex        bool
	IndexEmpty     bool
	IndexMissing   bool
	WithSuffixTrie bool
	// Multi says that a VECTOR's Path may match several values, and Unordered that a TEXT's do so in no defined order.
	Multi, Unordered bool

	TextID   int // among the TEXT fields that are indexed, or -1
	Weight   float64
	NoStem   bool
	Phonetic bool

	Separator     byte // of a TAG; 0 if it is not split, as is the default for JSON
	CaseSensitive bool

	Flat bool // a GEOSHAPE's coordinates are not on a sphere

	Vector *VectorParams // of a VECTOR
}

// Field returns the field that queries call name, or nil.
func (s *Schema) Field(name string) *Field {
	for _, f := range s.Fields {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// KeptWhole reports whether a field's sort value is its value as it was written.
func (f *Field) KeptWhole() bool { return f.Sortable && (f.UNF || f.Type == Numeric) }

// Hides reports whether a name is that of a document's score, language or payload, which replies leave out.
func (s *Schema) Hides(name string) bool {
	return name != "" && (name == s.ScoreField || name == s.LanguageField || name == s.PayloadField)
}

// Covers reports whether key has one of the prefixes.
func (s *Schema) Covers(key string) bool {
	for _, prefix := range s.Prefixes {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return false
}

// Synonyms maps a term, in lower case, to the names of its groups.
type Synonyms map[string][]string

// KeyType is the word that follows ON.
func (s *Schema) KeyType() string {
	if s.JSON {
		return "JSON"
	}
	return "HASH"
}

// CoordinateSystem is the word that follows GEOSHAPE.
func (f *Field) CoordinateSystem() string {
	if f.Flat {
		return "FLAT"
	}
	return "SPHERICAL"
}

// The limits that FT.SYNUPDATE sets.
const (
	MaxSynonymTerms  = 1_000_000
	MaxSynonymGroups = 4096 // of one term
)

// AddSynonym puts a term in a group. A file may give it more than MaxSynonymGroups, and the rest may then repeat one another.
func (s *Schema) AddSynonym(group, term string) {
	if s.Synonyms == nil {
		s.Synonyms = Synonyms{}
	}
	if term = text.Lower(term); s.Synonyms[term] == nil {
		s.SynonymTerms = append(s.SynonymTerms, term)
	}
	if groups := s.Synonyms[term]; !slices.Contains(groups[:min(len(groups), MaxSynonymGroups)], group) {
		s.Synonyms[term] = append(groups, group)
		s.SynonymPairs, s.SynonymBytes = s.SynonymPairs+1, s.SynonymBytes+len(term)+len(group)
	}
}
