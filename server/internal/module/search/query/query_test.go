package query

import (
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// What each query means is checked against Redis, in the transcripts and by the differential fuzzer.

func testSchema() *schema.Schema {
	return &schema.Schema{Synonyms: schema.Synonyms{"run": {"g"}}, Fields: []*schema.Field{
		{Name: "t", Type: schema.Text, TextID: 0, Phonetic: true},
		{Name: "u", Type: schema.Text, TextID: 1, NoStem: true, IndexMissing: true},
		{Name: "tag", Type: schema.Tag, TextID: -1},
		{Name: "n", Type: schema.Numeric, TextID: -1},
		{Name: "g", Type: schema.Geo, TextID: -1},
		{Name: "s", Type: schema.GeoShape, TextID: -1},
		{Name: "v", Type: schema.Vector, TextID: -1},
	}}
}

func testOptions(dialect int) *Options {
	return &Options{Dialect: dialect, Slop: -1, InFields: AllFields(), Params: Params{{"p", "2"}, {"w", "Run"}}}
}

func TestNodesTakeWhatTheCommandSays(t *testing.T) {
	o := testOptions(2)
	o.Slop, o.InOrder, o.InFields, o.Verbatim = 3, true, Mask{}.With(1), true
	root, err := Parse([]byte(`(b C*) | ((b c)=>{$slop:1; $inorder:false} | @t:"b c")`), testSchema(), o)
	if err != nil {
		t.Fatal(err)
	}
	own, exact, plain := root.Children[0], root.Children[1], root.Children[2]
	if plain.Slop != 3 || !plain.InOrder || own.Slop != 1 || !own.InOrder || exact.Slop != 0 || !exact.InOrder {
		t.Errorf("the slops and orders are wrong: %+v, %+v, %+v", plain, own, exact)
	}
	if prefix := plain.Children[1]; prefix.Text != "c" || prefix.Fields != o.InFields || exact.Children[0].Fields != (Mask{}) {
		t.Errorf("the leaves are wrong: %+v, %+v", prefix, exact.Children[0])
	}
}

func TestLimits(t *testing.T) {
	const deep, long = "stack overflow", "tokens"
	nested := func(open string, n int, shut string) string {
		return strings.Repeat(open, n) + "b" + strings.Repeat(shut, n)
	}
	for _, c := range []struct {
		query   string
		dialect int
		want    string
	}{
		{nested("(", 253, ")"), 2, ""}, {nested("(", 254, ")"), 2, deep}, // as in Redis
		{nested("-", 254, ""), 2, ""}, {nested("-", 255, ""), 2, deep},
		{nested("(b ", 127, ")"), 2, ""}, {nested("(b ", 128, ")"), 2, deep},
		{nested("(b|", 84, ")"), 2, ""}, {nested("(b|", 85, ")"), 2, deep},
		{nested("~", 98, ""), 1, ""}, {nested("~", 99, ""), 1, deep}, {nested("(b|", 70, ")"), 1, "at offset 200 near b"},
		{nested("(", 1<<20, ""), 1, long}, {nested("(", 1<<20, ""), 2, deep}, {nested("@t:", 50, ""), 1, deep},
		{nested("", 1<<16, "|b"), 2, ""}, {nested("", MaxTokens, " a"), 1, long}, {`"` + nested("", MaxTokens, " a") + `"`, 2, long},
		{nested("'", 1, "") + strings.Repeat(`\'`, 1<<16), 2, ""},
		{strings.Repeat("$big ", MaxSubstituted>>20+1), 2, "bytes of parameters"}, {strings.Repeat("run ", MaxTokens/3+1), 2, "expands"},
	} {
		o := testOptions(c.dialect)
		o.Params = Params{{"big", strings.Repeat("x", 1<<20)}}
		_, err := Parse([]byte(c.query), testSchema(), o)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20s... of %d bytes in dialect %d gave %v, want %q", c.query, len(c.query), c.dialect, err, c.want)
		}
	}
}

type someContents struct{}

func (someContents) Number(string) uint64       { return 1 }
func (someContents) HasTags(*schema.Field) bool { return true }

func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		`run -"b c" | ~@t|u:(b* *c %%d%%)=>{$weight:2; $phonetic:true}`, `@tag:{a b|$w|*x\-y*|w'a?'} ismissing(@u) @n>=-$p`,
		`(@n:[(1 +inf] @g:[1 2 $p km] @s:[WITHIN $w])=>[KNN $p @v $w EF_RUNTIME 5 AS d]=>{$shard_k_ratio:1}`,
		`@v:[VECTOR_RANGE 1 $w]=>{;$yield_distance_as:d}`, `((*))`,
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	s := testSchema()
	f.Fuzz(func(t *testing.T, query string, classic bool) {
		o := testOptions(2)
		if classic {
			o.Dialect = 1
		}
		root, err := Parse([]byte(query), s, o)
		if err != nil {
			return
		}
		checkShape(t, root)
		if explained, err := Explain([]byte(query), s, o, someContents{}); err != nil || !strings.HasSuffix(explained, "\n") {
			t.Fatalf("it parses, but is explained as %q, %v", explained, err)
		}
	})
}

// checkShape fails unless each node has what the planner expects of its kind.
func checkShape(t *testing.T, n *Node) {
	children := len(n.Children)
	if (n.Kind == Not || n.Kind == Optional) && children != 1 || n.Kind == Union && children < 2 || n.Kind == Tag && children == 0 ||
		n.Kind >= Tag && n.Field == nil || n.Kind < Intersect && children > 0 {
		t.Fatalf("%+v is malformed", n)
	}
	for _, child := range n.Children {
		checkShape(t, child)
	}
}

func BenchmarkParse(b *testing.B) {
	s, o := testSchema(), testOptions(2)
	for _, query := range []string{"running shoes", "@tag:{red} @n:[10 200]"} {
		b.Run(query, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse([]byte(query), s, o); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
