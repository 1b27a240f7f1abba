package persistence

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// Needs returns the oldest version that can hold v, which is nil for a string.
func (s *Settings) Needs(v datatypes.Value) Version {
	switch v := v.(type) {
	case *hash.Hash:
		if _, expires := v.NextDeadline(); expires || v.Encoding() == "listpackex" {
			return VersionFieldTTL
		}
	case *stream.Stream:
		return s.streamNeeds(v)
	case *array.Array:
		return VersionLatest
	}
	return VersionBase
}

func (s *Settings) streamNeeds(v *stream.Stream) Version {
	for g := range v.Groups() {
		if g.ReleasedCount() > 0 {
			return VersionLatest
		}
	}
	for range v.Producers(s.Now) {
		return VersionIDMP
	}
	if v.Idempotency != s.Idempotency {
		return VersionIDMP
	}
	return VersionBase
}

// An encoder writes values. It prefers the plain layouts, which are the cheapest
// to write, and from which Redis picks the encoding afresh. It packs only where
// that would lose the order of the elements, or an intset can be copied whole.
type encoder struct {
	output
	Settings
	pack       listpackBuilder
	packMember func([]byte) bool // made once, since a loop's body would be allocated for each set
}

func (e *encoder) typeOf(v datatypes.Value) byte {
	switch v := v.(type) {
	case *list.List:
		return typeList
	case *set.Set:
		switch v.Encoding() {
		case "listpack":
			return typeSetListpack
		case "intset":
			return typeSetIntset
		}
		return typeSet
	case *zset.Set:
		return typeZset
	case *hash.Hash:
		if e.Needs(v) == VersionBase {
			return typeHash
		} else if v.Encoding() == "listpackex" {
			return typeHashListpackTTL
		}
		return typeHashTTL
	case *stream.Stream:
		return [...]byte{VersionBase: typeStreamActive, VersionIDMP: typeStreamIDMP, VersionLatest: typeStreamNack}[e.Needs(v)]
	case *array.Array:
		return typeArray
	}
	return typeString
}

// versionOf is the oldest version that has a kind which typeOf chose.
func versionOf(kind byte) Version {
	switch kind {
	case typeHashTTL, typeHashListpackTTL:
		return VersionFieldTTL
	case typeStreamIDMP:
		return VersionIDMP
	case typeStreamNack, typeArray:
		return VersionLatest
	}
	return VersionBase
}

// value writes text, or else v, as the kind that typeOf chose.
func (e *encoder) value(kind byte, text []byte, v datatypes.Value) {
	switch v := v.(type) {
	case nil:
		e.string(text)
	case *list.List:
		e.writeList(v)
	case *set.Set:
		e.writeSet(v)
	case *zset.Set:
		e.count(v.Len())
		for member, score := range v.All() {
			e.string(member)
			e.float64(score)
		}
	case *hash.Hash:
		e.writeHash(kind, v)
	case *stream.Stream:
		e.writeStream(kind, v)
	case *array.Array:
		e.writeArray(v)
	}
}

// writeList copies brief elements itself, since a call for each would cost more than all the rest.
func (e *encoder) writeList(l *list.List) {
	const word = 16
	e.count(l.Len())
	buf, at := e.buf[:cap(e.buf)], len(e.buf)
	for element := range l.All() {
		if isBrief(element) && len(element) <= word && cap(element) >= word && at+word < len(buf) {
			buf[at] = byte(len(element))
			*(*[word]byte)(buf[at+1 : at+1+word]) = [word]byte(element[:word]) // too much, but at once
			at += 1 + len(element)
			continue
		}
		e.buf = buf[:at]
		e.string(element)
		buf, at = e.buf[:cap(e.buf)], len(e.buf)
	}
	e.buf = buf[:at]
	e.spill()
}

func (e *encoder) writeSet(s *set.Set) {
	switch s.Encoding() {
	case "listpack":
		e.pack.reset()
		if e.packMember == nil {
			e.packMember = func(member []byte) bool {
				e.pack.string(member)
				return true
			}
		}
		s.All()(e.packMember)
		e.string(e.pack.finish())
	case "intset":
		width, members := s.Ints()
		e.count(8 + len(members))
		e.int64(int64(s.Len())<<32 | int64(width)) // two 32-bit fields
		e.raw(members)
	default:
		e.count(s.Len())
		for member := range s.ToSave {
			e.string(member)
		}
	}
}

// writeHash walks a small hash with Scan, which unlike All makes no garbage.
func (e *encoder) writeHash(kind byte, h *hash.Hash) {
	soonest, _ := h.NextDeadline()
	if kind != typeHash {
		e.int64(soonest)
	}
	switch {
	case kind == typeHashListpackTTL:
		e.pack.reset()
		h.Scan(0, 1, func(field, value []byte) {
			at, _ := h.Deadline(field)
			e.pack.string(field)
			e.pack.string(value)
			e.pack.int(at)
		})
		e.string(e.pack.finish())
	case h.Encoding() != "hashtable":
		e.count(h.Len())
		h.Scan(0, 1, func(field, value []byte) {
			e.string(field)
			e.string(value)
		})
	default:
		e.writeFields(h, soonest)
	}
}

// writeFields gives each field its deadline's distance from soonest, plus one, unless soonest is zero.
func (e *encoder) writeFields(h *hash.Hash, soonest int64) {
	e.count(h.Len())
	for field, value := range h.ToSave {
		if at, ok := h.Deadline(field); ok {
			e.length(uint64(at - soonest + 1))
		} else if soonest != 0 {
			e.length(0)
		}
		e.string(field)
		e.string(value)
	}
}

func (e *encoder) writeArray(a *array.Array) {
	e.count(a.Len())
	e.length(min(a.Next, 1))
	if a.Next > 0 {
		e.length(a.Next - 1)
	}
	for index, element := range a.All() {
		e.length(index)
		e.length(arrayString) // Redis finds the numbers among them as it loads
		e.string(element)
	}
}
