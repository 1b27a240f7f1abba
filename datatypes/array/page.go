package array

import (
	"bytes"
	"math/bits"
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/internal/decimal"
)

const (
	arrayPageSlots = 1 << arraySlotBits
	// arrayInlineMax bounds the bytes that a write moves, and keeps a page's offsets within 16 bits.
	arrayInlineMax = 128
)

// An arrayPage holds the elements of 64 neighbouring indexes. Integers are held as such, so
// that they can be added up without parsing. Other short elements lie end to end in data.
// Long ones have a buffer each, which is never written again, so that copies of the page share
// it. In each case an element's place is the count of bits below its own.
type arrayPage struct {
	whole, short, long uint64 // a bit for each slot that holds such an element
	ends               []uint16
	data               []byte
	integers           []int64
	buffers            *arrayBuffers // nil until there is a long element
}

type arrayBuffers struct {
	list  [][]byte
	bytes int
}

// Digits is room in which to spell an integer.
type Digits [decimal.MaxIntDigits]byte

func (p *arrayPage) size() int {
	size := 2*cap(p.ends) + cap(p.data) + 8*cap(p.integers)
	if p.buffers != nil {
		size += 24*cap(p.buffers.list) + p.buffers.bytes
	}
	return size
}

// ranksOf returns the places in set of those of slots that are in it, which must be neighbours there.
func ranksOf(set, slots uint64) (from, to int) {
	from = rankOf(set, lowestSlot(slots))
	return from, from + bits.OnesCount64(set&slots)
}

// start returns where the short element of that rank begins in data.
func (p *arrayPage) start(rank int) int {
	if rank == 0 {
		return 0
	}
	return int(p.ends[rank-1])
}

// get returns the element in a slot that is used.
func (p *arrayPage) get(slot uint64, room *Digits) []byte {
	switch bit := uint64(1) << (slot & 63); {
	case p.short&bit != 0:
		rank := rankOf(p.short, slot)
		return p.data[p.start(rank):p.ends[rank]]
	case p.whole&bit != 0:
		return strconv.AppendInt(room[:0], p.integers[rankOf(p.whole, slot)], 10)
	}
	return p.buffers.list[rankOf(p.long, slot)]
}

func (p *arrayPage) put(slot uint64, value []byte) {
	bit := uint64(1) << (slot & 63)
	switch n, isInt := datatypes.ParseInt(value); {
	case isInt && p.whole&bit != 0:
		p.integers[rankOf(p.whole, slot)] = n
	case isInt:
		p.clear(bit)
		p.integers = slices.Insert(p.integers, rankOf(p.whole, slot), n)
		p.whole |= bit
	case len(value) > arrayInlineMax:
		if p.clear(bit); p.buffers == nil {
			p.buffers = new(arrayBuffers)
		}
		p.buffers.list = slices.Insert(p.buffers.list, rankOf(p.long, slot), bytes.Clone(value))
		p.buffers.bytes += len(value)
		p.long |= bit
	case p.whole|p.short|p.long < bit:
		if n := len(p.ends); n == cap(p.ends) && n > 0 { // the page is filling in order, so it grows by more than double
			more := min(3*n, arrayPageSlots-n)
			p.ends, p.data = slices.Grow(p.ends, more), slices.Grow(p.data, more*len(p.data)/n)
		}
		p.data = append(p.data, value...)
		p.ends = append(p.ends, uint16(len(p.data)))
		p.short |= bit
	default:
		rank := rankOf(p.short, slot)
		if p.short&bit == 0 {
			p.clear(bit)
			p.ends = slices.Insert(p.ends, rank, uint16(p.start(rank)))
			p.short |= bit
		}
		p.replace(p.start(rank), rank, value)
	}
}

// replace puts value in place of the bytes from start to the end of the short element of that rank.
func (p *arrayPage) replace(start, rank int, value []byte) {
	ends := p.ends[rank:]
	growth := start + len(value) - int(ends[0])
	if growth != 0 {
		after := p.data[ends[0]:]
		p.data = slices.Grow(p.data, max(growth, 0))[:len(p.data)+growth]
		copy(p.data[start+len(value):], after)
		for i := range ends {
			ends[i] += uint16(growth)
		}
	}
	copy(p.data[start:], value)
}

// clear empties slots, between which no other may be in use.
func (p *arrayPage) clear(slots uint64) {
	if p.whole&slots != 0 {
		from, to := ranksOf(p.whole, slots)
		p.integers, p.whole = slices.Delete(p.integers, from, to), p.whole&^slots
	}
	if p.short&slots != 0 {
		from, to := ranksOf(p.short, slots)
		p.replace(p.start(from), to-1, nil)
		p.ends, p.short = slices.Delete(p.ends, from, to), p.short&^slots
	}
	if p.long&slots != 0 {
		from, to := ranksOf(p.long, slots)
		for _, b := range p.buffers.list[from:to] {
			p.buffers.bytes -= len(b)
		}
		p.buffers.list, p.long = slices.Delete(p.buffers.list, from, to), p.long&^slots
	}
}

// makeRoomLike prepares an empty page for as much as other holds.
func (p *arrayPage) makeRoomLike(other *arrayPage) {
	p.ends, p.data = slices.Grow(p.ends, len(other.ends)), slices.Grow(p.data, len(other.data))
	p.integers = slices.Grow(p.integers, len(other.integers))
}

func (p *arrayPage) clone() arrayPage {
	c := *p
	c.ends, c.data, c.integers = slices.Clone(p.ends), slices.Clone(p.data), slices.Clone(p.integers)
	if p.buffers != nil {
		c.buffers = &arrayBuffers{slices.Clone(p.buffers.list), p.buffers.bytes}
	}
	return c
}
