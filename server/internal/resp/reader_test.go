package resp

import (
	"fmt"
	"strings"
	"testing"
)

var roomy = Limits{Bulk: 512 << 20, Query: 1 << 30}

// read feeds input in pieces of the given size, and lists what comes out.
func read(input string, piece int, limits Limits) string {
	var r Reader
	var got []string
	for len(input) > 0 {
		b := []byte(input[:min(piece, len(input))])
		input = input[len(b):]
		r.Push(b)
		for {
			requests, err := r.Next(limits)
			if err != nil {
				return strings.Join(append(got, strings.TrimPrefix(err.Error(), "ERR Protocol error: ")), " ")
			}
			if len(requests) == 0 {
				break
			}
			for _, args := range requests {
				got = append(got, fmt.Sprintf("%q", args))
			}
		}
		clear(b) // the caller reuses its buffer
	}
	return strings.Join(got, " ")
}

const ping = "*1\r\n$4\r\nPING\r\n"

var readerCases = []struct{ name, input, want string }{
	{"pipeline", ping + "*2\r\n$3\r\nGET\r\n$3\r\n\r\n\x00\r\n", `["PING"] ["GET" "\r\n\x00"]`},
	{"empty requests are skipped", "*0\r\n*-1\r\n\r\n*-5\r\n" + ping, `["PING"]`},
	{"good requests precede a bad one", ping + "*x\r\n" + ping, `["PING"] invalid multibulk length`},
	{"terminators are not checked", "*1\rx$4\rxPINGxx" + ping, `["PING"] ["PING"]`},
	{"negative length", "*1\r\n$-2\r\n", "invalid bulk length"},
	{"null argument", "*1\r\n$-1\r\n", "invalid bulk length"},
	{"huge length", "*1\r\n$9223372036854775807\r\n", "invalid bulk length"},
	{"length past the limit", "*1\r\n$536870913\r\n", "invalid bulk length"},
	{"padded length", "*1\r\n$04\r\nPING\r\n", "invalid bulk length"},
	{"signed count", "*+1\r\n$4\r\nPING\r\n", "invalid multibulk length"},
	{"huge count", "*2147483648\r\n", "invalid multibulk length"},
	{"largest count", "*2147483647\r\n", ""},
	{"wrong type", "*1\r\n+x\r\n", "expected '$', got '+'"},
	{"inline", "set 'a b' \"c\\x41\\n\" d\"e f\"\nPING\r\n" + ping, `["set" "a b" "cA\n" "de f"] ["PING"] ["PING"]`},
	{"dollar starts no other protocol", "$4 PING\r\n", `["$4" "PING"]`},
	{"open quote", "PING\r\nECHO \"a\r\n", `["PING"] unbalanced quotes in request`},
	{"text after a quote", "ECHO 'a'b\r\n", "unbalanced quotes in request"},
	{"endless line", strings.Repeat("a", maxLine+1), "too big inline request"},
	{"endless count", "*" + strings.Repeat("1", maxLine), "too big mbulk count string"},
	{"endless length", "*1\r\n$" + strings.Repeat("1", maxLine), "too big bulk count string"},
}

func TestReader(t *testing.T) {
	for _, c := range readerCases {
		for _, piece := range []int{1, 3, 17, 1 << 20} {
			if got := read(c.input, piece, roomy); got != c.want {
				t.Errorf("%s, in pieces of %d: got %s, want %s", c.name, piece, got, c.want)
			}
		}
	}
}

func TestReaderLimits(t *testing.T) {
	unauthenticated := Limits{Bulk: roomy.Bulk, Query: roomy.Query, Unauthenticated: true}
	for input, want := range map[string]string{"*11\r\n": "unauthenticated multibulk length", "*1\r\n$16385\r\n": "unauthenticated bulk length"} {
		if got := read(input, 100, unauthenticated); got != want {
			t.Errorf("%q: got %s, want %s", input, got, want)
		}
	}
	if got := read("*1\r\n$5000\r\n"+strings.Repeat("x", 2000), 100, Limits{Bulk: 5000, Query: 1000}); got != ErrQueryTooLarge.Error() {
		t.Errorf("past the query limit: got %s", got)
	}
}

// Parsing from the start for each piece would take minutes here.
func TestReaderResumesALongRequest(t *testing.T) {
	const n = 1_000_000
	got := read(fmt.Sprintf("*%d\r\n%s", n, strings.Repeat("$1\r\nx\r\n", n)), 64, roomy)
	if count := strings.Count(got, "x"); count != n {
		t.Errorf("got %d arguments", count)
	}
}

func FuzzReader(f *testing.F) {
	for _, c := range readerCases {
		f.Add(c.input[:min(len(c.input), 100)], 3)
	}
	f.Fuzz(func(t *testing.T, input string, piece int) {
		if piece < 1 || len(input) > maxLine {
			t.Skip()
		}
		if whole, split := read(input, maxLine, roomy), read(input, piece, roomy); whole != split {
			t.Errorf("whole: %s\nin pieces: %s", whole, split)
		}
	})
}
