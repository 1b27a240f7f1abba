package timeseries

import (
	"math"
	"slices"
)

// A cursor reads the samples from one time to another, a block at a time, and decodes no block outside them.
type cursor struct {
	series   *Series
	chunk    *chunk // nil at the end
	from, to uint64
	reverse  bool
	// The parts of chunk that are still to be read, as offsets in its blocks, the next one last.
	parts []int32
	room  blockRoom
}

// tailPart stands for a chunk's tail among the offsets.
const tailPart = -1

func (c *cursor) open(s *Series, from, to uint64, reverse bool) {
	c.series, c.chunk, c.from, c.to, c.reverse = s, nil, from, to, reverse
	switch {
	case s.count == 0 || from > to:
	case reverse:
		c.enter(s.chunkAt(to))
	default:
		c.enter(s.chunkAt(from))
	}
}

// close lets go of the series.
func (c *cursor) close() { c.series, c.chunk = nil, nil }

func (c *cursor) enter(ch *chunk) {
	if c.chunk, c.parts = ch, c.parts[:0]; ch == nil {
		return
	}
	for at := 0; at < len(ch.blocks); {
		b := blockAt(ch.blocks[at:])
		if b.first() > c.to {
			break
		}
		if b.last() >= c.from {
			c.parts = append(c.parts, int32(at))
		}
		at += len(b)
	}
	if len(ch.tail) > 0 {
		c.parts = append(c.parts, tailPart)
	}
	if !c.reverse {
		slices.Reverse(c.parts)
	}
}

// next returns some samples in the cursor's order, or none at the end. The caller may change them, until the next call.
func (c *cursor) next() []Sample {
	for c.chunk != nil {
		if len(c.parts) == 0 {
			c.advance()
			continue
		}
		part := c.parts[len(c.parts)-1]
		c.parts = c.parts[:len(c.parts)-1]
		samples := c.chunk.tail
		if part != tailPart {
			samples = blockAt(c.chunk.blocks[part:]).decode(c.room[:])
		}
		start, end := within(samples, c.from, c.to)
		if samples = samples[start:end]; part == tailPart {
			samples = append(c.room[:0], samples...)
		}
		if c.reverse {
			slices.Reverse(samples)
		}
		if len(samples) > 0 {
			return samples
		}
	}
	return nil
}

func (c *cursor) advance() {
	switch {
	case c.reverse && c.chunk.first > c.from:
		c.enter(c.series.chunkBefore(c.chunk))
	case !c.reverse && c.chunk.last < c.to:
		c.enter(c.series.chunkAfter(c.chunk))
	default:
		c.chunk = nil
	}
}

// nearest fills found with the first samples that the cursor gives, with or without those that are NaN, and returns as many as there are.
func (c *cursor) nearest(found []Sample, withNaN bool) []Sample {
	n := 0
	for samples := c.next(); len(samples) > 0; samples = c.next() {
		for _, s := range samples {
			if withNaN || !math.IsNaN(s.Value) {
				if found[n], n = s, n+1; n == len(found) {
					return found
				}
			}
		}
	}
	return found[:n]
}

// before opens the cursor on the samples that retention keeps before a time, nearest first.
func (c *cursor) before(s *Series, time uint64) *cursor {
	if c.open(s, s.Horizon(), time-1, true); time == 0 {
		c.chunk = nil
	}
	return c
}

// onwards opens the cursor on the samples that retention keeps from a time on.
func (c *cursor) onwards(s *Series, time uint64) *cursor {
	c.open(s, max(time, s.Horizon()), math.MaxUint64, false)
	return c
}
