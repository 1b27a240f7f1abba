package datatypes

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A heap holds a Table's entries in pages of plain bytes.
//
// A small entry is a block in a shared page: two bytes of key length, two of
// value length, the key, the value, and padding up to its size class. A freed
// block has freeMark for its key length, then its size and the next free block
// of its class. So a page can be walked from its start. A large entry has a page
// to itself: four bytes of key length, the key, the value.
type heap struct {
	small, large []page
	vacant       []ref // places in large that hold nothing
	free         [sizeClasses]ref
	live, idle   int // bytes in entries, and in freed blocks
}

type page struct {
	data  []byte
	owned bool // false while a frozen table also reads it
}

// A ref names an entry, and is never zero.
type ref uint32

const (
	largeRef    ref = 1 << 31
	offsetBits      = 12 // in units of blockAlign
	blockAlign      = 4
	pageSize        = blockAlign << offsetBits
	firstPage       = 256
	maxPages        = int(largeRef>>offsetBits) - 1
	entryHeader     = 4
	minBlock        = 8
	maxBlock        = 1024
	sizeClasses     = 81
	freeMark        = 0xffff
)

// sizeClass rounds a block size up, by at most a sixteenth once it is past 64 bytes.
func sizeClass(n int) (class, size int) {
	if n <= 128 {
		class = (max(n, minBlock) + blockAlign - 1) / blockAlign
		return class, class * blockAlign
	}
	step := bits.Len(uint(n-1)) - 5
	units := (n-1)>>step + 1
	return (step-2)*16 + units, units << step
}

func (r ref) page() int   { return int(r>>offsetBits) - 1 }
func (r ref) offset() int { return int(r&(1<<offsetBits-1)) * blockAlign }

// block returns the bytes from the entry's header to the end of its page.
func (h *heap) block(r ref) []byte {
	if r&largeRef != 0 {
		return h.large[r&^largeRef].data
	}
	return h.small[r.page()].data[r.offset():]
}

func (h *heap) entry(r ref) (key, value []byte) {
	b := h.block(r)
	header := binary.LittleEndian.Uint32(b)
	split, end := entryHeader+int(header), len(b)
	if r&largeRef == 0 {
		split = entryHeader + int(header&0xffff)
		end = split + int(header>>16)
	}
	return b[entryHeader:split:split], b[split:end:end]
}

func (p *page) own() []byte {
	if !p.owned {
		*p = page{append(make([]byte, 0, cap(p.data)), p.data...), true}
	}
	return p.data
}

// add makes an entry whose value is n bytes of no particular content.
func (h *heap) add(key []byte, n int) (ref, []byte) {
	need := entryHeader + len(key) + n
	if need > maxBlock || len(h.small) == maxPages {
		return h.addLarge(key, need, 0)
	}
	class, size := sizeClass(need)
	r := h.free[class]
	var b []byte
	if r != 0 {
		b = h.small[r.page()].own()[r.offset():]
		h.free[class] = ref(binary.LittleEndian.Uint32(b[entryHeader:]))
		h.idle -= size
	} else {
		r, b = h.extend(size)
	}
	h.live += size
	binary.LittleEndian.PutUint32(b, uint32(len(key)|n<<16))
	copy(b[entryHeader:], key)
	return r, b[need-n : need : need]
}

// extend takes a block from the end of the last page. Pages start small, for the sake of small tables.
func (h *heap) extend(size int) (ref, []byte) {
	last := len(h.small) - 1
	if last < 0 || cap(h.small[last].data)-len(h.small[last].data) < size {
		room := min(max(firstPage, size, (h.live+h.idle)/2), pageSize)
		h.small = append(h.small, page{make([]byte, 0, 1<<bits.Len(uint(room-1))), true})
		last++
	}
	p := &h.small[last]
	at := len(p.own())
	p.data = p.data[:at+size]
	return ref(last+1)<<offsetBits | ref(at/blockAlign), p.data[at:]
}

func (h *heap) addLarge(key []byte, need, spare int) (ref, []byte) {
	b := slices.Grow([]byte(nil), need+spare)[:need]
	binary.LittleEndian.PutUint32(b, uint32(len(key)))
	copy(b[entryHeader:], key)
	r := largeRef | ref(len(h.large))
	if last := len(h.vacant) - 1; last >= 0 {
		r, h.vacant = h.vacant[last], h.vacant[:last]
	} else {
		h.large = append(h.large, page{})
	}
	h.large[r&^largeRef] = page{b, true}
	h.live += cap(b)
	return r, b[entryHeader+len(key) : need : need]
}

// resize gives the entry a writable value of n bytes that starts with the first keep of its old one.
func (h *heap) resize(r ref, n, keep int) (ref, []byte) {
	key, old := h.entry(r)
	need := entryHeader + len(key) + n
	if r&largeRef != 0 {
		if p := &h.large[r&^largeRef]; p.owned && need <= cap(p.data) && need > cap(p.data)/2 {
			p.data = p.data[:need]
			return r, p.data[need-n : need : need]
		}
	} else if n == len(old) || sameClass(need, need-n+len(old)) {
		b := h.small[r.page()].own()[r.offset():]
		binary.LittleEndian.PutUint16(b[2:], uint16(n))
		return r, b[need-n : need : need]
	}
	var moved ref
	var value []byte
	if need > maxBlock && keep > maxBlock && n > len(old) {
		// A value that grows piece by piece must not be copied for each piece.
		moved, value = h.addLarge(key, need, need/4)
	} else {
		moved, value = h.add(key, n)
	}
	copy(value, old[:min(keep, len(old))])
	h.remove(r)
	return moved, value
}

func sameClass(a, b int) bool {
	_, x := sizeClass(a)
	_, y := sizeClass(b)
	return x == y
}

func (h *heap) remove(r ref) {
	if r&largeRef != 0 {
		p := &h.large[r&^largeRef]
		h.live -= cap(p.data)
		*p = page{}
		h.vacant = append(h.vacant, r)
		return
	}
	b := h.small[r.page()].own()[r.offset():]
	header := binary.LittleEndian.Uint32(b)
	class, size := sizeClass(entryHeader + int(header&0xffff) + int(header>>16))
	binary.LittleEndian.PutUint32(b, uint32(freeMark|size<<16))
	binary.LittleEndian.PutUint32(b[entryHeader:], uint32(h.free[class]))
	h.free[class] = r
	h.live -= size
	h.idle += size
}

// walk yields the entries of one page, and reports whether it reached the end.
func (h *heap) walk(id PageID, yield func(key, value []byte) bool) bool {
	if id&1 != 0 {
		return h.large[id/2].data == nil || yield(h.entry(largeRef|ref(id/2)))
	}
	for b := h.small[id/2].data; len(b) > 0; {
		header := binary.LittleEndian.Uint32(b)
		size := int(header >> 16)
		if header&0xffff != freeMark {
			split := entryHeader + int(header&0xffff)
			end := split + size
			if !yield(b[entryHeader:split:split], b[split:end:end]) {
				return false
			}
			_, size = sizeClass(end)
		}
		b = b[size:]
	}
	return true
}

func (h *heap) fork() heap {
	f := *h
	f.small, f.large, f.vacant = disown(h.small), disown(h.large), slices.Clone(h.vacant)
	return f
}

func disown(pages []page) []page {
	// The spare room spares the first write after a snapshot from copying the list again.
	shared := make([]page, len(pages), len(pages)+len(pages)/64)
	for i, p := range pages {
		shared[i].data = p.data
	}
	return shared
}
