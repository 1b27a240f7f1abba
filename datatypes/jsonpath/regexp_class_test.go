package jsonpath

import (
	"testing"
	"unicode/utf8"
)

func TestANegatedEscapeMeansTheSameWithinAClass(t *testing.T) {
	for _, escape := range []string{`\W`, `\S`, `\D`} {
		var f Finder
		alone, within := f.compiled([]byte(escape)).regexp, f.compiled([]byte("["+escape+"]")).regexp
		for r := rune(0); r <= utf8.MaxRune; r += 1 + r>>14*61 {
			if want := alone.MatchString(string(r)); within.MatchString(string(r)) != want {
				t.Fatalf("%s gives %v for %U, and the opposite within a class", escape, want, r)
			}
		}
	}
}
