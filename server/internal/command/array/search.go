package array

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/resp"
)

func takeArrayLimit(a *engine.Args) int {
	limit := a.Int()
	if limit <= 0 {
		a.Fail(engine.Error("ERR LIMIT must be positive"))
	}
	return limit
}

// ARSCAN key start end [LIMIT limit]
func arscan(c *call) error {
	a := &c.Args
	key, from, to := a.Key(), takeArrayIndex(a), takeArrayIndex(a)
	search := arraySearch{limit: math.MaxInt, withValues: true}
	switch {
	case !a.More():
	case a.Len() != 2:
		return c.ArityError()
	case a.Flag("LIMIT"):
		search.limit = takeArrayLimit(a)
	default:
		return engine.ErrSyntax
	}
	array, err := readArray(c, key)
	if err != nil {
		return err
	}
	return search.reply(c.Reply, array, from, to)
}

// An arraySearch picks elements by their text.
type arraySearch struct {
	tests      []arrayTest
	all        bool // every test must pass, not just one
	anyCase    bool
	withValues bool
	limit      int
	lowered    []byte // the element being tested, if anyCase
	widened    []byte
}

type arrayTest struct {
	kind    arrayTestKind
	pattern []byte
	regexp  *byteRegexp
}

type arrayTestKind uint8

const (
	testExact arrayTestKind = iota
	testContains
	testGlob
	testRegexp
)

func (s *arraySearch) take(a *engine.Args, regexps *recentRegexps) {
	for s.limit = math.MaxInt; a.More(); {
		switch {
		case a.Option("EXACT", 1):
			s.takeTest(a, testExact)
		case a.Option("MATCH", 1):
			s.takeTest(a, testContains)
		case a.Option("GLOB", 1):
			s.takeTest(a, testGlob)
		case a.Option("RE", 1):
			s.takeTest(a, testRegexp)
		case a.Flag("AND"):
			s.all = true
		case a.Flag("OR"):
			s.all = false
		case a.Option("LIMIT", 1):
			s.limit = takeArrayLimit(a)
		case a.Flag("WITHVALUES"):
			s.withValues = true
		case a.Flag("NOCASE"):
			s.anyCase = true
		default:
			a.Fail(engine.ErrSyntax)
		}
	}
	if len(s.tests) == 0 {
		a.Fail(engine.ErrSyntax)
	}
	for i := 0; i < len(s.tests) && a.Err() == nil; i++ {
		if t := &s.tests[i]; t.kind == testRegexp {
			var err error
			t.regexp, err = regexps.compile(t.pattern, s.anyCase)
			a.Fail(err)
		} else if s.anyCase {
			t.pattern = appendLowerASCII(nil, t.pattern)
		}
	}
}

func (s *arraySearch) takeTest(a *engine.Args, kind arrayTestKind) {
	const mostTests, longestRegexp = 250, 2048
	pattern := a.Bytes()
	if len(s.tests) == mostTests {
		a.Fail(engine.Errorf("ERR too many predicates, maximum is %d", mostTests))
	} else if kind == testRegexp && len(pattern) > longestRegexp {
		a.Fail(engine.Errorf("ERR regular expression is too long, maximum is %d bytes", longestRegexp))
	}
	s.tests = append(s.tests, arrayTest{kind: kind, pattern: pattern})
}

func appendLowerASCII(dst, text []byte) []byte {
	for _, b := range text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}

func (s *arraySearch) picks(value []byte) bool {
	text := value
	if s.anyCase {
		s.lowered = appendLowerASCII(s.lowered[:0], value)
		text = s.lowered
	}
	for _, t := range s.tests {
		var passed bool
		switch t.kind {
		case testExact:
			passed = bytes.Equal(text, t.pattern)
		case testContains:
			passed = bytes.Contains(text, t.pattern)
		case testGlob:
			passed = glob.Match(t.pattern, text)
		case testRegexp:
			passed = t.regexp.match(value, &s.widened)
		}
		if passed != s.all {
			return passed
		}
	}
	return s.all
}

func (s *arraySearch) reply(w *resp.Writer, array *array.Array, from, to uint64) error {
	start, n := w.Mark(), 0
	for index, value := range array.Range(from, to) {
		if len(s.tests) > 0 && !s.picks(value) {
			continue
		}
		if s.withValues {
			w.Array(2)
		}
		if replyUnsigned(w, index); s.withValues {
			w.Bulk(value)
		}
		if n++; n == s.limit {
			break
		}
	}
	return w.Enclose(start, (*resp.Writer).Array, n)
}

// ARGREP key start end <EXACT string | MATCH string | GLOB pattern | RE pattern> [...]
// [AND | OR] [LIMIT limit] [WITHVALUES] [NOCASE]
func argrep(c *call) error {
	a := &c.Args
	key := a.Key()
	var bounds [2]uint64
	var atEnd [2]bool
	for i := range bounds {
		if text := string(a.All()[a.Pos()]); text == "-" || text == "+" {
			atEnd[i] = a.Bytes()[0] == '+'
		} else {
			bounds[i] = takeArrayIndex(a)
		}
	}
	var search arraySearch
	search.take(a, recentRegexpsLocal.Of(c.Engine))
	array, err := readArray(c, key)
	if err != nil {
		return err
	}
	for i := range bounds {
		if atEnd[i] {
			bounds[i] = max(array.Span(), 1) - 1
		}
	}
	return search.reply(c.Reply, array, bounds[0], bounds[1])
}
