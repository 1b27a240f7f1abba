package stream

import (
	"bytes"
	"iter"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/ordered"
	"github.com/understudy-db/understudy/datatypes/sorted"
)

// UnknownEntriesRead is a group's EntriesRead when its place in the stream cannot be counted.
const UnknownEntriesRead = -1

// A Group is a consumer group. Change it, its fields included, only through Stream.Edit.
//
// Invariants:
//  1. An entry of pending that is not released is in the list of exactly its consumer.
//  2. Once byAgeKept is set, byAge holds the same entries as pending. Few programs
//     ask for entries by age, so the others do not pay for that index.
type Group struct {
	Name        []byte
	LastID      ID    // the last entry delivered
	EntriesRead int64 // how many entries were ever added up to LastID, or UnknownEntriesRead

	mark      *datatypes.ForkMark
	consumers ordered.Set[byName[*Consumer]]
	pending   ordered.Set[Pending]
	released  int
	turns     uint64
	byAge     ordered.Set[pendingByAge]
	byAgeKept bool
}

// A Consumer is a member of a group. Change only one that a GroupEditor returned.
type Consumer struct {
	Name       []byte
	SeenTime   int64 // of its last attempt to read or claim, in Unix milliseconds
	ActiveTime int64 // of its last success, or -1

	mark    *datatypes.ForkMark
	name    *[]byte // shared by every fork of the consumer and by its pending entries
	pending ordered.Set[pendingID]
}

// A Pending records an entry that was delivered and is not yet acknowledged.
type Pending struct {
	ID            ID
	DeliveryTime  int64 // in Unix milliseconds, and zero once released
	DeliveryCount int64

	consumer *[]byte // nil once released
	turn     uint64  // orders those of the same time
}

// Released reports whether the entry was handed back to the group, and so has no consumer.
func (p Pending) Released() bool { return p.consumer == nil }

// Consumer returns the name of the entry's consumer, which is empty if it was released.
func (p Pending) Consumer() []byte {
	if p.consumer == nil {
		return nil
	}
	return *p.consumer
}

func (p Pending) Before(other Pending) bool { return p.ID.Less(other.ID) }
func (p Pending) SortKey() sorted.Key       { return p.ID.SortKey() }

type pendingID ID

func (id pendingID) Before(other pendingID) bool { return ID(id).Less(ID(other)) }
func (id pendingID) SortKey() sorted.Key         { return ID(id).SortKey() }

type pendingByAge Pending

func (p pendingByAge) Before(other pendingByAge) bool {
	if released := p.consumer == nil; released != (other.consumer == nil) {
		return released
	}
	return p.DeliveryTime < other.DeliveryTime || p.DeliveryTime == other.DeliveryTime && p.turn < other.turn
}

func (p pendingByAge) SortKey() sorted.Key {
	key := sorted.Key{Minor: sorted.Signed(p.DeliveryTime), Last: p.turn}
	if p.consumer != nil {
		key.Major = 1
	}
	return key
}

// Estimates of the bytes that each takes, with its share of the trees.
const (
	groupBytes    = 400
	consumerBytes = 300
	pendingBytes  = 112
)

// Group returns the group of that name, or nil.
func (s *Stream) Group(name []byte) *Group {
	item, _ := ordered.Get(&s.groups, byName[*Group]{name: name})
	return item.value
}

// GroupCount counts the groups.
func (s *Stream) GroupCount() int { return ordered.Len(&s.groups) }

// Groups yields the groups in the order of their names.
func (s *Stream) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) { s.eachGroup(yield) }
}

//go:noinline
func (s *Stream) eachGroup(yield func(*Group) bool) { eachByName(&s.groups, yield) }

// CreateGroup adds a group, or reports false if the name is taken.
func (s *Stream) CreateGroup(name []byte, lastID ID, entriesRead int64) (GroupEditor, bool) {
	if s.Group(name) != nil {
		return GroupEditor{}, false
	}
	g := &Group{Name: bytes.Clone(name), LastID: lastID, EntriesRead: entriesRead, mark: s.mark}
	ordered.Put(&s.groups, byName[*Group]{g.Name, g})
	s.bytes += groupBytes + len(name)
	return GroupEditor{g, s}, true
}

// DestroyGroup removes a group, and reports whether it was there.
func (s *Stream) DestroyGroup(name []byte) bool {
	item, ok := ordered.Delete(&s.groups, byName[*Group]{name: name})
	if ok {
		s.bytes -= groupBytes + len(name) + pendingBytes*item.value.PendingCount()
		for c := range item.value.Consumers() {
			s.bytes -= consumerBytes + len(c.Name)
		}
	}
	return ok
}

