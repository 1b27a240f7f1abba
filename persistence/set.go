package persistence

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/set"
)

// SetCodec registers the type with a server.
var SetCodec = &Codec{
	Type:   set.Type,
	reads:  1<<typeSet | 1<<typeSetIntset | 1<<typeSetListpack,
	choose: chooseSet,
	write:  writeSet,
	read:   readSet,
}

func chooseSet(_ *Settings, v datatypes.Value) (byte, Version) {
	switch v.Encoding() {
	case "listpack":
		return typeSetListpack, VersionBase
	case "intset":
		return typeSetIntset, VersionBase
	}
	return typeSet, VersionBase
}

func writeSet(e *encoder, kind byte, v datatypes.Value) {
	switch s := v.(*set.Set); kind {
	case typeSetListpack:
		e.pack.reset()
		if e.packMember == nil {
			e.packMember = func(member []byte) bool {
				e.pack.string(member)
				return true
			}
		}
		s.All()(e.packMember)
		e.string(e.pack.finish())
	case typeSetIntset:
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

func readSet(d *decoder, kind byte) datatypes.Value {
	s, l := begin(d, &d.set, set.Type).(*set.Set), layoutOf(kind)
	e := &d.elements
	if e.open(l, 1); l == intset && e.more() && uint64(len(e.rest)) == e.left*uint64(e.width) && s.LoadInts(d.Env, e.width, e.rest) {
		return finish(d, s)
	}
	for e.more() {
		var added bool
		if member := e.next(); l == listpack {
			added = s.Load(d.Env, &d.seen, member)
		} else {
			if s.Len() == 0 {
				s.Reserve(d.Env, d.expected(1)+1, member)
				s.Presize(d.roomFor(1))
			}
			added = s.Add(d.Env, member)
		}
		if !added {
			d.fail(errDuplicate)
		}
	}
	return finish(d, s)
}
