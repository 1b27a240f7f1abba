package keys

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/radix"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/hash"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var sortCommands = engine.Family{Group: "generic", Commands: []engine.Command{
	{Name: "sort", Arity: -2, Flags: spec.Write | spec.DenyOOM, ACL: spec.ACLSet | spec.ACLSortedSet | spec.ACLList | spec.ACLDangerous, Keys: spec.SortKeys(), Since: 1_00_00, Run: sortCommand,
		Syntax:  "key [BY=by-pattern/pattern:pattern] [LIMIT=limit(offset:int count:int)] [GET=get-pattern/pattern:pattern...!] [order<ASC|DESC>] [ALPHA/sorting] [STORE=destination:key2]",
		Summary: "Sorts a list, set or sorted set, by its elements or by other keys, and may store the result."},
	{Name: "sort_ro", Arity: -2, Flags: spec.ReadOnly, ACL: spec.ACLSet | spec.ACLSortedSet | spec.ACLList | spec.ACLDangerous, Keys: spec.SortROKeys(), Since: 7_00_00, Run: sortCommand,
		Syntax:  "key [BY=by-pattern/pattern:pattern] [LIMIT=limit(offset:int count:int)] [GET=get-pattern/pattern:pattern...!] [order<ASC|DESC>] [ALPHA/sorting]",
		Summary: "Sorts a list, set or sorted set, and never writes."},
}}

// A sorter is one run of SORT.
type sorter struct {
	c             *call
	by            []byte // nil to sort by the elements themselves
	gets          [][]byte
	offset, count int
	desc, alpha   bool
	unsorted      bool // BY has no star
	store         bool
	target        []byte

	arena []byte // holds the items' strings, which must outlast lookups
	key   []byte
}

type sortItem struct {
	elem, text []byte // text is what ALPHA compares; nil if BY found nothing
	score      float64
}

// sortWorkspace is the room that SORT needs, unless there are more than KeptSortItems.
type sortWorkspace struct {
	items []sortItem
	order radix.Order
}

var sortWorkspaceLocal = engine.NewLocal[sortWorkspace]()

// KeptSortItems is how many elements the room that SORT reuses may hold.
const KeptSortItems = 1 << 13

// keep lets go of what the items refer to, and makes room for as many next time.
// Items that fit the old room lie in it, however many they are, and so must be cleared.
func (w *sortWorkspace) keep(items []sortItem) {
	if len(items) <= max(KeptSortItems, cap(w.items)) && items != nil {
		clear(items)
		w.items, w.order = items[:0], slices.Grow(w.order, 2*len(items))
	}
}

// SORT key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA] [STORE destination]
//
// SORT_RO is the same without STORE.
func sortCommand(c *call) error {
	key, s := c.Args.Key(), sorter{c: c, count: -1}
	if err := s.takeOptions(); err != nil {
		return err
	}
	var e entry
	c.Find(&e, key, engine.ToRead)
	room := sortWorkspaceLocal.Of(c.Engine)
	items, err := s.collect(room.items, &e)
	defer room.keep(items)
	if err != nil {
		return err
	}
	if e.Type() == zset.Type && e.Value().Encoding() == "listpack" {
		// Redis leaves a sorted set in its large form, which OBJECT ENCODING shows.
		e.Edit(zset.Type).(*zset.Set).Expect(c.Env, math.MaxInt)
		c.DB.Commit(key)
	}
	var order radix.Order
	if s.unsorted {
		order = radix.Unsorted(len(items))
	} else if err := s.weigh(items); err != nil {
		return err
	} else {
		from, to := s.limit(len(items))
		order = s.order(room.order, items)[from:to]
	}
	gets := s.gets
	if len(gets) == 0 {
		gets = [][]byte{{'#'}}
	}
	if s.store {
		return s.storeResult(items, order, gets)
	}
	if err := c.Afford(len(order)*len(gets), len("$-1\r\n")); err != nil {
		return err
	}
	c.Reply.Array(len(order) * len(gets))
	for item := range radix.Arranged(items, order) {
		for _, pattern := range gets {
			c.Reply.BulkOrNull(s.lookUp(pattern, item.elem))
		}
	}
	return nil
}