// Lag counts the entries that g has yet to read, or reports false if deletions have made that unknowable.
func (s *Stream) Lag(g *Group) (int64, bool) {
	first := s.FirstID()
	switch {
	case s.EntriesAdded == 0 || s.length == 0:
		return 0, true
	case g.LastID.Less(first) && s.MaxDeletedID.Less(first):
		return int64(s.length), true
	case g.EntriesRead != UnknownEntriesRead && !s.deletedFrom(g.LastID):
		return s.EntriesAdded - g.EntriesRead, true
	}
	read := s.addedUpTo(g.LastID)
	return s.EntriesAdded - read, read != UnknownEntriesRead
}

// deletedFrom reports whether id, or an entry after it, may have been deleted.
func (s *Stream) deletedFrom(id ID) bool {
	return s.length > 0 && !s.MaxDeletedID.IsZero() && !s.MaxDeletedID.Less(id)
}

// addedUpTo counts the entries ever added up to id, which can be known only at the ends of the stream.
func (s *Stream) addedUpTo(id ID) int64 {
	first := s.FirstID()
	switch {
	case s.EntriesAdded == 0:
		return 0
	case s.LastID.Less(id):
		return UnknownEntriesRead
	case s.length == 0:
		return s.EntriesAdded
	case !id.IsZero() && id.Less(s.MaxDeletedID):
		return UnknownEntriesRead
	case id == s.LastID:
		return s.EntriesAdded
	case !s.MaxDeletedID.Less(first) || first.Less(id):
		return UnknownEntriesRead
	case id == first:
		return s.EntriesAdded - int64(s.length) + 1
	}
	return s.EntriesAdded - int64(s.length)
}

// Consumer returns the consumer of that name, or nil.
func (g *Group) Consumer(name []byte) *Consumer {
	item, _ := ordered.Get(&g.consumers, byName[*Consumer]{name: name})
	return item.value
}

// ConsumerCount counts the consumers.
func (g *Group) ConsumerCount() int { return ordered.Len(&g.consumers) }

// Consumers yields the consumers in the order of their names.
func (g *Group) Consumers() iter.Seq[*Consumer] {
	return func(yield func(*Consumer) bool) { g.eachConsumer(yield) }
}

//go:noinline
func (g *Group) eachConsumer(yield func(*Consumer) bool) { eachByName(&g.consumers, yield) }

// PendingCount counts the group's pending entries, released ones included.
func (g *Group) PendingCount() int { return ordered.Len(&g.pending) }

// PendingCount counts the consumer's pending entries.
func (c *Consumer) PendingCount() int { return ordered.Len(&c.pending) }

// Pending returns the record for id in O(log n).
func (g *Group) Pending(id ID) (Pending, bool) {
	return ordered.Get(&g.pending, Pending{ID: id})
}

// PendingBounds returns the least and greatest pending IDs, which are zero if there are none.
func (g *Group) PendingBounds() (first, last ID) {
	lo, _ := ordered.Min(&g.pending)
	hi, _ := ordered.Max(&g.pending)
	return lo.ID, hi.ID
}

// PendingFrom yields the pending entries from id on: those of c, or all if c is nil.
// The group must not change meanwhile.
func (g *Group) PendingFrom(id ID, c *Consumer) iter.Seq[Pending] {
	return func(yield func(Pending) bool) { g.eachPending(id, c, yield) }
}

//go:noinline
func (g *Group) eachPending(id ID, c *Consumer, yield func(Pending) bool) {
	if c == nil {
		ordered.Ascend(&g.pending, Pending{ID: id}, yield)
		return
	}
	for id := range ordered.From(&c.pending, pendingID(id)) {
		if p, _ := g.Pending(ID(id)); !yield(p) {
			return
		}
	}
}

// PendingIDs yields the IDs of the consumer's pending entries, in order.
func (c *Consumer) PendingIDs(yield func(ID) bool) {
	for id := range ordered.All(&c.pending) {
		if !yield(ID(id)) {
			return
		}
	}
}

// KeepsAges reports whether the group's entries have ever been released or asked for by age.
func (g *Group) KeepsAges() bool { return g.byAgeKept }

// ReleasedCount counts the pending entries that have no consumer.
func (g *Group) ReleasedCount() int { return g.released }

// Released yields the pending entries that have no consumer, in the order of their release.
func (g *Group) Released() iter.Seq[Pending] {
	return func(yield func(Pending) bool) { g.eachReleased(yield) }
}

//go:noinline
func (g *Group) eachReleased(yield func(Pending) bool) {
	for p := range ordered.All(&g.byAge) {
		if p.consumer != nil || !yield(Pending(p)) {
			return
		}
	}
}

