package stream

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/internal/testenv"
)

type modelEntry struct {
	id     ID
	fields string
}

type modelPending struct {
	id          ID
	consumer    string // empty once released
	time, count int64
}

// A streamModel keeps each group's pending entries in the order in which they were last touched.
type streamModel struct {
	entries []modelEntry
	groups  map[string][]modelPending
}

func (m *streamModel) clone() *streamModel {
	c := &streamModel{slices.Clone(m.entries), maps.Clone(m.groups)}
	for name, pending := range c.groups {
		c.groups[name] = slices.Clone(pending)
	}
	return c
}

func (m *streamModel) ack(group string, id ID) bool {
	before := len(m.groups[group])
	m.groups[group] = slices.DeleteFunc(m.groups[group], func(p modelPending) bool { return p.id == id })
	return len(m.groups[group]) < before
}

func entryFields(e Entry) (fields [][]byte) {
	for name, value := range e.Fields() {
		fields = append(fields, name, value)
	}
	return fields
}

func modelOfEntries(entries func(func(Entry) bool)) (out []modelEntry) {
	for e := range entries {
		out = append(out, modelEntry{e.ID, fmt.Sprintf("%q", entryFields(e))})
	}
	return out
}

func modelOfPending(pending func(func(Pending) bool)) (out []modelPending) {
	for p := range pending {
		out = append(out, modelPending{p.ID, string(p.Consumer()), p.DeliveryTime, p.DeliveryCount})
	}
	return out
}

func checkStream(t *testing.T, s *Stream, m *streamModel) {
	t.Helper()
	if got := modelOfEntries(s.Range(ID{}, MaxID())); !slices.Equal(got, m.entries) || s.Len() != len(got) {
		t.Fatalf("%d entries %v, want %v", s.Len(), got, m.entries)
	}
	if last, ok := s.Last(); ok != (s.Len() > 0) || ok && (last.ID != m.entries[s.Len()-1].id || s.FirstID() != m.entries[0].id) {
		t.Fatalf("ends %v and %v of %v", s.FirstID(), last.ID, m.entries)
	}
	size := 0
	for b := range s.Blocks() {
		size += b.size()
	}
	for name, touched := range m.groups {
		g, want := s.Group([]byte(name)), slices.Clone(touched)
		slices.SortStableFunc(want, func(a, b modelPending) int { return cmp.Compare(a.time, b.time) })
		fork := s.Fork().(*Stream)
		if got := modelOfPending(fork.Edit(g).Oldest()); !slices.Equal(got, want) {
			t.Fatalf("group %s by age %v, want %v", name, got, want)
		}
		if got := modelOfPending(g.Released()); !slices.Equal(got, want[:g.ReleasedCount()]) {
			t.Fatalf("group %s released %v of %v", name, got, want)
		}
		slices.SortFunc(want, func(a, b modelPending) int {
			return cmp.Or(cmp.Compare(a.id.Ms, b.id.Ms), cmp.Compare(a.id.Seq, b.id.Seq))
		})
		if got := modelOfPending(g.PendingFrom(ID{}, nil)); !slices.Equal(got, want) {
			t.Fatalf("group %s pending %v, want %v", name, got, want)
		}
		size += groupBytes + len(name) + pendingBytes*len(want)
		for c := range g.Consumers() {
			own := slices.DeleteFunc(slices.Clone(want), func(p modelPending) bool { return p.consumer != string(c.Name) })
			if got := modelOfPending(g.PendingFrom(ID{}, c)); !slices.Equal(got, own) {
				t.Fatalf("consumer %s of %s has %v, want %v", c.Name, name, got, own)
			}
			size += consumerBytes + len(c.Name)
		}
	}
	if s.bytes != size || s.GroupCount() != len(m.groups) {
		t.Fatalf("%d bytes and %d groups, want %d and %d", s.bytes, s.GroupCount(), size, len(m.groups))
	}
}

func changeEntries(t *testing.T, r *rand.Rand, s *Stream, m *streamModel, id ID) {
	switch op := r.IntN(100); {
	case op < 65:
		fields := make([][]byte, 2+2*r.IntN(2)*r.IntN(3))
		for i := range fields {
			fields[i] = bytes.Repeat([]byte{"a1"[r.IntN(2)]}, []int{1, 1, 1, 1, 0, 200}[r.IntN(6)])
		}
		id, _ = s.NextID(int64(s.LastID.Ms) + r.Int64N(2) + r.Int64N(30)/29*r.Int64N(200))
		s.Add(&datatypes.Env{StreamNodeMaxEntries: 6, StreamNodeMaxBytes: 700}, id, fields)
		m.entries = append(m.entries, modelEntry{id, fmt.Sprintf("%q", fields)})
	case op < 67:
		if last, ok := s.Last(); ok {
			s.LastID = last.ID
		}
	case op < 85:
		before := len(m.entries)
		m.entries = slices.DeleteFunc(m.entries, func(e modelEntry) bool { return e.id == id })
		if _, found := s.Get(id); found != (len(m.entries) < before) || s.Delete(id) != found {
			t.Fatalf("Get and Delete of %v disagree with the model", id)
		}
	case op < 98:
		hi := ID{id.Ms + r.Uint64N(9), r.Uint64N(3)}
		want := slices.DeleteFunc(slices.Clone(m.entries), func(e modelEntry) bool { return e.id.Less(id) || hi.Less(e.id) })
		up, down := modelOfEntries(s.Range(id, hi)), modelOfEntries(s.ReverseRange(id, hi))
		if slices.Reverse(down); !slices.Equal(up, want) || !slices.Equal(down, want) {
			t.Fatalf("%v to %v: up %v, down %v, want %v", id, hi, up, down, want)
		}
	default:
		trim := Trim{ByID: r.IntN(2) == 0, MinID: id, MaxLen: r.Int64N(80), Refs: RefPolicy(r.IntN(2))}
		n := 0
		for ; n < len(m.entries) && !trim.spares(m.entries[n].id, len(m.entries)-n); n++ {
			for name := range m.groups {
				if trim.Refs == DropRefs {
					m.ack(name, m.entries[n].id)
				}
			}
		}
		if m.entries = m.entries[n:]; s.Trim(&trim) != n {
			t.Fatalf("%+v did not remove %d", trim, n)
		}
	}
}

