package lua

import "strings"

// Go's collector knows nothing of weak tables, so a collection here is an audit that does not follow
// weak references, and then clears those to whatever it did not reach. It frees nothing itself.
//
// A collection that nobody asked for happens only between instructions, when all that a script can still
// use is on its stacks. Any metatable may be given a __mode later, so they start with the first metatable.
type pace struct {
	allowance int  // bytes that may be allocated before the next collection
	wanted    bool // a table has had a metatable that scripts can change
	stopped   bool
}

const (
	minAllowance = 128 << 10
	stepBytes    = 16 << 10 // how much nearer a step of size 1 brings the next collection
)

// collected replaces the key of an entry whose key is gone. No script can see it.
var collected = Value{n: cursorBit}

// weakness tells which references of a table do not keep their objects alive.
type weakness struct{ keys, values bool }

func (t *Table) weakness() weakness {
	mode, _, _ := strings.Cut(t.meta.Field("__mode").Str(), "\x00")
	return weakness{strings.Contains(mode, "k"), strings.Contains(mode, "v")}
}

// Collect removes the entries of weak tables whose objects nothing else refers to.
// It is for native functions, which must have on the stack whatever they still need.
func (l *State) Collect() { l.collect(l.top) }

// StepCollector brings the next collection nearer, and reports whether it has happened.
func (l *State) StepCollector(size int) bool {
	p := &l.heap.pace
	if steps := max(size, 1); p.wanted && steps < p.allowance/stepBytes {
		p.allowance -= steps * stepBytes
		return false
	}
	l.Collect()
	return true
}

// StopCollector stops or restarts the collections that nobody asks for. The next Collect or Trim restarts them too.
func (l *State) StopCollector(stop bool) { l.heap.pace.stopped = stop }

// collectIfDue takes the first slot of the stack that is not in use.
func (l *State) collectIfDue(top int) {
	if p := &l.heap.pace; p.wanted && p.allowance < 0 && !p.stopped {
		l.collect(top)
	}
}

func (l *State) collect(top int) {
	h := &l.heap
	if h.pace.stopped = false; !h.pace.wanted {
		return
	}
	a := l.newAudit()
	a.collecting = true
	a.values(l.stack[:top:top])
	a.roots(l)
	a.drain()
	for _, t := range a.weak {
		a.sweep(t)
	}
	l.fuel -= a.total >> 6
	// Wait until the heap has doubled, or much longer while nothing is weak, but not until the budget is spent.
	allowance := min(max(a.total, minAllowance), h.limit/8)
	if len(a.weak) == 0 {
		allowance *= 8
	}
	h.pace.allowance = min(allowance, max((h.limit-a.total)/2, h.limit/16))
}

// strongParts visits what a table keeps alive. As in Lua 5.1, the value of a weak key is kept.
func (a *audit) strongParts(t *Table) {
	weak := t.weakness()
	if weak != (weakness{}) {
		a.weak = append(a.weak, t)
	}
	a.total += (cap(t.array) + 2*cap(t.nodes)) * valueSize
	for _, v := range t.array {
		a.visitUnless(weak.values, v)
	}
	for _, n := range t.nodes {
		if !n.value.IsNil() {
			a.visitUnless(weak.keys, n.key)
			a.visitUnless(weak.values, n.value)
		}
	}
}

// visitUnless visits a strong reference. Strings are values, and so are never weak.
func (a *audit) visitUnless(weak bool, v Value) {
	if !weak || v.IsString() {
		a.visit(v)
	}
}

func (a *audit) missed(v Value) bool {
	mark := v.mark()
	return mark != nil && *mark != a.epoch
}

func (a *audit) sweep(t *Table) {
	for i, v := range t.array {
		if a.missed(v) {
			t.array[i] = Value{}
		}
	}
	for i, n := range t.nodes {
		if a.missed(n.key) {
			t.nodes[i].key = collected
			t.setNode(i, Value{})
		} else if a.missed(n.value) {
			t.setNode(i, Value{})
		}
	}
}
