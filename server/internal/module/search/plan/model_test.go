package plan

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes/geo"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

var (
	titleField = &schema.Field{Name: "title", Type: schema.Text, Weight: 2, NoStem: true}
	bodyField  = &schema.Field{Name: "body", Type: schema.Text, Index: 1, TextID: 65, Weight: 1, NoStem: true}
	tagField   = &schema.Field{Name: "tag", Type: schema.Tag, Index: 2, IndexMissing: true}
	countField = &schema.Field{Name: "count", Type: schema.Numeric, Index: 3}
	placeField = &schema.Field{Name: "place", Type: schema.Geo, Index: 4}
	testSchema = &schema.Schema{Fields: []*schema.Field{titleField, bodyField, tagField, countField, placeField}}
)

// A sample is a document as the model sees it.
type sample struct {
	key     string
	words   []string // the title's, and then the body's
	inTitle int
	tags    []string
	counts  []float64
	places  []document.Point
}

func (s *sample) document() *document.Document {
	joined := func(words []string) [][]byte { return [][]byte{[]byte(strings.Join(words, " "))} }
	var tags [][]byte
	for _, tag := range s.tags {
		tags = append(tags, []byte(tag))
	}
	return &document.Document{Key: []byte(s.key), Score: 1, Values: []document.Value{
		{Present: true, Texts: joined(s.words[:s.inTitle])}, {Present: true, Texts: joined(s.words[s.inTitle:])},
		{Present: tags != nil, Texts: tags}, {Present: true, Numbers: s.counts}, {Present: true, Points: s.places},
	}}
}

type generator struct{ *rand.Rand }

func (g generator) spell(letters string, least, most int) string {
	var word []rune
	for range least + g.IntN(most-least+1) {
		word = append(word, []rune(letters)[g.IntN(len([]rune(letters)))])
	}
	return string(word)
}

func (g generator) word() string { return g.spell("xyé", 1, 1+g.IntN(5)) }

func (g generator) point() document.Point {
	return document.Point{Lon: g.Float64()*4 - 2, Lat: g.Float64()*4 + 60}
}

func (g generator) sample(key string) *sample {
	s := &sample{key: key}
	for range g.IntN(10) {
		s.words = append(s.words, g.word())
	}
	s.inTitle = g.IntN(len(s.words) + 1)
	for range g.IntN(3) {
		s.tags = append(s.tags, g.spell("pq", 1, 4))
	}
	for range g.IntN(3) {
		s.counts, s.places = append(s.counts, float64(g.IntN(40))), append(s.places, g.point())
	}
	return s
}

func (g generator) pattern(letters string) *query.Node {
	n := query.New([]query.Kind{query.Term, query.Term, query.Term, query.Prefix, query.Suffix, query.Infix, query.Wildcard}[g.IntN(7)])
	if n.Kind == query.Wildcard {
		letters += "*?"
	}
	n.Text = g.spell(letters, 1, 1+g.IntN(4))
	return n
}

func (g generator) words() *query.Node {
	n := g.pattern("xyé")
	switch g.IntN(8) {
	case 0:
		n.Kind, n.Text, n.Distance = query.Fuzzy, g.spell("xyéz", 1, 7), 1+g.IntN(3)
	case 1:
		n = query.New(query.Union, g.words(), g.words())
	case 2:
		n.Fields = query.Mask{}.With(titleField.TextID)
	case 3:
		n.Fields = query.Mask{}.With(bodyField.TextID)
	}
	return n
}

func (g generator) query(depth int) *query.Node {
	var n *query.Node
	switch choice := g.IntN(7 + 6*min(depth, 1)); choice {
	case 0:
		n = query.New(query.Tag, g.pattern("pq"), g.pattern("pq"))
		n.Field = tagField
	case 1:
		n = query.New(query.Numeric)
		low := float64(g.IntN(40))
		n.Field, n.Range = countField, &query.Range{Min: low, Max: low + float64(g.IntN(1+g.IntN(40))), ExcludesMin: g.IntN(3) == 0, ExcludesMax: g.IntN(3) == 0}
	case 2:
		n = query.New(query.Geo)
		at := g.point()
		n.Field, n.Circle = placeField, &query.Circle{Longitude: at.Lon, Latitude: at.Lat, Radius: 1 + g.Float64()*150, Unit: "km"}
	case 3:
		n = query.New([]query.Kind{query.Missing, query.All, query.Keys, query.Nothing}[g.IntN(4)])
		n.Field, n.Keys = tagField, []string{fmt.Sprint(g.IntN(50)), fmt.Sprint(g.IntN(50)), "7"}
	case 4:
		n = query.New(query.Intersect)
		n.Slop, n.InOrder = g.IntN(4)-1, g.IntN(2) == 0
		for range 2 + g.IntN(2) {
			term := query.New(query.Term)
			term.Text = g.spell("xyé", 1, 2)
			n.Children = append(n.Children, term)
		}
	case 5, 6:
		n = g.words()
	case 7, 8:
		n = query.New([]query.Kind{query.Not, query.Optional}[choice-7], g.query(depth-1))
	default:
		n = query.New([]query.Kind{query.Intersect, query.Union}[choice%2])
		for range 2 + g.IntN(2) + choice/12*g.IntN(2)*g.IntN(2)*24 {
			n.Children = append(n.Children, g.query(depth-1))
		}
	}
	return n
}

func edits(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		next := []int{i + 1}
		for j := range b {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			next = append(next, min(row[j]+change, row[j+1]+1, next[j]+1))
		}
		row = next
	}
	return row[len(b)]
}

