package table

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/datatypes/arena"
	"github.com/understudy-db/understudy/datatypes/internal/pagesize"
)

// A heap holds a Table's entries in pages of plain bytes.
//
// A small entry is a block in a shared page: a two-byte header, the key, the value, and
// padding up to its size class. The header is the value's length above six bits of the key's.
// If either is too long for that, longForm stands for the key's, and the header has two more bytes: the rest of the value's
// length below twelve bits of the key's. A freed block has its size above freeMark, and then the next free block of
// its class. So a page can be walked from its start.
type heap struct {
	small      []heapPage
	open       int      // one more than the page in small that is being filled, or 0
	vacant     []uint32 // places in small that hold no page
	large      arena.Arena[largeEntry]
	spare      [][]byte // pages of large entries that were removed
	live, idle int      // bytes in entries, and in the blocks on the free lists
	free       []ref    // the first freed block of each class, as far as any has been freed
	grown      bool     // a page has been added since Compact last looked

	old, oldEnd ref    // the blocks that Compact has yet to pass; both zero unless it is under way
	generation  uint32 // above that of the heap that this one is a fork of
	newHeads    bool   // false if no entry has one
}

type heapPage struct {
	data   []byte
	shared *sharing // nil unless a frozen table also reads data
}

// A ref names an entry, and is never zero.
type ref uint32

const (
	largeRef   ref = 1 << 31
	offsetBits     = 12 // in units of blockAlign
	blockAlign     = 4
	pageSize       = blockAlign << offsetBits
	maxPages       = int(largeRef>>offsetBits) - 1
	minBlock       = 8
	maxBlock       = 4032 // the largest class whose size a freed block can state

	keyBits  = 6
	freeMark = 1<<keyBits - 1
	longForm = freeMark - 1

	shortValue   = 1<<(16-keyBits) - 1 // the longest that a header of two bytes can state
	longKeyShift = 20
)

// sizeClass rounds a block size up, by at most a thirty-second once it is past 128 bytes.
func sizeClass(n int) (class, size int) {
	step := max(bits.Len(uint(n-1))-6, 2)
	units := (max(n, minBlock)-1)>>step + 1
	return (step-2)*32 + units, units << step
}

func pageRef(page int) ref { return ref(page+1) << offsetBits }

func (r ref) page() int   { return int(r>>offsetBits) - 1 }
func (r ref) offset() int { return int(r&(1<<offsetBits-1)) * blockAlign }

// layout tells where the key of the small entry at the start of b begins, and where its value begins and ends.
func layout(b []byte) (key, value, end int) {
	header := binary.LittleEndian.Uint32(b)
	if key, value = 2, 2+int(header&freeMark); value == 2+longForm {
		value = 4 + int(header>>longKeyShift)
		return 4, value, value + int(header%(1<<longKeyShift)>>keyBits)
	}
	return key, value, value + int(uint16(header)>>keyBits)
}

// putHeader starts an entry whose key begins at start, which is 4 for the long form.
func putHeader(b []byte, start, keyLen, n int) {
	if start == 2 {
		binary.LittleEndian.PutUint16(b, uint16(keyLen|n<<keyBits))
	} else {
		binary.LittleEndian.PutUint32(b, uint32(longForm|n<<keyBits)|uint32(keyLen)<<longKeyShift)
	}
}

// block returns the bytes from a small entry's header to the end of its page.
func (h *heap) block(r ref) []byte { return h.small[r.page()].data[r.offset():] }

func (h *heap) entry(r ref) (key, value []byte) {
	if r&largeRef != 0 {
		e := arena.Get(&h.large, r.number())
		return e.key, slices.Clip(e.data)
	}
	b := h.block(r)
	start, split, end := layout(b)
	return b[start:split:split], b[split:end:end]
}

func (h *heap) owns(r ref) bool {
	if r&largeRef != 0 {
		return arena.Owns(&h.large, r.number())
	}
	return h.small[r.page()].shared == nil
}

func (p *heapPage) own() []byte {
	if p.shared != nil {
		p.unshare()
	}
	return p.data
}

func (p *heapPage) unshare() {
	p.data = append(make([]byte, 0, cap(p.data)), p.data...)
	p.shared.writeHeads(p.data)
	p.shared = nil
}

// add makes an entry whose value is n bytes of no particular content.
func (h *heap) add(key []byte, n int) (ref, []byte) {
	start := 2
	if len(key) >= longForm || n > shortValue {
		start = 4
	}
	need := start + len(key) + n
	if need > maxBlock || len(h.small) == maxPages && len(h.vacant) == 0 {
		return h.addLarge(key, n, 0)
	}
	class, size := sizeClass(need)
	var r ref
	var b []byte
	if class < len(h.free) && h.free[class] != 0 {
		r = h.free[class]
		b = h.small[r.page()].own()[r.offset():]
		h.free[class] = ref(binary.LittleEndian.Uint32(b[blockAlign:]))
		h.idle -= size
	} else {
		r, b = h.extend(size)
	}
	h.live += size
	putHeader(b, start, len(key), n)
	copy(b[start:], key)
	return r, b[need-n : need : need]
}

