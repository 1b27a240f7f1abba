package filter

import (
	"bytes"
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/number"
)

type kind uint8

const (
	numberKind kind = iota // also true and false
	stringKind
	nullKind
	listKind  // in an expression
	arrayKind // in attributes
)

type value struct {
	kind   kind
	index  int32 // of a list, or in a selector's token, of that
	number float64
	text   []byte // of a string, or an array's JSON
}

// maxNumberLength is the most characters that Redis reads a number from.
const maxNumberLength = 255

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func (v *value) isTrue() bool {
	switch v.kind {
	case numberKind:
		return v.number != 0
	case stringKind:
		return len(v.text) > 0
	}
	return v.kind != nullKind
}

// toNumber is 0 for all but a number, or a string that spells one.
func (v *value) toNumber() float64 {
	if v.kind != stringKind {
		return v.number
	}
	return spelledNumber(v.text)
}

func spelledNumber(text []byte) float64 {
	if len(text) > maxNumberLength {
		return 0
	}
	if x, ok := number.ParseBound(text); ok || !spellsNaN(text) {
		return x
	}
	return math.NaN()
}

// spellsNaN reports whether C's strtod would read all of text as NaN.
func spellsNaN(text []byte) bool {
	text, _, _ = bytes.Cut(text[span(text, isSpace):], []byte{0})
	if len(text) > 0 && (text[0] == '+' || text[0] == '-') {
		text = text[1:]
	}
	if len(text) < 3 || !bytes.EqualFold(text[:3], []byte("nan")) {
		return false
	}
	note := text[3:]
	return len(note) == 0 || note[0] == '(' && string(note[1+span(note[1:], isWordByte):]) == ")"
}

// equals compares two strings as they are, and other pairs as numbers, except that null equals only itself.
func (v *value) equals(w *value) bool {
	switch {
	case v.kind == stringKind && w.kind == stringKind:
		return bytes.Equal(v.text, w.text)
	case v.kind == nullKind || w.kind == nullKind:
		return v.kind == w.kind
	}
	return v.toNumber() == w.toNumber()
}

// A list is the numbers and strings between an expression's brackets, sorted so that a long one is quick to search.
type list struct {
	numbers []float64
	strings [][]byte
	spelled []float64 // the strings as numbers
}

func (l *list) add(v value) {
	if v.kind == stringKind {
		l.strings, l.spelled = append(l.strings, v.text), append(l.spelled, v.toNumber())
	} else {
		l.numbers = append(l.numbers, v.number)
	}
}

func (l *list) sort() {
	slices.Sort(l.numbers)
	slices.Sort(l.spelled)
	slices.SortFunc(l.strings, bytes.Compare)
}

// has reports whether any item equals v.
func (l *list) has(v *value) bool {
	among := func(sorted []float64) bool {
		if len(sorted) == 0 {
			return false
		}
		x := v.toNumber()
		_, found := slices.BinarySearch(sorted, x)
		return found && !math.IsNaN(x)
	}
	if v.kind == stringKind {
		_, found := slices.BinarySearchFunc(l.strings, v.text, bytes.Compare)
		return found || among(l.numbers)
	}
	return v.kind != nullKind && (among(l.numbers) || among(l.spelled))
}
