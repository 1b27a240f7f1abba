package timeseries

import (
	"slices"
	"sort"
	"unsafe"
)

// A chunk is the samples that Redis would hold in one allocation of size bytes. Here they take less: the older ones
// are blocks, and the newest of a series' last chunk are plain, in tail.
//
// blocks grows in place only in a last chunk, which Fork copies. Any other change makes a new slice.
type chunk struct {
	blocks      []byte
	tail        []Sample // at most blockSamples
	first, last uint64
	count, size int
}

// How Redis sizes its chunks, in bytes.
const (
	sampleSize = 16
	growthStep = 32
	// A chunk that has outgrown the series' chunk size by this factor is split at the next change.
	splitFactor = 1.2
)

// blockRoom has room for a block's samples and one more.
type blockRoom [blockSamples + 1]Sample

// footprint is the bytes that c really holds.
func (c *chunk) footprint() int {
	return int(unsafe.Sizeof(*c)) + cap(c.blocks) + sampleSize*cap(c.tail)
}

// push adds a sample that is later than all the others.
func (c *chunk) push(s Sample) {
	if len(c.tail) == cap(c.tail) || len(c.tail) == blockSamples {
		c.growTail()
	}
	if c.count == 0 {
		c.first = s.Time
	}
	c.tail, c.last = append(c.tail, s), s.Time
	c.count++
}

func (c *chunk) growTail() {
	if len(c.tail) < blockSamples {
		c.tail = append(make([]Sample, 0, min(max(2, 4*len(c.tail)), blockSamples)), c.tail...)
		return
	}
	var room [maxBlock]byte
	encoded := appendBlocks(room[:0], c.tail)
	if need := len(c.blocks) + len(encoded); need > cap(c.blocks) {
		// The next chunk takes this room over. Larger steps than append's leave less garbage on the way.
		c.blocks = append(make([]byte, 0, min(4*need, max(need+need/4, c.size))), c.blocks...)
	}
	c.blocks, c.tail = append(c.blocks, encoded...), c.tail[:0]
}

// sealed returns c with no tail and no spare room.
func (c *chunk) sealed() *chunk {
	var room [maxBlock]byte
	s := *c
	s.blocks, s.tail = slices.Concat(c.blocks, appendBlocks(room[:0], c.tail)), nil
	return &s
}

// runs yields the samples in order, some at a time, each valid until the next.
func (c *chunk) runs(room *blockRoom, yield func([]Sample)) {
	for rest := c.blocks; len(rest) > 0; {
		b := blockAt(rest)
		yield(b.decode(room[:]))
		rest = rest[len(b):]
	}
	if len(c.tail) > 0 {
		yield(c.tail)
	}
}

// search returns the index of the first sample at or after a time.
func search(samples []Sample, time uint64) int {
	return sort.Search(len(samples), func(i int) bool { return samples[i].Time >= time })
}

// within returns the indexes that bound the samples from one time to another.
func within(samples []Sample, from, to uint64) (start, end int) {
	start, end = 0, len(samples)
	if end > 0 && samples[0].Time < from {
		start = search(samples, from)
	}
	if end > 0 && samples[end-1].Time > to {
		end = search(samples, to+1)
	}
	return start, max(start, end)
}

// put adds a sample, or settles it by a policy with the one at its time. It reports whether it is new, and false for ok if it is refused.
func (c *chunk) put(s Sample, policy Policy) (added, ok bool) {
	var room blockRoom
	start, end, samples := len(c.blocks), len(c.blocks), append(room[:0], c.tail...)
	for at := 0; at < len(c.blocks); {
		b := blockAt(c.blocks[at:])
		if s.Time <= b.last() || at+len(b) == len(c.blocks) && len(c.tail) == 0 {
			start, end, samples = at, at+len(b), b.decode(room[:])
			break
		}
		at += len(b)
	}
	i := search(samples, s.Time)
	if added = i == len(samples) || samples[i].Time != s.Time; added {
		samples = slices.Insert(samples, i, s)
		c.first, c.last = min(c.first, s.Time), max(c.last, s.Time)
		c.count++
	} else if samples[i].Value, ok = policy.settle(samples[i].Value, s.Value); !ok {
		return false, false
	}
	if start == end && len(samples) <= blockSamples {
		c.tail = append(c.tail[:0], samples...)
		return added, true
	}
	if start == end {
		c.tail = c.tail[:0]
	}
	var encoded [2 * maxBlock]byte
	c.blocks = slices.Concat(c.blocks[:start], appendBlocks(encoded[:0], samples), c.blocks[end:])
	return added, true
}

