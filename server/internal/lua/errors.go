package lua

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"
)

// Error is an error that a script raised and did not catch.
type Error struct {
	Value Value
	// Source and Line tell where it was raised, or where the native function that raised it was called.
	// Source is a chunk's name as given to Load, and is empty if no function was running.
	Source string
	Line   int
	// Aborted is set if it came from Abort.
	Aborted bool
}

// Error returns the message, if the value raised was a string.
func (e *Error) Error() string { return e.Value.Str() }

// Raise throws v as an error. It does not return.
func (l *State) Raise(v Value) { panic(&Error{Value: v}) }

// Abort throws v as an error that scripts cannot catch.
func (l *State) Abort(v Value) { panic(&Error{Value: v, Aborted: true}) }

// Errorf throws a message, prefixed with the position of the call of the running native function.
func (l *State) Errorf(format string, args ...any) {
	l.Raise(l.CopyString(l.Where(1) + fmt.Sprintf(format, args...)))
}

// fault throws a message, prefixed with the position if Lua code is running.
func (l *State) fault(message string) { l.Raise(l.CopyString(l.Where(0) + message)) }

// level returns the call n levels up from the running one. It is nil for a caller lost to a tail call,
// and the bottom frame, which has no function, if there are not so many.
func (l *State) level(n int) *frame {
	f := l.frame
	for ; n > 0 && f.previous != nil; f = f.previous {
		n -= 1 + f.tailCalls
	}
	if n < 0 {
		return nil
	}
	return f
}

// Where returns "chunk:line: " for the call n levels up, or "" if that is not Lua code.
func (l *State) Where(n int) string {
	f := l.level(n)
	if !f.isLua() {
		return ""
	}
	return shortName(f.function.proto.chunk.name, 60) + ":" + strconv.Itoa(int(f.site().line)) + ": "
}

// locate fills in where e was raised, while its frames are still in place.
func (l *State) locate(e *Error) {
	f := l.frame
	if f.function != nil && f.function.IsNative() {
		f = l.level(1)
	}
	switch {
	case f == nil:
		e.Source, e.Line = "=(tail call)", -1
	case f.isLua():
		e.Source, e.Line = f.function.proto.chunk.name, int(f.site().line)
	case f.function != nil:
		e.Source, e.Line = "=[C]", -1
	}
}

// shortName returns the name of a chunk as messages show it, in fewer than size bytes.
func shortName(name string, size int) string {
	name, _, _ = strings.Cut(name, "\x00")
	if rest, ok := strings.CutPrefix(name, "="); ok {
		return rest[:min(len(rest), size-1)]
	}
	if rest, ok := strings.CutPrefix(name, "@"); ok {
		if keep := size - 8; len(rest) > keep {
			return "..." + rest[len(rest)-keep:]
		}
		return rest
	}
	end := min(len(name), size-17)
	if i := strings.IndexAny(name[:end], "\r\n"); i >= 0 {
		end = i
	}
	if end < len(name) {
		name = name[:end] + "..."
	}
	return `[string "` + name + `"]`
}

func (f *frame) isLua() bool { return f != nil && f.function != nil && f.function.proto != nil }

func (f *frame) isCalling() bool {
	return f.pc.op == opCall || f.pc.op == opTailCall || f.pc.op == opIterate
}

func (f *frame) site() site {
	p := f.function.proto
	return p.sites[(uintptr(unsafe.Pointer(f.pc))-uintptr(unsafe.Pointer(&p.code[0])))/instructionSize]
}

// operand tells which variable operand i of the current instruction came from, if any.
func (f *frame) operand(i int) origin {
	if !f.isLua() {
		return origin{}
	}
	if s := f.site(); i >= 0 && i < int(s.count) {
		return f.function.proto.origins[int(s.first)+i]
	}
	return origin{}
}

// operandError raises "attempt to <action>" about v, which is the given operand or, if that is -1, none.
func (l *State) operandError(action string, v Value, operand int) {
	if o := l.frame.operand(operand); o.kind != "" {
		l.fault(fmt.Sprintf("attempt to %s %s '%s' (a %s value)", action, o.kind, o.name, v.Type()))
	}
	l.fault(fmt.Sprintf("attempt to %s a %s value", action, v.Type()))
}

// Run calls body, and returns the error that it raised, if any. It is how a host enters the State.
// The stack is afterwards as it was before.
func (l *State) Run(body func()) *Error {
	top := l.top
	err := l.protect(body)
	l.top = top
	return err
}

// protect is Run without the last step. It catches aborts too, so callers in a script must pass them on.
func (l *State) protect(body func()) (err *Error) {
	frame, base, nested, buffered := l.frame, l.base, l.nested, l.heap.buffered
	defer func() {
		raised := recover()
		if raised == nil {
			return
		}
		var ours bool
		if err, ours = raised.(*Error); ours && err.Source == "" {
			l.locate(err)
		}
		l.frame, l.base, l.nested, l.heap.buffered = frame, base, nested, buffered
		if !ours {
			panic(raised)
		}
	}()
	body()
	return nil
}

// PCall is Call, but catches an error. The function and its arguments are then gone from the stack.
func (l *State) PCall(args, want int) (raised Value, ok bool) {
	at := l.top - args - 1
	err := l.protect(func() { l.callAt(at, want) })
	if err == nil {
		return Value{}, true
	}
	if err.Aborted {
		panic(err)
	}
	l.top = at
	l.Spend(100)
	return err.Value, false
}
