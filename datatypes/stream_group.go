package datatypes

import (
	"bytes"
	"iter"

	"github.com/understudy-db/understudy/datatypes/sorted"
)

// UnknownEntriesRead is a group's EntriesRead when its place in the stream cannot be counted.
const UnknownEntriesRead = -1

// A StreamGroup is a consumer group. Change it, its fields included, only through Stream.Edit.
//
// Invariants:
//  1. An entry of pending that is not released is in the list of exactly its consumer.
//  2. Once byAgeKept is set, byAge holds the same entries as pending. Few programs
//     ask for entries by age, so the others do not pay for that index.
type StreamGroup struct {
	Name        []byte
	LastID      StreamID // the last entry delivered
	EntriesRead int64    // how many entries were ever added up to LastID, or UnknownEntriesRead

	mark      *forkMark
	consumers ordered[byName[*StreamConsumer]]
	pending   ordered[StreamPending]
	released  int
	turns     uint64
	byAge     ordered[pendingByAge]
	byAgeKept bool
}

// A StreamConsumer is a member of a group. Change only one that a StreamGroupEditor returned.
type StreamConsumer struct {
	Name       []byte
	SeenTime   int64 // of its last attempt to read or claim, in Unix milliseconds
	ActiveTime int64 // of its last success, or -1

	mark    *forkMark
	name    *[]byte // shared by every fork of the consumer and by its pending entries
	pending ordered[pendingID]
}

// A StreamPending records an entry that was delivered and is not yet acknowledged.
type StreamPending struct {
	ID            StreamID
	DeliveryTime  int64 // in Unix milliseconds, and zero once released
	DeliveryCount int64

	consumer *[]byte // nil once released
	turn     uint64  // orders those of the same time
}

// Released reports whether the entry was handed back to the group, and so has no consumer.
func (p StreamPending) Released() bool { return p.consumer == nil }

// Consumer returns the name of the entry's consumer, which is empty if it was released.
func (p StreamPending) Consumer() []byte {
	if p.consumer == nil {
		return nil
	}
	return *p.consumer
}

func (p StreamPending) before(other StreamPending) bool { return p.ID.Less(other.ID) }
func (p StreamPending) sortKey() sorted.Key             { return p.ID.sortKey() }

type pendingID StreamID

func (id pendingID) before(other pendingID) bool { return StreamID(id).Less(StreamID(other)) }
func (id pendingID) sortKey() sorted.Key         { return StreamID(id).sortKey() }

type pendingByAge StreamPending

func (p pendingByAge) before(other pendingByAge) bool {
	if released := p.consumer == nil; released != (other.consumer == nil) {
		return released
	}
	return p.DeliveryTime < other.DeliveryTime || p.DeliveryTime == other.DeliveryTime && p.turn < other.turn
}

