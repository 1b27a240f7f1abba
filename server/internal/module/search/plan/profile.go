package plan

import (
	"strconv"
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
)

// A tally is what one node has done.
type tally struct {
	time  time.Duration
	reads int
}

func (p *Plan) timedAdvance(n *node, target index.DocID) index.DocID {
	start := time.Now()
	doc := p.advance(n, target)
	if n.tally.time += time.Since(start); n.hit == doc && doc != index.End {
		n.tally.reads++
	}
	return doc
}

// A Profile is what FT.PROFILE says of one node, which Redis calls an iterator.
type Profile struct {
	Type string
	// Label is "Term", "Field" or "Query type" if there is a Detail. Raw says that Detail may have any bytes.
	Label, Detail string
	Raw           bool
	Time          time.Duration // with its children's
	Reads         int           // how many documents it has found
	Estimate      int           // or -1
	Mode          string        // of a vector search
	Children      []Profile
	OneChild      bool // it is of a type that never has more
	Expansion     bool // its children are the terms of a prefix or the like, or tags
}

// Profile describes the plan, which was built with Options.Profile, and its work so far.
func (p *Plan) Profile() Profile { return p.root.profile() }

var typeNames = [...]string{
	nothing: "EMPTY", everything: "WILDCARD", word: "TEXT", tag: "TAG", missing: "MISSING", numbers: "NUMERIC",
	listed: "ID-LIST-SORTED", intersection: "INTERSECT", union: "UNION", negation: "NOT", option: "OPTIONAL",
}

func (n *node) profile() Profile {
	r, q := Profile{Type: typeNames[n.kind], Time: n.tally.time, Reads: n.tally.reads, Estimate: -1}, n.source
	spell := func(f float64) string { return strconv.FormatFloat(f, 'g', 6, 64) }
	switch n.kind {
	case word, tag:
		r.Label, r.Detail, r.Raw, r.Estimate = "Term", string(n.name), true, n.estimate
	case missing:
		r.Label, r.Detail, r.Raw, r.Estimate = "Field", string(n.name), true, n.estimate
	case numbers:
		if r.Label, r.Estimate = "Term", n.estimate; q.Kind == query.Geo {
			centre := spell(q.Circle.Longitude) + "," + spell(q.Circle.Latitude)
			r.Type, r.Detail = "GEO", centre+" - "+centre
		} else {
			r.Detail = spell(q.Range.Min) + " - " + spell(q.Range.Max)
		}
	case union:
		r.Label, r.Detail, r.Expansion = "Query type", "UNION", q.Kind != query.Union
		switch q.Kind {
		case query.Tag:
			r.Detail = "TAG"
		case query.Prefix, query.Suffix, query.Infix:
			r.Detail = "PREFIX - " + q.Text
		case query.Wildcard:
			r.Detail = "WILDCARD - " + q.Text
		case query.Geo:
			r.Detail = "GEO"
		case query.Fuzzy:
			r.Detail = "FUZZY - " + q.Text
		}
	case negation, option:
		r.OneChild = true
	}
	for _, child := range n.children {
		r.Children = append(r.Children, child.profile())
	}
	if n.kind != nothing && (q.Kind == query.Vector || q.Kind == query.Shape) {
		n.profileSimilar(&r)
	}
	return r
}
