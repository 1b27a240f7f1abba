package adapt

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A reply is a handler's, taken apart so that a rule can change it. It is in the client's protocol: under RESP2
// a map is an array. Either way its elements are each name and then its value.
type reply struct {
	resp.Token
	elems []reply
}

// reshapes has edit change a row's reply, unless that is an error or the client blocks.
func reshapes(edit func(c *call, r *reply)) change {
	return around(func(c *call, run handler) error {
		w := c.Reply
		defer func() { c.Reply = w }()
		draft := &resp.Writer{Tape: new(resp.Tape), RESP3: w.RESP3, Budget: w.Budget, Spell: w.Spell}
		c.Reply = draft
		err := run(c)
		w.RESP3 = draft.RESP3 // HELLO changes it
		if err != nil || len(draft.Tape.Tokens) == 0 {
			return err
		} else if draft.Overflowed {
			return engine.ErrTooLarge
		}
		r, _ := parse(draft.Tape.Tokens)
		edit(c, &r)
		return r.write(w)
	})
}

// lackedFields takes fields out of the maps in a row's reply, which lie at the end of a path; see reply.each.
func lackedFields(path, fields string) change {
	return reshapes(func(_ *call, r *reply) {
		r.each(path, func(m *reply) { m.drop(strings.Fields(fields)...) })
	})
}

func parse(tokens []resp.Token) (r reply, rest []resp.Token) {
	r.Token, rest = tokens[0], tokens[1:]
	switch r.Kind {
	case '*', '~', '>':
		r.elems = make([]reply, r.Int)
	case '%':
		r.elems = make([]reply, 2*r.Int)
	}
	for i := range r.elems {
		r.elems[i], rest = parse(rest)
	}
	return r, rest
}

func (r *reply) write(w *resp.Writer) error {
	switch r.Kind {
	case '+':
		return w.Status(string(r.Text))
	case '-':
		return w.Error(string(r.Text))
	case '$':
		return w.Bulk(r.Text)
	case '=':
		return w.Verbatim(string(r.Text[:len("txt")]), r.Text[len("txt:"):])
	case '(':
		return w.BigNumber(string(r.Text))
	case ':':
		return w.Int64(r.Int)
	case '#':
		return w.Bool(r.Int != 0)
	case ',':
		return w.Double(r.Float)
	case '_':
		if r.Int < 0 {
			return w.NullArray()
		}
		return w.Null()
	case '%':
		w.Map(len(r.elems) / 2)
	case '~':
		w.Set(len(r.elems))
	case '>':
		w.Push(len(r.elems))
	default:
		w.Array(len(r.elems))
	}
	for i := range r.elems {
		if err := r.elems[i].write(w); err != nil {
			return err
		}
	}
	return nil
}

func bulk(text string) reply { return reply{Token: resp.Token{Kind: '$', Text: []byte(text)}} }

func status(text string) reply { return reply{Token: resp.Token{Kind: '+', Text: []byte(text)}} }

func null() reply { return reply{Token: resp.Token{Kind: '_'}} }

func (r *reply) is(text string) bool { return string(r.Text) == text }

// field returns a map's value of that name, or nil.
func (r *reply) field(name string) *reply {
	for i := 0; i+1 < len(r.elems); i += 2 {
		if r.elems[i].is(name) {
			return &r.elems[i+1]
		}
	}
	return nil
}

// drop takes fields out of a map.
func (r *reply) drop(names ...string) {
	for i := len(r.elems) - 2; i >= 0; i -= 2 {
		if slices.ContainsFunc(names, r.elems[i].is) {
			r.elems = slices.Delete(r.elems, i, i+2)
		}
	}
}

// keep leaves the elements that f accepts.
func (r *reply) keep(f func(reply) bool) {
	r.elems = slices.DeleteFunc(r.elems, func(e reply) bool { return !f(e) })
}

// each calls f for what lies at the end of a path, such as "groups/*/consumers/*".
// A name leads to a map's field, if it has that, and a star to every element of an array.
func (r *reply) each(path string, f func(*reply)) {
	switch name, rest, _ := strings.Cut(path, "/"); {
	case name == "":
		f(r)
	case name == "*":
		for i := range r.elems {
			r.elems[i].each(rest, f)
		}
	case r.field(name) != nil:
		r.field(name).each(rest, f)
	}
}

// editText replaces a string, and keeps the format of a verbatim one.
func (r *reply) editText(f func(string) string) {
	start := 0
	if r.Kind == '=' {
		start = len("txt:")
	}
	r.Text = append(r.Text[:start:start], f(string(r.Text[start:]))...)
}
