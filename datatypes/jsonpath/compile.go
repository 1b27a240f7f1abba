package jsonpath

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes/json"
)

// The limits of a path, which Redis does not have.
const (
	MaxNesting = 128     // of filters and parentheses
	MaxParts   = 1 << 20 // steps, listed keys and indexes, operators and operands
)

// ErrTooLong refuses a path that is past those limits.
var ErrTooLong = errors.New("the path is too long or too deeply nested")

// A SyntaxError says where a path goes wrong, in Redis's words. That is not always where a person would look: it is
// the furthest place at which a named part of the grammar was sought and not found. Brackets and commas have no names.
type SyntaxError struct {
	Position int // in a legacy path, as if it began with $ and a dot
	expected expectation
}

// An expectation is a set of the named parts.
type expectation uint16

const (
	wantEnd expectation = 1 << iota
	wantName
	wantKeys
	wantNumber
	wantStep
	wantSlice
	wantStar
	wantOperand
	wantComparison
	wantLogic
	wantCondition
	wantDescent
	wantFirstStep
)

var expectationNames = [...]string{
	"EOI", "<string>", "'<string>[,<string>,...]'", "'<number>'", "pos_number", "['start:end:steps']", "'*'",
	"decimal, from_current, from_root, boolean_true, boolean_false, null", "ge, gt, le, lt, eq, ne, re", "and, or", "single_filter", "'..'", "root",
}

func (e *SyntaxError) Error() string {
	var names []string
	for left := uint16(e.expected); left != 0; left &= left - 1 {
		names = append(names, expectationNames[bits.TrailingZeros16(left)])
	}
	return fmt.Sprintf("Error occurred at position %d, Error at position %[1]d: expected one of the following: %s", e.Position, strings.Join(names, ", "))
}

// Compile makes p the path that a text spells. After an error p must not be used. It does nothing if p is that path already.
func (p *Path) Compile(text []byte) error {
	if len(text) > 0 && string(text) == string(p.source) {
		return nil
	}
	err := p.compile(text)
	if p.source = p.source[:0]; err == nil {
		p.source = append(p.source, text...)
	}
	return err
}

func (p *Path) compile(text []byte) error {
	p.text, p.nodes, p.values = p.text[:0], p.nodes[:0], p.values[:0]
	p.literals.Reset()
	switch {
	case IsRoot(text):
		text = text[:0]
		fallthrough
	case IsLegacy(text) && len(text) > 0 && text[0] == '.':
		p.text = append(p.text, '$')
	case IsLegacy(text):
		p.text = append(p.text, "$."...)
	}
	p.text = append(p.text, text...)
	c := compiler{Path: p}
	_, ok := c.query()
	switch {
	case c.tooLong:
		return ErrTooLong
	case ok && c.at == len(p.text):
		return nil
	case ok:
		c.missed(wantEnd)
	}
	return &SyntaxError{c.failure.Position, c.failure.expected}
}

// A compiler's methods report whether they succeeded. The first byte of anything tells what it must be, so none backtracks.
type compiler struct {
	*Path
	at      int
	nesting int
	tooLong bool
	failure SyntaxError
}

// missed notes what was sought at the cursor and not found. It returns false.
func (c *compiler) missed(what expectation) bool {
	if c.at > c.failure.Position {
		c.failure = SyntaxError{Position: c.at}
	}
	if c.at == c.failure.Position {
		c.failure.expected |= what
	}
	return false
}

// peek skips spaces, and returns the next byte, or 0 at the end.
func (c *compiler) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if c.text[c.at] != ' ' {
			return c.text[c.at]
		}
	}
	return 0
}

// take skips spaces, and then a word if that comes next.
func (c *compiler) take(word string) bool {
	if c.peek() != word[0] || len(c.text)-c.at < len(word) || string(c.text[c.at:c.at+len(word)]) != word {
		return false
	}
	c.at += len(word)
	return true
}

func (c *compiler) add(n node) (place int32, ok bool) {
	c.nodes = append(c.nodes, n)
	c.tooLong = c.tooLong || len(c.nodes) > MaxParts
	return int32(len(c.nodes) - 1), !c.tooLong
}

// A list is the children of a node, while they are being read.
type list struct{ parent, last int32 }

func (c *compiler) link(l *list, child int32) {
	if l.last == 0 {
		c.nodes[l.parent].first = child
	} else {
		c.nodes[l.last].next = child
	}
	l.last = child
}

