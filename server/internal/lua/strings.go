package lua

import (
	"unsafe"

	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// MakeString returns a string of n bytes, which the caller must fill before anything reads it.
func (l *State) MakeString(n int) (Value, []byte) {
	h := &l.heap
	var b []byte
	switch {
	case n == 0:
		return String(""), nil
	case n > shortString || h.bytes.used+n <= len(h.bytes.block):
		b = h.bytes.take(l, n)
	default:
		if len(h.page) < n {
			l.Charge(pageSize)
			h.page = make([]byte, pageSize)
		}
		h.bytes.missed += n
		b, h.page = h.page[:n:n], h.page[n:]
	}
	return Value{unsafe.Pointer(unsafe.SliceData(b)), stringBit | uint64(n)}, b
}

// NewString returns a string that is a copy of b.
func (l *State) NewString(b []byte) Value {
	v, room := l.MakeString(len(b))
	copy(room, b)
	return v
}

// CopyString returns a string that is a copy of s.
func (l *State) CopyString(s string) Value {
	v, room := l.MakeString(len(s))
	copy(room, s)
	return v
}

// Substring returns s[from:to], where s is the text of a Lua string.
// Part of a long string is a copy, or it would keep the whole alive unseen by the budget.
func (l *State) Substring(s string, from, to int) Value {
	if len(s) <= shortString || to-from == len(s) {
		return String(s[from:to])
	}
	return l.CopyString(s[from:to])
}

// ToString converts a string or a number.
func (l *State) ToString(v Value) (string, bool) {
	if v.IsNumber() {
		var digits [number.MaxLen]byte
		v = l.NewString(number.Append(digits[:0], v.Float()))
	}
	return v.Str(), v.IsString()
}

// Buffer builds a string within the memory budget. Every Buffer must end in Finish or in an error.
type Buffer struct {
	// Bytes is the text so far. It may be appended to directly, within the room that Reserve made.
	Bytes []byte
	l     *State
}

// NewBuffer returns an empty buffer.
func (l *State) NewBuffer() Buffer {
	b := Buffer{l.heap.spare, l}
	l.heap.spare = nil
	l.heap.buffered += cap(b.Bytes)
	return b
}

// Reserve makes room for n more bytes.
func (b *Buffer) Reserve(n int) {
	if n > cap(b.Bytes)-len(b.Bytes) {
		b.grow(n)
	}
}

func (b *Buffer) grow(n int) {
	size := max(len(b.Bytes)+n, cap(b.Bytes)*3/2, 512)
	b.l.Charge(size)
	b.l.heap.buffered += size - cap(b.Bytes)
	b.Bytes = append(make([]byte, 0, size), b.Bytes...)
}

// Add appends s.
func (b *Buffer) Add(s string) {
	b.Reserve(len(s))
	b.Bytes = append(b.Bytes, s...)
}

// AddByte appends c.
func (b *Buffer) AddByte(c byte) {
	b.Reserve(1)
	b.Bytes = append(b.Bytes, c)
}

// AddText appends a string or a number.
func (b *Buffer) AddText(v Value) {
	if v.IsNumber() {
		b.Reserve(number.MaxLen)
		b.Bytes = number.Append(b.Bytes, v.Float())
	} else {
		b.Add(v.Str())
	}
}

// Finish returns the text as a string.
func (b *Buffer) Finish() Value {
	v := b.l.NewString(b.Bytes)
	b.l.heap.buffered -= cap(b.Bytes)
	if cap(b.Bytes) <= regionLimit {
		b.l.heap.spare = b.Bytes[:0]
	}
	return v
}

// join concatenates strings and numbers, and reports false if there is anything else.
// It turns the numbers into strings in place.
func (l *State) join(parts []Value) (Value, bool) {
	size := 0
	for _, v := range parts {
		if !v.IsText() {
			return Value{}, false
		}
	}
	for i, v := range parts {
		if v.IsNumber() {
			s, _ := l.ToString(v)
			parts[i] = String(s)
		}
		size += len(parts[i].str())
	}
	result, room := l.MakeString(size)
	for _, v := range parts {
		room = room[copy(room, v.str()):]
	}
	return result, true
}
