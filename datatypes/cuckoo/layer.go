package cuckoo

import "github.com/understudy-db/understudy/datatypes/paged"

// vacant is the content of a free slot, and no item's fingerprint.
const vacant = 0

// A mark is a fingerprint, and a hash that gives one of its two buckets in any layer.
type mark struct {
	hash        uint64
	fingerprint byte
}

// other returns the mark of the other bucket.
func (m mark) other() mark { return mark{m.hash ^ uint64(m.fingerprint)*0x5bd1e995, m.fingerprint} }

// A layer is a plain cuckoo filter.
type layer struct {
	slots               paged.Bytes
	buckets, bucketSize uint
}

func (l *layer) bucket(m mark) uint64 { return m.hash % uint64(l.buckets) }

// start is the first slot of m's bucket.
func (l *layer) start(m mark) uint { return uint(l.bucket(m)) * l.bucketSize }

func (l *layer) put(slot uint, fingerprint byte) { l.slots.Edit(slot)[0] = fingerprint }

// find returns the first slot of m's bucket that holds value.
func (l *layer) find(m mark, value byte) (uint, bool) {
	start := l.start(m)
	for slot := start; slot < start+l.bucketSize; slot++ {
		if l.slots.At(slot) == value {
			return slot, true
		}
	}
	return 0, false
}

// seek is find in both of m's buckets.
func (l *layer) seek(m mark, value byte) (uint, bool) {
	if slot, found := l.find(m, value); found {
		return slot, true
	}
	return l.find(m.other(), value)
}

func (l *layer) count(m mark) (n int) {
	start := l.start(m)
	for i := range l.bucketSize {
		if l.slots.At(start+i) == m.fingerprint {
			n++
		}
	}
	return n
}

// place puts m in a free slot of its buckets, if there is one.
func (l *layer) place(m mark) bool {
	slot, found := l.seek(m, vacant)
	if found {
		l.put(slot, m.fingerprint)
	}
	return found
}

// displace puts m in its full bucket, and sends the fingerprint that it evicts to that one's other bucket, and so
// on for up to limit moves. The evictions take each place in a bucket in turn. If one is left over, all are undone.
func (l *layer) displace(m mark, limit int) bool {
	var few [32]uint
	path := few[:0]
	for move := range uint(limit) {
		slot := l.start(m) + move%l.bucketSize
		path = append(path, slot)
		m = mark{l.bucket(m), l.swap(slot, m.fingerprint)}.other()
		if free, found := l.find(m, vacant); found {
			l.put(free, m.fingerprint)
			return true
		}
	}
	for i := len(path) - 1; i >= 0; i-- {
		m.fingerprint = l.swap(path[i], m.fingerprint)
	}
	return false
}

func (l *layer) swap(slot uint, fingerprint byte) (evicted byte) {
	b := l.slots.Edit(slot)
	evicted, b[0] = b[0], fingerprint
	return evicted
}

// drainInto moves each fingerprint to the oldest layer that has a free slot for it, and reports whether all have gone.
func (l *layer) drainInto(older []layer) bool {
	emptied := true
	for start := 0; start < l.slots.Len(); start += paged.PageSize {
		if l.slots.Untouched(start) {
			continue
		}
		for i, fingerprint := range l.slots.Page(start) {
			if fingerprint == vacant {
				continue
			}
			slot, moved := uint(start+i), false
			for k := 0; k < len(older) && !moved; k++ {
				moved = older[k].place(mark{uint64(slot / l.bucketSize), fingerprint})
			}
			if moved {
				l.put(slot, vacant)
			}
			emptied = emptied && moved
		}
	}
	return emptied
}
