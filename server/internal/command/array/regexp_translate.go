package array

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A regexpTranslator respells one of Redis's expressions in the syntax of package regexp.
//
// In Redis, no part of an expression has more than one way to match nothing, which shows when that way
// has an assertion. Of the alternatives that could match nothing only the first may, so (^|\b)a is ^a.
// And what could match nothing is never skipped, so a$? is a$.
type regexpTranslator struct {
	rest           string
	out            []byte
	atom           int           // where in out the thing that a repetition would repeat starts, or -1
	atomIsSolid    bool          // it cannot match nothing
	group          regexpGroup   // the innermost, or the whole expression
	open           []regexpGroup // those around it
	needsAutomaton bool
	groups         int
	refersBack     bool
	backReference  int    // the greatest
	fault          string // the first, in Redis's words
}

type regexpGroup struct {
	start, branch int  // where in out it starts, and its present alternative
	branchIsSolid bool // what the alternative has before the atom cannot match nothing
	mayBeEmpty    bool // an earlier alternative can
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

// setAtom moves on to the atom that starts at a position in out, or to none.
func (t *regexpTranslator) setAtom(at int, solid bool) {
	t.group.branchIsSolid = t.group.branchIsSolid || t.atomIsSolid
	t.atom, t.atomIsSolid = at, solid
}

// emit adds what matches one byte.
func (t *regexpTranslator) emit(atom string) {
	t.setAtom(len(t.out), true)
	t.out = append(t.out, atom...)
}

func (t *regexpTranslator) assert(assertion string) {
	t.setAtom(len(t.out), false)
	t.out = append(t.out, assertion...)
}

// enclose puts text around what out has from a position on.
func (t *regexpTranslator) enclose(from int, before, after string) {
	t.out = append(slices.Insert(t.out, from, []byte(before)...), after...)
}

func (t *regexpTranslator) endBranch() {
	t.setAtom(-1, false)
	g := &t.group
	if !g.branchIsSolid && g.mayBeEmpty {
		t.enclose(g.branch, "(", ")")
		t.needsAutomaton = true
	}
	g.mayBeEmpty, g.branchIsSolid = g.mayBeEmpty || !g.branchIsSolid, false
}

func spellByte(b byte) string { return fmt.Sprintf(`\x{%x}`, runeOfByte(b)) }

func (t *regexpTranslator) step() {
	switch b := t.next(); {
	case b == '*':
		t.repeat(0, unbounded)
	case b == '+':
		t.repeat(1, unbounded)
	case b == '?':
		t.repeat(0, 1)
	case b == '{':
		t.repeat(t.bounds())
	case b == '|':
		t.endBranch()
		t.out = append(t.out, b)
		t.group.branch = len(t.out)
	case b == '(':
		t.openGroup()
	case b == ')' && len(t.open) > 0:
		t.endBranch()
		closed, last := t.group, len(t.open)-1
		t.group, t.open, t.out = t.open[last], t.open[:last], append(t.out, b)
		t.setAtom(closed.start, !closed.mayBeEmpty)
	case b == '[':
		t.brackets()
	case b == '\\':
		t.escape()
	case b == '.':
		t.emit(".")
	case b == '^' || b == '$':
		t.assert(string(b))
	default:
		t.emit(spellByte(b))
	}
}

const unbounded = -1

func (t *regexpTranslator) repeat(least, greatest int) {
	// Whether it is greedy makes no difference to whether there is a match.
	if !t.accept("?") && (t.accept("*") || t.accept("+")) {
		t.fail("Invalid use of repetition operators")
	}
	if t.atom < 0 {
		return
	}
	if !t.atomIsSolid {
		switch {
		case greatest != unbounded:
			least = greatest
		case least == 0 || least > 1:
			least++
		}
	}
	t.atomIsSolid = t.atomIsSolid && least > 0
	if greatest == unbounded {
		t.enclose(t.atom, "(?:", fmt.Sprintf("){%d,}", least))
	} else {
		t.enclose(t.atom, "(?:", fmt.Sprintf("){%d,%d}", least, greatest))
	}
}

func (t *regexpTranslator) bounds() (least, greatest int) {
	const digits, most = "0123456789", 255
	low := t.span(digits, len(t.rest))
	high, comma := low, t.accept(",")
	if comma {
		high = t.span(digits, len(t.rest))
	}
	least, _ = strconv.Atoi(low) // zero if empty, and saturated if too long
	greatest, _ = strconv.Atoi(high)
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
		return least, unbounded
	}
	return least, greatest
}

func (t *regexpTranslator) openGroup() {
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
	if t.setAtom(-1, false); scoped {
		start := len(t.out)
		t.out = append(t.out, "(?"+flags+":"...)
		t.open, t.group = append(t.open, t.group), regexpGroup{start: start, branch: len(t.out)}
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
	case 'w', 'W', 'd', 'D', 't', 'n', 'r', 'f', 'a':
		t.emit(`\` + string(b))
	case 'b', 'B', '<', '>':
		t.assert(wordAssertions[b])
		t.needsAutomaton = true
	case 's':
		t.emit("[[:space:]]")
	case 'S':
		t.emit("[^[:space:]]")
	case 'e':
		t.emit(spellByte(0x1b))
	case 'x':
		t.hexadecimal()
	case 'Q':
		var quoted string
		quoted, t.rest, _ = strings.Cut(t.rest, `\E`)
		for _, b := range []byte(quoted) {
			t.emit(spellByte(b))
		}
		t.setAtom(-1, false) // a repetition would be of the \E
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