// A model tests documents one by one. It remembers which words fit which patterns, only to be quick.
type model map[*query.Node]func(string) bool

func (m model) fits(n *query.Node) func(string) bool {
	if m[n] != nil {
		return m[n]
	}
	expression := map[query.Kind]string{
		query.Term: n.Text, query.Prefix: n.Text + ".*", query.Suffix: ".*" + n.Text, query.Infix: ".*" + n.Text + ".*",
		query.Wildcard: strings.NewReplacer("*", ".*", "?", ".").Replace(n.Text),
	}[n.Kind]
	fits, known := regexp.MustCompile("^"+expression+"$").MatchString, map[string]bool{}
	if n.Kind == query.Fuzzy {
		fits = func(word string) bool {
			term, sought, couldBe := []rune(word), []rune(n.Text), false
			for i := range sought {
				couldBe = couldBe || edits(term, sought[:i]) <= n.Distance
			}
			return edits(term, sought) <= n.Distance || couldBe && edits(term[:len(term)-1], sought) <= n.Distance
		}
	}
	m[n] = func(word string) bool {
		if _, ok := known[word]; !ok {
			known[word] = fits(word)
		}
		return known[word]
	}
	return m[n]
}

// near tries every way to choose a position for each of the terms that are left.
func near(n *query.Node, s *sample, chosen []int) bool {
	// Two terms may share a position, but in order that does not make up for an earlier gap.
	if k := len(chosen) - 1; n.InOrder && n.Slop >= 0 && k > 0 && chosen[k]-chosen[0]-k > n.Slop {
		return false
	}
	if len(chosen) == len(n.Children) {
		first, last := slices.Min(chosen), slices.Max(chosen)
		if n.InOrder && !slices.IsSorted(chosen) || !n.InOrder && first == last {
			return false
		}
		return n.Slop < 0 || last-first-(len(chosen)-1) <= n.Slop
	}
	for at, word := range s.words {
		if word == n.Children[len(chosen)].Text && near(n, s, append(chosen, at)) {
			return true
		}
	}
	return false
}

func (m model) matches(n *query.Node, s *sample) bool {
	switch n.Kind {
	case query.Nothing:
		return false
	case query.All, query.Optional:
		return true
	case query.Not:
		return !m.matches(n.Children[0], s)
	case query.Union:
		return slices.ContainsFunc(n.Children, func(child *query.Node) bool { return m.matches(child, s) })
	case query.Intersect:
		if n.Slop >= 0 || n.InOrder {
			return near(n, s, nil)
		}
		return !slices.ContainsFunc(n.Children, func(child *query.Node) bool { return !m.matches(child, s) })
	case query.Tag:
		return slices.ContainsFunc(n.Children, func(child *query.Node) bool { return slices.ContainsFunc(s.tags, m.fits(child)) })
	case query.Missing:
		return s.tags == nil
	case query.Keys:
		return slices.Contains(n.Keys, s.key)
	case query.Numeric:
		r := n.Range
		return slices.ContainsFunc(s.counts, func(v float64) bool {
			return (v > r.Min || v == r.Min && !r.ExcludesMin) && (v < r.Max || v == r.Max && !r.ExcludesMax)
		})
	case query.Geo:
		return slices.ContainsFunc(s.places, func(p document.Point) bool {
			return geo.PointOf(geo.Point(p).Score()).Distance(geo.Point{Lon: n.Circle.Longitude, Lat: n.Circle.Latitude}) <= n.Circle.Meters()
		})
	}
	return n.Fields.Has(titleField.TextID) && slices.ContainsFunc(s.words[:s.inTitle], m.fits(n)) ||
		n.Fields.Has(bodyField.TextID) && slices.ContainsFunc(s.words[s.inTitle:], m.fits(n))
}

func TestAPlanFindsWhatTestingEachDocumentFinds(t *testing.T) {
	var p Plan
	some := 0
	for seed, keys := range []int{3, 30, 600} {
		g, x := generator{rand.New(rand.NewPCG(uint64(seed), 0))}, index.New(1)
		var samples []*sample
		for round := range 700 {
			for range 1 + keys/100 {
				s := g.sample(fmt.Sprint(g.IntN(keys)))
				samples = slices.DeleteFunc(samples, func(old *sample) bool { return old.key == s.key })
				if g.IntN(8) == 0 {
					x.Remove([]byte(s.key))
				} else {
					samples = append(samples, s)
					x.Add(testSchema, s.document(), &index.Rules{})
				}
			}
			q, m := g.query(g.IntN(3)), model{}
			var got, want []string
			for _, s := range samples {
				if m.matches(q, s) {
					want = append(want, s.key)
				}
			}
			if err := p.Build(x, testSchema, q, &Options{Scorer: Scorer(round % 7), TanhFactor: 4, MaxExpansions: 1000}); err != nil {
				t.Fatal(err)
			}
			for p.Next() {
				got = append(got, string(x.Key(p.Doc)))
				if plain, explained := p.Score(nil), p.Score(new(Explanation)); cmp.Compare(plain, explained) != 0 || plain < 0 {
					t.Fatalf("seed %d, round %d: a score is %v, and %v when explained", seed, round, plain, explained)
				}
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, round %d, %+v:\ngot  %v\nwant %v", seed, round, q, got, want)
			}
			if len(want) > 0 && len(want) < len(samples) {
				some++
			}
		}
	}
	if some < 700 {
		t.Errorf("only %d queries told documents apart", some)
	}
}
