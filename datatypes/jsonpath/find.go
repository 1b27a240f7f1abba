package jsonpath

import (
	"errors"
	"slices"

	"github.com/understudy-db/understudy/datatypes/json"
)

// A short path can ask for work that grows as a power of the document's size, so a Finder counts its steps.
// It may take baseSteps between one Reset and the next, and stepsPerByte more for each document that it is given.
const (
	baseSteps    = 1 << 24
	stepsPerByte = 16
	bytesPerStep = 32 // of a string that is compared or hashed

	// keptItems is the longest that a slice may be to stay from one use to the next.
	keptItems = 1024
)

// ErrTooCostly ends a search that has used up its steps.
var ErrTooCostly = errors.New("the path takes too many steps on this document")

// A Match is a value that a path selects.
type Match struct {
	Value json.Value
	At    json.Location // set only by Locate
}

// A Finder runs paths on documents. The zero Finder is ready. What it returns is valid until Reset.
type Finder struct {
	// Reserve, if set, is asked before many matches take some more bytes, and its error ends the search.
	Reserve func(bytes int) error
	// Unlimited lifts the limit on steps, for a search that another server has already finished.
	Unlimited bool

	path    *Path
	root    json.Value
	found   []Match // and after them, the operands of the filters that are being tested
	reached int     // how long found has been
	spent   int
	allowed int
	last    *json.Document // which adds no more to allowed if it comes again
	err     error
	regexps regexpCache

	locating bool
	trail    json.Location // to the value being visited
	copied   int           // how many steps of trail have their keys in keys
	steps    []json.Step   // that the matches' locations share
	keys     []byte
}

// Reset ends the life of all matches, and renews the allowance of steps.
func (f *Finder) Reset() {
	f.Forget()
	f.last, f.spent, f.allowed = nil, 0, 0
}

// Forget ends the life of all matches, and lets go of their documents.
func (f *Finder) Forget() {
	if cap(f.found) > keptItems || cap(f.steps) > keptItems || cap(f.keys) > keptItems*bytesPerStep {
		f.found, f.reached, f.steps, f.keys = nil, 0, nil, nil
	}
	clear(f.found[:max(f.reached, len(f.found))])
	f.found, f.reached, f.steps, f.keys = f.found[:0], 0, f.steps[:0], f.keys[:0]
}

// Find returns the values that a path selects, in Redis's order. Some may come more than once.
func (f *Finder) Find(p *Path, d *json.Document) ([]Match, error) { return f.run(p, d, false) }

// Locate is Find, and gives each match its location, which outlives changes to the document.
func (f *Finder) Locate(p *Path, d *json.Document) ([]Match, error) { return f.run(p, d, true) }

func (f *Finder) run(p *Path, d *json.Document, locating bool) ([]Match, error) {
	f.path, f.root, f.locating, f.err = p, d.Root(), locating, nil
	if d != f.last {
		f.last, f.allowed = d, f.allowed+stepsPerByte*d.Size()
	}
	start := len(f.found)
	f.walk(p.nodes[0].first, f.root)
	f.path, f.root = nil, json.Value{}
	if f.err != nil {
		return nil, f.err
	}
	return slices.Clip(f.found[start:]), nil
}

// Visit pays for reading the whole of a match, which a path can list any number of times.
func (f *Finder) Visit(v json.Value) error {
	f.spend(v.Size() / 4)
	return f.err
}

// spend reports whether the search may go on.
func (f *Finder) spend(steps int) bool {
	if f.spent += steps; f.spent > baseSteps+f.allowed && f.err == nil && !f.Unlimited {
		f.err = ErrTooCostly
	}
	return f.err == nil
}

// reserve is asked before a full slice of n items of some size grows. It reports whether the search may go on.
func (f *Finder) reserve(n, size int) bool {
	if n >= keptItems && f.Reserve != nil && f.err == nil {
		f.err = f.Reserve(2 * n * size)
	}
	return f.err == nil
}

func (f *Finder) add(v json.Value) {
	const matchSize, matchSteps = 56, 4
	if len(f.found) == cap(f.found) {
		if !f.reserve(len(f.found), matchSize) {
			return
		}
		f.found = slices.Grow(f.found, len(f.found)+1)
	}
	f.found = f.found[:len(f.found)+1]
	m := &f.found[len(f.found)-1]
	if m.Value, m.At = v, nil; f.spend(matchSteps) && f.locating {
		m.At = f.location()
	}
}