func (c *compiler) append(l *list, n node) bool {
	child, ok := c.add(n)
	c.link(l, child)
	return ok
}

// query reads $ or @, and then as many steps as there are. Only the first may be a name or * without a dot.
func (c *compiler) query() (query int32, ok bool) {
	op := fromRoot
	if c.text[c.at] == '@' {
		op = fromCurrent
	}
	c.at++
	query, ok = c.add(node{op: op})
	for steps, absent := (list{parent: query}), wantFirstStep; ok; absent = wantDescent {
		next := c.peek()
		start := c.at
		if next == '.' {
			if c.at++; c.at < len(c.text) && c.text[c.at] == '.' {
				c.at++
				c.append(&steps, node{op: descend})
			}
			if c.peek() == '[' {
				c.missed(wantName | wantStar)
			}
		} else if next != '[' && (absent != wantFirstStep || next != '*' && !isNameByte(next)) {
			c.missed(absent)
			return query, true
		}
		if !c.step(&steps) {
			// The query ends before the faulty step, so that what else might have come there is noted too. Nothing does.
			c.at = start
			c.missed(absent)
			break
		}
	}
	return query, !c.tooLong
}

func isNameByte(b byte) bool {
	return b|0x20-'a' < 26 || b-'0' <= 9 || strings.IndexByte("_-#$%+/:^`~", b) >= 0
}

func (c *compiler) step(steps *list) bool {
	switch next := c.peek(); {
	case next == '[':
		c.at++
		return c.bracketed(steps) && c.take("]")
	case next == '*':
		c.at++
		return c.append(steps, node{op: wildcard})
	case isNameByte(next):
		start := c.at
		for c.at < len(c.text) && isNameByte(c.text[c.at]) {
			c.at++
		}
		return c.append(steps, node{op: member, name: c.text[start:c.at]})
	}
	return c.missed(wantName | wantStar)
}

func (c *compiler) bracketed(steps *list) bool {
	const wantIndexes = wantNumber | wantSlice
	next := c.peek()
	start := c.at
	if from, isNumber := c.integer(); isNumber || next == ':' {
		if !isNumber {
			c.missed(wantNumber)
		}
		if c.take(":") {
			return c.slice(steps, from)
		}
		end := c.at
		c.at = start
		c.missed(wantSlice)
		c.at = end
		return c.listed(steps, node{op: element, start: from})
	}
	c.missed(wantIndexes)
	if name, _, ok := c.quoted(); ok {
		return c.listed(steps, node{op: member, name: name})
	}
	if c.missed(wantKeys); c.take("*") {
		return c.append(steps, node{op: wildcard})
	}
	if c.missed(wantStar); !c.take("?") {
		return false
	}
	condition, ok := c.condition()
	return ok && c.append(steps, node{op: filter, first: condition})
}

// listed reads the keys or indexes that follow a first one.
func (c *compiler) listed(steps *list, n node) bool {
	if c.peek() != ',' {
		return c.append(steps, n)
	}
	c.append(steps, node{op: union})
	for items := (list{parent: steps.last}); c.append(&items, n); {
		var ok bool
		if !c.take(",") {
			return true
		} else if n.op == member {
			n.name, _, ok = c.quoted()
		} else if n.start, ok = c.integer(); !ok {
			c.missed(wantNumber)
		}
		if !ok {
			break
		}
	}
	return false
}

// slice reads what follows the first colon.
func (c *compiler) slice(steps *list, start int) bool {
	n := node{op: slice, start: start, end: math.MaxInt, step: 1}
	if end, ok := c.integer(); ok {
		n.end = end
	} else {
		c.missed(wantNumber)
	}
	if c.take(":") {
		if c.peek()-'1' < 9 {
			n.step, _ = c.integer()
		} else {
			c.missed(wantStep)
		}
	}
	return c.append(steps, n)
}

// digits skips spaces and reads an integer's text, which may be empty.
func (c *compiler) digits() []byte {
	c.peek()
	end := c.at
	if end < len(c.text) && c.text[end] == '-' {
		end++
	}
	switch {
	case !c.digitAt(end):
		return nil
	case c.text[end] == '0':
		end++
	default:
		for c.digitAt(end) {
			end++
		}
	}
	text := c.text[c.at:end]
	c.at = end
	return text
}

