package engine

import "sync/atomic"

// A Local is a variable of which each engine has its own. A feature declares one at package level, and does
// not export it, so the only ways to a feature's state are its package's functions, and imports show them all.
//
// The value is made, zero, on first use, so a feature that is not used costs nothing. If it has any of
// the methods Init(*Engine), Refresh(*Engine) and ResetStats(), the engine calls them.
type Local[T any] struct{ index int }

// A ClientLocal is the same for each client, but calls no method.
type ClientLocal[T any] struct{ index int }

// The numbers of variables that have been declared.
var engineLocals, clientLocals atomic.Int32

// NewLocal declares a Local.
func NewLocal[T any]() Local[T] { return Local[T]{int(engineLocals.Add(1)) - 1} }

// NewClientLocal declares a ClientLocal.
func NewClientLocal[T any]() ClientLocal[T] { return ClientLocal[T]{int(clientLocals.Add(1)) - 1} }

// Of returns the engine's value.
func (l Local[T]) Of(e *Engine) *T {
	v := l.Peek(e)
	if v == nil {
		v = new(T)
		e.adoptLocal(l.index, v)
	}
	return v
}

// Peek is Of, but returns nil if nothing has used the value yet.
func (l Local[T]) Peek(e *Engine) *T {
	v, _ := e.locals.get(l.index).(*T)
	return v
}

// Of returns the client's value.
func (l ClientLocal[T]) Of(cl *Client) *T {
	v := l.Peek(cl)
	if v == nil {
		v = new(T)
		cl.locals.set(l.index, v, &clientLocals)
	}
	return v
}

// Peek is Of, but returns nil if nothing has used the value since the last Drop.
func (l ClientLocal[T]) Peek(cl *Client) *T {
	v, _ := cl.locals.get(l.index).(*T)
	return v
}

// Drop forgets the client's value.
func (l ClientLocal[T]) Drop(cl *Client) {
	if l.index < len(cl.locals) {
		cl.locals[l.index] = nil
	}
}

// locals holds a *T at the index of each variable of type T that is in use.
type locals []any

func (l locals) get(i int) any {
	if i < len(l) {
		return l[i]
	}
	return nil
}

func (l *locals) set(i int, v any, declared *atomic.Int32) {
	if i >= len(*l) {
		*l = append(*l, make(locals, int(declared.Load())-len(*l))...)
	}
	(*l)[i] = v
}

func (e *Engine) adoptLocal(i int, v any) {
	e.locals.set(i, v, &engineLocals)
	if local, ok := v.(interface{ Init(*Engine) }); ok {
		local.Init(e)
	}
}