// extend takes a block from the end of the open page.
func (h *heap) extend(size int) (ref, []byte) {
	if h.open == 0 || cap(h.small[h.open-1].data)-len(h.small[h.open-1].data) < size {
		h.openPage(size)
	}
	p := &h.small[h.open-1]
	at := len(p.own())
	p.data = p.data[:at+size]
	return pageRef(h.open-1) | ref(at/blockAlign), p.data[at:]
}

// openPage makes pages small at first, for the sake of small tables.
func (h *heap) openPage(size int) {
	if last := len(h.vacant) - 1; last >= 0 {
		h.open, h.vacant = int(h.vacant[last])+1, h.vacant[:last]
	} else {
		h.small = append(h.small, heapPage{})
		h.open = len(h.small)
	}
	held := h.live + h.idle
	want := max(held/12, min(max(8*size, 512), held/2))
	h.small[h.open-1], h.grown = heapPage{data: slices.Grow([]byte(nil), pagesize.For(want, size))}, true
}

// resize gives the entry a writable value of n bytes that starts with the first keep of its old one.
func (h *heap) resize(r ref, n, keep int) (ref, []byte) {
	if r&largeRef != 0 {
		if e := arena.Edit(&h.large, r.number()); h.owns(r) && n <= cap(e.data) && n >= cap(e.data)/2 {
			e.data = e.data[:n]
			return r, slices.Clip(e.data)
		}
	} else if start, split, end := layout(h.block(r)); split+n == end || sameClass(split+n, end) && (start > 2 || n <= shortValue) {
		b := h.small[r.page()].own()[r.offset():]
		putHeader(b, start, split-start, n)
		return r, b[split : split+n : split+n]
	}
	key, old := h.entry(r)
	var moved ref
	var value []byte
	if keep > maxBlock && n > len(old) {
		// A value that grows piece by piece must not be copied for each piece.
		moved, value = h.addLarge(key, n, n/4)
	} else {
		moved, value = h.add(key, n)
	}
	h.copyValue(value[:min(keep, n)], r)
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
		h.removeLarge(r)
		return
	}
	b := h.small[r.page()].own()[r.offset():]
	_, _, end := layout(b)
	class, size := sizeClass(end)
	binary.LittleEndian.PutUint16(b, uint16(size/blockAlign<<keyBits|freeMark))
	if h.live -= size; h.old <= r && r < h.oldEnd {
		return
	}
	if class >= len(h.free) {
		h.free = append(h.free, make([]ref, class+1-len(h.free))...)
	}
	binary.LittleEndian.PutUint32(b[blockAlign:], uint32(h.free[class]))
	h.free[class] = r
	h.idle += size
}

// blockSize measures the block at the start of b.
func blockSize(b []byte) (size int, free bool) {
	if size, free = freedSize(b); !free {
		_, _, end := layout(b)
		_, size = sizeClass(end)
	}
	return size, free
}

// freedSize is blockSize for a freed block. The size of any other is wrong.
func freedSize(b []byte) (size int, free bool) {
	header := binary.LittleEndian.Uint16(b)
	return int(header>>keyBits) * blockAlign, header&freeMark == freeMark
}

// entryOffsets yields where each entry in a run of blocks starts.
func entryOffsets(blocks []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; at < len(blocks); {
			size, free := blockSize(blocks[at:])
			if !free && !yield(at) {
				return
			}
			at += size
		}
	}
}

// walk yields the entries of one page, and reports whether it reached the end.
func (h *heap) walk(id PageID, yield func(key, value []byte) bool) bool {
	if id&1 != 0 {
		return !arena.Has(&h.large, uint32(id/2)) || yield(h.entry(largeRef|ref(id/2)))
	}
	blocks := h.small[id/2].data
	if h.old.page() == int(id/2) {
		blocks = blocks[h.old.offset():]
	}
	for len(blocks) > 0 {
		size, free := freedSize(blocks)
		if !free {
			start, split, end := layout(blocks)
			if !yield(blocks[start:split:split], blocks[split:end:end]) {
				return false
			}
			_, size = sizeClass(end)
		}
		blocks = blocks[size:]
	}
	return true
}

func (h *heap) fork() heap {
	f := *h
	// The spare room spares the first write after a snapshot from copying the list again.
	f.small = make([]heapPage, len(h.small), len(h.small)+len(h.small)/64)
	for i, p := range h.small {
		f.small[i] = heapPage{p.data, cmp.Or(p.shared, &unchanged)}
	}
	f.large, f.vacant, f.free = arena.Fork(&h.large), slices.Clone(h.vacant), slices.Clone(h.free)
	f.spare = nil
	f.generation++
	return f
}
