package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	luanumber "github.com/understudy-db/understudy/server/internal/lua/number"
)

// A Kind is what a Value holds. Errors show these numbers, which are Redis's.
type Kind uint8

// The kinds.
const (
	KindMissing Kind = 0 // a property that a row does not have
	KindNumber  Kind = 1
	KindString  Kind = 2
	KindNull    Kind = 3
	KindLoaded  Kind = 4 // a string that was read from a key
	KindArray   Kind = 5
	KindJSON    Kind = 7 // what a JSONPath matched, in the three forms that replies choose among
	KindMap     Kind = 8
)

// A Value is what a row has for one property. The zero Value is a missing one. Values do not change.
type Value struct {
	// Kind and number share a word, since Go keeps a struct in registers only up to four. It is a Kind if it is below
	// kindLimit. Otherwise it is a number's bits, changed so that those patterns are NaNs which no operation gives.
	bits  uint64
	text  string
	items *[]Value
}

const (
	kindLimit  = 16
	numberMask = 0x7ff4 << 48
)

// Null returns NULL.
func Null() Value { return Value{bits: uint64(KindNull)} }

// Number returns a number.
func Number(f float64) Value { return Value{bits: math.Float64bits(f) ^ numberMask} }

// Bool returns 1 or 0.
func Bool(b bool) Value {
	if b {
		return Number(1)
	}
	return Number(0)
}

// String returns a string.
func String(s string) Value { return Value{bits: uint64(KindString), text: s} }

// Loaded returns a string that was read from a key.
func Loaded(s string) Value { return Value{bits: uint64(KindLoaded), text: s} }

// Array returns an array.
func Array(items []Value) Value { return Value{bits: uint64(KindArray), items: &items} }

// Map returns a map, whose keys and values alternate in items.
func Map(items []Value) Value { return Value{bits: uint64(KindMap), items: &items} }

// JSON returns what a JSONPath matched. Arithmetic and some functions see the first match, and a reply has one of the others.
func JSON(first Value, serialized string, expanded Value) Value {
	return Value{bits: uint64(KindJSON), text: serialized, items: &[]Value{first, expanded}}
}

// Kind is what v holds.
func (v Value) Kind() Kind {
	if v.bits < kindLimit {
		return Kind(v.bits)
	}
	return KindNumber
}

// IsString reports whether v is a string of either kind.
func (v Value) IsString() bool { return v.bits == uint64(KindString) || v.bits == uint64(KindLoaded) }

// Float is the value of a number.
func (v Value) Float() float64 { return math.Float64frombits(v.bits ^ numberMask) }

// Text is the value of a string, or the serialized form of JSON.
func (v Value) Text() string { return v.text }

// Items are the contents of an array or a map.
func (v Value) Items() []Value {
	if v.items == nil {
		return nil
	}
	return *v.items
}

// First is the first match of JSON, and any other value itself.
func (v Value) First() Value {
	if v.Kind() == KindJSON {
		return (*v.items)[0]
	}
	return v
}

// Expanded is the array of all the matches of JSON.
func (v Value) Expanded() Value { return (*v.items)[1] }

// Clone returns v with bytes of its own, for when it was made from some that may change.
func (v Value) Clone() Value {
	v.text = strings.Clone(v.text)
	if v.items != nil {
		items := make([]Value, len(*v.items))
		for i, item := range *v.items {
			items[i] = item.Clone()
		}
		v.items = &items
	}
	return v
}

// ValueSize is the bytes that a Value takes in a slice.
const ValueSize = 32

// Size is the bytes that v refers to, if it shares none.
func (v Value) Size() int {
	if v.items == nil {
		return len(v.text)
	}
	return v.itemsSize()
}

func (v Value) itemsSize() int {
	n := len(v.text)
	for _, item := range v.Items() {
		n += ValueSize + item.Size()
	}
	return n
}

// Truth is whether a FILTER accepts v.
func (v Value) Truth() bool {
	switch v.Kind() {
	case KindNumber:
		return v.Float() != 0
	case KindString, KindLoaded:
		return v.text != ""
	case KindArray:
		return len(*v.items) > 0
	}
	return false
}

// ToNumber converts a number, or a string that spells one.
func (v Value) ToNumber() (float64, bool) {
	if v.Kind() == KindNumber {
		return v.Float(), true
	}
	if v = v.First(); v.IsString() {
		return ParseNumber(v.text)
	}
	return v.Float(), v.Kind() == KindNumber
}

// ToString spells a string or a number. All else is "".
func (v Value) ToString() string {
	if v = v.First(); v.Kind() == KindNumber {
		return string(AppendNumber(make([]byte, 0, 24), v.Float()))
	}
	return v.text
}

// ParseNumber reads a decimal number, an infinity or NaN, with nothing around it.
func ParseNumber(s string) (float64, bool) {
	body := s
	if s != "" && (s[0] == '-' || s[0] == '+') {
		body = s[1:]
	}
	switch {
	case body == "":
		return 0, false
	case isDigit(body[0]) || body[0] == '.':
		if strings.ContainsAny(body, "xX_") {
			return 0, false
		}
	case strings.EqualFold(body, "nan"):
		return luanumber.NaN(s[0] == '-'), true
	case body[0]|0x20 != 'i':
		return 0, false
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || math.IsInf(f, 0)
}

// AppendNumber spells a whole number in full, and any other to twelve digits.
func AppendNumber(dst []byte, f float64) []byte {
	switch {
	case f >= math.MinInt64 && f < math.MaxInt64 && f == float64(int64(f)):
		return strconv.AppendInt(dst, int64(f), 10)
	case f-f == 0:
		return strconv.AppendFloat(dst, f, 'g', 12, 64)
	case math.Signbit(f):
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// Equal is the == operator.
func Equal(a, b Value) bool {
	order, comparable := Compare(a, b)
	return comparable && order == 0
}

// Compare orders two values. NULL is least, and NaN equals every number. A number and a string that spells none are
// not comparable, and are ordered as strings. Beside a string, an array or JSON is "", and it equals any number.
func Compare(a, b Value) (order int, comparable bool) {
	switch {
	case a.Kind() == KindNumber && b.Kind() == KindNumber:
		return compareNumbers(a.Float(), b.Float()), true
	case a.IsString() && b.IsString():
		return strings.Compare(a.text, b.text), true
	case a.Kind() == KindNull || b.Kind() == KindNull:
		return compareNumbers(Bool(b.Kind() == KindNull).Float(), Bool(a.Kind() == KindNull).Float()), true
	case a.Kind() == KindJSON && b.Kind() == KindJSON:
		return Compare(a.First(), b.First())
	case a.Kind() == KindArray && b.Kind() == KindArray:
		return compareArrays(*a.items, *b.items)
	case !a.IsString() && !b.IsString():
		return 0, true
	case a.Kind() == KindNumber || b.Kind() == KindNumber:
		x, okA := a.ToNumber()
		y, okB := b.ToNumber()
		if okA && okB {
			return compareNumbers(x, y), true
		}
		return strings.Compare(a.ToString(), b.ToString()), false
	case a.IsString():
		return min(len(a.text), 1), true
	}
	return -min(len(b.text), 1), true
}

func compareNumbers(x, y float64) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	}
	return 0
}

func compareArrays(a, b []Value) (order int, comparable bool) {
	for i := range min(len(a), len(b)) {
		if a[i].Kind() == KindMap && b[i].Kind() == KindMap {
			return 0, true // maps have no order
		}
		if order, comparable = Compare(a[i], b[i]); order != 0 || !comparable {
			return order, comparable
		}
	}
	return cmp.Compare(len(a), len(b)), true
}
