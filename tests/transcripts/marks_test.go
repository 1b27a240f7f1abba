package transcripts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// marks say how loosely a step's replies are compared. All but the tolerance work by
// rewriting a reply before it is shown, so that comparing text is enough.
type marks struct {
	rewrites  []func(wire.Value) wire.Value
	typeOnly  bool
	anyOrder  bool
	tolerance float64
	saveAs    string
	times     int
}

var (
	markWord = regexp.MustCompile(`^~(?:(unordered|pairs)(?:=(\d))?|(shape|type|anyorder)|(approx|mask|grep|omit|as|times))$`)
	number   = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]?\d+)?`)
)

// cutMarks separates a command's words from the marks that follow them.
func cutMarks(words []word) ([]word, marks, error) {
	var m marks
	first := slices.IndexFunc(words, func(w word) bool { return w.bare && markWord.MatchString(w.text) })
	if first < 0 {
		return words, m, nil
	}
	for rest := words[first:]; len(rest) > 0; rest = rest[1:] {
		match, arg := markWord.FindStringSubmatch(rest[0].text), ""
		switch {
		case match == nil:
			return nil, m, fmt.Errorf("%q is not a mark", rest[0].text)
		case match[4] == "":
			arg = match[2]
		case len(rest) == 1:
			return nil, m, errors.New(rest[0].text + " needs a value")
		default:
			rest = rest[1:]
			arg = rest[0].text
		}
		if err := m.add(match[1]+match[3]+match[4], arg); err != nil {
			return nil, m, err
		}
	}
	return words[:first], m, nil
}

func (m *marks) add(name, arg string) (err error) {
	switch name {
	case "unordered", "pairs":
		depth, _ := strconv.Atoi(arg)
		m.rewrites = append(m.rewrites, func(v wire.Value) wire.Value {
			if arg == "" && isScanReply(v) {
				return sortAt(v, 1, name == "pairs")
			}
			return sortAt(v, depth, name == "pairs")
		})
	case "shape":
		m.rewriteText(func(wire.Value) string { return "" })
	case "mask", "grep":
		pattern, err := regexp.Compile(arg)
		if err != nil {
			return err
		}
		m.rewriteText(func(v wire.Value) string {
			if name == "mask" {
				return pattern.ReplaceAllString(v.Text, "*")
			} else if v.Kind == wire.Bulk || v.Kind == wire.Verbatim || v.Kind == wire.Status {
				return strings.Join(pattern.FindAllString(v.Text, -1), " ")
			}
			return v.Text
		})
	case "omit":
		m.rewrites = append(m.rewrites, func(v wire.Value) wire.Value { return v.Omit(strings.Split(arg, ",")...) })
	case "type", "as":
		m.typeOnly = true
		m.saveAs += arg
	case "anyorder":
		m.anyOrder = true
	case "approx":
		m.tolerance, err = strconv.ParseFloat(arg, 64)
	case "times":
		m.times, err = strconv.Atoi(arg)
	}
	return err
}

func (m *marks) rewriteText(f func(wire.Value) string) {
	m.rewrites = append(m.rewrites, func(v wire.Value) wire.Value {
		return v.MapScalars(func(v wire.Value) wire.Value { return wire.Value{Kind: v.Kind, Text: f(v)} })
	})
}

func isScanReply(v wire.Value) bool {
	return v.Kind == wire.Array && len(v.Elems) == 2 && v.Elems[0].Kind == wire.Bulk && v.Elems[1].Kind == wire.Array
}

func sortAt(v wire.Value, depth int, pairs bool) wire.Value {
	if depth > 0 {
		v.Elems = slices.Clone(v.Elems)
		for i, e := range v.Elems {
			v.Elems[i] = sortAt(e, depth-1, pairs)
		}
		return v
	}
	// RESP3 often nests the pairs that RESP2 sends flat.
	if v.Kind == wire.Map || pairs && len(v.Elems) > 0 && !v.Elems[0].Kind.IsAggregate() {
		return v.Sorted(2)
	}
	return v.Sorted(1)
}

// longestLine keeps huge replies out of the files; a digest still covers every byte.
const longestLine = 4000

// show writes a reply as the transcript holds it.
func (m *marks) show(v wire.Value) string {
	if m.typeOnly {
		return v.Kind.String()
	}
	for _, rewrite := range m.rewrites {
		v = rewrite(v)
	}
	line := v.String()
	if len(line) > longestLine && m.tolerance == 0 {
		digest := sha256.Sum256([]byte(line))
		return fmt.Sprintf("%.200s... (%d bytes, sha256 %x)", line, len(line), digest[:8])
	}
	return line
}

// match reports whether a step's lines agree with the recorded ones.
func (m *marks) match(got, want []string) bool {
	if m.tolerance == 0 {
		return slices.Equal(got, want)
	}
	return slices.EqualFunc(got, want, func(got, want string) bool {
		return number.ReplaceAllString(got, "0") == number.ReplaceAllString(want, "0") &&
			slices.EqualFunc(number.FindAllString(got, -1), number.FindAllString(want, -1), m.near)
	})
}

func (m *marks) near(a, b string) bool {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return a == b || math.Abs(x-y) <= m.tolerance
}