// remove deletes the samples from one time to another, and counts them.
func (c *chunk) remove(from, to uint64) (removed int) {
	var room blockRoom
	kept := make([]byte, 0, len(c.blocks))
	for rest := c.blocks; len(rest) > 0; {
		b := blockAt(rest)
		if rest = rest[len(b):]; b.last() < from || b.first() > to {
			kept = append(kept, b...)
			continue
		}
		samples := b.decode(room[:])
		start, end := within(samples, from, to)
		kept, removed = appendBlocks(kept, slices.Delete(samples, start, end)), removed+end-start
	}
	if removed > 0 {
		c.blocks = slices.Clone(kept)
	}
	start, end := within(c.tail, from, to)
	c.tail, removed = slices.Delete(c.tail, start, end), removed+end-start
	if c.count -= removed; c.count > 0 {
		c.first, c.last = c.earliest(), c.latest().Time
	}
	return removed
}

// earliest finds the time of the first sample. The chunk must have one.
func (c *chunk) earliest() uint64 {
	if len(c.blocks) > 0 {
		return blockAt(c.blocks).first()
	}
	return c.tail[0].Time
}

// latest finds the last sample. The chunk must have one.
func (c *chunk) latest() Sample {
	if len(c.tail) > 0 {
		return c.tail[len(c.tail)-1]
	}
	var room blockRoom
	rest := c.blocks
	for len(blockAt(rest)) < len(rest) {
		rest = rest[len(blockAt(rest)):]
	}
	samples := block(rest).decode(room[:])
	return samples[len(samples)-1]
}

// A gauge follows the bits that Redis would need for a compressed chunk.
type gauge struct {
	Gorilla
	before Gorilla // as it was before the last sample, so that replacing that costs O(1)
}

func (g *gauge) add(s Sample) {
	g.before = g.Gorilla
	g.count([]Sample{s})
}

// measure returns the chunk's gauge.
func (c *chunk) measure() (g gauge) {
	var room blockRoom
	started := false
	add := func(samples []Sample) {
		if !started && len(samples) > 0 {
			g.Gorilla, samples, started = startGorilla(samples[0]), samples[1:], true
		}
		if n := len(samples); n > 0 {
			g.count(samples[:n-1])
			g.add(samples[n-1])
		}
	}
	for rest := c.blocks; len(rest) > 0; rest = rest[len(blockAt(rest)):] {
		add(blockAt(rest).decode(room[:]))
	}
	add(c.tail)
	return g
}

// growFor makes size enough for so many bits.
func (c *chunk) growFor(bits int) {
	for bits > 8*c.size {
		c.size += growthStep
	}
}

// split divides a chunk of at least two samples into halves, each with the size that Redis trims it to.
func (c *chunk) split(compressed bool) (halves [2]chunk) {
	c.runs(new(blockRoom), func(samples []Sample) {
		for _, s := range samples {
			if halves[0].count < c.count-c.count/2 {
				halves[0].push(s)
			} else {
				halves[1].push(s)
			}
		}
	})
	for i := range halves {
		half := &halves[i]
		if half.size = half.count * sampleSize; compressed {
			bits := half.measure().Bits
			half.size = c.size
			half.growFor(bits)
			if used := (bits + 7) / 8; half.size-used > 1 {
				half.size = (used+1)&^7 + 8
			}
		}
	}
	return halves
}
