package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

func testSchema() *schema.Schema {
	return &schema.Schema{Fields: []*schema.Field{
		{Name: "t", Type: schema.Text, Weight: 1, Sortable: true},
		{Name: "u", Type: schema.Text, Index: 1, TextID: 70, Weight: 3},
		{Name: "g", Type: schema.Tag, Index: 2, IndexMissing: true},
		{Name: "n", Type: schema.Numeric, Index: 3, Sortable: true, SortSlot: 1},
	}}
}

var testRules = Rules{MinStemLen: 4, MultiTextSlop: 100}

func randomDocument(r *rand.Rand, key string) *document.Document {
	texts := func() (all [][]byte) {
		for range r.IntN(3) {
			var b []byte
			for range r.IntN(8) {
				b = fmt.Appendf(b, "w%d%s ", r.IntN(1+r.IntN(900)), []string{"", "", "ations"}[r.IntN(3)])
			}
			all = append(all, b)
		}
		return all
	}
	d := &document.Document{Key: []byte(key), Score: r.Float64(), Values: make([]document.Value, 4)}
	if r.IntN(3) == 0 {
		d.Payload = []byte(strings.Repeat("p", r.IntN(200)))
	}
	for i := range d.Values {
		v := &d.Values[i]
		if v.Present = r.IntN(5) > 0; v.Present && i < 3 {
			v.Texts, v.Sort = texts(), document.SortValue{Kind: document.SortText, Text: fmt.Append(nil, r.Int())}
		} else if v.Present {
			v.Numbers = []float64{float64(r.IntN(50)), float64(r.IntN(50))}[:r.IntN(3)]
			v.Sort = document.SortValue{Kind: document.SortNumber, Number: r.Float64()}
		}
		if v.Present && r.IntN(9) == 0 {
			v.Sort = document.SortValue{Kind: document.SortNull}
		}
	}
	return d
}

// dump spells all that can be read of an index, with keys in place of numbers.
func dump(x *Index, s *schema.Schema) (lines []string) {
	for id, key := range x.All() {
		scanner := x.Column(s.Fields[3]).Scanner()
		lines = append(lines, fmt.Sprintf("%.20s %v %v %v %q %v %v %v", key, x.Lookup(key) == id, x.Measures(id), x.Payload(id) == nil,
			x.Payload(id), x.SortValue(id, s.Fields[0]), x.SortValue(id, s.Fields[3]), scanner.Values(id)))
	}
	for _, d := range []*Dictionary{x.Terms(), x.Tags(s.Fields[2]), x.dictionaries[missingFields]} {
		for name, t := range d.Ascend(nil) {
			line, r := fmt.Appendf(nil, "%s %d %v:", name, t.Docs(), d.Find(name) == t), t.Reader()
			for id := r.Seek(1); id != End; id = r.Seek(id + 1) {
				if frequency, fields, positions := r.Hit(); x.Live().Has(id) {
					line = fmt.Appendf(line, " %.20s %d %v %v", x.Key(id), frequency, fields, positions)
				}
			}
			lines = append(lines, string(line))
		}
	}
	set := make(Set, x.Limit()/64+1)
	x.Column(s.Fields[3]).Mark(set, Range{10, 20}, nil)
	for id, key := range x.All() {
		if set.Has(id) {
			lines = append(lines, string(key))
		}
	}
	stats := x.Stats()
	return append(lines, fmt.Sprint(stats.Docs, stats.Terms, stats.Records, stats.Tokens))
}

func TestAnIndexThatHasChangedIsLikeOneBuiltAfresh(t *testing.T) {
	s, r := testSchema(), rand.New(rand.NewPCG(1, 2))
	x, compactions := New(1), new(renumberings)
	x.Attach(&schema.Field{Index: 4}, compactions)
	type entry struct {
		order int
		doc   *document.Document
	}
	model := map[string]entry{}
	randomKey := func() string {
		n := r.IntN(400)
		return fmt.Sprint("key", n, strings.Repeat("x", n%7*n%3*600))
	}
	for step := range 8000 {
		key := randomKey()
		old, had := model[key]
		switch op := r.IntN(10); {
		case op == 0 || step/1000 == 5:
			if delete(model, key); x.Remove([]byte(key)) != had {
				t.Fatalf("step %d: Remove is wrong", step)
			}
		case op == 1:
			to := randomKey()
			if x.Rename([]byte(key), []byte(to)) != had {
				t.Fatalf("step %d: Rename is wrong", step)
			}
			if had {
				delete(model, key)
				old.doc.Key, model[to] = []byte(to), old
			}
		default:
			model[key] = entry{step, randomDocument(r, key)}
			x.Add(s, model[key].doc, &testRules)
		}
		if step%499 != 0 {
			continue
		}
		fresh := New(2)
		for _, e := range slices.SortedFunc(maps.Values(model), func(a, b entry) int { return a.order - b.order }) {
			fresh.Add(s, e.doc, &testRules)
		}
		got, want := dump(x, s), dump(fresh, s)
		for i := range want {
			if len(got) != len(want) || got[i] != want[i] {
				t.Fatalf("step %d: %d lines, want %d; got\n%s\nwant\n%s", step, len(got), len(want), got[min(i, len(got)-1)], want[i])
			}
		}
	}
	if *compactions < 3 {
		t.Errorf("only %d compactions were tried", *compactions)
	}
}

