package index

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A Column holds the numbers of one numeric field, or the geohashes of one geo field. A nil one is empty.
//
// The values lie in the order of their documents, so a write only appends, and a query that has few candidates
// looks each one up. For a query that starts from a range, byValue orders all but the latest values. Such a query
// scans those, and orders them too when they have grown many.
type Column struct {
	docs     []DocID // removed ones included; one with several values is repeated
	values   []float64
	byValue  []place
	repeats  int       // in docs
	bounds   Range     // of the values
	distinct []float64 // the first fewValues of them
}

const fewValues = 16

// A place is an index into a column's docs and values.
type place uint32

// A Range is the numbers from Min to Max, both included.
type Range struct{ Min, Max float64 }

// Has reports whether the range holds a number.
func (r Range) Has(value float64) bool { return r.Min <= value && value <= r.Max }

func (c *Column) add(doc DocID, value float64) {
	if len(c.values) == 0 {
		c.bounds = Range{value, value}
	} else if c.docs[len(c.docs)-1] == doc {
		c.repeats++
	}
	c.bounds = Range{min(c.bounds.Min, value), max(c.bounds.Max, value)}
	c.docs, c.values = append(c.docs, doc), append(c.values, value)
	if len(c.distinct) < fewValues && !slices.Contains(c.distinct, value) {
		c.distinct = append(c.distinct, value)
	}
}

// Overlaps reports whether a range meets that from the least value to the greatest, those of removed documents included.
func (c *Column) Overlaps(r Range) bool {
	return len(c.values) > 0 && r.Min <= c.bounds.Max && c.bounds.Min <= r.Max
}

// Len counts the documents that have a value, removed ones included.
func (c *Column) Len() int { return len(c.docs) - c.repeats }

// Split reports whether there are enough different values that Redis would not keep them all in one range.
func (c *Column) Split() bool { return len(c.distinct) == fewValues }

func (c *Column) compare(a, b place) int {
	return cmp.Or(cmp.Compare(c.values[a], c.values[b]), cmp.Compare(a, b))
}

// ordered returns the part of byValue that lies in a range.
func (c *Column) ordered(r Range) []place {
	if n := len(c.byValue); len(c.values)-n > n/128+64 {
		added := make([]place, len(c.values)-n)
		for i := range added {
			added[i] = place(n + i)
		}
		slices.SortFunc(added, c.compare)
		c.merge(added)
	}
	in := c.byValue
	in = in[sort.Search(len(in), func(i int) bool { return c.values[in[i]] >= r.Min }):]
	return in[:sort.Search(len(in), func(i int) bool { return c.values[in[i]] > r.Max })]
}

// merge adds some sorted places to byValue. It compares O(len(added)) times a logarithm, and otherwise only moves memory.
func (c *Column) merge(added []place) {
	kept, all := len(c.byValue), append(c.byValue, added...)
	for i := len(added) - 1; i >= 0; i-- {
		at := sort.Search(kept, func(j int) bool { return c.compare(all[j], added[i]) > 0 })
		copy(all[at+i+1:], all[at:kept])
		all[at+i], kept = added[i], at
	}
	c.byValue = all
}

// Extreme returns a range that has at least the n least values, or the n greatest. It reports false if that would
// be most of them.
func (c *Column) Extreme(n int, greatest bool) (Range, bool) {
	if c == nil {
		return Range{}, false
	}
	r := Range{math.Inf(-1), math.Inf(1)}
	switch all := c.ordered(r); {
	case n >= len(all)/2:
		return r, false
	case greatest:
		r.Min = c.values[all[len(all)-1-n]]
	default:
		r.Max = c.values[all[n]]
	}
	return r, true
}

// Count counts the values in a range, those of removed documents included.
func (c *Column) Count(r Range) int {
	if c == nil {
		return 0
	}
	n := len(c.ordered(r))
	for _, value := range c.values[len(c.byValue):] {
		if r.Has(value) {
			n++
		}
	}
	return n
}

// Mark adds to a set the documents that have a value in a range, removed ones included.
// Unless it is nil, accept has the last word on each value.
func (c *Column) Mark(set Set, r Range, accept func(float64) bool) {
	if c == nil {
		return
	}
	for _, at := range c.ordered(r) {
		if accept == nil || accept(c.values[at]) {
			set.Add(c.docs[at])
		}
	}
	for at := len(c.byValue); at < len(c.values); at++ {
		if value := c.values[at]; r.Has(value) && (accept == nil || accept(value)) {
			set.Add(c.docs[at])
		}
	}
}

// A Scanner looks up the values of documents in rising order.
type Scanner struct {
	docs   []DocID
	values []float64
}

// Scanner returns a scanner that stands before the first document.
func (c *Column) Scanner() Scanner {
	if c == nil {
		return Scanner{}
	}
	return Scanner{c.docs, c.values}
}

// Values returns the values of a document that is not before the last one asked for.
func (s *Scanner) Values(doc DocID) []float64 {
	docs := s.docs
	if len(docs) == 0 || docs[0] > doc {
		return nil
	}
	// The guess is right if each document on the way has one value.
	at := int(doc - docs[0])
	if at >= len(docs) || docs[at] != doc || at > 0 && docs[at-1] == doc {
		at = gallop(docs, doc)
	}
	end := at
	for end < len(docs) && docs[end] == doc {
		end++
	}
	s.docs, s.values = docs[at:], s.values[at:]
	return s.values[:end-at]
}

// gallop returns the place of the first document at or after target, in time that follows the logarithm of that place.
func gallop(docs []DocID, target DocID) int {
	high := 1
	for high < len(docs) && docs[high] < target {
		high *= 2
	}
	at, _ := slices.BinarySearch(docs[high/2:min(high, len(docs))], target)
	return high/2 + at
}

func (c *Column) renumber(numbers []DocID) {
	n := 0
	places := make([]place, len(c.byValue))
	for at, doc := range c.docs {
		if at < len(places) {
			places[at] = place(n)
		}
		if numbers[doc] != 0 {
			n++
		}
	}
	kept := c.byValue[:0]
	for _, at := range c.byValue {
		if numbers[c.docs[at]] != 0 {
			kept = append(kept, places[at])
		}
	}
	fresh := Column{docs: make([]DocID, 0, n), values: make([]float64, 0, n), byValue: slices.Clone(kept)}
	for at, doc := range c.docs {
		if numbers[doc] != 0 {
			fresh.add(numbers[doc], c.values[at])
		}
	}
	*c = fresh
}

func (c *Column) size() int { return 4*cap(c.docs) + 8*cap(c.values) + 4*cap(c.byValue) }
