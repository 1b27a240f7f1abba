package persistence

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
)

// HashCodec registers the type with a server.
var HashCodec = &Codec{
	Type: hash.Type,
	reads: 1<<typeHash | 1<<typeHashZipmap | 1<<typeHashZiplist | 1<<typeHashListpack |
		1<<typeHashValkeyTTL | 1<<typeHashTTL | 1<<typeHashListpackTTL,
	choose: chooseHash,
	write:  writeHash,
	read:   readHash,
}

func chooseHash(_ *Settings, v datatypes.Value) (byte, Version) {
	h := v.(*hash.Hash)
	if h.Encoding() == "listpackex" {
		return typeHashListpackTTL, VersionFieldTTL
	} else if _, expires := h.NextDeadline(); expires {
		return typeHashTTL, VersionFieldTTL
	}
	return typeHash, VersionBase
}

// writeHash walks a small hash with Scan, which unlike All makes no garbage.
func writeHash(e *encoder, kind byte, v datatypes.Value) {
	h := v.(*hash.Hash)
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
		writeFields(e, h, soonest)
	}
}

// writeFields gives each field its deadline's distance from soonest, plus one, unless soonest is zero.
func writeFields(e *encoder, h *hash.Hash, soonest int64) {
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

func openHash(d *decoder, l layout, width uint64) *hash.Hash {
	h := begin(d, &d.hash, hash.Type).(*hash.Hash)
	d.elements.open(l, width)
	h.Reserve(d.Env, d.expected(width))
	h.Presize(d.roomFor(width))
	return h
}

func readHash(d *decoder, kind byte) datatypes.Value {
	if kind >= typeHashValkeyTTL {
		return readExpiringHash(d, kind)
	}
	h := openHash(d, layoutOf(kind), 2)
	for d.elements.more() {
		if !h.Load(d.Env, &d.seen, d.nextName(), d.elements.next()) {
			d.fail(errDuplicate)
		}
	}
	return finish(d, h)
}

func readExpiringHash(d *decoder, kind byte) datatypes.Value {
	const latestDeadline = 1<<48 - 1
	var soonest int64
	if kind != typeHashValkeyTTL {
		soonest = d.int64()
	}
	width := uint64(2)
	if kind == typeHashListpackTTL {
		width = 3
	}
	h := openHash(d, layoutOf(kind), width)
	d.deadlines.Reset()
	for d.elements.more() {
		var at int64
		if kind == typeHashTTL {
			if at = int64(d.length()); at != 0 {
				at += soonest - 1
			}
		}
		field := d.nextName()
		if !h.Load(d.Env, &d.seen, field, d.elements.next()) {
			d.fail(errDuplicate)
		}
		switch kind {
		case typeHashListpackTTL:
			at = d.elements.nextInt()
		case typeHashValkeyTTL:
			at = min(max(d.int64(), 0), latestDeadline) // it has -1 for none, and no limit
		}
		if at < 0 || at > latestDeadline {
			d.failf("a hash field's deadline, %d, is out of range", at)
		} else if at > 0 {
			d.deadlines.Add(h, field, at)
		}
	}
	h = finish(d, h).(*hash.Hash)
	if h == d.hash { // one with deadlines is never transient
		h = h.Fork().(*hash.Hash)
	}
	if d.err == nil {
		d.deadlines.Apply(h)
	}
	return h
}
