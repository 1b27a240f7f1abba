package persistence

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes"
)

// A stream's entries are held in nodes, each an ID and a listpack:
//
//	live count, deleted count, number of names, names..., 0, entries...
//
// An entry is its flags, its ID less the node's (two numbers), then its values if
// it has the node's names, or else its number of fields and each name and value,
// and last the number of elements that it took, for walking backwards.
const (
	entryDeleted   = 1
	entrySameNames = 2
	rawIDSize      = 16
)

func (e *encoder) id(id datatypes.StreamID) {
	e.length(id.Ms)
	e.length(id.Seq)
}

func (e *encoder) rawID(id datatypes.StreamID) {
	e.buf = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(e.buf, id.Ms), id.Seq)
	e.spill()
}

func (e *encoder) writeStream(kind byte, s *datatypes.Stream) {
	// A trim can leave a node whose entries are all deleted, which Redis would refuse to load.
	nodes := 0
	for block := range s.Blocks() {
		live, _ := block.Counts()
		nodes += min(live, 1)
	}
	e.count(nodes)
	for block := range s.Blocks() {
		if live, _ := block.Counts(); live > 0 {
			e.writeNode(block)
		}
	}
	e.count(s.Len())
	e.id(s.LastID)
	e.id(s.FirstID())
	e.id(s.MaxDeletedID)
	e.length(uint64(s.EntriesAdded))
	e.count(s.GroupCount())
	for g := range s.Groups() {
		e.writeGroup(g)
		if kind == typeStreamNack {
			e.count(g.ReleasedCount())
			for p := range g.Released() {
				e.rawID(p.ID)
			}
		}
	}
	if kind >= typeStreamIDMP {
		e.writeProducers(s)
	}
}

func (e *encoder) writeNode(block *datatypes.StreamBlock) {
	var first datatypes.StreamID
	e.pack.reset()
	for entry := range block.Entries() {
		if first.IsZero() {
			first = entry.ID
			live, deleted := block.Counts()
			e.pack.int(int64(live))
			e.pack.int(int64(deleted))
			e.pack.int(int64(entry.Pairs))
			for name := range entry.Fields() {
				e.pack.string(name)
			}
			e.pack.int(0)
		}
		e.packEntry(entry, first)
	}
	e.count(rawIDSize)
	e.rawID(first)
	e.string(e.pack.finish())
}

func (e *encoder) packEntry(entry datatypes.StreamEntry, first datatypes.StreamID) {
	var flags int64
	sameNames := entry.SharesNames()
	if entry.Deleted {
		flags |= entryDeleted
	}
	if sameNames {
		flags |= entrySameNames
	}
	before := e.pack.count
	e.pack.int(flags)
	e.pack.int(int64(entry.ID.Ms - first.Ms))
	e.pack.int(int64(entry.ID.Seq - first.Seq))
	if !sameNames {
		e.pack.int(int64(entry.Pairs))
	}
	for name, value := range entry.Fields() {
		if !sameNames {
			e.pack.string(name)
		}
		e.pack.string(value)
	}
	e.pack.int(int64(e.pack.count - before))
}

func (e *encoder) writeGroup(g *datatypes.StreamGroup) {
	e.string(g.Name)
	e.id(g.LastID)
	e.length(uint64(g.EntriesRead))
	e.count(g.PendingCount())
	for p := range g.PendingFrom(datatypes.StreamID{}, nil) {
		e.rawID(p.ID)
		e.int64(p.DeliveryTime)
		e.length(uint64(p.DeliveryCount))
	}
	e.count(g.ConsumerCount())
	for c := range g.Consumers() {
		e.string(c.Name)
		e.int64(c.SeenTime)
		e.int64(c.ActiveTime)
		e.count(c.PendingCount())
		for id := range c.PendingIDs {
			e.rawID(id)
		}
	}
}

func (e *encoder) writeProducers(s *datatypes.Stream) {
	e.length(uint64(s.Idempotency.Duration))
	e.length(uint64(s.Idempotency.MaxSize))
	n := 0
	for range s.Producers(e.Now) {
		n++
	}
	e.count(n)
	for p := range s.Producers(e.Now) {
		e.string(p.Name)
		e.count(p.Len(e.Now))
		for message, id := range p.Messages(e.Now) {
			e.string([]byte(message))
			e.id(id)
		}
	}
	e.length(uint64(s.Idempotency.Added))
	e.length(uint64(s.Idempotency.Duplicates))
}
