package lua

import "github.com/understudy-db/understudy/server/internal/lua/syntax"

// This file has the operators in full, with coercions, metamethods and errors.
// The interpreter handles their common cases itself.

const maxHandlerChain = 100

// Index returns object[key], with metamethods.
func (l *State) Index(object, key Value) Value {
	for step := range maxHandlerChain {
		t := object.Table()
		if t != nil {
			if v := t.Get(key); !v.IsNil() || t.meta == nil {
				return v
			}
		}
		handler := l.Metatable(object).Field("__index")
		switch {
		case handler.Function() != nil:
			return l.Call1(handler, object, key)
		case !handler.IsNil():
			object = handler
		case t != nil:
			return Value{}
		default:
			l.operandError("index", object, -step)
		}
	}
	l.fault("loop in gettable")
	return Value{}
}

// field is Index for an instruction with a constant name, in which it notes where the name was found.
func (l *State) field(object Value, in *instruction) Value {
	t := object.Table()
	if object.IsString() {
		t = l.stringMeta.Field("__index").Table()
	}
	if t != nil {
		at := int(in.j)
		if at >= len(t.nodes) || !sameKey(t.nodes[at].key, in.k) {
			at = t.find(in.k)
		}
		if at >= 0 && !t.nodes[at].value.IsNil() {
			in.j = int32(at)
			if t.frozen {
				in.k = t.nodes[at].key // the same text, so next time comparing pointers will do
			}
			return t.nodes[at].value
		}
		if t.meta == nil {
			return Value{}
		}
	}
	return l.Index(object, in.k)
}

// assign sets object[key], with metamethods.
func (l *State) assign(object, key, v Value) {
	for step := range maxHandlerChain {
		t := object.Table()
		handler := l.Metatable(object).Field("__newindex")
		if t != nil {
			if handler.IsNil() || t.frozen || !t.Get(key).IsNil() {
				t.Set(l, key, v)
				return
			}
			t.Set(l, key, Value{}) // in Redis the key takes up a slot all the same
		}
		switch {
		case handler.Function() != nil:
			l.Call1(handler, object, key, v)
			return
		case handler.IsNil():
			l.operandError("index", object, -step)
		}
		object = handler
	}
	l.fault("loop in settable")
}

// handler returns the metamethod of a, or else that of b.
func (l *State) handler(a, b Value, event string) Value {
	if h := l.Metatable(a).Field(event); !h.IsNil() {
		return h
	}
	return l.Metatable(b).Field(event)
}

func (l *State) arithmetic(op syntax.Op, a, b Value) Value {
	x, aOK := l.parseNumber(a)
	y, bOK := l.parseNumber(b)
	if aOK && bOK {
		return Number(op.Apply(x, y))
	}
	h := l.handler(a, b, [...]string{"__add", "__sub", "__mul", "__div", "__mod", "__pow", "__unm"}[op])
	if h.IsNil() {
		if aOK {
			l.operandError("perform arithmetic on", b, 1)
		}
		l.operandError("perform arithmetic on", a, 0)
	}
	return l.Call1(h, a, b)
}

// concat joins count values from a slot up, working from the right as metamethods expect.
func (l *State) concat(first, count int) Value {
	if v, ok := l.join(l.stack[first : first+count]); ok {
		return v
	}
	for i := count - 2; i >= 0; i-- {
		pair := l.stack[first+i : first+i+2]
		v, ok := l.join(pair)
		if !ok {
			h := l.handler(pair[0], pair[1], "__concat")
			if h.IsNil() {
				if pair[0].IsText() {
					l.operandError("concatenate", pair[1], i+1)
				}
				l.operandError("concatenate", pair[0], i)
			}
			v = l.Call1(h, pair[0], pair[1])
		}
		l.stack[first+i] = v
	}
	return l.stack[first]
}

// compareBy calls the metamethod for a comparison, provided that both operands have the same one.
func (l *State) compareBy(event string, a, b Value) (result, ok bool) {
	h := l.Metatable(a).Field(event)
	if h.IsNil() || !RawEqual(h, l.Metatable(b).Field(event)) {
		return false, false
	}
	return l.Call1(h, a, b).IsTrue(), true
}

// equal compares two values of one type that are not the same object.
func (l *State) equal(a, b Value) bool {
	if a.IsString() {
		l.fuel -= len(a.str()) >> 8
		return a.str() == b.str()
	}
	result, _ := l.compareBy("__eq", a, b)
	return result
}

// Less returns a < b, with metamethods.
func (l *State) Less(a, b Value) bool { return l.compare(a, b, false) }

// compare returns a < b, or a <= b.
func (l *State) compare(a, b Value, orEqual bool) bool {
	switch {
	case a.Type() != b.Type():
		l.fault("attempt to compare " + a.Type().String() + " with " + b.Type().String())
	case a.IsNumber():
		return a.Float() < b.Float() || orEqual && a.Float() == b.Float()
	case a.IsString():
		l.fuel -= len(a.str()) >> 8
		return a.str() < b.str() || orEqual && a.str() == b.str()
	case orEqual:
		if result, ok := l.compareBy("__le", a, b); ok {
			return result
		}
		a, b = b, a
	}
	result, ok := l.compareBy("__lt", a, b)
	if !ok {
		l.fault("attempt to compare two " + a.Type().String() + " values")
	}
	return result != orEqual
}

// prepareLoop converts the start, limit and step of a numeric for.
func (l *State) prepareLoop(state []Value) {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		f, ok := l.parseNumber(state[i])
		if !ok {
			l.fault("'for' " + what + " must be a number")
		}
		state[i] = Number(f)
	}
}
