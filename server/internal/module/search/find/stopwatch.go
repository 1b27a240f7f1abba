package find

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/plan"
)

// A Stage is a part of the work on each match.
type Stage int

// The stages.
const (
	Finding Stage = iota
	Yielding
	Scoring
	Normalizing
	Keying
	Sorting
	Other // which is not reported
	stages
)

// A Stopwatch shares out the time among the stages, if there is a profile.
type Stopwatch struct {
	Profile *Profile
	Spent   [stages]time.Duration
}

// Lap gives a stage the time since the last lap.
func (w *Stopwatch) Lap(stage Stage) {
	if w.Profile != nil {
		w.Spent[stage] += w.Profile.Lap()
	}
}

// ReportMatching adds the steps that every query begins with, given whether its matches have distances and scores.
func (w *Stopwatch) ReportMatching(matches int, yields, scored bool) {
	w.Profile.Step("Index", w.Spent[Finding], matches)
	if yields {
		w.Profile.Step("Metrics Applier", w.Spent[Yielding], matches)
	}
	if scored {
		w.Profile.Step("Scorer", w.Spent[Scoring], matches)
	}
}

func (s *search) reportRanking(w *Stopwatch, scored bool) {
	pr := s.profile
	if pr == nil {
		return
	}
	pr.Iterators, pr.Warnings = s.plan.Profile(), s.warnings
	w.ReportMatching(s.total, len(s.plan.Yields) > 0, scored)
	if scored && s.Plan.Scorer == plan.BM25StdNorm {
		pr.Step("Score Max Normalizer", w.Spent[Normalizing], s.total)
	}
	if s.content.readsKeys() {
		pr.Step(Loader, w.Spent[Keying], s.total)
	} else {
		w.Spent[Sorting] += w.Spent[Keying]
	}
	switch {
	case s.countOnly:
		pr.Step("Counter", w.Spent[Sorting], 1)
	case s.ranking.inOrder:
		pr.Step("Pager/Limiter", w.Spent[Sorting], len(s.page()))
	default:
		if pr.Step("Sorter", w.Spent[Sorting], len(s.ranking.hits)); s.offset > 0 {
			pr.Step("Pager/Limiter", 0, len(s.page()))
		}
	}
}
