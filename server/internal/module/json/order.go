package json

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
)

// sortInnermostFirst sorts the indexes of some matches, so that adding or removing elements moves no match that is yet to
// come: the items of a container before the container, and later elements before earlier ones. It must be Redis's very
// order, which shows in how an object's members end up, and in the one result that a legacy path gives.
func sortInnermostFirst(order []int, matches []jsonpath.Match) {
	if len(order) > 1 {
		slices.Reverse(order) // which nearly sorts the elements of an array
		slices.SortFunc(order, func(i, j int) int { return cmp.Or(compareLocations(matches[i].At, matches[j].At), i-j) })
	}
}

// outermost returns, in that order, the indexes of the matches that lie within no others.
func (r *request) outermost(matches []jsonpath.Match) []int {
	r.order = r.order[:0]
	for i := range matches {
		r.order = append(r.order, i)
	}
	order := r.order
	sortInnermostFirst(order, matches)
	kept := len(order)
	for k := len(order) - 1; k >= 0; k-- {
		if kept == len(order) || !within(matches[order[k]].At, matches[order[kept]].At) {
			kept--
			order[kept] = order[k]
		}
	}
	return order[kept:]
}

func within(inner, outer json.Location) bool {
	return len(inner) > len(outer) && slices.EqualFunc(inner[:len(outer)], outer, func(a, b json.Step) bool { return a.Index == b.Index })
}

// compareLocations puts keys in ascending order, and then indexes, and keys that spell them, in descending order.
func compareLocations(a, b json.Location) int {
	for k := range min(len(a), len(b)) {
		if a[k].Index == b[k].Index {
			continue
		}
		i, isIndex := a[k].Number()
		j, otherIsIndex := b[k].Number()
		switch {
		case isIndex && otherIsIndex:
			return cmp.Or(cmp.Compare(j, i), a[k].Index-b[k].Index) // "1" and "01" spell the same
		case isIndex:
			return 1
		case otherIsIndex:
			return -1
		}
		return bytes.Compare(a[k].Key, b[k].Key)
	}
	return len(b) - len(a)
}
