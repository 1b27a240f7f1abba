package shape

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

func TestAFieldFollowsItsDocuments(t *testing.T) {
	f := &schema.Field{Type: schema.GeoShape, Flat: true}
	x, s := index.New(1), &schema.Schema{Fields: []*schema.Field{f}}
	for i := range 1000 {
		doc := x.Add(s, &document.Document{Key: fmt.Append(nil, i%10), Payload: make([]byte, 500)}, &index.Rules{})
		if err := Add(x, f, doc, fmt.Appendf(nil, "POLYGON((%d 1, %[1]d.5 1, %[1]d 2))", i)); err != nil {
			t.Fatal(err)
		}
	}
	x.Remove([]byte("1"))
	docs, err := Find(x, f, &query.Geometry{Relation: query.Within, WKT: "POLYGON((0 0, 0 3, 994 3, 994 0))"})
	var keys string
	for _, doc := range docs {
		keys += string(x.Key(doc))
	}
	if field := Of(x, f); keys != "023" || err != nil || len(field.entries) > 200 || field.Size() != 9*field.entries[len(field.entries)-1].size() {
		t.Errorf("found %q, %v, among %d entries of %d bytes", keys, err, len(field.entries), field.Size())
	}
}

func TestAShapeOfTooManyPointsIsRefused(t *testing.T) {
	for _, part := range []string{"1 2,", ")("} {
		if _, err := parse("POLYGON(("+strings.Repeat(part, MaxPoints)+"))", true); err == nil || !strings.Contains(err.Error(), "at most") {
			t.Errorf("with many of %q the error is %v", part, err)
		}
	}
}

func FuzzShapes(f *testing.F) {
	f.Add("POLYGON((0 0,0 9,9 9,9 0),(1 1,2 1,2 2))", "POINT(1 1)", true)
	f.Add("POLYGON((0 80,120 80,-120 80))", "POLYGON((170 0,-170 0,-170 90))", false)
	f.Add("POINT M EMPTY", "POLYGON((1e308 0,-1e308 1,0 1e308))", true)
	f.Fuzz(func(t *testing.T, stored, asked string, flat bool) {
		field, x := &schema.Field{Type: schema.GeoShape, Flat: flat}, index.New(1)
		doc := x.Add(&schema.Schema{}, &document.Document{Key: []byte("k")}, &index.Rules{})
		if Add(x, field, doc, []byte(stored)) != nil {
			return
		}
		matches := func(r query.Relation) bool {
			docs, _ := Find(x, field, &query.Geometry{Relation: r, WKT: asked})
			return docs != nil
		}
		if meets := matches(query.Intersects); meets && matches(query.Disjoint) || !meets && (matches(query.Within) || matches(query.Contains)) {
			t.Errorf("the relations of %q to %q contradict one another", stored, asked)
		}
	})
}

func TestOutlinesThatCrossNeedNoOverlay(t *testing.T) {
	star := func(x, reach float64) figure {
		const points = 200
		var r ring
		for i := range points + 1 {
			sin, cos := math.Sincos(2 * math.Pi * float64(i%points) / points)
			radius := 1 + float64(i%2)*reach
			r = append(r, point{X: x + radius*cos, Y: radius * sin})
		}
		return figureOf(shape{r})
	}
	a, b := star(10, 20), star(0, 40)
	if n := testing.AllocsPerRun(1, func() {
		if a.lies(query.Within, b) {
			t.Error("it is within")
		}
	}); n > 2000 {
		t.Errorf("%v allocations", n)
	}
	if !b.lies(query.Within, b) {
		t.Error("a shape is not within itself")
	}
}

// wheel spells a ring around the origin, every other point of which lies further out by reach.
func wheel(points int, radius, reach float64) string {
	var spelled []string
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(points))
		length := radius + float64(i%2)*reach
		spelled = append(spelled, fmt.Sprint(length*cos, length*sin))
	}
	return "(" + strings.Join(spelled, ",") + ")"
}

func TestACrowdedShapeIsRefused(t *testing.T) {
	var holes string
	for i := range 1000 {
		holes += fmt.Sprintf(",(%v 0,%[1]v 1,%v 0)", float64(i)/100, (float64(i)+0.5)/100)
	}
	for name, c := range map[string]struct {
		rings string
		want  error
	}{
		"spikes":                       {wheel(30_000, 1, 50), errCrowded},
		"many holes in a long outline": {wheel(30_000, 50, 0) + holes, errCrowded},
		"few spikes":                   {wheel(1000, 1, 50), nil},
		"a long outline":               {wheel(30_000, 50, 0), nil},
		"many holes":                   {wheel(100, 50, 0) + holes, nil},
	} {
		for _, flat := range []bool{true, false} {
			if _, err := parse("POLYGON("+c.rings+")", flat); err != c.want {
				t.Errorf("%s, flat %v: got %v, want %v", name, flat, err, c.want)
			}
		}
	}
}

func TestShapesThatCrowdOneAnotherAreRefused(t *testing.T) {
	f, x := &schema.Field{Type: schema.GeoShape, Flat: true}, index.New(1)
	doc := x.Add(&schema.Schema{}, &document.Document{Key: []byte("k")}, &index.Rules{})
	// The box of each long edge of a slanting comb holds all of a small circle.
	comb := "POLYGON((3000 -2000"
	for i := range 500 {
		comb += fmt.Sprintf(",%d -1000,%d 1000", 10-2*i+1000, -2*i-990)
	}
	if err := Add(x, f, doc, []byte(comb+",-2000 -2000))")); err != nil {
		t.Fatal(err)
	}
	if _, err := Find(x, f, &query.Geometry{Relation: query.Intersects, WKT: "POLYGON(" + wheel(30_000, 1, 0) + ")"}); err == nil || !strings.Contains(err.Error(), "comparisons") {
		t.Errorf("got %v", err)
	}
}

func TestOddCoordinatesDoNotMultiplyThePieces(t *testing.T) {
	for _, odd := range []ring{{{X: math.NaN()}, {}}, {{X: 1e308}, {X: -1e308}}} {
		s := shape{slices.Repeat(ring{{X: 0, Y: 1}, {X: 170, Y: 2}}, 500), odd}
		if n := len(s[0].onMap(s.step())); n > 2*mostPieces {
			t.Errorf("beside %v, a ring has %d pieces", odd, n)
		}
	}
}
