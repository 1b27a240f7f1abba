package lua

import "unsafe"

// Thread is a coroutine. Lua 5.1 cannot yield across a native function, so a suspended coroutine has
// nothing on the Go stack: resuming is a nested call of execute, and yielding returns from it.
type Thread struct {
	// saved is the coroutine's own stack while it is suspended, and its resumer's while it is not.
	saved   activation
	resumer *Thread
	nested  int // State.nested at which it may yield
	status  Status
	mark    uint32
}

// Status is where a coroutine is in its life.
type Status string

// The statuses, by the names that coroutine.status gives.
const (
	Suspended Status = "suspended"
	Running   Status = "running"
	Normal    Status = "normal"
	Dead      Status = "dead"
)

// NewThread returns a suspended coroutine that will run a Lua function.
func (l *State) NewThread(body Value) *Thread {
	const slots = 16
	l.Charge(int(unsafe.Sizeof(Thread{})) + slots*valueSize + frameSize)
	t := &Thread{saved: activation{stack: make([]Value, slots), frame: &frame{}, top: 1}, status: Suspended}
	t.saved.stack[0] = body
	return t
}

// Value returns t as a value.
func (t *Thread) Value() Value { return Value{unsafe.Pointer(t), tagThread} }

// Status returns the status of t.
func (t *Thread) Status() Status { return t.status }

// Running returns the running coroutine, or nil in the main program.
func (l *State) Running() *Thread { return l.running }

// Yield suspends the running coroutine, handing over the arguments of the native function that calls it.
// That function must return what Yield does.
func (l *State) Yield() int {
	if l.running == nil || l.nested != l.running.nested {
		l.fault("attempt to yield across metamethod/C-call boundary")
	}
	l.running.status = Suspended
	return -1
}

// Resume runs t, passing it the last args values. It replaces them with the n values that t yields or
// returns or, if it fails, with the error.
func (l *State) Resume(t *Thread, args int) (n int, ok bool) {
	l.top -= args
	if t.status != Suspended {
		return l.Return(String("cannot resume " + string(t.status) + " coroutine")), false
	}
	if l.nested+1 >= maxNested {
		return l.Return(String("C stack overflow")), false
	}
	results, err := l.switchTo(t, l.stack[l.top:l.top+args])
	if err != nil {
		if err.Aborted {
			panic(err)
		}
		return l.Return(err.Value), false
	}
	if !l.Fits(len(results) + 1) {
		l.Errorf("too many results to resume")
	}
	for _, v := range results {
		l.Push(v)
	}
	return len(results), true
}

func (l *State) switchTo(t *Thread, args []Value) (results []Value, err *Error) {
	l.nested++
	t.resumer, t.nested, t.status = l.running, l.nested, Running
	if t.resumer != nil {
		t.resumer.status = Normal
	}
	l.running = t
	l.activation, t.saved = t.saved, l.activation
	defer func() {
		l.activation, t.saved = t.saved, l.activation
		if t.status != Suspended {
			t.status, t.saved = Dead, activation{}
		}
		if l.running, t.resumer = t.resumer, nil; l.running != nil {
			l.running.status = Running
		}
		l.nested--
	}()
	err = l.protect(func() {
		for _, v := range args {
			l.Push(v)
		}
		if l.frame.previous == nil {
			l.begin(0, All)
			l.frame.entry = true
		} else {
			l.finish(l.top-len(args), len(args)) // the call of yield returns
		}
		l.execute()
		if t.status != Suspended {
			l.base = 0
		}
		results = l.Args()
	})
	return results, err
}
