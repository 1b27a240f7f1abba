package timeseries

import (
	"slices"
	"strings"
)

// A Matcher picks the series that have a label with one of some values.
type Matcher struct {
	Label    string
	Values   []string // in order, and distinct
	AnyValue bool     // in place of Values
	Negated  bool     // it picks the others
}

// Selects reports whether m lists values that a series must have, as one of a query's matchers must.
func (m *Matcher) Selects() bool { return !m.Negated && !m.AnyValue }

// Matches reports whether m picks a series with these labels.
func (m *Matcher) Matches(labels Labels) bool {
	for name, value := range labels.matched {
		if name == m.Label {
			if _, listed := slices.BinarySearch(m.Values, value); listed || m.AnyValue {
				return !m.Negated
			}
		}
	}
	return m.Negated
}

// matched yields the labels as filters see them, which in Redis is up to any NUL.
func (l Labels) matched(yield func(name, value string) bool) {
	for name, value := range l.All {
		name, _, _ = strings.Cut(name, "\x00")
		if value, _, _ = strings.Cut(value, "\x00"); !yield(name, value) {
			return
		}
	}
}

// An Index finds keys by their labels. Its zero value is empty.
type Index struct {
	byKey    map[string]*indexed
	postings map[label]*posting
}

type label struct{ name, value string }

type indexed struct {
	key    string
	labels Labels
	gone   bool
}

// A posting is the keys that have one label. Those that are gone are swept out once they are the greater part.
type posting struct {
	members []*indexed
	live    int
	sorted  bool
}

// Set records the labels of a key. A key with none, or no series, is left out. It costs O(labels), amortised.
func (x *Index) Set(key []byte, labels Labels) {
	old := x.byKey[string(key)]
	if old == nil && labels == "" || old != nil && old.labels == labels {
		return
	}
	if old != nil {
		x.remove(old)
	}
	if labels == "" {
		return
	}
	if x.byKey == nil {
		x.byKey, x.postings = map[string]*indexed{}, map[label]*posting{}
	}
	added := &indexed{key: string(key), labels: labels}
	x.byKey[added.key] = added
	for name, value := range labels.matched {
		p := x.postings[label{name, value}]
		if p == nil {
			p = new(posting)
			x.postings[label{name, value}] = p
		}
		p.members, p.live, p.sorted = append(p.members, added), p.live+1, false
	}
}

func (x *Index) remove(old *indexed) {
	old.gone = true
	delete(x.byKey, old.key)
	for name, value := range old.labels.matched {
		p := x.postings[label{name, value}]
		if p.live--; p.live == 0 {
			delete(x.postings, label{name, value})
		} else if p.live < len(p.members)/2 {
			p.members = slices.Clone(slices.DeleteFunc(p.members, func(m *indexed) bool { return m.gone }))
		}
	}
}

// Find appends the keys that all the matchers pick, in order. It costs by the fewest keys that any one of them selects.
func (x *Index) Find(keys []string, matchers []Matcher) []string {
	var narrowest *Matcher
	fewest := 0
	for i := range matchers {
		if m := &matchers[i]; m.Selects() {
			if n := x.count(m); narrowest == nil || n < fewest {
				narrowest, fewest = m, n
			}
		}
	}
	if fewest == 0 {
		return keys
	}
	start := len(keys)
	for _, value := range narrowest.Values {
		for _, member := range x.postings[label{narrowest.Label, value}].inOrder() {
			picked := !member.gone
			for i := 0; picked && i < len(matchers); i++ {
				picked = &matchers[i] == narrowest || matchers[i].Matches(member.labels)
			}
			if picked {
				keys = append(keys, member.key)
			}
		}
	}
	if len(narrowest.Values) > 1 {
		slices.Sort(keys[start:])
	}
	return keys[:start+len(slices.Compact(keys[start:]))]
}

func (x *Index) count(m *Matcher) (n int) {
	for _, value := range m.Values {
		if p := x.postings[label{m.Label, value}]; p != nil {
			n += p.live
		}
	}
	return n
}

func (p *posting) inOrder() []*indexed {
	if p == nil {
		return nil
	}
	if !p.sorted {
		slices.SortFunc(p.members, func(a, b *indexed) int { return strings.Compare(a.key, b.key) })
		p.sorted = true
	}
	return p.members
}
