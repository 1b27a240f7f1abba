package find

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/plan"
)

// The stages of FT.SEARCH's ranking.
const (
	finding = iota
	scoring
	normalizing
	keying
	sorting
	stages
)

// A stopwatch shares out the time among the stages, if there is a profile.
type stopwatch struct {
	profile *Profile
	spent   [stages]time.Duration
}

func (w *stopwatch) lap(stage int) {
	if w.profile != nil {
		w.spent[stage] += w.profile.Lap()
	}
}

func (s *search) reportRanking(w *stopwatch, scored bool) {
	pr := s.profile
	if pr == nil {
		return
	}
	pr.Iterators, pr.Warnings = s.plan.Profile(), s.warnings
	pr.Step("Index", w.spent[finding], s.total)
	if len(s.plan.Yields) > 0 {
		pr.Step("Metrics Applier", 0, s.total)
	}
	if scored {
		pr.Step("Scorer", w.spent[scoring], s.total)
		if s.Plan.Scorer == plan.BM25StdNorm {
			pr.Step("Score Max Normalizer", w.spent[normalizing], s.total)
		}
	}
	if s.content.readsKeys() {
		pr.Step(Loader, w.spent[keying], s.total)
	} else {
		w.spent[sorting] += w.spent[keying]
	}
	switch {
	case s.countOnly:
		pr.Step("Counter", w.spent[sorting], 1)
	case s.ranking.inOrder:
		pr.Step("Pager/Limiter", w.spent[sorting], len(s.page()))
	default:
		if pr.Step("Sorter", w.spent[sorting], len(s.ranking.hits)); s.offset > 0 {
			pr.Step("Pager/Limiter", 0, len(s.page()))
		}
	}
}
