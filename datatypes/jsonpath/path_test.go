package jsonpath

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes/json"
)

// What paths select, and their syntax errors, are held to Redis by the transcripts.

func parsed(t testing.TB, text string) *json.Document {
	var b json.Builder
	if _, err := b.Parse([]byte(text)); err != nil {
		t.Fatal(err)
	}
	d := new(json.Document)
	b.MoveTo(d)
	return d
}

func Example() {
	var (
		builder json.Builder
		doc     json.Document
		path    Path
		finder  Finder
	)
	if _, err := builder.Parse([]byte(`{"orders":[{"sku":"a","total":5},{"sku":"b","total":120.5}]}`)); err != nil {
		panic(err)
	}
	builder.MoveTo(&doc)
	if err := path.Compile([]byte("$.orders[?(@.total>100)].sku")); err != nil {
		panic(err)
	}
	matches, err := finder.Find(&path, &doc)
	fmt.Printf("%s %v", matches[0].Value.Text(), err)
	finder.Reset()
	// Output: b <nil>
}

func TestPathsPastALimitAreRefused(t *testing.T) {
	deep := strings.Repeat("[", json.MaxDepth) + strings.Repeat("]", json.MaxDepth)
	wide := "[" + strings.Repeat("1,", 20_000) + "1]"
	long := `["` + strings.Repeat("a", 1<<20) + `"]`
	for _, c := range []struct {
		name, document, path string
		want                 error
	}{
		{"descents", deep, "$" + strings.Repeat("..*", 20) + ".none", ErrTooCostly},
		{"unions", deep, "$" + strings.Repeat("[0,0]", 100) + ".none", ErrTooCostly},
		{"filters", "[1,2,3]", "$" + strings.Repeat("[?$", 100) + strings.Repeat("]", 100), ErrTooCostly},
		{"pairs", "[" + wide + "]", "$[?@[*]<@[*]]", ErrTooCostly},
		{"equality", "[" + wide + "]", "$[0][?$[0]==$[0]]", ErrTooCostly},
		{"a slow expression", long, `$[?@=~"(a?){1000}b"]`, ErrTooCostly},
		{"wide classes", `["a"]`, `$[?@=~"(?i)` + strings.Repeat("[B-\U0001e942]", 200) + `"]`, ErrTooCostly},
		{"a long expression", `["a"]`, `$[?@=~"` + strings.Repeat("a", MaxRegexpBytes+1) + `"]`, ErrRegexpTooLarge},
		{"a large program", `["a"]`, `$[?@=~"(` + strings.Repeat("a", 100) + `){1000}"]`, ErrRegexpTooLarge},
		{"a flag", `["a"]`, `$[?@=~"(?ix)a b"]`, ErrRegexpUnsupported},
		{"a set operation", `["a"]`, `$[?@=~"[a-z&&b]"]`, ErrRegexpUnsupported},
		{"a nested class", `["a"]`, `$[?@=~"[a[b]]"]`, ErrRegexpUnsupported},
		{"a count", `["a"]`, `$[?@=~"a{1,1001}"]`, ErrRegexpUnsupported},
		{"nested counts", `["a"]`, `$[?@=~"(a{1,40}){1,40}"]`, ErrRegexpUnsupported},
		{"a count with spaces", `["a"]`, `$[?@=~"a{1, 2}"]`, ErrRegexpUnsupported},
		{"a count that Redis refuses too", `["a"]`, `$[?@=~"a{3,2}"]`, nil},
		{"a property", `["\\p{Alphabetic}"]`, `$[?@=~@]`, ErrRegexpUnsupported},
		{"a word's start", `["\\<a"]`, `$[?@=~@]`, ErrRegexpUnsupported},
		{"a word's end", `["a\\b{end}"]`, `$[?@=~@]`, ErrRegexpUnsupported},
		{"parentheses", "[1]", "$[?" + strings.Repeat("(", 1<<20), ErrTooLong},
		{"nested filters", "[1]", "$" + strings.Repeat("[?@", 1<<20), ErrTooLong},
		{"steps", "[1]", "$" + strings.Repeat(".a", MaxParts), ErrTooLong},
		{"a huge slice", wide, "$[-9223372036854775808:9223372036854775807:9223372036854775807]", nil},
	} {
		var p Path
		err := p.Compile([]byte(c.path))
		if err == nil {
			nearlySpent := Finder{spent: baseSteps - 100_000} // to be quick
			_, err = nearlySpent.Locate(&p, parsed(t, c.document))
		}
		if err != c.want {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
}

func TestManyMatchesAskForTheirMemory(t *testing.T) {
	var p Path
	if err := p.Compile([]byte("$" + strings.Repeat("[0,0]", 20))); err != nil {
		t.Fatal(err)
	}
	full := errors.New("full")
	f := Finder{Reserve: func(bytes int) error {
		if bytes > 1<<20 {
			return full
		}
		return nil
	}}
	for _, find := range []func(*Path, *json.Document) ([]Match, error){f.Find, f.Locate} {
		if _, err := find(&p, parsed(t, strings.Repeat("[", 21)+strings.Repeat("]", 21))); err != full {
			t.Errorf("got %v", err)
		}
		f.Reset()
	}
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{
		"$", "a.b[0]", `$..["a",'b']`, "$.*[1:-1:2]", "$..[0,-1]", `$[?(@.a>1&&(@.b=~"(?i)x+"||$.c!=null))]`, `$..[?@=="\\"]`, "$[1:", "$..[?@=~$.r]",
	} {
		f.Add(seed, `[\w\d]\p{L}{2}+\u00e9`)
	}
	f.Fuzz(func(t *testing.T, text, pattern string) {
		doc := parsed(t, `{"a":[1,2,3],"b":{"a":2.5,"b":"xX","":[[],{}]},"c":[{"a":true},null,"\\"]}`)
		var b json.Builder
		b.String([]byte(pattern))
		doc.Add(nil, []byte("r"), b.Value())
		var p Path
		finder := Finder{spent: baseSteps - 100_000}
		if p.Compile([]byte(text)) != nil {
			return
		}
		found, err := finder.Find(&p, doc)
		located, err2 := finder.Locate(&p, doc)
		if err != nil || err2 != nil {
			return
		}
		if len(found) != len(located) || p.IsStatic() && len(found) > 1 {
			t.Fatalf("%d are found, and %d located", len(found), len(located))
		}
		for i, m := range located {
			if !json.Equal(found[i].Value, doc.At(m.At)) || !json.Equal(m.Value, doc.Locate(m.At)) {
				t.Fatalf("match %d is not at %v", i, m.At)
			}
		}
	})
}
