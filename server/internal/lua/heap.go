package lua

import "unsafe"

// Go's collector owns all memory, with two things laid over it.
//
// Regions. A host that knows that nothing made by a script outlives it calls Recycle afterwards. Each
// kind of object is then cut from one reused block, so that a typical script makes no garbage. A block
// grows to fit what scripts have needed, up to a limit, and what does not fit comes from Go's heap.
// A dead object in a block keeps alive what it points at, so a script that takes much from there loses the blocks.
//
// The budget. Whatever comes from Go's heap is first charged against a credit. When that runs out, an
// audit adds up what is still reachable, and either renews the credit or raises "not enough memory".
type heap struct {
	tables    region[Table]
	functions region[Function]
	values    region[Value]
	nodes     region[node]
	indexes   region[int32]
	bytes     region[byte]
	page      []byte // the unused end of the page that short strings share once the region is full
	spare     []byte // the storage of the last Buffer

	limit    int
	credit   int
	spilled  int // taken from Go's heap since the last Recycle, up to spillLimit
	largest  int // no object is bigger
	buffered int // held by unfinished Buffers, which an audit cannot reach
	epoch    uint32
	pace     pace
}

const (
	regionLimit = 256 << 10 // bytes in one region's block
	spillLimit  = 1 << 20
	pageSize    = 4096
	shortString = 256 // up to this length strings share pages, and substrings share bytes
	valueSize   = int(unsafe.Sizeof(Value{}))
)

type region[T any] struct {
	block  []T
	used   int
	missed int // how many more would have been taken
}

func (r *region[T]) one(l *State) *T { return &r.take(l, 1)[0] }

// take returns n zeroed elements.
func (r *region[T]) take(l *State, n int) []T {
	if end := r.used + n; end <= len(r.block) {
		s := r.block[r.used:end:end]
		r.used = end
		return s
	}
	var element T
	l.Charge(n * int(unsafe.Sizeof(element)))
	r.missed += n
	return make([]T, n)
}

// close makes every take miss until the next recycle.
func (r *region[T]) close() { r.block = r.block[:r.used] }

func (r *region[T]) recycle() {
	r.block = r.block[:cap(r.block)]
	if r.used+r.missed == 0 {
		return
	}
	var element T
	if limit := regionLimit / int(unsafe.Sizeof(element)); r.missed > 0 && len(r.block) < limit {
		r.block = make([]T, min(2*(len(r.block)+min(r.missed, limit)), limit))
	} else {
		clear(r.block[:r.used])
	}
	r.used, r.missed = 0, 0
}

// Recycle reuses the memory of every value made since the last call, none of which may be used again.
// The first call must come before any script has run, and spares what exists by then. Compiled chunks
// are always spared.
func (l *State) Recycle() {
	h := &l.heap
	if !l.recycling {
		l.recycling = true
		*h = heap{limit: h.limit, epoch: h.epoch}
	}
	h.tables.recycle()
	h.functions.recycle()
	h.values.recycle()
	h.nodes.recycle()
	h.indexes.recycle()
	h.bytes.recycle()
	h.credit, h.spilled, h.largest, h.pace = h.limit, 0, 0, pace{allowance: minAllowance}
	l.fuel = interruptEvery // so that only a script that is long itself is interrupted
	l.Trim()
}

// Trim lets go of what the stack still holds of finished calls.
func (l *State) Trim() {
	if len(l.stack) > 1024 {
		l.stack = make([]Value, initialStack)
		l.frame.next = nil
	} else {
		clear(l.stack[:min(l.reached, len(l.stack))])
	}
	for f := l.frame.next; f != nil && f.function != nil; f = f.next {
		f.function, f.pc = nil, nil
	}
	l.reached, l.heap.pace.stopped = 0, false
}

// Charge accounts for bytes that are about to be allocated, and raises an error if they exceed the budget.
func (l *State) Charge(bytes int) {
	h := &l.heap
	l.fuel -= bytes >> 6
	h.largest = max(h.largest, bytes)
	h.pace.allowance = max(h.pace.allowance-bytes, -1)
	if h.spilled += min(bytes, spillLimit-h.spilled); h.spilled == spillLimit {
		h.tables.close()
		h.functions.close()
		h.values.close()
		h.nodes.close()
	}
	if h.credit -= bytes; h.credit >= 0 {
		return
	}
	h.credit = 0
	free := h.limit - l.MemoryInUse()
	h.largest = max(bytes, min(h.largest, h.limit-free))
	if bytes > free {
		l.Raise(String("not enough memory"))
	}
	// Close to the limit, allow a little more rather than audit at every step.
	h.credit = max(free-bytes, h.limit/8)
}

