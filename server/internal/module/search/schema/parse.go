package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

const (
	maxPrefixes  = 1_000_000
	maxStopWords = 1024 // Redis ignores the rest
)

// Checks are what the grammar asks of those who know more.
type Checks struct {
	// Filter checks an expression.
	Filter func(expression string) error
	// Path reports whether a JSONPath is valid, and whether it can match only one value.
	Path func(text string) (valid, static bool)
	// VectorSize, unless 0, is the most bytes that one vector may take with its links.
	VectorSize int
}

// A rule is the options that say which keys an index covers. They are checked only once all have been read.
type rule struct{ on, score, language, indexAll, filter *string }

// Parse reads the arguments of FT.CREATE that follow the name.
func Parse(name string, args words.Cursor, checks Checks) (*Schema, error) {
	s := &Schema{Name: name, Score: 1}
	var r rule
	for known := true; known; {
		var err error
		if known, err = s.parseOption(&args, &r); err != nil {
			return nil, err
		}
	}
	if s.Wide && s.NoFields {
		return nil, failure.QueryBad.Error("MAXTEXTFIELDS cannot be used with NOFIELDS")
	}
	if len(s.Prefixes) == 0 {
		s.Prefixes = []string{""}
	}
	if err := s.applyRule(r, checks); err != nil {
		return nil, err
	}
	if !args.Flag("SCHEMA") {
		if args.More() {
			return nil, failure.ArgUnrecognized.Errorf("Unknown argument `%s`", words.CString(args[0]))
		}
		return nil, failure.ParseArgs.Error("No schema found")
	}
	return s, s.addFields(args, checks, true)
}

func (s *Schema) parseOption(args *words.Cursor, r *rule) (known bool, err error) {
	if !args.More() {
		return false, nil
	}
	start := *args
	option, _ := args.Text()
	take := func() *string {
		var value string
		value, err = args.Text()
		return &value
	}
	switch option = strings.ToUpper(option); option {
	case "ON":
		r.on = take()
	case "FILTER":
		r.filter = take()
	case "SCORE":
		r.score = take()
	case "LANGUAGE":
		r.language = take()
	case "INDEXALL":
		r.indexAll = take()
	case "SCORE_FIELD":
		s.ScoreField = *take()
	case "LANGUAGE_FIELD":
		s.LanguageField = *take()
	case "PAYLOAD_FIELD":
		s.PayloadField = *take()
	case "PREFIX":
		if s.Prefixes, err = countedTexts(args); len(s.Prefixes) > maxPrefixes {
			return true, failure.LimitOver.Errorf("Number of prefixes (%d) exceeds maximum allowed (%d)", len(s.Prefixes), maxPrefixes)
		}
	case "STOPWORDS":
		var list []string
		list, err = countedTexts(args)
		s.SetStopWords(list)
	case "TEMPORARY":
		var seconds int64
		seconds, err = args.StrictInt(math.MinInt64, math.MaxInt64)
		s.Temporary, s.Timeout = seconds != -1, min(max(seconds, -1), math.MaxInt64/2000)*1000
	case "NOOFFSETS":
		s.NoOffsets, s.NoHighlight = true, true
	case "NOHL":
		s.NoHighlight = true
	case "NOFIELDS":
		s.NoFields = true
	case "NOFREQS":
		s.NoFreqs = true
	case "MAXTEXTFIELDS":
		s.Wide = true
	case "SKIPINITIALSCAN":
		s.SkipInitialScan = true
	case "ASYNC", "NOSCOREIDX": // these have no effect in Redis
	default:
		*args = start
		return false, nil
	}
	if err != nil {
		return true, words.Bad(option, err)
	}
	return true, nil
}

// SetStopWords replaces the default stop words. It takes the list over.
func (s *Schema) SetStopWords(list []string) {
	list = list[:min(len(list), maxStopWords)]
	for i, word := range list {
		list[i] = text.Lower(word)
	}
	slices.Sort(list)
	s.StopWords = append(text.StopWords{}, slices.Compact(list)...)
}

func countedTexts(args *words.Cursor) ([]string, error) {
	list, err := args.Counted()
	texts := make([]string, len(list))
	for i, word := range list {
		texts[i] = string(words.CString(word))
	}
	return texts, err
}

func (s *Schema) applyRule(r rule, checks Checks) (err error) {
	if r.on != nil {
		if s.JSON = strings.EqualFold(*r.on, "JSON"); !s.JSON && !strings.EqualFold(*r.on, "HASH") {
			return failure.AddArgs.Errorf("Invalid rule type: %s", *r.on)
		}
	}
	if r.score != nil {
		var ok bool
		if s.Score, ok = LeadingFloat(*r.score); !ok || s.Score < 0 || s.Score > 1 {
			return failure.AddArgs.Error("Invalid score")
		}
	}
	if r.language != nil {
		var ok bool
		if s.Language, ok = text.ParseLanguage(*r.language); !ok {
			return failure.AddArgs.Error("Invalid language")
		} else if s.Language.Lacking() {
			return LackingLanguage(s.Language)
		}
	}
	if r.filter != nil {
		if s.Filter, err = *r.filter, checks.Filter(*r.filter); err != nil {
			return err
		}
	}
	if r.indexAll != nil {
		if s.IndexAll = strings.EqualFold(*r.indexAll, "ENABLE"); !s.IndexAll && !strings.EqualFold(*r.indexAll, "DISABLE") {
			return failure.AddArgs.Error("Invalid argument for `INDEXALL`, use ENABLE/DISABLE")
		}
	}
	return nil
}

// LackingLanguage refuses one of Redis's languages that we do not have.
func LackingLanguage(l text.Language) error {
	return failure.AddArgs.Errorf("Understudy does not support the language %s", l)
}

// LeadingFloat reads the number that s begins with, as C's strtod does.
func LeadingFloat(s string) (float64, bool) {
	const longest = 400
	s = strings.TrimLeft(s, " \t\n\v\f\r")
	for end := min(len(s), longest); end > 0; end-- {
		if f, err := strconv.ParseFloat(s[:end], 64); (err == nil || math.IsInf(f, 0)) && !strings.Contains(s[:end], "_") {
			return f, true
		}
	}
	return 0, false
}