// A GroupEditor changes a group. It is valid until its stream is forked.
// Its methods cost O(log n) unless they say otherwise.
type GroupEditor struct {
	*Group
	stream *Stream
}

// Edit returns an editor for g, one of the stream's groups. Use the editor in
// g's place from then on, because it may hold a copy.
func (s *Stream) Edit(g *Group) GroupEditor {
	if g.mark != s.mark {
		c := *g
		c.mark, c.consumers, c.pending, c.byAge = s.mark, ordered.Fork(&g.consumers), ordered.Fork(&g.pending), ordered.Fork(&g.byAge)
		g = &c
		ordered.Put(&s.groups, byName[*Group]{g.Name, g})
	}
	return GroupEditor{g, s}
}

// Advance moves the group on to id, the entry after LastID.
func (g GroupEditor) Advance(id ID) {
	s := g.stream
	if g.EntriesRead != UnknownEntriesRead && !g.LastID.Less(s.FirstID()) && !s.deletedFrom(g.LastID) {
		g.EntriesRead++
	} else if s.EntriesAdded != 0 {
		g.EntriesRead = s.addedUpTo(id)
	}
	g.LastID = id
}

// Join returns the consumer of that name, ready to be changed. If there is none
// it creates one, seen at the time now, and says so.
func (g GroupEditor) Join(name []byte, now int64) (c *Consumer, created bool) {
	c = g.Consumer(name)
	switch {
	case c == nil:
		kept := bytes.Clone(name)
		c, created = &Consumer{Name: kept, SeenTime: now, ActiveTime: -1, mark: g.mark, name: &kept}, true
		g.stream.bytes += consumerBytes + len(name)
	case c.mark != g.mark:
		fork := *c
		fork.mark, fork.pending = g.mark, ordered.Fork(&c.pending)
		c = &fork
	default:
		return c, false
	}
	ordered.Put(&g.consumers, byName[*Consumer]{c.Name, c})
	return c, created
}

// DeleteConsumer removes c and its pending entries, at O(log n) each.
func (g GroupEditor) DeleteConsumer(c *Consumer) {
	for id := range ordered.All(&c.pending) {
		p, _ := ordered.Delete(&g.pending, Pending{ID: ID(id)})
		ordered.Delete(&g.byAge, pendingByAge(p))
	}
	ordered.Delete(&g.consumers, byName[*Consumer]{name: c.Name})
	g.stream.bytes -= consumerBytes + len(c.Name) + pendingBytes*c.PendingCount()
}

// Deliver makes id pending for c, which Join returned, whoever had it before.
func (g GroupEditor) Deliver(id ID, c *Consumer, time, count int64) {
	g.put(Pending{ID: id, DeliveryTime: time, DeliveryCount: count, consumer: c.name})
	ordered.Put(&c.pending, pendingID(id))
}

// Release makes id pending for nobody, and older than all but those released before it.
func (g GroupEditor) Release(id ID, count int64) {
	g.keepByAge()
	g.put(Pending{ID: id, DeliveryCount: count})
	g.released++
}

func (g GroupEditor) put(p Pending) {
	g.turns++
	p.turn = g.turns
	if old, replaced := ordered.Put(&g.pending, p); replaced {
		g.unlink(old)
	}
	if g.byAgeKept {
		ordered.Put(&g.byAge, pendingByAge(p))
	}
	g.stream.bytes += pendingBytes
}

// Ack takes id off the pending list, and reports whether it was there.
func (g GroupEditor) Ack(id ID) bool {
	p, ok := ordered.Delete(&g.pending, Pending{ID: id})
	if ok {
		g.unlink(p)
	}
	return ok
}

// unlink removes what refers to p, which has left pending.
func (g GroupEditor) unlink(p Pending) {
	if p.Released() {
		g.released--
	} else {
		c, _ := g.Join(*p.consumer, 0)
		ordered.Delete(&c.pending, pendingID(p.ID))
	}
	ordered.Delete(&g.byAge, pendingByAge(p))
	g.stream.bytes -= pendingBytes
}

// Oldest yields the pending entries: the released ones, then the rest by time of
// delivery. The group must not change meanwhile. The first call costs O(n log n).
func (g GroupEditor) Oldest() iter.Seq[Pending] {
	g.keepByAge()
	return func(yield func(Pending) bool) { g.eachByAge(yield) }
}

//go:noinline
func (g GroupEditor) eachByAge(yield func(Pending) bool) {
	for p := range ordered.All(&g.byAge) {
		if !yield(Pending(p)) {
			return
		}
	}
}

func (g GroupEditor) keepByAge() {
	if !g.byAgeKept {
		g.byAgeKept = true
		for p := range ordered.All(&g.pending) {
			ordered.Put(&g.byAge, pendingByAge(p))
		}
	}
}
