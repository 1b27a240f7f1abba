package differential

import (
	"slices"
	"strings"
)

// shortestPrefix cuts an episode after the step that makes it differ.
func shortestPrefix(e episode, differs func(episode) bool) episode {
	all, good, bad := e.steps, 0, len(e.steps)
	for bad-good > 1 {
		middle := (good + bad) / 2
		if e.steps = all[:middle]; differs(e) {
			bad = middle
		} else {
			good = middle
		}
	}
	e.steps = all[:bad]
	return e
}

// shrink removes all that it can from an episode that differs, keeping its last step.
func shrink(e episode, differs func(episode) bool) episode {
	try := func(change func(*episode)) bool {
		smaller := e
		smaller.steps = slices.Clone(e.steps)
		change(&smaller)
		if !differs(smaller) {
			return false
		}
		e = smaller
		return true
	}
	for size := len(e.steps) / 2; size > 0; size /= 2 {
		for end := len(e.steps) - 1; end > 0; end -= size {
			try(func(e *episode) { e.steps = slices.Delete(e.steps, max(0, end-size), end) })
		}
	}
	try(func(e *episode) { e.tiny = false })
	try(func(e *episode) { e.resp3 = [roles]bool{} })
	try(func(e *episode) { e.crossRestore = false })
	for i := range e.steps {
		if e.steps[i].calls[0].isCheckpoint() {
			continue
		}
		for size := len(e.steps[i].calls) / 2; size > 1; size /= 2 {
			for end := len(e.steps[i].calls); end > size; end -= size {
				try(func(e *episode) { e.steps[i].calls = slices.Delete(slices.Clone(e.steps[i].calls), end-size, end) })
			}
		}
		for j := len(e.steps[i].calls) - 1; j >= 0 && len(e.steps[i].calls) > 1; j-- {
			try(func(e *episode) { e.steps[i].calls = slices.Delete(slices.Clone(e.steps[i].calls), j, j+1) })
		}
		if !slices.ContainsFunc(e.steps[i].calls, mayBlock) {
			try(func(e *episode) { e.steps[i].multi, e.steps[i].script = false, "" })
		}
	}
	return e
}

// mayBlock errs on the safe side: it only keeps a call inside its MULTI or script.
func mayBlock(c call) bool {
	return strings.HasPrefix(c.name, "b") || strings.HasPrefix(c.name, "xread") || strings.HasPrefix(c.name, "wait")
}
