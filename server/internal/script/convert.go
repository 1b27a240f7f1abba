package script

import (
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// countedField marks an error table whose error the statistics have counted.
const countedField = "ignore_error_stats_update"

func isCounted(t *lua.Table) bool { return t.Field(countedField).IsTrue() }

// wrap returns a table of one field, which is how Lua holds the reply types that it has no type for.
func wrap(l *lua.State, field string, v lua.Value) *lua.Table {
	t := l.NewTable(0, 1)
	t.SetField(l, field, v)
	return t
}

func errorTable(l *lua.State, message lua.Value) *lua.Table { return wrap(l, "err", message) }

// A replay turns the tokens of a command's reply into Lua values.
type replay struct {
	l      *lua.State
	tokens []resp.Token
	resp3  bool
}

func (p *replay) value() lua.Value {
	l, token := p.l, &p.tokens[0]
	p.tokens = p.tokens[1:]
	switch token.Kind {
	case '$':
		return l.NewString(token.Text)
	case ':':
		return lua.Number(float64(token.Int))
	case '+':
		return wrap(l, "ok", l.NewString(token.Text)).Value()
	case '-':
		t := errorTable(l, l.NewString(token.Text))
		t.SetField(l, countedField, lua.Bool(true))
		return t.Value()
	case '_':
		if p.resp3 {
			return lua.Nil()
		}
		return lua.Bool(false)
	case '#':
		return lua.Bool(token.Int != 0)
	case ',':
		return wrap(l, "double", lua.Decoded(token.Float)).Value()
	case '(':
		return wrap(l, "big_number", l.NewString(token.Text)).Value()
	case '=':
		t := wrap(l, "string", l.NewString(token.Text[len("txt:"):]))
		t.SetField(l, "format", l.NewString(token.Text[:len("txt")]))
		return wrap(l, "verbatim_string", t.Value()).Value()
	case '%':
		return wrap(l, "map", p.entries(token.Int, p.value)).Value()
	case '~':
		return wrap(l, "set", p.entries(token.Int, func() lua.Value { return lua.Bool(true) })).Value()
	case '|':
		p.entries(token.Int, p.value)
		return p.value()
	}
	return p.array(int(token.Int))
}

func (p *replay) array(n int) lua.Value {
	t := p.l.NewSequence(n)
	p.l.Push(t.Value()) // where the memory budget sees it
	for i := range n {
		t.Array()[i] = p.value()
	}
	return p.l.Pop()
}

func (p *replay) entries(n int64, value func() lua.Value) lua.Value {
	t := p.l.NewTable(0, 0) // with room from the start, its order would not be Redis's
	p.l.Push(t.Value())
	for range n {
		key := p.value()
		t.Set(p.l, key, value())
	}
	return p.l.Pop()
}

// maxReplyDepth is where Redis runs out of Lua stack for a reply. An array takes one slot, and a map or set three.
const maxReplyDepth = lua.MaxValues - 5

// reply writes what the program returned.
func (r *run) reply(v lua.Value) error {
	if message := v.Table().Field("err"); message.IsString() {
		return r.errorReply(errorText(message), isCounted(v.Table()))
	}
	r.write(v, 0)
	return r.caller.Afford(r.caller.Reply.Size(), 1)
}

func (r *run) write(v lua.Value, depth int) {
	c, w := r.caller, r.caller.Reply
	switch {
	case depth >= maxReplyDepth:
		c.Fail(engine.Error("ERR reached lua stack limit"))
	case v.IsString():
		w.Text(v.Str())
	case v.IsNumber():
		w.Int64(number.Int64(v.Float()))
	case v.Table() != nil:
		// Tables that hold one another twice make a reply of any size. It is refused once it is complete.
		if c.Afford(w.Size(), 1) == nil && !w.Overflowed && !r.writeWrapped(v.Table(), depth) {
			r.writeArray(v.Table(), depth)
		}
	case v.Type() == lua.TypeBoolean && r.replies.RESP3:
		w.Bool(v.IsTrue())
	case v.Type() == lua.TypeBoolean && v.IsTrue():
		w.Int(1)
	default:
		w.Null()
	}
}

// writeArray writes the elements before the first nil.
func (r *run) writeArray(t *lua.Table, depth int) {
	n := 0
	for !t.At(n + 1).IsNil() {
		n++
	}
	r.caller.Reply.Array(n)
	for i := range n {
		r.write(t.At(i+1), depth+1)
	}
}

// writeWrapped writes a table that stands for another type of reply, and reports whether t is one.
func (r *run) writeWrapped(t *lua.Table, depth int) bool {
	if !t.HasFields() {
		return false
	}
	w, verbatim := r.caller.Reply, t.Field("verbatim_string").Table()
	switch {
	case t.Field("err").IsString():
		text := errorText(t.Field("err"))
		if !isCounted(t) {
			r.caller.Engine.Stats.CountError(text)
		}
		w.Error(text)
	case t.Field("ok").IsString():
		w.Status(cString(t.Field("ok").Str()))
	case t.Field("double").IsNumber():
		w.Double(t.Field("double").Float())
	case t.Field("big_number").IsString() && !r.caller.Lacks(release.ScriptRESP3Strings):
		w.BigNumber(oneLine(t.Field("big_number").Str()))
	case verbatim.Field("format").IsString() && verbatim.Field("string").IsString() && !r.caller.Lacks(release.ScriptRESP3Strings):
		format := cString(verbatim.Field("format").Str())
		w.Verbatim(oneLine((format[:min(len(format), 3)] + "   ")[:3]), bytesOf(verbatim.Field("string").Str()))
	case t.Field("map").Table() != nil:
		r.writeEntries(t.Field("map").Table(), true, depth+3)
	case t.Field("set").Table() != nil:
		r.writeEntries(t.Field("set").Table(), false, depth+3)
	default:
		return false
	}
	return true
}

func (r *run) writeEntries(t *lua.Table, withValues bool, depth int) {
	l, n := r.machine.State, 0
	if failure := l.Run(func() {
		for key, _, next := l.Next(t, 0); !key.IsNil(); key, _, next = l.Next(t, next) {
			n++
		}
	}); failure != nil {
		r.caller.Fail(r.fail(failure))
		return
	}
	if withValues {
		r.caller.Reply.Map(n)
	} else {
		r.caller.Reply.Set(n)
	}
	for key, v, next := l.Next(t, 0); !key.IsNil(); key, v, next = l.Next(t, next) {
		if r.write(key, depth); withValues {
			r.write(v, depth)
		}
	}
}

func errorText(v lua.Value) string { return strings.TrimRight(cString(v.Str()), "\r\n") }

func oneLine(s string) string {
	line := []byte(s)
	for i, c := range line {
		if c == '\r' || c == '\n' {
			line[i] = ' '
		}
	}
	return string(line)
}
