// Package wire is a raw RESP2 and RESP3 client for tests. Unlike a real client
// library it keeps every distinction that the bytes make, such as a status from a
// bulk string or a null array from a null string.
package wire

import (
	"slices"
	"strconv"
	"strings"
)

// A Kind is a reply's type: its first byte on the wire, except for RESP2's two nulls.
type Kind byte

// The kinds of reply.
const (
	Status    Kind = '+'
	Error     Kind = '-'
	Integer   Kind = ':'
	Bulk      Kind = '$'
	Array     Kind = '*'
	NilBulk   Kind = 'b'
	NilArray  Kind = 'a'
	Null      Kind = '_'
	Double    Kind = ','
	Boolean   Kind = '#'
	BigNumber Kind = '('
	BulkError Kind = '!'
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'
	Attribute Kind = '|'
)

var kindNames = map[Kind]string{
	Status: "status", Error: "error", Integer: "integer", Bulk: "string", Array: "array",
	NilBulk: "nil", NilArray: "nil array", Null: "null", Double: "double", Boolean: "boolean",
	BigNumber: "big number", BulkError: "bulk error", Verbatim: "verbatim", Map: "map",
	Set: "set", Push: "push", Attribute: "attribute",
}

// String names the kind in brackets, as in "(integer)".
func (k Kind) String() string { return "(" + kindNames[k] + ")" }

// IsAggregate reports whether values of this kind hold other values.
func (k Kind) IsAggregate() bool { return strings.IndexByte("*%~>|", byte(k)) >= 0 }

// A Value is one reply.
type Value struct {
	Kind Kind
	// Text is a scalar exactly as it was spelled on the wire.
	Text string
	// Elems holds an aggregate's values. A map alternates keys and values; so does an
	// attribute, which ends with the reply that it describes.
	Elems []Value
}

// Int returns the value as an integer, or 0 if it is not one.
func (v Value) Int() int64 {
	n, _ := strconv.ParseInt(v.Text, 10, 64)
	return n
}

// Strings returns the texts of an aggregate's elements.
func (v Value) Strings() []string {
	texts := make([]string, len(v.Elems))
	for i, e := range v.Elems {
		texts[i] = e.Text
	}
	return texts
}

// Get looks a name up in a map, or in the flat array that RESP2 sends for one.
// It returns the zero Value if the name is missing.
func (v Value) Get(name string) Value {
	for i := 0; i+1 < len(v.Elems); i += 2 {
		if v.Elems[i].Text == name {
			return v.Elems[i+1]
		}
	}
	return Value{}
}

// Equal reports whether two replies were the same bytes.
func (v Value) Equal(w Value) bool {
	return v.Kind == w.Kind && v.Text == w.Text && slices.EqualFunc(v.Elems, w.Elems, Value.Equal)
}

// Sorted returns v with its elements in a fixed order. Each run of width elements
// moves as one: 2 keeps fields with their values.
func (v Value) Sorted(width int) Value {
	groups := slices.Collect(slices.Chunk(v.Elems, width))
	slices.SortFunc(groups, func(a, b []Value) int { return slices.CompareFunc(a, b, compare) })
	v.Elems = slices.Concat(groups...)
	return v
}

func compare(a, b Value) int {
	if c := strings.Compare(a.Text, b.Text); c != 0 {
		return c
	}
	return slices.CompareFunc(a.Elems, b.Elems, compare)
}

// Omit returns a copy of v in which the values of the named fields, in maps or flat
// arrays at any depth, are replaced by a star.
func (v Value) Omit(names ...string) Value {
	v.Elems = slices.Clone(v.Elems)
	for i, e := range v.Elems {
		if i%2 == 1 && slices.Contains(names, v.Elems[i-1].Text) {
			v.Elems[i] = Value{Kind: Integer, Text: "*"}
		} else {
			v.Elems[i] = e.Omit(names...)
		}
	}
	return v
}

// MapScalars returns a copy of v with f applied to every value that is not an aggregate.
func (v Value) MapScalars(f func(Value) Value) Value {
	if !v.Kind.IsAggregate() {
		return f(v)
	}
	v.Elems = slices.Clone(v.Elems)
	for i, e := range v.Elems {
		v.Elems[i] = e.MapScalars(f)
	}
	return v
}

// String writes the reply on one line, in a notation close to redis-cli's in which
// different replies never look alike: OK, "text", (integer) 1, (error) ERR text,
// (nil), ["a", 1], {"field": "value"}, (set) ["a"].
func (v Value) String() string {
	quoted := strconv.Quote(v.Text)
	switch {
	case v.Kind == Integer && v.Text != "":
		return "(integer) " + v.Text
	case v.Kind == Error && v.Text != "" && v.Text == strings.TrimSpace(v.Text) &&
		strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`) == v.Text && v.Text[0] != '"':
		return "(error) " + v.Text
	}
	return string(v.appendTo(nil))
}

func (v Value) appendTo(b []byte) []byte {
	switch {
	case v.Kind.IsAggregate():
		return v.appendElems(b)
	case v.Kind == Bulk:
		return strconv.AppendQuote(b, v.Text)
	case v.Text == "":
		return append(b, v.Kind.String()...)
	case v.Kind == Integer, v.Kind == Status && strings.Trim(v.Text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "":
		return append(b, v.Text...)
	case v.Kind == Double, v.Kind == Boolean:
		return append(b, v.Kind.String()+" "+v.Text...)
	}
	return strconv.AppendQuote(append(b, v.Kind.String()+" "...), v.Text)
}

func (v Value) appendElems(b []byte) []byte {
	if v.Kind != Array && v.Kind != Map {
		b = append(b, v.Kind.String()+" "...)
	}
	brackets := "[]"
	if v.Kind == Map {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i, e := range v.Elems {
		if v.Kind == Map && i%2 == 1 {
			b = append(b, ": "...)
		} else if i > 0 {
			b = append(b, ", "...)
		}
		b = e.appendTo(b)
	}
	return append(b, brackets[1])
}
