package expr

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// evaluate runs text over a row in which @n is 3.5, @t is Hello and nothing else exists.
func evaluate(text string) string {
	e, err := Parse(text)
	if err != nil {
		return err.Error()
	}
	row := make([]Value, len(e.Properties()))
	for i, name := range e.Properties() {
		row[i] = map[string]Value{"n": Number(3.5), "t": Loaded("Hello")}[name]
	}
	v, err := new(Run).Eval(e, row)
	if err != nil {
		return err.Error()
	}
	return v.ToString()
}

// The transcripts have many more cases, all recorded from Redis.
var examples = [][2]string{
	{"1 + 2 * @n ^ 2", "25.5"},
	{"!0 == 5 && exists(@t) || @gone", "1"},
	{`format("%s/%s", upper(@t), 1 / 3)`, "HELLO/0.333333333333"},
	{`timefmt(parsetime("Jan 5 69", "%b %d %y"), "%-d %^B %Y")`, "5 JANUARY 1969"},
	{`geodistance("1,2", 3, 4)`, "314371.93"},
	{"1+2", "SEARCH_EXPR Syntax error at offset 1 near '+2'"},
	{"a.b", "SEARCH_EXPR Syntax error at offset 2 near 'b': Unknown symbol 'a'"},
	{"@t < 1", "Error converting string"},
}

func TestExamples(t *testing.T) {
	for _, example := range examples {
		if got := evaluate(example[0]); got != example[1] {
			t.Errorf("%s = %q, want %q", example[0], got, example[1])
		}
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]string{
		strings.Repeat("(", MaxDepth-1) + "1" + strings.Repeat(")", MaxDepth-1): "1",
		strings.Repeat("(", 1e6):                    "SEARCH_EXPR Expression is nested more than 256 deep",
		strings.Repeat("!", 1e6):                    "SEARCH_EXPR Expression is nested more than 256 deep",
		strings.Repeat("1 ^ ", 1e6):                 "SEARCH_EXPR Expression is nested more than 256 deep",
		strings.Repeat("1 + ", MaxTokens/2-1) + "1": "65536",
		strings.Repeat("1 + ", MaxTokens/2) + "1":   "SEARCH_EXPR Expression has more than 131072 tokens",
	} {
		if got := evaluate(text); got != want {
			t.Errorf("%.20s... = %q, want %q", text, got, want)
		}
	}
	half := String(strings.Repeat("x", MaxText/2+1))
	if _, err := format([]Value{String("%s%s"), half, half}); err == nil {
		t.Error("format made a string past the limit")
	}
}

func TestProperties(t *testing.T) {
	e, _ := Parse("@b + @a * @b")
	if got := e.Properties(); !slices.Equal(got, []string{"b", "a"}) {
		t.Errorf("got %q", got)
	}
}

func TestCountOverlapping(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	word := func(n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = "aab"[random.IntN(3)]
		}
		return string(b)
	}
	for range 5000 {
		text, part, want := word(30), word(1+random.IntN(6)), 0
		for i := range text {
			if strings.HasPrefix(text[i:], part) {
				want++
			}
		}
		if got := countOverlapping(text, part); got != want {
			t.Fatalf("%q has %q %d times, not %d", text, part, want, got)
		}
	}
}

func FuzzExpression(f *testing.F) {
	for _, example := range examples {
		f.Add(example[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if plain, wrapped := evaluate(text), evaluate(" "+text); !strings.Contains(plain, "offset") && plain != wrapped {
			t.Errorf("%q gives %q, and after a space %q", text, plain, wrapped)
		}
	})
}
