package engine

import (
	"fmt"
	"runtime/debug"
)

// We live in the user's process, so no panic may leave the engine or keep its lock.
//  1. One in a handler fails that command, in Call.invoke.
//  2. One anywhere else in a turn (a gate, a hook, a timer, Do) is caught by leave. Who was owed
//     a reply is then unknown, so every connection ends, as if the server had restarted.
//  3. One outside the lock is caught by Contain.
//
// Each sets Damaged, and keeps the effects of its unit from the AOF and from replicas.

// Panicked reports a panic that its caller has just recovered from.
func (e *Engine) Panicked(where, cause string) { e.report(describePanic(where, cause)) }

func describePanic(where, cause string) string {
	return fmt.Sprintf("panic in %s: %s\n%s", where, cause, debug.Stack())
}

func (e *Engine) report(text string) {
	e.Damaged = true
	e.propagation.void()
	e.Log.Warningf("%s", text)
	if e.OnPanic != nil {
		attempt(func() { e.OnPanic(text) })
	}
}

// dataReplaced sets Damaged after FLUSHALL or a load, and must be called before observers are told of that.
// A unit that has panicked stays damaged, since the AOF and replicas will not hear of the change.
func (e *Engine) dataReplaced(damaged bool) { e.Damaged = damaged || e.propagation.voided }

// Contain must be deferred, by code that runs without the lock. It stops and reports a panic.
func (e *Engine) Contain(where string) {
	if cause := recover(); cause != nil {
		e.enter()
		e.abandon(where, fmt.Sprint(cause))
		e.leave()
	}
}

// guarded runs f under the lock, and deals with its panic.
func (e *Engine) guarded(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			e.abandon("the engine", fmt.Sprint(cause))
		}
	}()
	f()
}

// abandon gives up whatever this turn was doing. It cannot panic, and leaves the turn nothing to do.
func (e *Engine) abandon(where, cause string) {
	e.Panicked(where, cause)
	e.current, e.alone = nil, false
	if e.Script.phase == overrun { // the panic was the script's own
		e.Script.endOverrun()
	}
	attempt(e.Data.Release)
	for _, cl := range e.clients {
		if cl.Peer != nil {
			attempt(cl.Kill)
			if cl != e.Script.client {
				cl.forget()
				attempt(cl.Peer.Abort)
			}
		}
	}
	for _, cl := range e.written {
		if cl != nil {
			cl.written = false
		}
	}
	e.written, e.runnable, e.ran = nil, nil, 0
	if e.Script.client == nil {
		e.propagation = Propagation{}
	}
}

// attempt ignores a panic that follows from one that has been reported.
func attempt(f func()) {
	defer func() { _ = recover() }()
	f()
}