// MemoryInUse returns the bytes that scripts keep alive. It takes time in proportion to them.
func (l *State) MemoryInUse() int {
	data, code := l.Measure()
	return data + code
}

// Measure is MemoryInUse in two parts: values, and compiled code.
func (l *State) Measure() (data, code int) {
	h := &l.heap
	a := l.newAudit()
	a.thread(&l.activation)
	a.roots(l)
	// Dead objects in a region pin what they point at until it is recycled.
	for i := range h.tables.used {
		a.visit(h.tables.block[i].Value())
	}
	for i := range h.functions.used {
		a.visit(h.functions.block[i].Value())
	}
	a.values(h.values.block[:h.values.used])
	a.nodes(h.nodes.block[:h.nodes.used])
	a.drain()
	l.fuel -= a.total >> 6
	return a.total, a.code
}

type audit struct {
	epoch   uint32
	total   int
	code    int
	pending []Value
	blocks  map[uintptr]struct{} // long strings, and the pages of short ones

	// A collection follows only what scripts can reach, not all that Go keeps.
	collecting bool
	weak       []*Table
}

func (l *State) newAudit() *audit {
	l.heap.epoch++
	return &audit{epoch: l.heap.epoch, total: l.heap.buffered, blocks: map[uintptr]struct{}{}}
}

// roots visits all that is alive in its own right, but for the running stack.
func (a *audit) roots(l *State) {
	a.visit(l.globals.Value())
	if l.stringMeta != nil {
		a.visit(l.stringMeta.Value())
	}
	for t := l.running; t != nil; t = t.resumer {
		a.visit(t.Value())
	}
	if l.Kept != nil {
		for v := range l.Kept {
			a.visit(v)
		}
	}
}

func (a *audit) visit(v Value) {
	switch mark := v.mark(); {
	case v.n == tagBox:
		a.total += valueSize
		a.visit(*(*Value)(v.p))
	case mark == nil:
		a.text(v)
	case *mark != a.epoch:
		*mark = a.epoch
		a.pending = append(a.pending, v)
	}
}

func (a *audit) text(v Value) {
	block, size := v.Address(), len(v.Str())
	if size == 0 {
		return
	}
	if size <= shortString {
		block, size = block/pageSize, pageSize
	}
	if _, seen := a.blocks[block]; !seen {
		a.blocks[block] = struct{}{}
		a.total += size
	}
}

func (a *audit) values(list []Value) {
	a.total += cap(list) * valueSize
	for _, v := range list {
		a.visit(v)
	}
}

func (a *audit) nodes(list []node) {
	a.total += cap(list) * 2 * valueSize
	for _, n := range list {
		a.visit(n.key)
		a.visit(n.value)
	}
}

func (a *audit) thread(t *activation) {
	if a.collecting {
		a.values(t.stack[:t.top])
		return
	}
	a.values(t.stack)
	for f := t.frame; f != nil; f = f.previous {
		a.total += frameSize
	}
	for f := t.frame; f != nil; f = f.next {
		a.total += frameSize
		if f.function != nil {
			a.visit(f.function.Value())
		}
	}
}

func (a *audit) drain() {
	for len(a.pending) > 0 {
		v := a.pending[len(a.pending)-1]
		a.pending = a.pending[:len(a.pending)-1]
		if t := v.Table(); t != nil {
			a.total += int(unsafe.Sizeof(*t)) + 4*(len(t.index)+len(t.layout))
			if a.collecting {
				a.strongParts(t)
			} else {
				a.values(t.array)
				a.nodes(t.nodes)
			}
			if t.meta != nil {
				a.visit(t.meta.Value())
			}
		} else if f := v.Function(); f != nil {
			a.total += int(unsafe.Sizeof(*f))
			a.values(f.up)
			if f.proto != nil && f.proto.chunk.mark != a.epoch {
				f.proto.chunk.mark = a.epoch
				a.code += f.proto.chunk.size
			}
		} else {
			a.total += int(unsafe.Sizeof(Thread{}))
			a.thread(&v.Thread().saved)
		}
	}
}
