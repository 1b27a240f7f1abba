package command

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A byteRegexp is one of ARGREP's regular expressions: POSIX extended syntax, with
// Perl's escapes outside brackets, over bytes. It is respelled for package regexp,
// which reads UTF-8, so each byte above ASCII stands as a private-use character,
// which has no case and is in no class. That package cannot tell \< from \>, so both
// match at either end of a word.
type byteRegexp struct {
	compiled *regexp.Regexp
	needles  [][]byte // every match holds them all, and they are far quicker to look for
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
	return r.compiled.Match(text)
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
	for t.rest != "" && t.fault == "" {
		t.step()
	}
	switch {
	case len(t.open) > 0:
		t.fail("Missing ')'")
	case t.backReference > t.groups:
		t.fail("Invalid back reference")
	case t.refersBack && t.fault == "":
		return nil, engine.Error("ERR regular expression backreferences are not supported")
	}
	if t.fault == "" {
		if compiled, err := regexp.Compile(string(t.out)); err == nil {
			return &byteRegexp{compiled, needlesOf(string(t.out))}, nil
		}
		t.fail("Out of memory") // the syntax is sound, so it is nested repetition that is too large
	}
	return nil, engine.Error("ERR invalid regular expression: " + t.fault)
}

// anyBoundary is \b as Redis has it, for which the ends of the text always count.
const anyBoundary = `(?:^|$|\b)`

type regexpTranslator struct {
	rest          string
	out           []byte
	atom          int   // where in out the thing that a repetition would repeat starts, or -1
	open          []int // where each unclosed group starts
	groups        int
	refersBack    bool
	backReference int    // the greatest
	fault         string // the first, in Redis's words
}

func (t *regexpTranslator) fail(fault string) {
	if t.fault == "" {
		t.fault = fault
	}
}

