// Package regexps checks that ARGREP finds the same elements here as on real Redis, for seeded random expressions.
//
//	go test ./tests/regexps -expressions 200000 -seed 7
package regexps

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var (
	expressions = flag.Int("expressions", 3000, "how many expressions to compare")
	seed        = flag.Uint64("seed", 1, "what the expressions are drawn from")
)

var (
	assertions = []string{`\<`, `\>`, `\b`, `\B`, `^`, `$`}
	characters = []string{
		"a", "a", "b", "A", " ", " ", "_", "1", ".", `\w`, `\W`, `\d`, `\D`, `\s`, `\S`, `\n`, `\x00`, `\xe9`, `\Qa \E`,
		"[ab]", "[^a]", "[[:alpha:]]", "[[:upper:]]", "[^[:lower:]]", `[\<]`, `\z`,
	}
	repetitions = []string{"?", "*", "+", "?", "*", "+", "??", "*?", "+?", "{0}", "{1}", "{2}", "{0,1}", "{,2}", "{1,2}", "{1,3}", "{0,}", "{1,}", "{2,}"}
	openings    = []string{"(", "(", "(", "(?:", "(?i:"}
)

func pick(r *rand.Rand, from []string) string { return from[r.IntN(len(from))] }

func expression(r *rand.Rand, depth int) (text string) {
	for range []int{0, 1, 1, 1, 2, 2, 3, 4}[r.IntN(8)] {
		switch n := r.IntN(10); {
		case n < 3 && depth > 0:
			text += pick(r, openings) + expression(r, depth-1) + ")"
		case n < 6:
			text += pick(r, assertions)
		default:
			text += pick(r, characters)
		}
		if r.IntN(4) == 0 {
			text += pick(r, repetitions)
		}
	}
	if r.IntN(4) == 0 {
		text += "|" + expression(r, depth)
	}
	return text
}

// elements returns every text of up to three bytes of a few kinds, and some longer ones.
func elements() []string {
	texts := []string{""}
	for i := 0; len(texts[i]) < 3; i++ {
		for _, b := range []string{"a", "b", " ", "\x00", "\xe9"} {
			texts = append(texts, texts[i]+b)
		}
	}
	return append(texts, "A", "Ab", "_", "a_1 b", "1", "a\n", "\na", "a\nb", "<", "aaaa", "aa aa", "a a a", "ab ba-ab", "    ", "z")
}

func TestExpressionsAgreeWithRedis(t *testing.T) {
	redis, ours, texts := process.Redis(t).Dial(t), wire.InMemory(t, server.Run(t).Dial), elements()
	found := func(c *wire.Conn, request []string) (matches []string) {
		for _, index := range c.Must(t, request...).Elems {
			// Whether Redis's $ matches before a NUL depends on how simple the expression is. Ours never does.
			if text := texts[index.Int()]; !strings.Contains(text, "\x00") || !strings.Contains(request[5], "$") {
				matches = append(matches, text)
			}
		}
		return matches
	}
	for _, c := range []*wire.Conn{redis, ours} {
		c.Must(t, append([]string{"ARSET", "a", "0"}, texts...)...)
	}
	differences, telling := 0, 0
	for i := 0; i < *expressions && differences < 20; i++ {
		r := rand.New(rand.NewPCG(*seed, uint64(i)))
		request := []string{"ARGREP", "a", "-", "+", "RE", pick(r, []string{"()", "^", "a", "^."}) + "(" + expression(r, r.IntN(3)) + ")" + pick(r, []string{"", "", "$", "b"})}
		if bare := expression(r, 1); bare != "" && i%3 == 0 {
			request[5] = bare
		}
		if r.IntN(8) == 0 {
			request = append(request, "NOCASE")
		}
		got, want := found(ours, request), found(redis, request)
		if !slices.Equal(got, want) {
			differences++
			t.Errorf("%s: only we find %q, and only Redis %q", strings.Join(request[5:], " "), fewNotIn(got, want), fewNotIn(want, got))
		}
		if len(want) > 0 && len(want) < len(texts)/2 {
			telling++
		}
	}
	if differences == 0 && telling < *expressions/4 {
		t.Errorf("only %d of %d expressions tell elements apart, so the generator is at fault", telling, *expressions)
	}
}

func fewNotIn(these, those []string) []string {
	rest := slices.DeleteFunc(slices.Clone(these), func(s string) bool { return slices.Contains(those, s) })
	return rest[:min(len(rest), 4)]
}
