package pipeline

// FT.HYBRID loads its rows before it merges them, and its scores lie among the loaded columns. So it builds a
// pipeline in parts: BuildLoads, Merge and Build, with the columns that it gives in between.

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// GiveAs is Give for a column that may have no name. It then takes a hidden one, which no request can spell.
func (p *Pipeline) GiveAs(name *string, hidden string) int {
	if name != nil {
		return p.Give(*name)
	}
	p.begin()
	return p.table.hide("\x00" + hidden)
}

// SortsFirst reports whether the first SORTBY or LIMIT has a SORTBY.
func (s *Steps) SortsFirst() bool {
	for _, step := range s.list {
		if a, ok := step.(*arrange); ok {
			return len(a.keys) > 0
		}
	}
	return false
}

// Has reports whether there is a column of that name.
func (p *Pipeline) Has(name string) bool { return p.table.find(name) >= 0 }

// BuildLoads adds the LOADs of FT.HYBRID's steps. With none, it loads the key and makes a column for the score.
func (p *Pipeline) BuildLoads(s *Steps) error {
	b, loads := builder{Pipeline: p, steps: s}, s.loads
	if loads == nil {
		loads = []*load{{fields: words.Cursor{[]byte("@" + KeyProperty)}}}
	}
	for _, l := range loads {
		if err := l.build(&b); err != nil {
			return err
		}
	}
	if s.loads == nil {
		p.Give(ScoreProperty)
	}
	return nil
}

// Loads names the stages that BuildLoads has added to a Timed pipeline, whose time counts as Merge's.
func (p *Pipeline) Loads() []string { return p.loads }

// Claim is Give if there is a column of that name. Otherwise it returns -1.
func (p *Pipeline) Claim(name string) int {
	if !p.Has(name) {
		return -1
	}
	return p.Give(name)
}

// Merge ends the loading, and puts the rows in the order of a column, which it returns for the source to fill in.
func (p *Pipeline) Merge() int {
	place := p.GiveAs(nil, "place")
	for i := 1; i < len(p.timers); i++ {
		p.loads = append(p.loads, p.timers[i].name)
	}
	p.table.merged, p.table.sorted, p.timers = true, true, nil
	p.add("Hybrid Merger", &sorter{Pipeline: p, from: p.last, ranking: ranking{keys: []sortKey{{column: place}}, size: math.MaxInt}})
	return place
}
