package stdlib

import (
	"math"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

func openStruct(l *lua.State) {
	l.NewLibrary("struct", []lua.Export{
		{Name: "pack", Native: structPack},
		{Name: "unpack", Native: structUnpack},
		{Name: "size", Native: structSize},
	})
}

const maxIntegerSize = 32

// layout reads the fields of a format, for a little-endian machine with 64-bit longs.
type layout struct {
	l         *lua.State
	format    string
	bigEndian bool
	alignment int

	option  byte // of the current field
	size    int
	unknown bool
}

func newLayout(l *lua.State) layout {
	return layout{l: l, format: cString(l.CheckString(1)), alignment: 1}
}

func (f *layout) count(otherwise int) int {
	if f.format == "" || f.format[0]-'0' >= 10 {
		return otherwise
	}
	var n int64
	for ; f.format != "" && f.format[0]-'0' < 10; f.format = f.format[1:] {
		if n = n*10 + int64(f.format[0]-'0'); n > math.MaxInt32 {
			f.l.Errorf("integral size overflow")
		}
	}
	return int(n)
}

// next moves to the next field, obeying the controls on the way, and reports whether there is one.
func (f *layout) next() bool {
	for f.format != "" {
		f.l.Spend(1)
		f.option, f.format = f.format[0], f.format[1:]
		f.unknown = false
		switch f.option {
		case ' ':
			continue
		case '<', '>':
			f.bigEndian = f.option == '>'
			continue
		case '!':
			if f.alignment = f.count(8); f.alignment == 0 || f.alignment&(f.alignment-1) != 0 {
				f.l.Errorf("alignment %d is not a power of 2", f.alignment)
			}
			continue
		case 's':
			f.size = 0
		case 'b', 'B', 'x':
			f.size = 1
		case 'h', 'H':
			f.size = 2
		case 'f':
			f.size = 4
		case 'l', 'L', 'T', 'd':
			f.size = 8
		case 'c':
			f.size = f.count(1)
		case 'i', 'I':
			if f.size = f.count(4); f.size > maxIntegerSize {
				f.l.Errorf("integral size %d is larger than limit of %d", f.size, maxIntegerSize)
			}
		default:
			f.size, f.unknown = 0, true
		}
		return true
	}
	return false
}

func (f *layout) checkKnown() {
	if f.unknown {
		f.l.ArgError(1, "invalid format option '"+string([]byte{f.option})+"'")
	}
}

// padding returns how many bytes align the current field, if it would start at an offset.
// For a size that is no power of two it is not the distance to a multiple; the transcript script-libraries.txt pins that.
func (f *layout) padding(offset int) int {
	if f.size == 0 || f.option == 'c' {
		return 0
	}
	unit := min(f.size, f.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

func structPack(l *lua.State) int {
	f, arg := newLayout(l), 1
	l.Push(lua.Nil()) // a missing value is reported as nil
	b := l.NewBuffer()
	for f.next() {
		f.checkKnown()
		for range f.padding(len(b.Bytes)) {
			b.AddByte(0)
		}
		if f.option == 'x' {
			b.AddByte(0)
			continue
		}
		if arg++; f.option != 'c' && f.option != 's' {
			f.packNumber(&b, l.CheckNumber(arg))
			continue
		}
		s := l.CheckString(arg)
		if len(s) < f.size {
			l.ArgError(arg+1, "string too short")
		}
		if f.size > 0 {
			s = s[:f.size]
		}
		if b.Add(s); f.option == 's' {
			b.AddByte(0)
		}
	}
	return l.Return(b.Finish())
}

func (f *layout) packNumber(b *lua.Buffer, x float64) {
	word := number.Uint64(x)
	switch f.option {
	case 'f':
		word = uint64(math.Float32bits(float32(x)))
	case 'd':
		word = math.Float64bits(x)
	}
	for range f.size {
		b.AddByte(byte(word))
		word >>= 8
	}
	if f.bigEndian {
		slices.Reverse(b.Bytes[len(b.Bytes)-f.size:])
	}
}

func (f *layout) unpackNumber(field string) lua.Value {
	var word uint64
	for i := range len(field) {
		if f.bigEndian {
			word = word<<8 | uint64(field[i])
		} else {
			word |= uint64(field[i]) << (8 * i)
		}
	}
	switch {
	case f.option == 'f':
		return lua.Decoded(float64(math.Float32frombits(uint32(word))))
	case f.option == 'd':
		return lua.Decoded(math.Float64frombits(word))
	case f.option < 'a':
		return lua.Number(float64(word))
	}
	if sign := ^uint64(0) << ((8*len(field) - 1) & 63); word&sign != 0 {
		word |= sign
	}
	return lua.Number(float64(int64(word)))
}

func structUnpack(l *lua.State) int {
	f, data, start := newLayout(l), l.CheckString(2), l.OptLong(3, 1)
	if start == 0 {
		l.ArgError(3, "offset must be 1 or greater")
	}
	at, given := int(min(uint64(start-1), uint64(len(data)+1))), l.Count()
	need := func(size uint64) {
		if at > len(data) || size > uint64(len(data)-at) {
			l.ArgError(2, "data string too short")
		}
	}
	for f.next() {
		at += f.padding(at)
		need(uint64(f.size))
		if !l.Fits(2) {
			l.Errorf("stack overflow (too many results)")
		}
		f.checkKnown()
		switch f.option {
		case 'x':
		case 's':
			length := strings.IndexByte(data[at:], 0)
			if length < 0 {
				l.Errorf("unfinished string in data")
			}
			l.Push(l.Substring(data, at, at+length))
			at += length + 1
		case 'c':
			if f.size == 0 {
				length, ok := l.Arg(l.Count()).ToNumber()
				if !ok || l.Count() == given {
					l.Errorf("format 'c0' needs a previous size")
				}
				l.Pop()
				need(number.Uint64(length))
				f.size = int(number.Uint64(length))
			}
			l.Push(l.Substring(data, at, at+f.size))
		default:
			l.Push(f.unpackNumber(data[at : at+f.size]))
		}
		at += f.size
	}
	l.Push(lua.Int(at + 1))
	return l.Count() - given
}

func structSize(l *lua.State) int {
	f, size := newLayout(l), 0
	for f.next() {
		if f.option == 's' {
			l.ArgError(1, "option 's' has no fixed size")
		}
		if f.option == 'c' && f.size == 0 {
			l.ArgError(1, "option 'c0' has no fixed size")
		}
		if (f.option|0x20)-'a' >= 26 && f.option-'0' >= 10 { // unknown letters and digits pass here
			f.checkKnown()
		}
		size += f.padding(size) + f.size
	}
	return l.Return(lua.Int(size))
}