// location returns a copy of the trail. Whoever changes the value walks to it again, which is paid for here.
func (f *Finder) location() json.Location {
	const stepSize = 32
	cost := 0
	for i := range f.trail {
		key := f.trail[i].Key
		if cost += 1 + len(key)/bytesPerStep; i >= f.copied && len(key) > 0 {
			if len(f.keys)+len(key) > cap(f.keys) {
				if !f.reserve(cap(f.keys)+len(key), 1) {
					return nil
				}
				f.keys = make([]byte, 0, 2*cap(f.keys)+len(key))
			}
			f.keys = append(f.keys, key...)
			f.trail[i].Key = f.keys[len(f.keys)-len(key):]
		}
	}
	if f.copied = len(f.trail); len(f.steps)+len(f.trail) > cap(f.steps) {
		if !f.reserve(cap(f.steps), stepSize) {
			return nil
		}
		f.steps = make([]json.Step, 0, 2*cap(f.steps)+len(f.trail))
	}
	f.steps = append(f.steps, f.trail...)
	f.spend(cost)
	return slices.Clip(f.steps[len(f.steps)-len(f.trail):])
}

// enter walks on from an item of the value being visited.
func (f *Finder) enter(step int32, key []byte, index int, item json.Value) {
	if !f.locating {
		f.walk(step, item)
		return
	}
	depth := len(f.trail)
	f.trail = append(f.trail, json.Step{Key: key, Index: index})
	f.walk(step, item)
	f.trail[depth] = json.Step{}
	f.trail, f.copied = f.trail[:depth], min(f.copied, depth)
}

// walk finds what a step, and those after it, select from v. Each step but descend goes one level down, so the recursion is shallow.
func (f *Finder) walk(step int32, v json.Value) {
	if step == 0 {
		f.add(v)
		return
	}
	if !f.spend(1) || !v.IsContainer() {
		return
	}
	switch n := &f.path.nodes[step]; n.op {
	case member, element:
		f.pick(n, n.next, v)
	case union:
		for i := n.first; i != 0 && f.spend(1); i = f.path.nodes[i].next {
			f.pick(&f.path.nodes[i], n.next, v)
		}
	case slice:
		f.slice(n, v)
	case descend:
		if f.walk(n.next, v); v.Form().IsTyped() {
			return
		}
		for items := v.Items(); f.spend(1) && items.Next(); {
			if items.Value.IsContainer() {
				f.enter(step, items.Key, items.Index, items.Value)
			}
		}
	default:
		for items := v.Items(); f.err == nil && items.Next(); {
			if n.op == wildcard || f.test(n.first, items.Value) {
				f.enter(n.next, items.Key, items.Index, items.Value)
			}
		}
	}
}

// lookupSteps pays for stepping over the items that lie before the one that is sought.
func lookupSteps(container json.Value) int { return min(container.Len(), 64) / 8 }

func (f *Finder) pick(n *node, next int32, v json.Value) {
	if !f.spend(lookupSteps(v) + len(n.name)/bytesPerStep) {
		return
	}
	if n.op == member {
		if item, i := v.Member(n.name); i >= 0 {
			f.enter(next, n.name, i, item)
		}
	} else if i := clamp(n.start, v.Len()); v.Kind() == json.Array && i < v.Len() {
		f.enter(next, nil, i, v.At(i))
	}
}

// clamp turns an index that may count from the end into one from 0 to length. So one that is far too low is the first element.
func clamp(i, length int) int {
	if i < 0 {
		return max(0, i+length)
	}
	return min(i, length)
}

func (f *Finder) slice(n *node, v json.Value) {
	if v.Kind() != json.Array {
		return
	}
	end := clamp(n.end, v.Len())
	for elements := v.ItemsFrom(clamp(n.start, v.Len())); f.err == nil && elements.Next() && elements.Index < end; {
		if f.enter(n.next, nil, elements.Index, elements.Value); n.step >= end-elements.Index {
			return
		}
		if n.step > 1 && f.spend(lookupSteps(v)) {
			elements = v.ItemsFrom(elements.Index + n.step)
		}
	}
}
