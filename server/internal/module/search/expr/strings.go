package expr

import (
	"math"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

const (
	maxSplit        = 1024 // Redis drops the parts after these
	maxMatchedTerms = 100
)

// cString is s up to any NUL, which is all that some of Redis's functions read.
func cString(s string) string {
	s, _, _ = strings.Cut(s, "\x00")
	return s
}

// flipCase changes the case of the ASCII letters that have the same case as a.
func flipCase(v Value, a byte) Value {
	if v = v.First(); !v.IsString() {
		return Null()
	}
	text := []byte(v.text)
	for i, c := range text {
		if c-a < 26 {
			text[i] ^= 0x20
		}
	}
	return String(nocopy.String(text))
}

func strlen(args []Value) (Value, error) {
	return Number(float64(len(args[0].text))), wantStrings("strlen", args)
}

func startswith(args []Value) (Value, error) {
	text, prefix := args[0].text, args[1].text
	return Bool(cString(text[:min(len(text), len(prefix))]) == cString(prefix)), wantStrings("startswith", args)
}

// contains counts occurrences, even those that overlap.
func contains(args []Value) (Value, error) {
	text, part := cString(args[0].text), cString(args[1].text)
	if part == "" {
		return Number(float64(len(args[0].text) + 1)), wantStrings("contains", args)
	}
	return Number(float64(countOverlapping(text, part))), wantStrings("contains", args)
}

// countOverlapping takes linear time: after a match, the next can only begin a whole period of part later.
func countOverlapping(text, part string) (n int) {
	period := 0
	for at := strings.Index(text, part); at >= 0; at = strings.Index(text, part) {
		if period == 0 {
			period = periodOf(part)
		}
		end := at + len(part)
		for n++; strings.HasPrefix(text[end:], part[len(part)-period:]); n++ {
			end += period
		}
		text = text[end-len(part)+period:]
	}
	return n
}

// periodOf is the least shift at which s agrees with itself.
func periodOf(s string) int {
	borders := make([]int32, len(s))
	for i, k := 1, int32(0); i < len(s); i++ {
		for k > 0 && s[i] != s[k] {
			k = borders[k-1]
		}
		if s[i] == s[k] {
			k++
		}
		borders[i] = k
	}
	return len(s) - int(borders[len(s)-1])
}

// cInt converts as x86 does.
func cInt(f float64) int {
	if f > math.MinInt32 && f < math.MaxInt32+1 {
		return int(f)
	}
	return math.MinInt32
}

func substr(args []Value) (Value, error) {
	for i := 1; i <= 2; i++ {
		if args[i].Kind() != KindNumber {
			return Value{}, wrongType("substr", i, args[i], "TYPE(v, RSValueType_Number)")
		}
	}
	if args[0] = args[0].First(); !args[0].IsString() {
		return Value{}, failure.ParseArgs.Error("Invalid type for substr. Expected string")
	}
	text, offset, length := args[0].text, cInt(args[1].Float()), cInt(args[2].Float())
	if offset < 0 {
		offset += len(text)
	}
	if offset < 0 || offset > len(text) {
		return String(""), nil
	}
	if text = text[offset:]; length < 0 {
		length = max(length+len(text), 0)
	}
	return String(text[:min(length, len(text))]), nil
}

func format(args []Value) (Value, error) {
	if err := wantStrings("format", args[:1]); err != nil {
		return Value{}, err
	}
	layout, args := args[0].text, args[1:]
	out := make([]byte, 0, len(layout)+8*len(args))
	for {
		plain, rest, found := strings.Cut(layout, "%")
		switch out = append(out, plain...); {
		case !found:
			return String(nocopy.String(out)), nil
		case rest == "":
			return Value{}, failure.ParseArgs.Error("Bad format string!")
		case rest[0] == '%':
			out, layout = append(out, '%'), rest[1:]
			continue
		case len(args) == 0:
			return Value{}, failure.ParseArgs.Error("Not enough arguments for format")
		case rest[0] != 's':
			return Value{}, failure.ParseArgs.Error("Unknown format specifier passed")
		case len(out)+len(args[0].First().text) > MaxText:
			return Value{}, failure.LimitOver.Errorf("format's result exceeds maximum of %d bytes", MaxText)
		case args[0].Kind() == KindNull:
			out = append(out, "(null)"...)
		case args[0].Kind() == KindNumber:
			out = AppendNumber(out, args[0].Float())
		default:
			out = append(out, args[0].ToString()...)
		}
		layout, args = rest[1:], args[1:]
	}
}

type byteSet [4]uint64

func setOf(members string) (s byteSet) {
	for _, c := range nocopy.Bytes(cString(members)) {
		s[c/64] |= 1 << (c % 64)
	}
	return s
}

func (s *byteSet) has(c byte) bool { return s[c/64]>>(c%64)&1 != 0 }

func (s *byteSet) trim(text string) string {
	for text != "" && s.has(text[0]) {
		text = text[1:]
	}
	for text != "" && s.has(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// split cuts at any of some bytes, trims any of some others, and drops the empty parts.
func split(args []Value) (Value, error) {
	if err := wantStrings("split", args); err != nil {
		return Value{}, err
	}
	given := [3]Value{1: String(","), 2: String(" ")}
	copy(given[:], args)
	text, separators, padding := given[0].text, setOf(given[1].text), setOf(given[2].text)
	readable := len(cString(text))
	var parts []Value
	for start, at := 0, 0; at <= len(text) && len(parts) < maxSplit; at++ {
		if at == len(text) || at < readable && separators.has(text[at]) {
			if part := padding.trim(text[start:at]); part != "" {
				parts = append(parts, String(part))
			}
			start = at + 1
		}
	}
	return Array(parts), nil
}

func toNumber(args []Value) (Value, error) {
	if f, ok := args[0].ToNumber(); ok {
		return Number(f), nil
	}
	text := "(null)"
	if v := args[0].First(); v.IsString() {
		text = cString(v.text)
	}
	return Value{}, failure.ParseArgs.Errorf("to_number: cannot convert string '%s'", text)
}

// matchedTerms has an optional limit, and then the property MatchedTerms.
func matchedTerms(args []Value) (Value, error) {
	limit, terms := maxMatchedTerms, args[len(args)-1].Items()
	if f, ok := args[0].ToNumber(); ok && cInt(f) > 0 {
		limit = min(limit, cInt(f))
	}
	if len(terms) == 0 {
		return Null(), nil
	}
	return Array(terms[:min(limit, len(terms))]), nil
}
