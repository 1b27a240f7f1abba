package datatypes

import (
	"bytes"
	"math/bits"
	"slices"
)

const (
	arrayPageSlots = 64
	// arrayInlineMax bounds the bytes that a write moves, and keeps a page's offsets within 16 bits.
	arrayInlineMax = 128
)

// An arrayPage holds the elements of 64 neighbouring indexes. Short ones lie end
// to end in data. Long ones have a buffer each, which is never written again, so
// that copies of the page share it. In both cases an element's place is the count
// of bits below its own.
type arrayPage struct {
	mark        *forkMark
	short, long uint64 // a bit for each slot that holds such an element
	ends        []uint16
	data        []byte
	buffers     [][]byte
	bufferBytes int
}

func rankOf(set uint64, slot uint) int { return bits.OnesCount64(set & (1<<slot - 1)) }

func (p *arrayPage) used() uint64 { return p.short | p.long }

func (p *arrayPage) size() int {
	const header = 136
	return header + 2*cap(p.ends) + cap(p.data) + 24*cap(p.buffers) + p.bufferBytes
}

// start returns where the short element of that rank begins in data.
func (p *arrayPage) start(rank int) int {
	if rank == 0 {
		return 0
	}
	return int(p.ends[rank-1])
}

// get returns the element in a slot that is used.
func (p *arrayPage) get(slot uint) []byte {
	if p.long>>slot&1 != 0 {
		return p.buffers[rankOf(p.long, slot)]
	}
	rank := rankOf(p.short, slot)
	return p.data[p.start(rank):p.ends[rank]:p.ends[rank]]
}

func (p *arrayPage) set(slot uint, value []byte) {
	if len(value) > arrayInlineMax {
		p.clear(slot)
		p.buffers = slices.Insert(p.buffers, rankOf(p.long, slot), bytes.Clone(value))
		p.bufferBytes += len(value)
		p.long |= 1 << slot
		return
	}
	if p.used()>>slot == 0 {
		p.data = append(p.data, value...)
		p.ends = append(p.ends, uint16(len(p.data)))
		p.short |= 1 << slot
		return
	}
	rank := rankOf(p.short, slot)
	if p.short>>slot&1 == 0 {
		p.clear(slot)
		p.ends = slices.Insert(p.ends, rank, uint16(p.start(rank)))
		p.short |= 1 << slot
	}
	p.replace(rank, value)
}

func (p *arrayPage) replace(rank int, value []byte) {
	from, to := p.start(rank), int(p.ends[rank])
	p.data = slices.Replace(p.data, from, to, value...)
	if growth := len(value) - (to - from); growth != 0 {
		for i := rank; i < len(p.ends); i++ {
			p.ends[i] += uint16(growth)
		}
	}
}

func (p *arrayPage) clear(slot uint) {
	switch bit := uint64(1) << slot; {
	case p.short&bit != 0:
		rank := rankOf(p.short, slot)
		p.replace(rank, nil)
		p.ends = slices.Delete(p.ends, rank, rank+1)
		p.short &^= bit
	case p.long&bit != 0:
		rank := rankOf(p.long, slot)
		p.bufferBytes -= len(p.buffers[rank])
		p.buffers = slices.Delete(p.buffers, rank, rank+1)
		p.long &^= bit
	}
}

func (p *arrayPage) clone(mark *forkMark) *arrayPage {
	c := *p
	c.mark, c.ends, c.data, c.buffers = mark, slices.Clone(p.ends), slices.Clone(p.data), slices.Clone(p.buffers)
	return &c
}

// slotsWithin returns the slots of the page at base whose indexes are from lo to hi.
// The page must not lie wholly outside that range.
func slotsWithin(base, lo, hi uint64) uint64 {
	from, to := max(lo, base)-base, min(hi-base, arrayPageSlots-1)
	return ^uint64(0) << from & (^uint64(0) >> (arrayPageSlots - 1 - to))
}