func (t *regexpTranslator) accept(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

// span takes at most n of the given characters.
func (t *regexpTranslator) span(chars string, n int) string {
	word := t.rest[:min(n, len(t.rest)-len(strings.TrimLeft(t.rest, chars)))]
	t.rest = t.rest[len(word):]
	return word
}

func (t *regexpTranslator) next() byte {
	b := t.rest[0]
	t.rest = t.rest[1:]
	return b
}

func (t *regexpTranslator) emit(atom string) { t.atom, t.out = len(t.out), append(t.out, atom...) }

func spellByte(b byte) string { return fmt.Sprintf(`\x{%x}`, runeOfByte(b)) }

func (t *regexpTranslator) step() {
	switch b := t.next(); {
	case b == '*' || b == '+' || b == '?':
		t.repeat(string(b))
	case b == '{':
		t.repeat(t.bounds())
	case b == '|':
		t.atom, t.out = -1, append(t.out, b)
	case b == '(':
		t.group()
	case b == ')' && len(t.open) > 0:
		last := len(t.open) - 1
		t.atom, t.open, t.out = t.open[last], t.open[:last], append(t.out, b)
	case b == '[':
		t.brackets()
	case b == '\\':
		t.escape()
	case b == '.' || b == '^' || b == '$':
		t.emit(string(b))
	default:
		t.emit(spellByte(b))
	}
}

func (t *regexpTranslator) repeat(operator string) {
	// Whether it is greedy makes no difference to whether there is a match.
	if !t.accept("?") && (t.accept("*") || t.accept("+")) {
		t.fail("Invalid use of repetition operators")
	}
	// In Redis an anchor is required however it is repeated, short of {0}.
	anchors := []string{"^", "$", `\b`, `\B`, anyBoundary}
	if t.atom >= 0 && (operator == "{0,0}" || !slices.Contains(anchors, string(t.out[t.atom:]))) {
		t.out = append(slices.Insert(t.out, t.atom, []byte("(?:")...), ")"+operator...)
	}
}

func (t *regexpTranslator) bounds() string {
	const digits, most = "0123456789", 255
	low := t.span(digits, len(t.rest))
	high, comma := low, t.accept(",")
	if comma {
		high = t.span(digits, len(t.rest))
	}
	least, _ := strconv.Atoi(low) // zero if empty, and saturated if too long
	greatest, _ := strconv.Atoi(high)
	switch {
	case high != "" && least > greatest:
		t.fail("Invalid contents of {}")
	case max(least, greatest) > most:
		t.fail("Maximum repetition in {} larger than 255")
	case t.rest == "":
		t.fail("Missing '}'")
	case !t.accept("}") || low == "" && !comma:
		t.fail("Invalid contents of {}")
	case high == "":
		return fmt.Sprintf("{%d,}", least)
	}
	return fmt.Sprintf("{%d,%d}", least, greatest)
}

func (t *regexpTranslator) group() {
	flags, scoped := "", true
	if !t.accept("?") {
		t.groups++
	} else {
		on := t.span("inrU", len(t.rest))
		off := t.span("-inrU", len(t.rest))
		if strings.Contains(off, "i") {
			flags = "-i"
		} else if strings.Contains(on, "i") {
			flags = "i"
		}
		if scoped = t.accept(":"); !scoped && t.accept("#") {
			t.rest = t.rest[max(strings.IndexByte(t.rest, ')'), 0):]
		}
		if !scoped && !t.accept(")") {
			t.fail("Invalid regexp")
		}
	}
	if t.atom = -1; scoped {
		t.open, t.out = append(t.open, len(t.out)), append(t.out, "(?"+flags+":"...)
	} else if flags != "" {
		t.out = append(t.out, "(?"+flags+")"...)
	}
}

func (t *regexpTranslator) escape() {
	if t.rest == "" {
		t.fail("Trailing backslash")
		return
	}
	switch b := t.next(); b {
	case 'w', 'W', 'd', 'D', 'B', 't', 'n', 'r', 'f', 'a':
		t.emit(`\` + string(b))
	case 'b':
		t.emit(anyBoundary)
	case 's':
		t.emit("[[:space:]]")
	case 'S':
		t.emit("[^[:space:]]")
	case 'e':
		t.emit(spellByte(0x1b))
	case '<', '>':
		t.emit(`\b`)
	case 'x':
		t.hexadecimal()
	case 'Q':
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		for _, b := range []byte(quoted) {
			t.emit(spellByte(b))
		}
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
		t.refersBack, t.backReference = true, max(t.backReference, int(b-'0'))
	default:
		t.emit(spellByte(b))
	}
}

func (t *regexpTranslator) hexadecimal() {
	const digits = "0123456789abcdefABCDEF"
	var text string
	if !t.accept("{") {
		text = t.span(digits, 2)
	} else if text = t.span(digits, len(t.rest)); !t.accept("}") {
		t.fail("Missing '}'")
	}
	if n, err := strconv.ParseUint("0"+text, 16, 8); err == nil {
		t.emit(spellByte(byte(n)))
	} else {
		t.emit(`\x{ffff}`) // no byte stands as this
	}
}

func (t *regexpTranslator) brackets() {
	const classes = " alnum alpha blank cntrl digit graph lower print punct space upper xdigit "
	set := bytes.NewBufferString("[")
	if t.accept("^") {
		set.WriteByte('^')
	}
	for first := true; t.fault == "" && (first || !t.accept("]")); first = false {
		switch {
		case t.rest == "":
			t.fail("Missing ']'")
		case len(t.rest) > 2 && t.rest[1] == '-' && t.rest[2] != ']':
			low, _, high := t.next(), t.next(), t.next()
			if low > high {
				t.fail("Invalid character range")
			}
			set.WriteString(spellByte(low) + "-" + spellByte(high))
		case t.accept("[.") || t.accept("[="):
			t.fail("Unknown collating element")
		case t.accept("[:"):
			name, rest, closed := strings.Cut(t.rest, ":]")
			if t.rest = rest; !closed || strings.Contains(name, " ") || !strings.Contains(classes, " "+name+" ") {
				t.fail("Unknown character class name")
			}
			set.WriteString("[:" + name + ":]")
		case !first && len(t.rest) > 1 && t.rest[0] == '-' && t.rest[1] != ']':
			t.fail("Invalid character range")
		default:
			set.WriteString(spellByte(t.next()))
		}
	}
	t.emit(set.String() + "]")
}