func changeGroups(t *testing.T, r *rand.Rand, s *Stream, m *streamModel, id ID) {
	group, consumer := fmt.Sprint("g", r.IntN(3)), fmt.Sprint("c", r.IntN(4))
	_, exists := m.groups[group]
	if _, created := s.CreateGroup([]byte(group), ID{}, 0); created == exists {
		t.Fatalf("CreateGroup(%s) = %v", group, created)
	}
	g := s.Edit(s.Group([]byte(group)))
	c, _ := g.Join([]byte(consumer), 1)
	p := modelPending{id, consumer, 1 + r.Int64N(5), r.Int64N(9)}
	pending := m.ack(group, id)
	switch op := r.IntN(100); {
	case op < 60:
		g.Deliver(id, c, p.time, p.count)
		m.groups[group] = append(m.groups[group], p)
	case op < 65:
		g.Release(id, p.count)
		m.groups[group] = append(m.groups[group], modelPending{id: id, count: p.count})
	case g.Ack(id) != pending:
		t.Fatalf("Ack(%v) = %v", id, !pending)
	case op < 68:
		g.DeleteConsumer(c)
		m.groups[group] = slices.DeleteFunc(m.groups[group], func(p modelPending) bool { return p.consumer == consumer })
	case op < 69:
		s.DestroyGroup([]byte(group))
		delete(m.groups, group)
	}
}

func TestStreamAgainstModel(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			s, m := new(Stream), &streamModel{groups: map[string][]modelPending{}}
			frozen := map[*Stream]*streamModel{}
			for range 5000 {
				testenv.Prefetch(s)
				id := ID{s.LastID.Ms - min(s.LastID.Ms, r.Uint64N(30)), r.Uint64N(3)}
				switch op := r.IntN(100); {
				case op < 55:
					changeEntries(t, r, s, m, id)
				case op < 99:
					changeGroups(t, r, s, m, id)
				default:
					frozen[s] = m.clone()
					s = s.Fork().(*Stream)
				}
			}
			frozen[s] = m
			for s, m := range frozen {
				checkStream(t, s, m)
				rebuilt := new(Stream)
				for b := range s.Blocks() {
					for e := range b.Entries() {
						rebuilt.Restore(e.ID, entryFields(e), e.Deleted, e.ID == b.first)
					}
				}
				if checkStream(t, rebuilt, &streamModel{entries: m.entries}); rebuilt.BlockCount() != s.BlockCount() {
					t.Fatalf("%d blocks rebuilt as %d", s.BlockCount(), rebuilt.BlockCount())
				}
			}
		})
	}
}

func TestStreamRemembersMessages(t *testing.T) {
	s := &Stream{Idempotency: Idempotency{Duration: 10, MaxSize: 2}}
	producer := []byte("p")
	for i, message := range []string{"a", "b", "c"} {
		s.Remember(producer, []byte(message), ID{Ms: uint64(i) * 1000, Seq: 1}, int64(i)*1000)
	}
	for _, c := range []struct {
		message string
		now     int64
		want    bool
	}{{"a", 2000, false}, {"b", 11_000, false}, {"b", 10_999, true}, {"c", 12_000, false}, {"c", 11_000, true}} {
		if _, got := s.Fork().(*Stream).Recall(producer, []byte(c.message), c.now); got != c.want {
			t.Errorf("Recall(%s) at %d = %v", c.message, c.now, got)
		}
	}
	if s.Sweep(12_000); s.bytes != 0 {
		t.Errorf("%d bytes are held after every message expired", s.bytes)
	}
}

// cappedStream returns a function that adds to a stream of about 1000 entries.
func cappedStream() (s *Stream, add func()) {
	s = new(Stream)
	env, trim := &datatypes.Env{StreamNodeMaxEntries: 100, StreamNodeMaxBytes: 4096}, &Trim{MaxLen: 1000, Approximate: true}
	fields := bytes.Fields([]byte("kind click user 12345"))
	return s, func() {
		id, _ := s.NextID(s.EntriesAdded / 100)
		s.Add(env, id, fields)
		s.Trim(trim)
	}
}

// groupTurn returns a function that adds an entry, delivers it to one of ten consumers and acknowledges it.
func groupTurn() func() {
	s, add := cappedStream()
	g, _ := s.CreateGroup([]byte("g"), ID{}, 0)
	names := bytes.Fields([]byte("a b c d e f g h i j"))
	return func() {
		add()
		c, _ := g.Join(names[s.EntriesAdded%10], 0)
		from, _ := g.LastID.Next()
		for e := range s.Range(from, MaxID()) {
			g.Advance(e.ID)
			g.Deliver(e.ID, c, 1, 1)
		}
		g.Ack(g.LastID)
	}
}

func TestStreamMakesNoGarbage(t *testing.T) {
	turn := groupTurn()
	if n := testing.AllocsPerRun(10, func() {
		for range 5000 {
			turn()
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkStreamCappedAdd(b *testing.B) {
	for _, add := cappedStream(); b.Loop(); {
		add()
	}
}

func BenchmarkStreamGroupTurn(b *testing.B) {
	for turn := groupTurn(); b.Loop(); {
		turn()
	}
}
