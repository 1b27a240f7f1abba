// Package lua runs Lua 5.1 inside a host that cannot afford to trust it.
//
// Source is compiled to code for a register machine. The libraries are in subpackages, and a State
// has only those that its host opens. No script can hang or crash the host: State.Interrupt is called
// regularly, memory is charged to a budget before it is allocated, and every recursion is bounded.
//
// Errors travel as Go panics from where they are raised to the nearest Run or PCall. The methods of
// State that may raise one are therefore for Go functions that a script calls, and for use inside Run.
package lua

import (
	"math"
	"unsafe"

	"github.com/understudy-db/understudy/server/internal/lua/number"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// Value is any Lua value, and the zero Value is nil. Compare values with RawEqual.
//
// One word tells the type. For a number it is the complement of the float's bits, which leaves the
// values below 2^50 free, since they stand for NaNs that arithmetic never produces. For a string it
// is stringBit plus the length, and p points at the bytes, so strings need no header on the heap.
type Value struct {
	p unsafe.Pointer
	n uint64
}

const (
	tagNil = iota
	tagFalse
	tagTrue
	tagTable
	tagFunction
	tagThread
	tagNull
	tagBox // holds a variable that closures share; scripts never see it

	cursorBit = 1 << 48 // plus a cursor: stands for the iterator, at which p points, in a loop over pairs
	stringBit = 1 << 49
	numberMin = 1 << 50
)

// Type is one of Lua's types.
type Type uint8

// The types. The only userdata is Null.
const (
	TypeNil Type = iota
	TypeBoolean
	TypeNumber
	TypeString
	TypeTable
	TypeFunction
	TypeThread
	TypeUserdata
)

// String returns the name that Lua's type function gives.
func (t Type) String() string {
	return [...]string{"nil", "boolean", "number", "string", "table", "function", "thread", "userdata"}[t]
}

// Nil returns nil.
func Nil() Value { return Value{} }

// Null returns the userdata that stands for a null pointer.
func Null() Value { return Value{n: tagNull} }

// Bool returns true or false.
func Bool(b bool) Value {
	if b {
		return Value{n: tagTrue}
	}
	return Value{n: tagFalse}
}

// Number returns a number. Use Decoded for a float whose bits came from outside.
func Number(f float64) Value { return Value{n: ^math.Float64bits(f)} }

// Decoded returns a number for any float, dropping the payload of a NaN.
func Decoded(f float64) Value {
	if math.IsNaN(f) {
		f = number.NaN(math.Signbit(f))
	}
	return Number(f)
}

// Int returns a number.
func Int(i int) Value { return Number(float64(i)) }

// String returns a string that shares the bytes of s and is not charged to the budget.
// It suits constants and short messages; see State.NewString for the rest.
func String(s string) Value {
	return Value{nocopy.Address(s), stringBit | uint64(len(s))}
}

// Type returns the type of v.
func (v Value) Type() Type {
	switch {
	case v.IsNumber():
		return TypeNumber
	case v.IsString():
		return TypeString
	}
	return [...]Type{TypeNil, TypeBoolean, TypeBoolean, TypeTable, TypeFunction, TypeThread, TypeUserdata, TypeNil}[v.n&7]
}

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.n == tagNil }

// IsTrue reports whether v is neither nil nor false.
func (v Value) IsTrue() bool { return v.n > tagFalse }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return v.n >= numberMin }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.n/stringBit == 1 }

// IsText reports whether v is a string or a number, either of which will do where a string is wanted.
func (v Value) IsText() bool { return v.n >= stringBit }

// Float returns the value of a number. It means nothing for other types.
func (v Value) Float() float64 { return math.Float64frombits(^v.n) }

// Str returns the bytes of a string, or "" for other types. They last until State.Recycle.
func (v Value) Str() string {
	if !v.IsString() {
		return ""
	}
	return v.str()
}

func (v Value) str() string { return nocopy.StringAt(v.p, v.n&(stringBit-1)) }

// Table returns the table that v is, or nil.
func (v Value) Table() *Table {
	if v.n != tagTable {
		return nil
	}
	return (*Table)(v.p)
}

// Function returns the function that v is, or nil.
func (v Value) Function() *Function {
	if v.n != tagFunction {
		return nil
	}
	return (*Function)(v.p)
}

// Thread returns the coroutine that v is, or nil.
func (v Value) Thread() *Thread {
	if v.n != tagThread {
		return nil
	}
	return (*Thread)(v.p)
}

// Address identifies a table, function or coroutine.
func (v Value) Address() uintptr { return uintptr(v.p) }

// mark returns where a table, function or coroutine notes the last audit that reached it, or nil.
func (v Value) mark() *uint32 {
	switch v.n {
	case tagTable:
		return &(*Table)(v.p).mark
	case tagFunction:
		return &(*Function)(v.p).mark
	case tagThread:
		return &(*Thread)(v.p).mark
	}
	return nil
}

// ToNumber converts a number, or a string that spells one.
func (v Value) ToNumber() (float64, bool) {
	if v.IsNumber() {
		return v.Float(), true
	}
	return number.Parse(v.Str())
}

// RawEqual compares without metamethods.
func RawEqual(a, b Value) bool {
	if a.IsNumber() {
		return a.Float() == b.Float() // any other b reads as a NaN
	}
	return sameKey(a, b)
}

// sameKey is RawEqual for values that are not NaN or negative zero.
func sameKey(a, b Value) bool {
	return a.n == b.n && (a.p == b.p || a.IsString() && a.str() == b.str())
}

// Native is a function written in Go. It reads its arguments with State.Arg and the like,
// pushes its results, and returns their number.
type Native func(l *State) int

// Function is a Lua closure or a Native.
type Function struct {
	proto  *proto
	native Native
	// up holds the captured variables: the value itself of one that never changes, or else its box.
	up     []Value
	mark   uint32
	walker walker
}

// Value returns f as a value.
func (f *Function) Value() Value { return Value{unsafe.Pointer(f), tagFunction} }

// IsNative reports whether f is written in Go.
func (f *Function) IsNative() bool { return f.proto == nil }

// CodeSize returns roughly how many bytes the compiled chunk of a Lua function takes.
func (f *Function) CodeSize() int { return f.proto.chunk.size }

// walker marks the iterators that a for loop runs without calling them.
type walker uint8

const (
	walkPairs walker = 1 + iota
	walkSequence
)
