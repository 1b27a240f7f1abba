package array

import (
	"math/bits"

	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// arrayLayout describes how Redis would lay out the same elements, had they been set in order.
// Its own figures also depend on what the array once held.
type arrayLayout struct {
	denseSlices, denseRoom, denseUsed int
	sparseSlices, sparseRoom          int
}

func roundUpToPowerOfTwo(n, least int) int { return max(1<<bits.Len(uint(max(n, 1)-1)), least) }

func layOutArray(arr *array.Array, sliceSize uint64, mostSparse int) arrayLayout {
	const leastSparse, leastDense = 4, 8
	var l arrayLayout
	for s := range arr.Slices(sliceSize) {
		if s.Count <= mostSparse {
			l.sparseSlices++
			l.sparseRoom += min(roundUpToPowerOfTwo(s.Count, leastSparse), mostSparse)
		} else {
			l.denseSlices++
			l.denseRoom += roundUpToPowerOfTwo(int(s.Last-s.First)+1, leastDense)
			l.denseUsed += s.Count
		}
	}
	return l
}

// arrayDirectory returns the size of Redis's directory of slices, and its entries if it has two levels.
func arrayDirectory(arr *array.Array, sliceSize uint64) (size, superEntries int) {
	const slicesPerBlock, leastSuper = 2048, 4
	if lastSlice := (arr.Span() - 1) / sliceSize; lastSlice < slicesPerBlock {
		return roundUpToPowerOfTwo(int(lastSlice)+1, 1), 0
	}
	blocks := arr.SliceCount(sliceSize * slicesPerBlock)
	return roundUpToPowerOfTwo(blocks, leastSuper), blocks
}

// ARINFO key [FULL]
func arinfo(c *call) error {
	key, full := c.Args.Key(), c.Args.Flag("FULL")
	c.Args.Fail(c.Args.Done())
	arr, err := readArray(c, key)
	if err != nil {
		return err
	} else if arr.Len() == 0 {
		return engine.ErrNoSuchKey
	}
	settings, next := c.Config, arr.Next
	if next > array.MaxIndex {
		next = 0
	}
	sliceSize := uint64(settings.ArraySliceSize)
	directory, superEntries := arrayDirectory(arr, sliceSize)
	m := handler.BeginFields(c)
	m.Name("count").Int(arr.Len())
	replyUnsigned(m.Name("len"), arr.Span())
	replyUnsigned(m.Name("next-insert-index"), next)
	m.Name("slices").Int(arr.SliceCount(sliceSize))
	m.Name("directory-size").Int(directory)
	m.Name("super-dir-entries").Int(superEntries)
	m.Name("slice-size").Int(settings.ArraySliceSize)
	if full {
		l := layOutArray(arr, sliceSize, settings.ArraySparseKmax)
		m.Name("dense-slices").Int(l.denseSlices)
		m.Name("sparse-slices").Int(l.sparseSlices)
		m.Name("avg-dense-size").Double(handler.Ratio(l.denseRoom, l.denseSlices))
		m.Name("avg-dense-fill").Double(handler.Ratio(l.denseUsed, l.denseRoom))
		m.Name("avg-sparse-size").Double(handler.Ratio(l.sparseRoom, l.sparseSlices))
	}
	return m.End()
}
