package stdlib

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/pattern"
)

// searcher has the string functions that match without calling back, and so can share one matcher.
type searcher struct {
	pattern.Matcher
	step lua.Native // nextMatch, bound once
}

// capture returns capture i of a match from start to end. Without captures, the match is the first.
func capture(l *lua.State, m *pattern.Matcher, subject string, i, start, end int) lua.Value {
	if i > 0 || m.Captures() > 0 {
		var isPosition bool
		if start, end, isPosition = m.Capture(i); isPosition {
			return lua.Int(start + 1)
		}
	}
	return l.Substring(subject, start, end)
}

func pushCaptures(l *lua.State, m *pattern.Matcher, subject string, start, end int) int {
	n := max(m.Captures(), 1)
	for i := range n {
		l.Push(capture(l, m, subject, i, start, end))
	}
	return n
}

// searchArguments reads the arguments that find and match share.
func searchArguments(l *lua.State) (subject, text string, from int) {
	subject, text = l.CheckString(1), l.CheckString(2)
	return subject, text, max(position(l.OptLong(3, 1), len(subject)), 1) - 1
}

func (s *searcher) search(l *lua.State, subject, text string, from int) (start, end int) {
	text, anchored := strings.CutPrefix(text, "^")
	s.Reset(l, subject, text)
	if anchored {
		return from, s.MatchAt(from)
	}
	return s.Find(from)
}

func (s *searcher) find(l *lua.State) int {
	defer s.Release()
	subject, text, from := searchArguments(l)
	if l.Arg(4).IsTrue() || pattern.IsPlain(text) {
		l.Spend((len(subject) - from) >> 8)
		at := strings.Index(subject[from:], text)
		if at < 0 {
			return l.Return(lua.Nil())
		}
		return l.Return2(lua.Int(from+at+1), lua.Int(from+at+len(text)))
	}
	start, end := s.search(l, subject, text, from)
	if end < 0 {
		return l.Return(lua.Nil())
	}
	n := l.Return2(lua.Int(start+1), lua.Int(end))
	if s.Captures() > 0 {
		n += pushCaptures(l, &s.Matcher, subject, start, end)
	}
	return n
}

func (s *searcher) match(l *lua.State) int {
	defer s.Release()
	subject, text, from := searchArguments(l)
	start, end := s.search(l, subject, text, from)
	if end < 0 {
		return l.Return(lua.Nil())
	}
	return pushCaptures(l, &s.Matcher, subject, start, end)
}

func (s *searcher) gmatch(l *lua.State) int {
	return l.Return(l.NewFunction(s.step, lua.String(l.CheckString(1)), lua.String(l.CheckString(2)), lua.Int(0)))
}

// nextMatch is the iterator of gmatch. Its upvalues are the subject, the pattern and the next offset.
func (s *searcher) nextMatch(l *lua.State) int {
	defer s.Release()
	state := l.Upvalues()
	subject := state[0].Str()
	s.Reset(l, subject, state[1].Str())
	start, end := s.Find(int(state[2].Float()))
	if end < 0 {
		return 0
	}
	state[2] = lua.Int(max(end, start+1))
	return pushCaptures(l, &s.Matcher, subject, start, end)
}

func gsub(l *lua.State) int {
	subject, text, with := l.CheckString(1), l.CheckString(2), l.Arg(3)
	limit := l.OptInt(4, len(subject)+1)
	if s, ok := l.ToString(with); ok {
		with = lua.String(s)
	} else if with.Table() == nil && with.Function() == nil {
		l.ArgError(3, "string/function/table expected")
	}
	text, anchored := strings.CutPrefix(text, "^")
	r := replacer{Buffer: l.NewBuffer(), subject: subject}
	r.matcher.Reset(l, subject, text)
	count, copied := 0, 0
	for at := 0; count < limit && at <= len(subject); {
		end := r.matcher.MatchAt(at)
		if end >= 0 {
			count++
			r.Add(subject[copied:at])
			r.replace(l, with, at, end)
			copied = end
		}
		if at = max(end, at+1); anchored {
			break
		}
	}
	r.matcher.Settle()
	r.Add(subject[copied:])
	return l.Return2(r.Finish(), lua.Int(count))
}

type replacer struct {
	lua.Buffer
	matcher pattern.Matcher
	subject string
}

// replace adds what stands for the match from start to end.
func (r *replacer) replace(l *lua.State, with lua.Value, start, end int) {
	var v lua.Value
	switch {
	case with.IsString():
		r.expand(l, with.Str(), start, end)
		return
	case with.Table() != nil:
		v = l.Index(with, capture(l, &r.matcher, r.subject, 0, start, end))
	default:
		l.Push(with)
		l.Call(pushCaptures(l, &r.matcher, r.subject, start, end), 1)
		v = l.Pop()
	}
	switch {
	case !v.IsTrue():
		r.Add(r.subject[start:end])
	case v.IsText():
		r.AddText(v)
	default:
		l.Errorf("invalid replacement value (a %s)", v.Type())
	}
}

func (r *replacer) expand(l *lua.State, template string, start, end int) {
	l.Spend(1 + len(template)>>2)
	for {
		literal, rest, escaped := strings.Cut(template, "%")
		r.Add(literal)
		switch {
		case !escaped:
			return
		case rest == "":
			r.AddByte(0) // Lua 5.1 takes the string's terminator for the escaped character
			return
		case rest[0] == '0':
			r.Add(r.subject[start:end])
		case rest[0]-'0' < 10:
			r.AddText(capture(l, &r.matcher, r.subject, int(rest[0]-'1'), start, end))
		default:
			r.AddByte(rest[0])
		}
		template = rest[1:]
	}
}
