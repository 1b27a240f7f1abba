package highlight

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

const (
	// maxGap is how far apart, in tokens, two matches of one fragment may be.
	maxGap = 8
	// wordSize turns LEN into bytes.
	wordSize = 6
)

// A fragment is a run of matches that lie close together.
type fragment struct {
	matches []match
	score   float32 // the sum of the IDFs of its different terms
}

func (f fragment) start() int { return f.matches[0].start }
func (f fragment) end() int   { return f.matches[len(f.matches)-1].end }

// unmatched counts the tokens among its matches.
func (f fragment) unmatched() int {
	return f.matches[len(f.matches)-1].position - f.matches[0].position + 1 - len(f.matches)
}

func (m *Marker) divide() {
	m.parts = m.parts[:0]
	seenIn := append(m.best[:0], make([]int, len(m.Terms))...) // for each term, how many fragments there were when it was last counted
	for i, first := 0, 0; i < len(m.matches); i++ {
		if i == 0 || m.matches[i].position-m.matches[i-1].position > maxGap {
			m.parts, first = append(m.parts, fragment{}), i
		}
		f, term := &m.parts[len(m.parts)-1], m.matches[i].term
		if f.matches = m.matches[first : i+1]; seenIn[term] != len(m.parts) {
			f.score, seenIn[term] = f.score+float32(m.Terms[term].IDF), len(m.parts)
		}
	}
	m.best = seenIn
}

// appendSummary appends the best fragments in the order of the text, each with the words around it.
func (m *Marker) appendSummary(dst, value []byte, style Style) []byte {
	m.divide()
	m.best = m.best[:0]
	for i := range m.parts {
		m.best = append(m.best, i)
	}
	slices.SortStableFunc(m.best, func(a, b int) int { return cmp.Compare(m.parts[b].score, m.parts[a].score) })
	best := m.best[:min(len(m.best), style.Fragments)]
	slices.Sort(best)
	for n, i := range best {
		f, low, high := m.parts[i], 0, len(value)-1
		if n > 0 {
			low = m.parts[best[n-1]].end()
		}
		if n+1 < len(best) {
			high = m.parts[best[n+1]].start()
		}
		start, end := f.start(), f.end()
		if spare := style.Length - f.unmatched(); spare > 0 {
			reach := min(spare/2, len(value)) * wordSize
			start, end = widenBack(value, start, max(low, start-reach)), widen(value, end, min(high, end+reach))
		}
		from := len(dst)
		dst = append(squeeze(appendMarked(dst, value, start, end, f.matches, style), from), style.Separator...)
	}
	return dst
}

// widenBack returns the start of the first word after the one at limit, but no later than start.
func widenBack(value []byte, start, limit int) int {
	for limit < start && !text.IsSeparator(value[limit]) {
		limit++
	}
	for limit < start && text.IsSeparator(value[limit]) {
		limit++
	}
	return limit
}

// widen returns the end of the last word before the one at limit. If there is none after end, it takes one byte.
func widen(value []byte, end, limit int) int {
	if limit < end {
		return end
	}
	for limit > end && !text.IsSeparator(value[limit]) {
		limit--
	}
	for limit > end && text.IsSeparator(value[limit]) {
		limit--
	}
	return limit + 1
}

// appendOpening appends the first words of a value that has no match, or its first byte if it is one word.
func appendOpening(dst, value []byte, style Style) []byte {
	end := int(min(int64(len(value)), (int64(style.Length)*int64(style.Fragments)+1)*wordSize))
	for end > 1 && !text.IsSeparator(value[end-1]) && !text.IsSpace(value[end-1]) {
		end--
	}
	for end > 0 && text.IsSpace(value[end-1]) {
		end--
	}
	return squeeze(append(dst, value[:end]...), len(dst))
}

// squeeze makes each run of white space in b[from:] one space.
func squeeze(b []byte, from int) []byte {
	out := b[:from]
	for _, c := range b[from:] {
		if !text.IsSpace(c) {
			out = append(out, c)
		} else if len(out) == from || out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	return out
}