func (s *sorter) takeOptions() error {
	for args := &s.c.Args; args.More(); {
		switch {
		case args.Flag("ASC"):
			s.desc = false
		case args.Flag("DESC"):
			s.desc = true
		case args.Flag("ALPHA"):
			s.alpha = true
		case args.Option("LIMIT", 2):
			s.offset, s.count = args.Int(), args.Int()
		case s.c.Command.Flags&spec.Write != 0 && args.Option("STORE", 1):
			s.store, s.target = true, args.Key()
		case args.Option("BY", 1):
			s.by = args.Bytes()
			if !bytes.Contains(s.by, []byte("*")) {
				s.unsorted = true
			} else if mayLeaveSlot(s.c, s.by) {
				return engine.Error("ERR BY option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.")
			} else if !acl.MayReadAnyKey(s.c) {
				return engine.Error("ERR BY option of SORT denied due to insufficient ACL permissions.")
			}
		case args.Option("GET", 1):
			if s.gets = append(s.gets, args.Bytes()); mayLeaveSlot(s.c, s.gets[len(s.gets)-1]) {
				return engine.Error("ERR GET option of SORT denied in Cluster mode when keys formed by the pattern may be in different slots.")
			} else if !acl.MayReadAnyKey(s.c) {
				return engine.Error("ERR GET option of SORT denied due to insufficient ACL permissions.")
			}
		default:
			return engine.ErrSyntax
		}
	}
	return s.c.Args.Err()
}

// limit applies LIMIT to n items.
func (s *sorter) limit(n int) (from, to int) {
	from = min(max(s.offset, 0), n)
	if s.count < 0 {
		return from, n
	}
	return from, from + min(s.count, n-from)
}

func (s *sorter) keep(b []byte) []byte {
	if s.arena == nil || len(b) > cap(s.arena)-len(s.arena) {
		s.arena = make([]byte, 0, max(256, len(b), min(2*cap(s.arena), 64<<10)))
	}
	s.arena = append(s.arena, b...)
	return s.arena[len(s.arena)-len(b):]
}

// collect returns the elements at e, in the zeroed room of items if that is large enough. If they are not to be sorted, it also applies DESC and LIMIT.
func (s *sorter) collect(items []sortItem, e *entry) ([]sortItem, error) {
	kind := e.Type()
	switch kind {
	case nil:
		return nil, nil
	case list.Type, zset.Type:
	case set.Type:
		// A set's own order would differ when the command is replayed.
		if s.unsorted && (s.store || s.c.Origin&engine.InScript != 0) {
			s.unsorted, s.alpha, s.by = false, true, nil
		}
	default:
		return nil, engine.ErrWrongType
	}
	v := e.Value()
	from, to := 0, v.Len()
	backwards := s.unsorted && s.desc && kind != set.Type
	if s.unsorted {
		from, to = s.limit(v.Len())
	}
	if backwards {
		from, to = v.Len()-to, v.Len()-from
	}
	if err := s.c.Reserve((to - from) * int(unsafe.Sizeof(sortItem{}))); err != nil {
		return nil, err
	}
	items = slices.Grow(items, to-from)
	add := func(elem []byte) {
		items = items[:len(items)+1]
		items[len(items)-1].elem = elem
	}
	switch v := v.(type) {
	case *list.List:
		for elem := range v.Range(from, to) {
			add(elem) // a list's bytes stay where they are until it changes
		}
	case *zset.Set:
		for member := range v.Range(from, to, false) {
			add(s.keep(member))
		}
	case *set.Set:
		i := 0
		for member := range v.All() {
			if i++; i > to {
				break
			} else if i > from {
				add(s.keep(member))
			}
		}
	}
	if backwards {
		slices.Reverse(items)
	}
	return items, nil
}

// weigh gives each item its score or its text.
func (s *sorter) weigh(items []sortItem) (err error) {
	for i := range items {
		item := &items[i]
		weight, ok := item.elem, true
		if s.by != nil {
			weight, ok = s.lookUp(s.by, item.elem)
		}
		switch {
		case !ok:
		case s.alpha && s.by == nil:
			item.text = s.collated(weight)
		case s.alpha:
			item.text = s.collated(s.keep(weight))
		default:
			if item.score, ok = parseWeight(s.c, weight); !ok {
				err = engine.Error("ERR One or more scores can't be converted into double")
			}
		}
	}
	return err
}