func (p pendingByAge) sortKey() sorted.Key {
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
func (s *Stream) Group(name []byte) *StreamGroup {
	item, _ := s.groups.get(byName[*StreamGroup]{name: name})
	return item.value
}

// GroupCount counts the groups.
func (s *Stream) GroupCount() int { return s.groups.len() }

// Groups yields the groups in the order of their names.
func (s *Stream) Groups() iter.Seq[*StreamGroup] {
	return func(yield func(*StreamGroup) bool) { s.eachGroup(yield) }
}

// eachGroup and its like are not inlined, because another package would then take yield to escape into the generic code.
//
//go:noinline
func (s *Stream) eachGroup(yield func(*StreamGroup) bool) { eachByName(&s.groups, yield) }

// CreateGroup adds a group, or reports false if the name is taken.
func (s *Stream) CreateGroup(name []byte, lastID StreamID, entriesRead int64) (StreamGroupEditor, bool) {
	if s.Group(name) != nil {
		return StreamGroupEditor{}, false
	}
	g := &StreamGroup{Name: bytes.Clone(name), LastID: lastID, EntriesRead: entriesRead, mark: s.mark}
	s.groups.put(byName[*StreamGroup]{g.Name, g})
	s.bytes += groupBytes + len(name)
	return StreamGroupEditor{g, s}, true
}

// DestroyGroup removes a group, and reports whether it was there.
func (s *Stream) DestroyGroup(name []byte) bool {
	item, ok := s.groups.delete(byName[*StreamGroup]{name: name})
	if ok {
		s.bytes -= groupBytes + len(name) + pendingBytes*item.value.PendingCount()
		for c := range item.value.Consumers() {
			s.bytes -= consumerBytes + len(c.Name)
		}
	}
	return ok
}

// Lag counts the entries that g has yet to read, or reports false if deletions have made that unknowable.
func (s *Stream) Lag(g *StreamGroup) (int64, bool) {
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
func (s *Stream) deletedFrom(id StreamID) bool {
	return s.length > 0 && !s.MaxDeletedID.IsZero() && !s.MaxDeletedID.Less(id)
}

// addedUpTo counts the entries ever added up to id, which can be known only at the ends of the stream.
func (s *Stream) addedUpTo(id StreamID) int64 {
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
func (g *StreamGroup) Consumer(name []byte) *StreamConsumer {
	item, _ := g.consumers.get(byName[*StreamConsumer]{name: name})
	return item.value
}

// ConsumerCount counts the consumers.
func (g *StreamGroup) ConsumerCount() int { return g.consumers.len() }

// Consumers yields the consumers in the order of their names.
func (g *StreamGroup) Consumers() iter.Seq[*StreamConsumer] {
	return func(yield func(*StreamConsumer) bool) { g.eachConsumer(yield) }
}

//go:noinline
func (g *StreamGroup) eachConsumer(yield func(*StreamConsumer) bool) { eachByName(&g.consumers, yield) }

// PendingCount counts the group's pending entries, released ones included.
func (g *StreamGroup) PendingCount() int { return g.pending.len() }

// PendingCount counts the consumer's pending entries.
func (c *StreamConsumer) PendingCount() int { return c.pending.len() }

// Pending returns the record for id in O(log n).
func (g *StreamGroup) Pending(id StreamID) (StreamPending, bool) {
	return g.pending.get(StreamPending{ID: id})
}

// PendingBounds returns the least and greatest pending IDs, which are zero if there are none.
func (g *StreamGroup) PendingBounds() (first, last StreamID) {
	lo, _ := g.pending.min()
	hi, _ := g.pending.max()
	return lo.ID, hi.ID
}

// PendingFrom yields the pending entries from id on: those of c, or all if c is nil.
// The group must not change meanwhile.
func (g *StreamGroup) PendingFrom(id StreamID, c *StreamConsumer) iter.Seq[StreamPending] {
	return func(yield func(StreamPending) bool) {
		if c == nil {
			g.pending.ascend(StreamPending{ID: id}, yield)
			return
		}
		for id := range c.pending.from(pendingID(id)) {
			if p, _ := g.Pending(StreamID(id)); !yield(p) {
				return
			}
		}
	}
}

// PendingIDs yields the IDs of the consumer's pending entries, in order.
func (c *StreamConsumer) PendingIDs(yield func(StreamID) bool) {
	for id := range c.pending.each {
		if !yield(StreamID(id)) {
			return
		}
	}
}

// KeepsAges reports whether the group's entries have ever been released or asked for by age.
func (g *StreamGroup) KeepsAges() bool { return g.byAgeKept }

// ReleasedCount counts the pending entries that have no consumer.
func (g *StreamGroup) ReleasedCount() int { return g.released }

// Released yields the pending entries that have no consumer, in the order of their release.
func (g *StreamGroup) Released() iter.Seq[StreamPending] {
	return func(yield func(StreamPending) bool) {
		for p := range g.byAge.each {
			if p.consumer != nil || !yield(StreamPending(p)) {
				return
			}
		}
	}
}

// A StreamGroupEditor changes a group. It is valid until its stream is forked.
// Its methods cost O(log n) unless they say otherwise.
type StreamGroupEditor struct {
	*StreamGroup
	stream *Stream
}

// Edit returns an editor for g, one of the stream's groups. Use the editor in
// g's place from then on, because it may hold a copy.
func (s *Stream) Edit(g *StreamGroup) StreamGroupEditor {
	if g.mark != s.mark {
		c := *g
		c.mark, c.consumers, c.pending, c.byAge = s.mark, g.consumers.fork(), g.pending.fork(), g.byAge.fork()
		g = &c
		s.groups.put(byName[*StreamGroup]{g.Name, g})
	}
	return StreamGroupEditor{g, s}
}

// Advance moves the group on to id, the entry after LastID.
func (g StreamGroupEditor) Advance(id StreamID) {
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
func (g StreamGroupEditor) Join(name []byte, now int64) (c *StreamConsumer, created bool) {
	c = g.Consumer(name)
	switch {
	case c == nil:
		kept := bytes.Clone(name)
		c, created = &StreamConsumer{Name: kept, SeenTime: now, ActiveTime: -1, mark: g.mark, name: &kept}, true
		g.stream.bytes += consumerBytes + len(name)
	case c.mark != g.mark:
		fork := *c
		fork.mark, fork.pending = g.mark, c.pending.fork()
		c = &fork
	default:
		return c, false
	}
	g.consumers.put(byName[*StreamConsumer]{c.Name, c})
	return c, created
}

// DeleteConsumer removes c and its pending entries, at O(log n) each.
func (g StreamGroupEditor) DeleteConsumer(c *StreamConsumer) {
	for id := range c.pending.each {
		p, _ := g.pending.delete(StreamPending{ID: StreamID(id)})
		g.byAge.delete(pendingByAge(p))
	}
	g.consumers.delete(byName[*StreamConsumer]{name: c.Name})
	g.stream.bytes -= consumerBytes + len(c.Name) + pendingBytes*c.PendingCount()
}

// Deliver makes id pending for c, which Join returned, whoever had it before.
func (g StreamGroupEditor) Deliver(id StreamID, c *StreamConsumer, time, count int64) {
	g.put(StreamPending{ID: id, DeliveryTime: time, DeliveryCount: count, consumer: c.name})
	c.pending.put(pendingID(id))
}

// Release makes id pending for nobody, and older than all but those released before it.
func (g StreamGroupEditor) Release(id StreamID, count int64) {
	g.keepByAge()
	g.put(StreamPending{ID: id, DeliveryCount: count})
	g.released++
}

func (g StreamGroupEditor) put(p StreamPending) {
	g.turns++
	p.turn = g.turns
	if old, replaced := g.pending.put(p); replaced {
		g.unlink(old)
	}
	if g.byAgeKept {
		g.byAge.put(pendingByAge(p))
	}
	g.stream.bytes += pendingBytes
}

// Ack takes id off the pending list, and reports whether it was there.
func (g StreamGroupEditor) Ack(id StreamID) bool {
	p, ok := g.pending.delete(StreamPending{ID: id})
	if ok {
		g.unlink(p)
	}
	return ok
}

// unlink removes what refers to p, which has left pending.
func (g StreamGroupEditor) unlink(p StreamPending) {
	if p.Released() {
		g.released--
	} else {
		c, _ := g.Join(*p.consumer, 0)
		c.pending.delete(pendingID(p.ID))
	}
	g.byAge.delete(pendingByAge(p))
	g.stream.bytes -= pendingBytes
}

// Oldest yields the pending entries: the released ones, then the rest by time of
// delivery. The group must not change meanwhile. The first call costs O(n log n).
func (g StreamGroupEditor) Oldest() iter.Seq[StreamPending] {
	g.keepByAge()
	return func(yield func(StreamPending) bool) {
		for p := range g.byAge.each {
			if !yield(StreamPending(p)) {
				return
			}
		}
	}
}

func (g StreamGroupEditor) keepByAge() {
	if !g.byAgeKept {
		g.byAgeKept = true
		for p := range g.pending.each {
			g.byAge.put(pendingByAge(p))
		}
	}
}
