package catalog

import (
	"errors"
	"fmt"
	"math"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// The versions of the layout that added something. Those before the first kept the documents too, and are from before 2020.
const (
	versionFirst       = 17
	versionPaths       = 18
	versionBlobSize    = 20
	versionMultiVector = 21
	versionTiered      = 22
	versionCoordinates = 23
	versionIndexAll    = 24
	versionVamana      = 25
	versionLatest      = 26
)

var codec = persistence.StateCodec{Name: "ft_index0", Version: versionLatest, Save: save, Load: load}

// The bits of an index's flags. Redis would work out those from bitPhonetics on, but believes the file.
const (
	bitOffsets         = 1 << 0
	bitFields          = 1 << 1
	bitStopWords       = 1 << 3
	bitFreqs           = 1 << 4
	bitHighlight       = 1 << 6
	bitWide            = 1 << 7
	bitSynonyms        = 1 << 8
	bitTemporary       = 1 << 9
	bitSkipInitialScan = 1 << 12

	bitPhonetics    = 1 << 10
	bitFieldAliases = 1 << 14
	bitVectors      = 1 << 15
	bitSuffixTries  = 1 << 16
	bitUnordered    = 1 << 17
	bitShapes       = 1 << 18
	bitWithoutEmpty = 1 << 19
)

// maxRepeated keeps a small file with a long name and many synonyms from making huge records.
const maxRepeated = 256 << 20

var errDamaged = errors.New("an index's definition is not valid")

// An out writes the fields of the layout.
type out struct{ persistence.ModuleWriter }

func (w out) name(s string) { w.Bytes(append([]byte(s), 0)) }
func (w out) size(n int)    { w.Unsigned(uint64(n)) }

func (w out) names(all []string) {
	w.size(len(all))
	for _, s := range all {
		w.name(s)
	}
}

func (w out) optional(s string) {
	if w.Unsigned(bitIf(s != "", 1)); s != "" {
		w.name(s)
	}
}

func bitIf(set bool, bit uint64) uint64 {
	if set {
		return bit
	}
	return 0
}

// An in reads them. After an error its loops end, and it gives zeros.
type in struct {
	persistence.ModuleReader
	version int
}

func (r in) name() string { return string(words.CString(r.Bytes())) }
func (r in) size() int    { return int(r.below(math.MaxInt)) }

func (r in) below(limit uint64) uint64 {
	n := r.Unsigned()
	if n >= limit {
		r.Fail(errDamaged)
		return 0
	}
	return n
}

// each reads a count, and yields that many times.
func (r in) each(yield func() bool) {
	for left := r.Unsigned(); left > 0 && r.Err() == nil && yield(); left-- {
	}
}

func (r in) names() (all []string) {
	for range r.each {
		all = append(all, r.name())
	}
	return all
}

func (r in) optional() string {
	if r.Unsigned() == 0 {
		return ""
	}
	return r.name()
}

func save(w persistence.ModuleWriter, records [][]byte) {
	indexes := splitRecords(records)
	w.Unsigned(uint64(len(indexes)))
	for _, r := range indexes {
		d, _ := r.definition() // a catalog has held it
		out{w}.definition(d)
	}
}

func load(reader persistence.ModuleReader, version int) (records [][]byte) {
	if version < versionFirst {
		reader.Fail(errors.New("the indexes are in a layout from before RediSearch 2.0"))
	}
	r, repeated, aliases := in{reader, version}, 0, map[string]bool{}
	for range r.each {
		d := r.definition()
		for _, alias := range d.aliases {
			if aliases[alias] {
				r.Fail(errDamaged)
			}
			aliases[alias] = true
		}
		if repeated += d.repeated(); repeated > maxRepeated {
			r.Fail(fmt.Errorf("the indexes' names, once for each field, alias and synonym, take more than %d bytes", maxRepeated))
		}
		if r.Err() == nil {
			records = append(records, d.records()...)
		}
	}
	return records
}

func (w out) definition(d definition) {
	s := d.schema
	w.name(s.Name)
	w.Unsigned(flagsOf(s))
	w.size(len(s.Fields))
	for _, f := range s.Fields {
		w.field(f)
	}
	w.name(s.KeyType())
	w.names(s.Prefixes)
	for _, option := range []string{s.Filter, s.LanguageField, s.ScoreField, s.PayloadField} {
		w.optional(option)
	}
	w.Double(s.Score)
	w.Unsigned(uint64(s.Language))
	w.Unsigned(bitIf(s.IndexAll, 1))
	if s.StopWords != nil {
		w.size(len(s.StopWords))
		for _, word := range s.StopWords {
			w.Bytes([]byte(word))
		}
	}
	if s.Synonyms != nil {
		w.size(len(s.Synonyms))
		for _, term := range s.SynonymTerms {
			w.name(term)
			w.names(s.Synonyms[term])
		}
	}
	if s.Temporary {
		w.Signed(s.Timeout)
	} else {
		w.Signed(-1000)
	}
	w.names(d.aliases)
}

func flagsOf(s *schema.Schema) uint64 {
	flags := bitIf(!s.NoOffsets, bitOffsets) | bitIf(!s.NoFields, bitFields) | bitIf(s.StopWords != nil, bitStopWords) |
		bitIf(!s.NoFreqs, bitFreqs) | bitIf(!s.NoHighlight, bitHighlight) | bitIf(s.Wide, bitWide) | bitIf(s.Synonyms != nil, bitSynonyms) |
		bitIf(s.Temporary, bitTemporary) | bitIf(s.SkipInitialScan, bitSkipInitialScan)
	for _, f := range s.Fields {
		worded := f.Type == schema.Text || f.Type == schema.Tag
		flags |= bitIf(f.Phonetic, bitPhonetics) | bitIf(f.Name != f.Path, bitFieldAliases) | bitIf(f.Type == schema.Vector, bitVectors) |
			bitIf(f.WithSuffixTrie && f.Type == schema.Text, bitSuffixTries) | bitIf(f.Unordered, bitUnordered) |
			bitIf(f.Type == schema.GeoShape, bitShapes) | bitIf(worded && !f.IndexEmpty, bitWithoutEmpty)
	}
	return flags
}

func (r in) definition() definition {
	s := &schema.Schema{Name: r.name()}
	flags := r.Unsigned()
	s.NoOffsets, s.NoFields, s.NoFreqs, s.NoHighlight = flags&bitOffsets == 0, flags&bitFields == 0, flags&bitFreqs == 0, flags&bitHighlight == 0
	s.Wide, s.Temporary, s.SkipInitialScan = flags&bitWide != 0, flags&bitTemporary != 0, flags&bitSkipInitialScan != 0
	for range r.each {
		if s.Add(r.field()); len(s.Fields) > schema.MaxFields {
			r.Fail(errDamaged)
		}
	}
	keyType := r.name()
	if s.JSON, s.Prefixes = keyType == "JSON", r.names(); keyType != s.KeyType() {
		r.Fail(errDamaged)
	}
	s.Filter, s.LanguageField, s.ScoreField, s.PayloadField = r.optional(), r.optional(), r.optional(), r.optional()
	s.Score = r.Double()
	if s.Language = text.Language(r.below(math.MaxUint8)); !s.Language.Known() {
		r.Fail(errDamaged)
	}
	s.IndexAll = r.version >= versionIndexAll && r.Unsigned() != 0
	if flags&bitStopWords != 0 {
		s.SetStopWords(r.names())
	}
	if flags&bitSynonyms != 0 {
		for range r.each {
			term := r.name()
			for range r.each {
				s.AddSynonym(r.name(), term)
			}
		}
	}
	s.Timeout = r.Signed()
	return definition{s, r.names()}
}
