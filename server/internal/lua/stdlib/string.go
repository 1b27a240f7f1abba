package stdlib

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua"
)

func openString(l *lua.State) {
	s := &searcher{}
	s.step = s.nextMatch
	library := l.NewLibrary("string", []lua.Export{
		{Name: "sub", Native: sub},
		{Name: "len", Native: func(l *lua.State) int { return l.Return(lua.Int(len(l.CheckString(1)))) }},
		{Name: "format", Native: format},
		{Name: "find", Native: s.find},
		{Name: "match", Native: s.match},
		{Name: "gmatch", Native: s.gmatch},
		{Name: "gsub", Native: gsub},
		{Name: "byte", Native: byteCodes},
		{Name: "char", Native: char},
		{Name: "lower", Native: func(l *lua.State) int { return flipCase(l, 'A') }},
		{Name: "upper", Native: func(l *lua.State) int { return flipCase(l, 'a') }},
		{Name: "rep", Native: rep},
		{Name: "reverse", Native: reverse},
		{Name: "dump", Native: dump},
	})
	library.SetField(l, "gfind", library.Field("gmatch"))
	meta := l.NewTable(0, 1)
	meta.SetField(l, "__index", library.Value())
	l.SetStringMetatable(meta)
}

// cString returns as much of s as C's string functions would see.
func cString(s string) string {
	if end := strings.IndexByte(s, 0); end >= 0 {
		return s[:end]
	}
	return s
}

// position resolves a position that may count from the end, to one from 0 to length+1.
func position(at int64, length int) int {
	if at < 0 {
		at += int64(length) + 1
	}
	return int(min(max(at, 0), int64(length)+1))
}

// span returns the offsets of the positions from first to last, with from <= to.
func span(first, last int64, length int) (from, to int) {
	to = min(position(last, length), length)
	return min(max(position(first, length), 1)-1, to), to
}

func sub(l *lua.State) int {
	s := l.CheckString(1)
	from, to := span(l.CheckLong(2), l.OptLong(3, -1), len(s))
	return l.Return(l.Substring(s, from, to))
}

func byteCodes(l *lua.State) int {
	s, first := l.CheckString(1), l.OptLong(2, 1)
	from, to := span(first, l.OptLong(3, first), len(s))
	if !l.Fits(to - from) {
		l.Errorf("stack overflow (string slice too long)")
	}
	for i := from; i < to; i++ {
		l.Push(lua.Int(int(s[i])))
	}
	return to - from
}

func char(l *lua.State) int {
	v, room := l.MakeString(l.Count())
	for i := range room {
		code := l.CheckInt(i + 1)
		if code < 0 || code > 255 {
			l.ArgError(i+1, "invalid value")
		}
		room[i] = byte(code)
	}
	return l.Return(v)
}

// flipCase changes the case of the 26 letters that start at first.
func flipCase(l *lua.State, first byte) int {
	s := l.CheckString(1)
	v, room := l.MakeString(len(s))
	for i := range room {
		if room[i] = s[i]; s[i]-first < 26 {
			room[i] ^= 0x20
		}
	}
	return l.Return(v)
}

func rep(l *lua.State) int {
	s := l.CheckString(1)
	v, room := l.MakeString(len(s) * max(l.CheckInt(2), 0))
	for done := copy(room, s); done < len(room); {
		done += copy(room[done:], room[:done])
	}
	return l.Return(v)
}

func reverse(l *lua.State) int {
	s := l.CheckString(1)
	v, room := l.MakeString(len(s))
	copy(room, s)
	slices.Reverse(room)
	return l.Return(v)
}

func dump(l *lua.State) int {
	f := l.CheckFunction(1).Function()
	if f.IsNative() {
		l.Errorf("unable to dump given function")
	}
	return l.Return(l.Dump(f))
}