type renumberings int

func (*renumberings) Remove(DocID)       {}
func (n *renumberings) Size() int        { return 0 }
func (n *renumberings) Renumber([]DocID) { *n++ }

func TestRewritesDoNotGrowAnIndex(t *testing.T) {
	s, x, most := testSchema(), New(1), 0
	for i := range 20000 {
		d := document.Document{Key: fmt.Append(nil, i%10), Values: make([]document.Value, 4)}
		d.Values[0] = document.Value{Present: true, Texts: [][]byte{fmt.Append(nil, "same word", i)}}
		d.Values[3] = document.Value{Present: true, Numbers: []float64{float64(i)}}
		if x.Add(s, &d, &testRules); i%100 == 0 {
			stats := x.Stats()
			most = max(most, stats.Size())
		}
	}
	if most > 8*compactionSlack {
		t.Errorf("ten documents took %d bytes", most)
	}
}

func TestAReaderFindsEachTarget(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var p postings
	var docs []DocID
	for doc := DocID(1); len(docs) < 40*skipEvery; doc += 1 + DocID(r.IntN(1+r.IntN(300))) {
		docs = append(docs, doc)
		p.add(doc, appendBodyHead(nil, uint32(doc), Fields{}))
	}
	for _, stride := range []int{2, 200, 5000, 50000} {
		reader := p.reader()
		for target := DocID(1); ; target += DocID(r.IntN(stride)) {
			at, _ := slices.BinarySearch(docs, target)
			got, want := reader.Seek(target), End
			if at < len(docs) {
				want = docs[at]
			}
			if got == End && want == End {
				break
			}
			if frequency, _, _ := reader.Hit(); got != want || frequency != uint32(want) {
				t.Fatalf("stride %d: Seek(%d) = %d with frequency %d, want %d", stride, target, got, frequency, want)
			}
		}
	}
}

func TestStatsKnowTheSizesOfTheStructures(t *testing.T) {
	if term, doc := reflect.TypeFor[Term]().Size(), reflect.TypeFor[doc]().Size(); term != termSize || doc != docSize {
		t.Errorf("a term takes %d bytes and a document %d", term, doc)
	}
}

func TestASieveChoosesWhatTestingEachTermDoes(t *testing.T) {
	s, x, r := testSchema(), New(1), rand.New(rand.NewPCG(5, 6))
	spell := func(least int) (word []byte) {
		for range least + r.IntN(4) {
			word = append(word, 'a'+byte(r.IntN(12)))
		}
		return word
	}
	var tags []string
	skipped := false
	for round := range 150 {
		d := document.Document{Key: fmt.Append(nil, round), Values: make([]document.Value, 4)}
		for range r.IntN(1 + r.IntN(300)) {
			tag := spell(3)
			d.Values[2].Present, d.Values[2].Texts, tags = true, append(d.Values[2].Texts, tag), append(tags, string(tag))
		}
		x.Add(s, &d, &testRules)
		slices.Sort(tags)
		tags = slices.Compact(tags)
		prefix, piece, barren, tested := string(spell(0)), string(spell(1)), string(spell(1)), 0
		wanted := func(name string) bool { return strings.Contains(name, piece) && !strings.HasPrefix(name, barren) }
		var got []string
		for name := range x.Tags(s.Fields[2]).Select(Sieve{[]byte(prefix), []byte(piece), func(name []byte) (bool, []byte) {
			if tested++; strings.HasPrefix(string(name), barren) {
				return false, name[:len(barren)]
			}
			return wanted(string(name)), nil
		}}) {
			got = append(got, string(name))
		}
		want := slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return !strings.HasPrefix(tag, prefix) || !wanted(tag) })
		if !slices.Equal(got, want) {
			t.Fatalf("round %d, prefix %q, piece %q, barren %q: got %v, want %v", round, prefix, piece, barren, got, want)
		}
		skipped = skipped || prefix == "" && tested < len(tags)/4
	}
	if !skipped {
		t.Error("the grams never spared any work")
	}
}
