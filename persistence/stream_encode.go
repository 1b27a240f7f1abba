package persistence

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/stream"
)

// StreamCodec registers the type with a server.
var StreamCodec = &Codec{
	Type:   stream.Type,
	reads:  1<<typeStream | 1<<typeStreamCounted | 1<<typeStreamActive | 1<<typeStreamIDMP | 1<<typeStreamNack,
	choose: chooseStream,
	write:  writeStream,
	read:   readStream,
}

func chooseStream(settings *Settings, v datatypes.Value) (byte, Version) {
	s := v.(*stream.Stream)
	for g := range s.Groups() {
		if g.ReleasedCount() > 0 {
			return typeStreamNack, VersionLatest
		}
	}
	for range s.Producers(settings.Now) {
		return typeStreamIDMP, VersionIDMP
	}
	if s.Idempotency != settings.Idempotency {
		return typeStreamIDMP, VersionIDMP
	}
	return typeStreamActive, VersionBase
}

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

func writeID(e *encoder, id stream.ID) {
	e.length(id.Ms)
	e.length(id.Seq)
}

func writeRawID(e *encoder, id stream.ID) {
	e.buf = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(e.buf, id.Ms), id.Seq)
	e.spill()
}

func writeStream(e *encoder, kind byte, v datatypes.Value) {
	s := v.(*stream.Stream)
	// A trim can leave a node whose entries are all deleted, which Redis would refuse to load.
	nodes := 0
	for block := range s.Blocks() {
		live, _ := block.Counts()
		nodes += min(live, 1)
	}
	e.count(nodes)
	for block := range s.Blocks() {
		if live, _ := block.Counts(); live > 0 {
			writeNode(e, block)
		}
	}
	e.count(s.Len())
	writeID(e, s.LastID)
	writeID(e, s.FirstID())
	writeID(e, s.MaxDeletedID)
	e.length(uint64(s.EntriesAdded))
	e.count(s.GroupCount())
	for g := range s.Groups() {
		writeGroup(e, g)
		if kind == typeStreamNack {
			e.count(g.ReleasedCount())
			for p := range g.Released() {
				writeRawID(e, p.ID)
			}
		}
	}
	if kind >= typeStreamIDMP {
		writeProducers(e, s)
	}
}

func writeNode(e *encoder, block *stream.Block) {
	var first stream.ID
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
		packEntry(e, entry, first)
	}
	e.count(rawIDSize)
	writeRawID(e, first)
	e.string(e.pack.finish())
}

func packEntry(e *encoder, entry stream.Entry, first stream.ID) {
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

func writeGroup(e *encoder, g *stream.Group) {
	e.string(g.Name)
	writeID(e, g.LastID)
	e.length(uint64(g.EntriesRead))
	e.count(g.PendingCount())
	for p := range g.PendingFrom(stream.ID{}, nil) {
		writeRawID(e, p.ID)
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
			writeRawID(e, id)
		}
	}
}

func writeProducers(e *encoder, s *stream.Stream) {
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
			writeID(e, id)
		}
	}
	e.length(uint64(s.Idempotency.Added))
	e.length(uint64(s.Idempotency.Duplicates))
}
