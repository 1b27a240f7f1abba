package command

import (
	"math/bits"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// arrayLayout describes how Redis would lay out the same elements, had they been set in order.
// Its own figures also depend on what the array once held.
type arrayLayout struct {
	denseSlices, denseRoom, denseUsed int
	sparseSlices, sparseRoom          int
	directory, superEntries           int
}

func roundUpToPowerOfTwo(n, least int) int { return max(1<<bits.Len(uint(max(n, 1)-1)), least) }

func layOutArray(array *datatypes.Array, sliceSize uint64, mostSparse int) arrayLayout {
	const slicesPerBlock, leastSparse, leastDense, leastSuper = 2048, 4, 8, 4
	var l arrayLayout
	var blocks int
	var lastSlice uint64
	for s := range array.Slices(sliceSize) {
		if s.Count <= mostSparse {
			l.sparseSlices++
			l.sparseRoom += min(roundUpToPowerOfTwo(s.Count, leastSparse), mostSparse)
		} else {
			l.denseSlices++
			l.denseRoom += roundUpToPowerOfTwo(int(s.Last-s.First)+1, leastDense)
			l.denseUsed += s.Count
		}
		slice := s.First / sliceSize
		if blocks == 0 || slice/slicesPerBlock != lastSlice/slicesPerBlock {
			blocks++
		}
		lastSlice = slice
	}
	if lastSlice < slicesPerBlock {
		l.directory = roundUpToPowerOfTwo(int(lastSlice)+1, 1)
	} else {
		l.directory, l.superEntries = roundUpToPowerOfTwo(blocks, leastSuper), blocks
	}
	return l
}

// ARINFO key [FULL]
func arinfo(c *call) error {
	key, full := c.Args.Key(), c.Args.Flag("FULL")
	c.Args.Fail(c.Args.Done())
	array, err := readArray(c, key)
	if err != nil {
		return err
	} else if array.Len() == 0 {
		return engine.ErrNoSuchKey
	}
	settings, next := c.Engine.Config, array.Next
	if next > datatypes.MaxArrayIndex {
		next = 0
	}
	l := layOutArray(array, uint64(settings.ArraySliceSize), settings.ArraySparseKmax)
	m := beginFields(c)
	m.name("count").Int(array.Len())
	replyUnsigned(m.name("len"), array.Span())
	replyUnsigned(m.name("next-insert-index"), next)
	m.name("slices").Int(l.denseSlices + l.sparseSlices)
	m.name("directory-size").Int(l.directory)
	m.name("super-dir-entries").Int(l.superEntries)
	m.name("slice-size").Int(settings.ArraySliceSize)
	if full {
		m.name("dense-slices").Int(l.denseSlices)
		m.name("sparse-slices").Int(l.sparseSlices)
		m.name("avg-dense-size").Double(ratio(l.denseRoom, l.denseSlices))
		m.name("avg-dense-fill").Double(ratio(l.denseUsed, l.denseRoom))
		m.name("avg-sparse-size").Double(ratio(l.sparseRoom, l.sparseSlices))
	}
	return m.end()
}
