package array

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A byteRegexp is one of ARGREP's regular expressions: POSIX extended syntax, with
// Perl's escapes outside brackets, over bytes. It is respelled for package regexp,
// which reads UTF-8, so each byte above ASCII stands as a private-use character,
// which has no case and is in no class.
type byteRegexp struct {
	matches func(text []byte) bool
	needles [][]byte // every match holds them all, and they are far quicker to look for
}

func runeOfByte(b byte) rune {
	if b < utf8.RuneSelf {
		return rune(b)
	}
	return 0xe000 + rune(b)
}

// match may use widened as room.
func (r *byteRegexp) match(text []byte, widened *[]byte) bool {
	if slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }) {
		*widened = (*widened)[:0]
		for _, b := range text {
			*widened = utf8.AppendRune(*widened, runeOfByte(b))
		}
		text = *widened
	}
	for _, needle := range r.needles {
		if !bytes.Contains(text, needle) {
			return false
		}
	}
	return r.matches(text)
}

// needlesOf returns the first few literals in the outermost sequence of an expression that compiles.
func needlesOf(expression string) (needles [][]byte) {
	const most = 3
	if parsed, err := syntax.Parse(expression, syntax.Perl); err == nil && parsed.Op == syntax.OpConcat {
		for _, part := range parsed.Sub {
			if part.Op == syntax.OpLiteral && part.Flags&syntax.FoldCase == 0 && len(needles) < most {
				needles = append(needles, []byte(string(part.Rune)))
			}
		}
	}
	return needles
}

// recentRegexps keeps the last few expressions compiled, since that costs more than searching a short array.
type recentRegexps struct {
	kept [4]keptRegexp
	next int
}

var recentRegexpsLocal = engine.NewLocal[recentRegexps]()

type keptRegexp struct {
	pattern  string
	anyCase  bool
	compiled *byteRegexp
}

func (r *recentRegexps) compile(pattern []byte, anyCase bool) (*byteRegexp, error) {
	for _, k := range &r.kept {
		if k.compiled != nil && k.pattern == string(pattern) && k.anyCase == anyCase {
			return k.compiled, nil
		}
	}
	const longestKept = 128
	compiled, err := compileByteRegexp(pattern, anyCase)
	if err == nil && len(pattern) <= longestKept {
		r.kept[r.next], r.next = keptRegexp{string(pattern), anyCase, compiled}, (r.next+1)%len(r.kept)
	}
	return compiled, err
}

func compileByteRegexp(pattern []byte, anyCase bool) (*byteRegexp, error) {
	if len(pattern) == 0 {
		return nil, engine.Error("ERR regular expression is empty")
	}
	t := regexpTranslator{rest: string(pattern), out: []byte("(?s)"), atom: -1}
	if anyCase {
		t.out = []byte("(?si)")
	}
	t.group.branch = len(t.out)
	for t.rest != "" && t.fault == "" {
		t.step()
	}
	t.endBranch()
	switch {
	case len(t.open) > 0:
		t.fail("Missing ')'")
	case t.backReference > t.groups:
		t.fail("Invalid back reference")
	case t.refersBack && t.fault == "":
		return nil, engine.Error("ERR regular expression backreferences are not supported")
	}
	if t.fault == "" {
		if matches, err := t.compile(); err == nil {
			return &byteRegexp{matches, needlesOf(string(t.out))}, nil
		}
		t.fail("Out of memory") // the syntax is sound, so it is nested repetition that is too large
	}
	return nil, engine.Error("ERR invalid regular expression: " + t.fault)
}

func (t *regexpTranslator) compile() (matches func(text []byte) bool, err error) {
	if t.needsAutomaton {
		automaton, err := compileAutomaton(string(t.out))
		return automaton.match, err
	}
	compiled, err := regexp.Compile(string(t.out))
	return compiled.Match, err
}
