package timeseries

import (
	"bytes"
	"math"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
)

// A request is all of a command's arguments. Redis does not read a TS command from left to right: it looks for each
// option's first mention anywhere, even as the key or a label, and passes over words that it does not know.
type request [][]byte

// absent is the position of a word that is not in a request. Position 0 is the command's name.
const absent = 0

// find returns the position of an upper-case word, in any letter case.
func (r request) find(word string) int { return r.findAfter(0, word) }

func (r request) findAfter(position int, word string) int {
	for i := position + 1; i < len(r); i++ {
		if is(r[i], word) {
			return i
		}
	}
	return absent
}

// at returns an argument, or nil past the end.
func (r request) at(position int) []byte {
	if position >= len(r) {
		return nil
	}
	return r[position]
}

func is(arg []byte, word string) bool { return len(arg) == len(word) && engine.EqualFold(arg, word) }

// parseTime reads a whole number that is not negative.
func parseTime(arg []byte) (uint64, bool) {
	n, ok := datatypes.ParseInt(arg)
	return uint64(n), ok && n >= 0
}

// parseSpan reads the two ends of a range, which may be - and +.
func parseSpan(first, second []byte) (from, to uint64, err error) {
	from, ok := parseTime(first)
	if !ok && string(first) != "-" {
		return 0, 0, engine.Error("ERR TSDB: wrong fromTimestamp")
	}
	if string(second) == "+" {
		return from, math.MaxInt64, nil
	}
	if to, ok = parseTime(second); !ok {
		return 0, 0, engine.Error("ERR TSDB: wrong toTimestamp")
	}
	return from, to, nil
}

// parseValue reads a sample's value: NaN, or a finite number spelled as in JSON.
func parseValue(arg []byte) (float64, bool) {
	if isJSONNumber(arg) {
		v, _ := number.ParseBound(arg)
		return v, !math.IsInf(v, 0)
	}
	return math.NaN(), is(arg, "NAN") || is(arg, "-NAN") || is(arg, "+NAN")
}

func isJSONNumber(text []byte) bool {
	i := 0
	skip := func(a, b byte) bool {
		found := i < len(text) && (text[i] == a || text[i] == b)
		if found {
			i++
		}
		return found
	}
	digits := func() bool {
		start := i
		for i < len(text) && text[i]-'0' <= 9 {
			i++
		}
		return i > start
	}
	if skip('-', '-'); !skip('0', '0') && !digits() || skip('.', '.') && !digits() {
		return false
	}
	if skip('e', 'E') {
		skip('+', '-')
		return digits() && i == len(text)
	}
	return i == len(text)
}

func isName(arg []byte, name string) bool {
	return len(arg) == len(name) && strings.EqualFold(nocopy.String(arg), name)
}

func parseAggregator(arg []byte) (timeseries.Aggregator, bool) {
	for a := timeseries.Min; a < timeseries.EndOfAggregators; a++ {
		if isName(arg, a.String()) {
			return a, true
		}
	}
	return 0, false
}

func parsePolicy(arg []byte) (timeseries.Policy, bool) {
	for p := timeseries.Block; p < timeseries.EndOfPolicies; p++ {
		if isName(arg, p.String()) {
			return p, true
		}
	}
	return timeseries.NoPolicy, false
}

// policy reads the duplicate policy that follows a word, or gives otherwise.
func (r request) policy(word string, otherwise timeseries.Policy) (timeseries.Policy, error) {
	at := r.find(word)
	if at == absent {
		return otherwise, nil
	} else if at == len(r)-1 {
		return 0, engine.Error("ERR TSDB: Couldn't parse DUPLICATE_POLICY")
	}
	p, ok := parsePolicy(r[at+1])
	if !ok {
		return 0, engine.Error("ERR TSDB: Unknown DUPLICATE_POLICY")
	}
	return p, nil
}

func (r request) arityError() error {
	return engine.Errorf("ERR wrong number of arguments for '%s' command", bytes.ToLower(r[0]))
}
