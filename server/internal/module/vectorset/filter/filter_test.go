package filter

import (
	"errors"
	"strings"
	"testing"
)

// The transcript vectorset-filter.txt has the language, as Redis speaks it.

func TestLimits(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("(", n) + "1" + strings.Repeat(")", n) }
	long := func(n int) string { return "1 in [" + strings.Repeat("2,", n/2-4) + "1]" }
	for _, c := range []struct{ within, beyond string }{
		{nested(MaxDepth), nested(MaxDepth + 1)},
		{"!0" + strings.Repeat("+1", MaxTokens/2-1), "1" + strings.Repeat("+1", MaxTokens/2)},
		{long(MaxLength), long(MaxLength) + " "},
	} {
		var f Filter
		if err := f.Compile([]byte(c.within)); err != nil || !f.Passes(nil) {
			t.Errorf("%.20s is refused, or false: %v", c.within, err)
		}
		if err := f.Compile([]byte(c.beyond)); !errors.As(err, new(LimitError)) {
			t.Errorf("%.20s gives %v", c.beyond, err)
		}
	}
}

func TestArraysOfAnyDepthAreRead(t *testing.T) {
	var f Filter
	const depth = 1 << 20
	if err := f.Compile([]byte("2 in .a")); err != nil || !f.Passes([]byte(`{"a":[`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+",2]}")) {
		t.Errorf("it does not pass: %v", err)
	}
}

func TestAFilterMakesNoGarbage(t *testing.T) {
	var f Filter
	text, attributes := []byte(`.year > 1950 and ("a\n" != .s or 3 in .a)`), []byte(`{"s":"\tx","a":[1,"2",3],"year":1999.5}`)
	if garbage := testing.AllocsPerRun(10, func() {
		if err := f.Compile(text); err != nil || !f.Passes(attributes) {
			t.Errorf("it does not pass: %v", err)
		}
	}); garbage > 0 {
		t.Errorf("it allocates %v times", garbage)
	}
}

// FuzzFilter checks that nothing panics, that a filter remembers nothing, and that a test is the opposite of its negation.
func FuzzFilter(f *testing.F) {
	f.Add(`.a >= 2 ** -1 and not (.b in ["x", 2.5] || 'y' in .c)`, `{"z":[{"a":"]"}],"a":1,"b":"\x","c":[[],"y",null]}`)
	f.Add(`+ .a-1 "nan(x)" != null `, `{ "a-1" : true `)
	f.Add(`1 in [1,`, `{"`)
	f.Fuzz(func(t *testing.T, text, attributes string) {
		var filter, negated Filter
		if err := filter.Compile([]byte(text)); err != nil {
			if at, ok := err.(SyntaxError); ok && (at < 0 || int(at) > len(text)) {
				t.Fatalf("the error is at %d", at)
			}
			return
		}
		passes := filter.Passes([]byte(attributes))
		if filter.Passes([]byte(`{"a":"\n"}`)); filter.Passes([]byte(attributes)) != passes {
			t.Fatal("it changes its mind")
		}
		if strings.Contains(text, "\x00") || negated.Compile([]byte("not ("+text+" )")) != nil {
			return
		}
		found := true
		for _, name := range filter.selectors {
			_, has := filter.field([]byte(attributes), name)
			found = found && has
		}
		if got := negated.Passes([]byte(attributes)); got != (found && !passes) {
			t.Fatalf("it is %v and its negation %v", passes, got)
		}
	})
}