func (c *compiler) digitAt(i int) bool { return i < len(c.text) && c.text[i]-'0' <= 9 }

// integer reads an integer. One that is too large becomes the largest of its sign.
func (c *compiler) integer() (n int, ok bool) {
	text := c.digits()
	if text == nil {
		return 0, false
	}
	n, _ = strconv.Atoi(string(text))
	return n, true
}

// quoted reads a string, and takes out its escapes in place. Only its own quote and a backslash can be escaped.
// As in Redis, the spaces with which it begins are dropped.
func (c *compiler) quoted() (text []byte, escaped, ok bool) {
	quote := c.peek()
	if quote != '"' && quote != '\'' {
		return nil, false, false
	}
	start := c.at
	c.at++
	c.peek()
	for text = c.text[c.at:c.at]; c.at < len(c.text); c.at++ {
		b := c.text[c.at]
		if b == quote {
			c.at++
			return text, escaped, true
		}
		if b == '\\' {
			if c.at++; c.at == len(c.text) || c.text[c.at] != quote && c.text[c.at] != '\\' {
				break
			}
			b, escaped = c.text[c.at], true
		}
		text = append(text, b)
	}
	c.at = start
	return nil, false, false
}

// condition reads comparisons that are joined by || and by &&, which binds more tightly.
func (c *compiler) condition() (int32, bool) {
	if c.nesting++; c.nesting > MaxNesting {
		c.tooLong = true
		return 0, false
	}
	condition, ok := c.joined(anyOf)
	c.nesting--
	return condition, ok
}

func (c *compiler) joined(op op) (int32, bool) {
	var operands list
	for {
		var operand int32
		var ok bool
		word := "&&"
		if op == anyOf {
			word = "||"
			operand, ok = c.joined(allOf)
		} else {
			operand, ok = c.comparison()
		}
		if !ok {
			return 0, false
		}
		more := c.take(word)
		if operands.parent == 0 {
			if operands.parent = operand; more {
				operands.parent, _ = c.add(node{op: op})
			}
		}
		if operands.parent != operand {
			c.link(&operands, operand)
		}
		if !more {
			if op == anyOf {
				c.missed(wantLogic)
			}
			return operands.parent, true
		}
	}
}

var comparisons = [...]struct {
	word string
	op   op
}{{"==", equal}, {"!=", unequal}, {"<=", lessOrEqual}, {"<", less}, {">=", greaterOrEqual}, {">", greater}, {"=~", matches}}

func (c *compiler) comparison() (int32, bool) {
	if c.take("(") {
		condition, ok := c.condition()
		return condition, ok && c.take(")")
	}
	left, ok := c.operand(wantCondition)
	if !ok {
		return 0, false
	}
	for _, comparison := range &comparisons {
		if c.take(comparison.word) {
			right, ok := c.operand(wantOperand)
			if !ok {
				return 0, false
			}
			c.nodes[left].next = right
			return c.add(node{op: comparison.op, first: left})
		}
	}
	c.missed(wantComparison)
	return c.add(node{op: exists, first: left})
}

func (c *compiler) operand(absent expectation) (int32, bool) {
	if next := c.peek(); next == '@' || next == '$' {
		return c.query()
	}
	op := literal
	if text, escaped, ok := c.quoted(); ok {
		if c.literals.String(text); escaped {
			op = escapedString
		}
	} else if n, ok := c.number(); ok {
		c.literals.Number(n)
	} else if truth := c.take("true"); truth || c.take("false") {
		c.literals.Bool(truth)
	} else if c.take("null") {
		c.literals.Null()
	} else {
		return 0, c.missed(absent)
	}
	c.values = append(c.values, Match{Value: c.literals.Value()})
	return c.add(node{op: op, start: len(c.values) - 1})
}

// number reads a number with no exponent.
func (c *compiler) number() (n json.Number, ok bool) {
	text := c.digits()
	if text == nil {
		return n, false
	}
	if start := c.at - len(text); c.digitAt(c.at+1) && c.text[c.at] == '.' {
		for c.at++; c.digitAt(c.at); {
			c.at++
		}
		text = c.text[start:c.at]
	} else if whole, err := strconv.ParseInt(string(text), 10, 64); err == nil {
		return json.IntNumber(whole), true
	}
	x, _ := strconv.ParseFloat(string(text), 64) // too many digits give an infinity, which compares as it should
	return json.FloatNumber(x), true
}
