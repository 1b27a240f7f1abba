package stdlib

import "github.com/understudy-db/understudy/server/internal/lua"

func openTable(l *lua.State) {
	l.NewLibrary("table", []lua.Export{
		{Name: "insert", Native: insert},
		{Name: "remove", Native: remove},
		{Name: "concat", Native: concat},
		{Name: "sort", Native: new(plainSorter).sort},
		{Name: "getn", Native: func(l *lua.State) int { return l.Return(lua.Int(l.CheckTable(1).Len())) }},
		{Name: "setn", Native: setn},
		{Name: "maxn", Native: maxn},
		{Name: "foreach", Native: foreach},
		{Name: "foreachi", Native: foreachi},
	})
}

func insert(l *lua.State) int {
	t := l.CheckTable(1)
	end := t.Len() + 1
	at := end
	switch l.Count() {
	case 2:
	case 3:
		at = l.CheckInt(2)
		if array := t.Array(); at >= 1 && at < end && end <= len(array) {
			t.CheckWritable(l)
			l.Spend((end - at) >> 5)
			copy(array[at:end], array[at-1:])
			break
		}
		for i := end; i > at; i-- {
			l.Spend(1)
			t.SetAt(l, i, t.At(i-1))
		}
	default:
		l.Errorf("wrong number of arguments to 'insert'")
	}
	t.SetAt(l, at, l.Arg(l.Count()))
	return 0
}

func remove(l *lua.State) int {
	t := l.CheckTable(1)
	last := t.Len()
	at := l.OptInt(2, last)
	if at < 1 || at > last {
		return 0
	}
	t.CheckWritable(l)
	removed := t.At(at)
	if array := t.Array(); last <= len(array) {
		l.Spend((last - at) >> 5)
		copy(array[at-1:], array[at:last])
	} else {
		for ; at < last; at++ {
			l.Spend(1)
			t.SetAt(l, at, t.At(at+1))
		}
	}
	t.SetAt(l, last, lua.Nil())
	return l.Return(removed)
}

func concat(l *lua.State) int {
	separator, t := l.OptString(2, ""), l.CheckTable(1)
	first := l.OptInt(3, 1)
	last := l.OptInt(4, t.Len())
	b := l.NewBuffer()
	for i := first; i <= last; i++ {
		v := t.At(i)
		if !v.IsText() {
			l.Errorf("invalid value (%s) at index %d in table for 'concat'", v.Type(), i)
		}
		l.Spend(1)
		if b.AddText(v); i < last {
			b.Add(separator)
		}
	}
	return l.Return(b.Finish())
}

func setn(l *lua.State) int {
	l.CheckTable(1)
	l.Errorf("'setn' is obsolete")
	return 0
}

func maxn(l *lua.State) int {
	t, largest := l.CheckTable(1), 0.0
	for key, _, next := l.Next(t, 0); !key.IsNil(); key, _, next = l.Next(t, next) {
		if l.Spend(1); key.IsNumber() {
			largest = max(largest, key.Float())
		}
	}
	return l.Return(lua.Number(largest))
}

func foreach(l *lua.State) int {
	t, f := l.CheckTable(1), l.CheckFunction(2)
	for key, v := l.NextAfter(t, lua.Nil()); !key.IsNil(); key, v = l.NextAfter(t, l.Pop()) {
		l.Push(key) // where a collection sees it
		if result := l.Call1(f, key, v); !result.IsNil() {
			return l.Return(result)
		}
	}
	return 0
}

func foreachi(l *lua.State) int {
	t, f := l.CheckTable(1), l.CheckFunction(2)
	for i := range t.Len() {
		if result := l.Call1(f, lua.Int(i+1), t.At(i+1)); !result.IsNil() {
			return l.Return(result)
		}
	}
	return 0
}
