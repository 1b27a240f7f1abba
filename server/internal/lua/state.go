package lua

import (
	"iter"
	"unsafe"
)

// DefaultMemoryLimit is the budget of a State that is given none.
const DefaultMemoryLimit = 1 << 30

// Limits that scripts can observe, and so are the reference implementation's.
const (
	maxFrames = 20000 // calls in progress in one coroutine
	maxNested = 200   // calls from Go into Lua that are in progress
	// MaxValues is how many arguments and results a native function may have in all.
	MaxValues = 8000
)

const (
	initialStack   = 64
	interruptEvery = 10_000 // steps
	frameSize      = int(unsafe.Sizeof(frame{}))
	// All, as a number of results, asks for as many as there are.
	All = -1
)

// State is one Lua world. It is not safe for concurrent use, and starts no goroutine.
type State struct {
	activation
	fuel   int // steps until the next interrupt
	nested int

	// Interrupt, if set, is called every so many steps, in library functions too. It may call Abort.
	Interrupt func()
	// Kept, if set, yields what the host holds between scripts, so that the memory budget counts it.
	Kept iter.Seq[Value]

	globals    *Table
	stringMeta *Table
	running    *Thread // nil outside coroutines
	order      order
	heap       heap
	recycling  bool

	drafts *drafts // nil until the first Load
}

// activation is the call stack of the main program or of a coroutine.
type activation struct {
	stack []Value
	frame *frame
	// A native function owns stack[base:top]. While Lua code runs, top matters only just after an
	// instruction that leaves any number of values.
	base, top int
	reached   int // no slot from here up has been used since the last Trim
}

// frame is a call in progress. Frames are linked, so that they never move, and are reused.
type frame struct {
	function       *Function
	pc             *instruction // the one being run, saved before anything that can fail or call
	base           int          // the first register or argument
	result         int          // where the function was, and its results go
	want           int          // how many results, or All
	tailCalls      int          // how many callers this call replaced
	entry          bool         // returning ends the execute that began it
	depth          int32
	previous, next *frame
}

// New returns a State with no globals, whose scripts may keep memoryLimit bytes alive.
func New(memoryLimit int) *State {
	l := &State{globals: &Table{}, fuel: interruptEvery}
	l.activation = activation{stack: make([]Value, initialStack), frame: &frame{}}
	l.SetMemoryLimit(memoryLimit)
	return l
}

// SetMemoryLimit changes the budget.
func (l *State) SetMemoryLimit(bytes int) {
	l.heap.credit += bytes - l.heap.limit
	l.heap.limit = bytes
}

// Globals returns the table of global variables.
func (l *State) Globals() *Table { return l.globals }

// SetGlobals replaces the table of global variables, for functions old and new.
func (l *State) SetGlobals(t *Table) { l.globals = t }

// SetStringMetatable sets the metatable that all strings share.
func (l *State) SetStringMetatable(t *Table) { l.stringMeta = t }

// Metatable returns the metatable of any value, or nil.
func (l *State) Metatable(v Value) *Table {
	if t := v.Table(); t != nil {
		return t.meta
	}
	if v.IsString() {
		return l.stringMeta
	}
	return nil
}

// Spend counts steps of work, and calls Interrupt when it is due. Long loops in Go must call it.
func (l *State) Spend(steps int) {
	if l.fuel -= steps; l.fuel < 0 {
		l.interrupt()
	}
}

// Not inlined, so that its caller stays small; docs/architecture.md has the measurement.
//
//go:noinline
func (l *State) interrupt() {
	// One step can take time in proportion to one object, as in hashing a string, so big ones shorten the interval.
	l.fuel = max(interruptEvery/(1+l.heap.largest>>20), 10)
	if l.Interrupt != nil {
		l.Interrupt()
	}
}

// NewFunction returns a native function that can read and change the given values with Upvalues.
func (l *State) NewFunction(native Native, upvalues ...Value) Value {
	f := l.heap.functions.one(l)
	f.native, f.up = native, l.heap.values.take(l, len(upvalues))
	copy(f.up, upvalues)
	return f.Value()
}

// Upvalues returns the values that the running native function was made with.
func (l *State) Upvalues() []Value { return l.frame.function.up }

// Export is a native function and the name that it goes by.
type Export struct {
	Name   string
	Native Native
}

// Register stores functions in a table, which it returns.
func (l *State) Register(t *Table, exports []Export) *Table {
	functions := l.heap.functions.take(l, len(exports))
	for i, e := range exports {
		functions[i].native = e.Native
		t.SetField(l, e.Name, functions[i].Value())
	}
	return t
}

// NewLibrary makes a table of functions, and stores it in a global variable.
func (l *State) NewLibrary(name string, exports []Export) *Table {
	t := l.Register(l.NewTable(0, len(exports)), exports)
	l.globals.SetField(l, name, t.Value())
	return t
}

// reserve makes the stack at least size slots long, which may move it.
func (l *State) reserve(size int) {
	if size > l.reached {
		l.reach(size)
	}
}

func (l *State) reach(size int) {
	if size > len(l.stack) {
		l.Charge(2 * size * valueSize)
		grown := make([]Value, 2*size)
		copy(grown, l.stack)
		l.stack = grown
	}
	l.reached = min(size+8, len(l.stack))
}

// Push puts a value on the stack.
func (l *State) Push(v Value) {
	if l.top >= l.reached {
		l.reach(l.top + 1)
	}
	l.stack[l.top] = v
	l.top++
}

// Pop removes the last value from the stack and returns it.
func (l *State) Pop() Value {
	l.top--
	return l.stack[l.top]
}

// Return pushes the one result of a native function, and returns 1.
func (l *State) Return(v Value) int {
	l.Push(v)
	return 1
}

// Return2 pushes the two results of a native function, and returns 2.
func (l *State) Return2(a, b Value) int {
	l.Push(a)
	l.Push(b)
	return 2
}

// Count returns the number of arguments, plus whatever has been pushed since.
func (l *State) Count() int { return l.top - l.base }

// Args returns the arguments, and whatever has been pushed since. It is valid until the next push or call.
func (l *State) Args() []Value { return l.stack[l.base:l.top] }

// SetCount drops values, or pushes nils, until Count is n.
func (l *State) SetCount(n int) {
	for l.Count() < n {
		l.Push(Value{})
	}
	l.top = l.base + n
}

// Fits reports whether a native function may push n more values.
func (l *State) Fits(n int) bool { return n <= MaxValues-l.Count() }
