package config

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A kind is the syntax of one type of value. It has no methods, which Go would compile for each of forty types.
type kind[T any] struct {
	parse  func(string) (T, error)
	format func(T) string   // as CONFIG GET gives it
	spell  func(T) []string // as a file has it, a line each; nil if that is format's text
	words  bool             // a file may give the value as several arguments
}

// where returns k restricted to the values that check accepts.
func where[T any](k kind[T], check func(T) error) kind[T] {
	parse := k.parse
	k.parse = func(text string) (T, error) {
		v, err := parse(text)
		if err == nil {
			err = check(v)
		}
		return v, err
	}
	return k
}

// only returns k restricted to the values that ok accepts.
func only[T any](k kind[T], ok func(T) bool, otherwise Reason) kind[T] {
	return where(k, func(v T) error {
		if !ok(v) {
			return otherwise
		}
		return nil
	})
}

// except returns k without one value.
func except[T comparable](k kind[T], refused T, why Reason) kind[T] {
	return only(k, func(v T) bool { return v != refused }, why)
}

// clamped returns k with the values that it accepts moved into a narrower range.
func clamped[T number](k kind[T], least, most T) kind[T] {
	parse := k.parse
	k.parse = func(text string) (T, error) {
		v, err := parse(text)
		return min(max(v, least), most), err
	}
	return k
}

func yesNo() kind[bool] {
	return kind[bool]{
		parse: func(text string) (bool, error) {
			yes := strings.EqualFold(text, "yes")
			if !yes && !strings.EqualFold(text, "no") {
				return false, Reason("argument must be 'yes' or 'no'")
			}
			return yes, nil
		},
		format: func(yes bool) string {
			if yes {
				return "yes"
			}
			return "no"
		},
	}
}

// binaryText is any string.
func binaryText() kind[string] {
	return kind[string]{
		parse:  func(text string) (string, error) { return text, nil },
		format: func(text string) string { return text },
		spell:  func(text string) []string { return []string{quote(text)} },
	}
}

// plainText is a string that ends at its first NUL, as most do in Redis.
func plainText() kind[string] {
	k := binaryText()
	k.parse = func(text string) (string, error) {
		text, _, _ = strings.Cut(text, "\x00")
		return text, nil
	}
	return k
}

func quote(text string) string { return string(resp.AppendQuoted(nil, []byte(text))) }

// enum is one of names, in any letter case. Its value is the name's index.
func enum[T ~uint8](names ...string) kind[T] {
	return kind[T]{
		parse: func(text string) (T, error) {
			i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, text) })
			if i < 0 {
				return 0, Reason("argument(s) must be one of the following: " + strings.Join(names, ", "))
			}
			return T(i), nil
		},
		format: func(v T) string { return names[v] },
	}
}

type number interface{ ~int | ~int64 }

func formatInt[T number](n T) string { return strconv.FormatInt(int64(n), 10) }

// inRange converts n to T, whose largest value stands for any that is larger.
func inRange[T number](n, least, most int64) (T, error) {
	if n < least || n > most {
		return 0, Reason(fmt.Sprintf("argument must be between %d and %d inclusive", least, most))
	}
	if int64(T(n)) != n {
		return math.MaxInt32, nil
	}
	return T(n), nil
}

func integer[T number](least, most int64) kind[T] {
	return kind[T]{
		parse: func(text string) (T, error) {
			n, ok := decimal.ParseInt([]byte(text))
			if !ok {
				return 0, errNotInteger
			}
			return inRange[T](n, least, most)
		},
		format: formatInt[T],
	}
}

// parseMemory reads a number of bytes with an optional unit. A number too
// large to hold is the largest that can be held.
func parseMemory(text string) (uint64, error) {
	unitName := strings.TrimLeft(text, "0123456789")
	var unit uint64
	switch strings.ToLower(unitName) {
	case "", "b":
		unit = 1
	case "k":
		unit = 1e3
	case "kb":
		unit = 1 << 10
	case "m":
		unit = 1e6
	case "mb":
		unit = 1 << 20
	case "g":
		unit = 1e9
	case "gb":
		unit = 1 << 30
	default:
		return 0, errNotMemory
	}
	// ParseUint gives 0 for no digits and its maximum for too many, as is wanted.
	n, _ := strconv.ParseUint(text[:len(text)-len(unitName)], 10, 64)
	if n > math.MaxUint64/unit {
		return math.MaxUint64, nil
	}
	return n * unit, nil
}

// spellMemory writes n in the largest unit that divides it.
func spellMemory(n uint64) string {
	unit := ""
	for _, larger := range [...]string{"kb", "mb", "gb"} {
		if n == 0 || n%1024 != 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return strconv.FormatUint(n, 10) + unit
}

// anyMemory is a size of up to 2^64-1 bytes.
func anyMemory() kind[uint64] {
	return kind[uint64]{
		parse:  parseMemory,
		format: func(n uint64) string { return strconv.FormatUint(n, 10) },
		spell:  func(n uint64) []string { return []string{spellMemory(n)} },
	}
}

// memory is a size from least to 2^63-1 bytes.
func memory[T number](least int64) kind[T] {
	return kind[T]{
		parse: func(text string) (T, error) {
			n, err := parseMemory(text)
			if err != nil {
				return 0, err
			}
			return inRange[T](int64(n), least, math.MaxInt64)
		},
		format: formatInt[T],
		spell:  func(n T) []string { return []string{spellMemory(uint64(n))} },
	}
}

// splitWords splits at each space, so that two in a row make an empty word.
func splitWords(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, " ")
}

// joinWords formats each item and puts spaces between them.
func joinWords[T any](items []T, format func(T) string) string {
	return strings.Join(mapped(items, format), " ")
}

func mapped[T any](items []T, format func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return texts
}

// flagSet is any of names. The first means none, and the nth after it is bit n.
func flagSet[T ~uint8](names ...string) kind[T] {
	word := enum[uint8](names...)
	return kind[T]{
		words: true,
		parse: func(text string) (T, error) {
			var set T
			for name := range strings.SplitSeq(text, " ") {
				i, err := word.parse(name)
				if err != nil {
					return 0, err
				}
				set |= 1 << i >> 1
			}
			return set, nil
		},
		format: func(set T) string {
			if set == 0 {
				return names[0]
			}
			var members []string
			for bit, name := range names[1:] {
				if set&(1<<bit) != 0 {
					members = append(members, name)
				}
			}
			return strings.Join(members, " ")
		},
	}
}
