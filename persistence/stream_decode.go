package persistence

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/stream"
)

func readID(d *decoder) stream.ID { return stream.ID{Ms: d.length(), Seq: d.length()} }

func rawID(b []byte) stream.ID {
	return stream.ID{Ms: binary.BigEndian.Uint64(b), Seq: binary.BigEndian.Uint64(b[8:])}
}

func readStream(d *decoder, kind byte) datatypes.Value {
	s := &stream.Stream{Idempotency: d.Idempotency}
	fields := make([][]byte, 0, 16)
	for range d.count {
		fields = readNode(d, s, fields)
	}
	length, last := d.length(), readID(d)
	if length != uint64(s.Len()) || last.Less(s.LastID) {
		d.failf("a stream's length or last ID does not match its entries")
	}
	s.LastID, s.EntriesAdded = last, int64(length)
	if kind >= typeStreamCounted {
		readID(d) // the first ID, which the entries tell
		s.MaxDeletedID, s.EntriesAdded = readID(d), int64(d.length())
	}
	for range d.count {
		readGroup(d, s, kind)
	}
	if kind >= typeStreamIDMP {
		readProducers(d, s)
	}
	return s
}

// readNode returns fields, which it uses as scratch space.
func readNode(d *decoder, s *stream.Stream, fields [][]byte) [][]byte {
	key := d.string()
	if len(key) != rawIDSize {
		d.failf("a stream node's ID is damaged")
		return fields
	}
	first, e := rawID(key), &d.elements
	e.open(listpack, 1)
	live, deleted := e.nextInt(), e.nextInt()

	// fields opens with the node's names, each followed by room for a value.
	d.name, fields = d.name[:0], fields[:0]
	for n := e.nextInt(); n > 0 && d.err == nil; n-- {
		fields = append(fields, d.nextKept(), nil)
	}
	e.nextInt()
	shared, sharedText := len(fields), len(d.name)

	before := s.Len()
	for i := 0; e.more(); i++ {
		flags := e.nextInt()
		id := stream.ID{Ms: first.Ms + uint64(e.nextInt()), Seq: first.Seq + uint64(e.nextInt())}
		d.name, fields = d.name[:sharedText], fields[:shared]
		entry := fields
		if flags&entrySameNames != 0 {
			for j := 1; j < shared; j += 2 {
				entry[j] = d.nextKept()
			}
		} else {
			for n := e.nextInt(); n > 0 && d.err == nil; n-- {
				fields = append(fields, d.nextKept(), d.nextKept())
			}
			entry = fields[shared:]
		}
		e.nextInt()
		// Names that the first entry lacked would be stored again for each entry.
		sound := len(entry) > 0 && (i > 0 || flags&entrySameNames != 0)
		if d.err != nil || !sound || live > 0 && !s.Restore(id, entry, flags&entryDeleted != 0, i == 0) {
			d.failf("a stream's entry %d-%d is damaged or out of order", id.Ms, id.Seq)
		}
		deleted -= flags & entryDeleted
	}
	if int64(s.Len()-before) != live || deleted != 0 {
		d.failf("a stream node's counts do not match its entries")
	}
	return fields
}

// A pendingEntry is one of a group's, while its owner is being found.
type pendingEntry struct {
	id          stream.ID
	time, count int64
	claimed     bool
	consumer    *stream.Consumer
}

func readGroup(d *decoder, s *stream.Stream, kind byte) {
	d.name = append(d.name[:0], d.string()...)
	g, created := s.CreateGroup(d.name, readID(d), stream.UnknownEntriesRead)
	if !created {
		d.failf("a stream has two groups named %.64q", d.name)
		return
	}
	if kind >= typeStreamCounted {
		g.EntriesRead = int64(d.length())
	} else if lag, known := s.Lag(g.Group); known {
		g.EntriesRead = s.EntriesAdded - lag
	}
	count, next := d.length(), 0
	pending := make([]pendingEntry, 0, d.trusted(count, rawIDSize+9))
	for ; count > 0 && d.err == nil; count-- {
		pending = append(pending, pendingEntry{id: rawID(d.fixed(rawIDSize)), time: d.int64(), count: int64(d.length())})
	}
	for range d.count {
		c, created := g.Join(d.string(), 0)
		if !created {
			d.failf("a group has two consumers named %.64q", c.Name)
		}
		c.SeenTime = d.int64()
		if c.ActiveTime = c.SeenTime; kind >= typeStreamActive {
			c.ActiveTime = d.int64()
		}
		for range d.count {
			claim(d, pending, &next).consumer = c
		}
	}
	if kind >= typeStreamNack {
		for range d.count {
			p := claim(d, pending, &next)
			g.Release(p.id, p.count)
		}
	}
	for _, p := range pending {
		if !p.claimed {
			d.failf("the pending entry %d-%d has no consumer", p.id.Ms, p.id.Seq)
		} else if p.consumer != nil {
			g.Deliver(p.id, p.consumer, p.time, p.count)
		}
	}
}

// claim reads the ID of an entry of pending that nobody has claimed yet.
// It looks first at next, since a consumer tends to own neighbours.
func claim(d *decoder, pending []pendingEntry, next *int) *pendingEntry {
	id, i := rawID(d.fixed(rawIDSize)), *next
	found := i < len(pending) && pending[i].id == id
	if !found {
		i, found = slices.BinarySearchFunc(pending, id, func(p pendingEntry, id stream.ID) int {
			return cmp.Or(cmp.Compare(p.id.Ms, id.Ms), cmp.Compare(p.id.Seq, id.Seq))
		})
	}
	if !found || pending[i].claimed {
		d.failf("the entry %d-%d is not pending, or has two owners", id.Ms, id.Seq)
		return new(pendingEntry)
	}
	pending[i].claimed, *next = true, i+1
	return &pending[i]
}

func readProducers(d *decoder, s *stream.Stream) {
	const longestDuration, largestSize = 86400, 10000
	duration, size := d.length(), d.length()
	if duration < 1 || duration > longestDuration || size < 1 || size > largestSize {
		d.failf("a stream's idempotency limits are out of range")
	}
	s.Idempotency.Duration, s.Idempotency.MaxSize = int64(duration), int64(size)
	var producer []byte
	for range d.count {
		producer = append(producer[:0], d.string()...)
		for range d.count {
			d.name = append(d.name[:0], d.string()...)
			if id := readID(d); id.Ms >= uint64(max(d.Now-int64(duration)*1000, 0)) {
				s.Remember(producer, d.name, id, d.Now)
			}
		}
	}
	s.Idempotency.Added, s.Idempotency.Duplicates = int64(d.length()), int64(d.length())
}
