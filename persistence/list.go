package persistence

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/list"
)

// ListCodec registers the type with a server.
var ListCodec = &Codec{
	Type:   list.Type,
	reads:  1<<typeList | 1<<typeListZiplist | 1<<typeListZiplists | 1<<typeListListpacks,
	choose: func(*Settings, datatypes.Value) (byte, Version) { return typeList, VersionBase },
	write:  writeList,
	read:   readList,
}

// writeList writes what e.string would for each element; TestAListIsWrittenAsItsStringsAre holds it to that.
// It copies brief ones itself: with a call for each, DUMP of a list of 16-byte elements takes 1.6 times as long.
func writeList(e *encoder, _ byte, v datatypes.Value) {
	l := v.(*list.List)
	const word = 16
	e.count(l.Len())
	buf, at := e.buf[:cap(e.buf)], len(e.buf)
	for element := range l.All() {
		if isBrief(element) && len(element) <= word && cap(element) >= word && at+word < len(buf) {
			buf[at] = byte(len(element))
			*(*[word]byte)(buf[at+1 : at+1+word]) = [word]byte(element[:word]) // one move, whose excess is overwritten next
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

func readList(d *decoder, kind byte) datatypes.Value {
	const nodePlain, nodePacked = 1, 2
	l := begin(d, &d.list, list.Type).(*list.List)
	if kind == typeList || kind == typeListZiplist {
		pushAll(d, l, layoutOf(kind))
		return finish(d, l)
	}
	for range d.count {
		form := uint64(nodePacked)
		if kind == typeListListpacks {
			form = d.length()
		}
		switch form {
		case nodePacked:
			pushAll(d, l, layoutOf(kind))
		case nodePlain:
			l.Push(d.Env, list.Back, d.string())
		default:
			d.failf("unknown list node type %d", form)
		}
	}
	return finish(d, l)
}

func pushAll(d *decoder, l *list.List, from layout) {
	add := func(b []byte, f list.Framing, most int) (int, int) {
		return l.LoadFramed(d.Env, b, f, most)
	}
	for d.elements.open(from, 1); d.elements.more(); {
		if d.elements.takeShort(add); d.elements.more() {
			l.Load(d.Env, d.elements.next())
		}
	}
}
