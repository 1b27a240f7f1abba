package json

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A model is a value held in the dullest way.
type model struct {
	kind  Kind
	text  string // of a scalar, as JSON
	keys  []string
	items []*model
}

func (m *model) String() string {
	var all []string
	for i, item := range m.items {
		if all = append(all, item.String()); m.kind == Object {
			all[i] = `"` + m.keys[i] + `":` + all[i]
		}
	}
	switch m.kind {
	case Array:
		return "[" + strings.Join(all, ",") + "]"
	case Object:
		return "{" + strings.Join(all, ",") + "}"
	}
	return m.text
}

func (m *model) clone() *model {
	c := &model{kind: m.kind, text: m.text, keys: slices.Clone(m.keys)}
	for _, item := range m.items {
		c.items = append(c.items, item.clone())
	}
	return c
}

func (m *model) remove(i int) {
	if m.kind == Array {
		m.items = slices.Delete(m.items, i, i+1)
		return
	}
	last := len(m.items) - 1
	m.keys[i], m.items[i] = m.keys[last], m.items[last]
	m.keys, m.items = m.keys[:last], m.items[:last]
}

func (m *model) merge(patch *model) {
	if patch.kind != Object {
		*m = *patch.clone()
		return
	}
	if m.kind != Object {
		*m = model{kind: Object}
	}
	for k, key := range patch.keys {
		switch i := slices.Index(m.keys, key); {
		case patch.items[k].kind == Null && i >= 0:
			m.remove(i)
		case patch.items[k].kind == Null:
		case i >= 0:
			m.items[i].merge(patch.items[k])
		default:
			m.keys, m.items = append(m.keys, key), append(m.items, new(model))
			m.items[len(m.items)-1].merge(patch.items[k])
		}
	}
}

// A trial makes the same random changes to a document and to its model.
type trial struct {
	*rand.Rand
	t       *testing.T
	doc     *Document
	model   *model
	builder Builder
}

func (r *trial) length(most int) int { return r.IntN(1 + r.IntN(1+r.IntN(most))) }

func (r *trial) key() string {
	if r.IntN(300) == 0 {
		return strings.Repeat("k", []int{longKey - 1, longKey, 3000, 70_000}[r.IntN(4)])
	}
	return "k" + strconv.Itoa(r.length(4000))
}

func (r *trial) integer() *model {
	return &model{kind: Integer, text: strconv.Itoa(r.IntN(100) << (8 * r.length(5)))}
}

// draw gives a value, whose containers have up to about width items in all.
func (r *trial) draw(width int) *model {
	switch n := r.IntN(10); {
	case n < 2:
		return r.integer()
	case n < 3:
		return &model{kind: Float, text: []string{"0.5", "0.1", "65536.0"}[r.IntN(3)]}
	case n < 4:
		return &model{kind: Null, text: "null"}
	case n < 6 || width == 0:
		length := r.IntN(20)
		if r.IntN(20) == 0 {
			length += []int{120, 2035, 5000}[r.IntN(3)]
		}
		return &model{kind: String, text: `"` + strings.Repeat("s", length) + `"`}
	}
	m, numbers := &model{kind: Array + Kind(r.IntN(2))}, r.IntN(3) == 0
	n := r.length(width + 1)
	for range n {
		if key := r.key(); m.kind == Object {
			if slices.Contains(m.keys, key) {
				continue
			}
			m.keys = append(m.keys, key)
		}
		if numbers {
			m.items = append(m.items, r.integer())
		} else {
			m.items = append(m.items, r.draw(width/n/2))
		}
	}
	return m
}

func (r *trial) value(m *model) Value {
	v, err := r.builder.Parse([]byte(m.String()))
	if err != nil {
		r.t.Fatal(err)
	}
	return v
}

// choose picks a value, and gives its location by keys alone.
func (r *trial) choose() (at Location, parent, m *model) {
	for m = r.model; len(m.items) > 0 && r.IntN(3) > 0; {
		i := r.IntN(len(m.items))
		if at = append(at, Step{Index: i}); m.kind == Object {
			at[len(at)-1] = Step{Key: []byte(m.keys[i])}
		}
		parent, m = m, m.items[i]
	}
	return at, parent, m
}

func (r *trial) change(width int) {
	r.builder.Reset()
	at, parent, m := r.choose()
	if v := r.doc.Locate(at); v.Kind() != m.kind || v.IsContainer() && v.Len() != len(m.items) {
		r.t.Fatalf("found a %v of %d for a %v of %d", v.Kind(), v.Len(), m.kind, len(m.items))
	}
	drawn := r.draw(r.length(width))
	switch n := r.IntN(20); {
	case n < 2 && parent != nil:
		r.doc.Set(at, r.value(drawn))
		*m = *drawn
	case n < 4 && parent != nil:
		parent.remove(at[len(at)-1].Index)
		r.doc.Remove(at)
	case n < 5 && (parent != nil || drawn.kind == Object && m.kind == Object):
		r.doc.Merge(at, r.value(drawn))
		m.merge(drawn)
	case m.kind == String:
		more := strings.Repeat("+", r.length(3000))
		r.doc.AppendText(at, []byte(more))
		m.text = m.text[:len(m.text)-1] + more + `"`
	case m.kind == Integer || m.kind == Float:
		*m = *r.integer()
		r.doc.SetNumber(at, r.value(m).Number())
	case m.kind == Null:
	case n == 5 && r.IntN(8) == 0:
		r.doc.Clear(at)
		m.keys, m.items = nil, nil
	case m.kind == Object:
		r.changeMembers(at, m, n < 10, width)
	case n < 10:
		i := r.IntN(len(m.items) + 1)
		count := r.length(len(m.items) - i + 1)
		r.doc.Cut(at, i, count)
		m.items = slices.Delete(m.items, i, i+count)
	default:
		i, numbers := r.IntN(len(m.items)+1), r.IntN(8) > 0
		items := []*model{drawn}
		if numbers {
			items = nil
		}
		for range 1 + r.length(width) {
			items = append(items, r.integer())
		}
		var values []Value
		for _, item := range items {
			values = append(values, r.value(item))
		}
		r.doc.Insert(at, i, values)
		m.items = slices.Insert(m.items, i, items...)
	}
}

func (r *trial) changeMembers(at Location, m *model, remove bool, width int) {
	for range 1 + r.length(width) {
		key := r.key()
		if remove && len(m.keys) > 0 {
			key = m.keys[r.IntN(len(m.keys))]
		}
		i := slices.Index(m.keys, key)
		if _, found := r.doc.At(at).Member([]byte(key)); found != i {
			r.t.Fatalf("%.20s is member %d, and was found at %d", key, i, found)
		}
		if i >= 0 {
			r.doc.Remove(append(slices.Clip(at), Step{Index: i}))
			m.remove(i)
		} else {
			item := r.draw(2)
			r.doc.Add(at, []byte(key), r.value(item))
			m.keys, m.items = append(m.keys, key), append(m.items, item)
		}
	}
}

func text(v Value) string {
	var w Writer
	w.Value(v)
	return string(w.Buffer)
}

// check holds a document to its invariants and its accounts.
func check(d *Document) (err error) {
	fail := func(format string, args ...any) { err = fmt.Errorf(format, args...) }
	total := 0
	var checkRun func(items run)
	var checkTree func(b branch, root bool) (size, height int)
	checkTree = func(b branch, root bool) (size, height int) {
		count := 0
		if size = b.size(); b.isPage() {
			for at := 0; at < len(b.data); at = b.skip(at, 1) {
				count++
			}
			checkRun(b.run)
		}
		for i, next := range b.branches {
			nextSize, nextHeight := checkTree(next, false)
			if i > 0 && nextHeight+1 != height {
				fail("the pages are not at one depth")
			}
			size, height, count = size+nextSize, nextHeight+1, count+next.count
		}
		if count != b.count || count == 0 && !root || b.overfull() {
			fail("a node counts %d items, has %d, and has a load of %d", b.count, count, b.load())
		}
		return size, height
	}
	checkRun = func(items run) {
		items.references(func(number uint32, _ int) {
			p := d.parts.get(number)
			size := partOverhead + cap(p.text) + p.index.size()
			if p.root.node != nil {
				treeSize, _ := checkTree(p.root, true)
				size += treeSize
			}
			if total += size; size != p.size {
				fail("a part of %d bytes counts %d", size, p.size)
			}
		})
	}
	if checkRun(run{d.root, Mixed}); d.parts != nil && total != d.parts.size || len(d.root) > maxInline {
		fail("the parts take %d bytes, and the document counts %d", total, d.Size())
	}
	return err
}

func TestChangesMatchTheModel(t *testing.T) {
	for seed := range uint64(24) {
		r := &trial{Rand: rand.New(rand.NewPCG(seed, 1)), t: t, doc: new(Document), model: &model{kind: Array + Kind(seed%2)}}
		r.doc.Set(nil, r.value(r.model))
		frozen := map[*Document]string{}
		for step := range 400 {
			if r.change([]int{4, 60, 2000}[seed%3]); step%20 != 0 {
				continue
			}
			want := r.model.String()
			if err := check(r.doc); err != nil || text(r.doc.Root()) != want {
				t.Fatalf("seed %d, step %d: %v\n got %.300s\nwant %.300s", seed, step, err, text(r.doc.Root()), want)
			}
			if r.IntN(3) == 0 {
				frozen[r.doc] = want
				r.doc = r.doc.Fork().(*Document)
			}
		}
		for doc, want := range frozen {
			if err := check(doc); err != nil || text(doc.Root()) != want {
				t.Fatalf("seed %d: a frozen document has changed: %v", seed, err)
			}
		}
	}
}