// order sorts the items, and leaves equal ones as they arrived.
func (s *sorter) order(room radix.Order, items []sortItem) radix.Order {
	// Texts tend to share a prefix, which would make all their keys equal.
	var shared []byte
	for i := range items {
		if text := items[i].text; i == 0 {
			shared = text
		} else if !bytes.HasPrefix(text, shared) {
			n := 0
			for n < len(text) && text[n] == shared[n] {
				n++
			}
			shared = shared[:n]
		}
	}
	key := func(i int) uint64 {
		key := radix.ScoreKey(items[i].score)
		if s.alpha {
			key = radix.TextKey(items[i].text[len(shared):])
		}
		if s.desc {
			return ^key
		}
		return key
	}
	return radix.NewOrder(room, len(items), key, func(i, j int) int { return s.compare(&items[i], &items[j]) })
}

// collated is the part of a text that ALPHA compares. Unless it stores the result, Redis compares C strings.
func (s *sorter) collated(text []byte) []byte {
	if !s.store {
		text, _, _ = bytes.Cut(text, []byte{0})
	}
	return text
}

// compare orders text by its bytes, as Redis does in the C locale.
func (s *sorter) compare(a, b *sortItem) (order int) {
	switch {
	case !s.alpha:
		if order = cmp.Compare(a.score, b.score); order == 0 {
			order = bytes.Compare(a.elem, b.elem)
		}
	case a.text == nil && b.text != nil:
		order = -1
	case a.text != nil && b.text == nil:
		order = 1
	default:
		order = bytes.Compare(a.text, b.text)
	}
	if s.desc {
		order = -order
	}
	return order
}

// lookUp gives what a pattern names for elem: "#" is elem itself, the first star
// stands for elem in a key's name, and "->field" after it picks a field of a hash.
func (s *sorter) lookUp(pattern, elem []byte) ([]byte, bool) {
	if string(pattern) == "#" {
		return elem, true
	}
	prefix, suffix, starred := bytes.Cut(pattern, []byte("*"))
	if !starred {
		return nil, false
	}
	rest, field, _ := bytes.Cut(suffix, []byte("->"))
	if len(field) > 0 {
		suffix = rest
	}
	s.key = append(append(append(s.key[:0], prefix...), elem...), suffix...)
	defer s.c.Engine.Data.Release() // or every small hash would keep a view until the command ends
	if len(field) > 0 {
		value, ok, _ := hash.ReadField(s.c, s.key, [][]byte{field})
		return value, ok
	}
	var e entry
	if s.c.Find(&e, s.key, engine.ToRead); e.Type() != datatypes.String {
		return nil, false
	}
	return e.Bytes(), true
}

func (s *sorter) storeResult(items []sortItem, order radix.Order, gets [][]byte) error {
	c, result, reserved := s.c, new(list.List), 0
	for item := range radix.Arranged(items, order) {
		for _, pattern := range gets {
			value, _ := s.lookUp(pattern, item.elem)
			// Patterns multiply the data, so a short request could ask for any amount.
			if size := max(result.Size()+len(value), len(order)*len(gets)); size > reserved {
				reserved = size + size/4
				if err := c.Reserve(reserved); err != nil {
					return err
				}
			}
			result.Push(c.Env, list.Back, value)
		}
	}
	handler.Store(c, s.target, result, engine.Event{Class: config.EventList, Name: "sortstore"}.Times(result.Len()))
	return c.Reply.Int(result.Len())
}

func parseWeight(c *call, weight []byte) (float64, bool) {
	if c.Lacks(release.StrictSortNumbers) {
		return number.ParseBound(weight)
	}
	return number.ParseDouble(weight)
}

// mayLeaveSlot reports whether a pattern of SORT may name a key that a cluster keeps elsewhere.
func mayLeaveSlot(c *call, pattern []byte) bool {
	return c.Config.ClusterEnabled && (c.Lacks(release.SortPatternsInCluster) || string(pattern) != "#" && !cluster.PatternKeepsTo(pattern, c.Args.All()[1]))
}
