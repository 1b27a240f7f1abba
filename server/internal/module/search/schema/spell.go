package schema

import (
	"slices"
	"strconv"
	"strings"
)

// Arguments spells a schema, less its synonyms, as the arguments after the name of an FT.CREATE, and of any FT.ALTERs after
// SCHEMA ADD. A field needs one of those if its path would be taken for an option of the field before it.
func (s *Schema) Arguments() (create []string, alters [][]string) {
	a := arguments{"ON", s.KeyType(), "LANGUAGE", s.Language.String(), "SCORE", spellFloat(s.Score)}
	a.counted("PREFIX", s.Prefixes)
	a.option("FILTER", s.Filter)
	a.option("LANGUAGE_FIELD", s.LanguageField)
	a.option("SCORE_FIELD", s.ScoreField)
	a.option("PAYLOAD_FIELD", s.PayloadField)
	a.flag("NOOFFSETS", s.NoOffsets)
	a.flag("NOHL", s.NoHighlight)
	a.flag("NOFIELDS", s.NoFields)
	a.flag("NOFREQS", s.NoFreqs)
	a.flag("MAXTEXTFIELDS", s.Wide && !s.NoFields)
	a.flag("SKIPINITIALSCAN", s.SkipInitialScan)
	if s.IndexAll {
		a.option("INDEXALL", "ENABLE")
	}
	if s.Temporary {
		a.option("TEMPORARY", strconv.FormatInt(max(s.Timeout, 0)/1000, 10))
	}
	if s.StopWords != nil {
		a.counted("STOPWORDS", s.StopWords)
	}
	lists := [][]string{append(a, "SCHEMA")}
	for i, f := range s.Fields {
		if i > 0 && isFieldOption(f.Path) {
			lists = append(lists, nil)
		}
		lists[len(lists)-1] = append(lists[len(lists)-1], f.arguments()...)
	}
	return lists[0], lists[1:]
}

func isFieldOption(word string) bool {
	const options = "SORTABLE UNF NOINDEX NOSTEM WEIGHT PHONETIC SEPARATOR CASESENSITIVE WITHSUFFIXTRIE INDEXEMPTY INDEXMISSING FLAT SPHERICAL"
	return slices.Contains(strings.Fields(options), strings.ToUpper(word))
}

func (f *Field) arguments() arguments {
	a := arguments{f.Path}
	if f.Name != f.Path {
		a = append(a, "AS", f.Name)
	}
	switch a = append(a, f.Type.String()); f.Type {
	case Text:
		a.option("WEIGHT", spellFloat(f.Weight))
		if a.flag("NOSTEM", f.NoStem); f.Phonetic {
			a.option("PHONETIC", "dm:en") // the language makes no difference
		}
	case Tag:
		if a.flag("CASESENSITIVE", f.CaseSensitive); f.Separator != 0 {
			a.option("SEPARATOR", string([]byte{f.Separator}))
		}
	case GeoShape:
		a = append(a, f.CoordinateSystem())
	case Vector:
		a.counted(f.Vector.Algorithm.String(), f.Vector.arguments())
	}
	a.flag("WITHSUFFIXTRIE", f.WithSuffixTrie)
	a.flag("INDEXEMPTY", f.IndexEmpty)
	a.flag("INDEXMISSING", f.IndexMissing)
	a.flag("SORTABLE", f.Sortable)
	a.flag("UNF", f.Sortable && f.UNF)
	a.flag("NOINDEX", f.NoIndex)
	return a
}

func (p *VectorParams) arguments() arguments {
	a := arguments{"TYPE", p.Element.String(), "DIM", strconv.Itoa(p.Dim), "DISTANCE_METRIC", p.Metric.String()}
	switch p.Algorithm {
	case Flat:
		return a
	case HNSW:
		a.size("M", p.M)
		a.size("EF_CONSTRUCTION", p.EFConstruction)
		a.size("EF_RUNTIME", p.EFRuntime)
	case Vamana:
		a.size("GRAPH_MAX_DEGREE", p.M)
		a.size("CONSTRUCTION_WINDOW_SIZE", p.EFConstruction)
		a.size("SEARCH_WINDOW_SIZE", p.EFRuntime)
	}
	if p.Compression != NoCompression {
		compression := p.Compression
		if compression == Scalar { // which has no word of its own
			compression = LeanVec8x8
		}
		a.option("COMPRESSION", compression.String())
		a.size("TRAINING_THRESHOLD", p.TrainingThreshold)
		a.size("REDUCE", p.Reduce)
	}
	if p.Epsilon > 0 {
		a.option("EPSILON", spellFloat(p.Epsilon))
	}
	return a
}

type arguments []string

func (a *arguments) flag(name string, set bool) {
	if set {
		*a = append(*a, name)
	}
}

func (a *arguments) option(name, value string) {
	if value != "" {
		*a = append(*a, name, value)
	}
}

func (a *arguments) size(name string, n int) {
	if n > 0 {
		a.option(name, strconv.Itoa(n))
	}
}

func (a *arguments) counted(name string, values []string) {
	*a = append(append(*a, name, strconv.Itoa(len(values))), values...)
}

func spellFloat(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }
