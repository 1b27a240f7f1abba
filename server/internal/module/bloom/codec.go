package bloom

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/datatypes/bloom"
	"github.com/understudy-db/understudy/datatypes/countmin"
	"github.com/understudy-db/understudy/datatypes/cuckoo"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/datatypes/tdigest"
	"github.com/understudy-db/understudy/datatypes/topk"
	"github.com/understudy-db/understudy/persistence"
)

// Each loader takes memory only for what it has read, and leaves it to its type to say whether the figures agree.
var (
	bloomCodec    = persistence.NewModuleCodec(bloom.Type, bloom.Type.Name, 4, saveBloom, loadBloom)
	cuckooCodec   = persistence.NewModuleCodec(cuckoo.Type, cuckoo.Type.Name, 4, saveCuckoo, loadCuckoo)
	countMinCodec = persistence.NewModuleCodec(countmin.Type, countmin.Type.Name, 0, saveCountMin, loadCountMin)
	topKCodec     = persistence.NewModuleCodec(topk.Type, topk.Type.Name, 0, saveTopK, loadTopK)
	digestCodec   = persistence.NewModuleCodec(tdigest.Type, tdigest.Type.Name, 0, saveDigest, loadDigest)
)

type (
	writer = persistence.ModuleWriter
	reader = persistence.ModuleReader
)

func writeNumbers(w writer, numbers ...uint64) {
	for _, n := range numbers {
		w.Unsigned(n)
	}
}

func writeArray(w writer, a *paged.Bytes) { w.Pieces(a.Len(), a.Pages) }

// require refuses the value unless ok.
func require(r reader, ok bool) {
	if !ok {
		r.Fail(paged.ErrDamaged)
	}
}

// check refuses the value if there is an error.
func check(r reader, err error) {
	if err != nil {
		r.Fail(err)
	}
}

func readUpTo(r reader, most uint64) uint64 {
	n := r.Unsigned()
	require(r, n <= most)
	return n
}

func read16(r reader) uint16 { return uint16(readUpTo(r, math.MaxUint16)) }
func read32(r reader) uint32 { return uint32(readUpTo(r, math.MaxUint32)) }

func readGrid(r reader) paged.Grid { return paged.Grid{Width: read32(r), Depth: read32(r)} }

func saveBloom(w writer, f *bloom.Filter) {
	writeNumbers(w, f.Items, uint64(len(f.Layers())), uint64(f.Options), uint64(f.Expansion))
	for i := range f.Layers() {
		l := &f.Layers()[i]
		w.Unsigned(l.Capacity)
		w.Double(l.ErrorRate)
		w.Unsigned(uint64(l.Hashes))
		w.Double(l.BitsPerItem)
		writeNumbers(w, l.Bits, uint64(l.LogBits))
		writeArray(w, &l.Data)
		w.Unsigned(l.Items)
	}
}

// Version 1 added a layer's bits, 2 the options and 4 the expansion.
func loadBloom(r reader, version int) *bloom.Filter {
	h, left := bloom.Header{Items: r.Unsigned(), Expansion: 2}, r.Unsigned()
	if version >= 2 {
		h.Options = bloom.Options(read32(r))
	}
	if version >= 4 {
		h.Expansion = read32(r)
	}
	var layers []bloom.Layer
	for ; left > 0 && r.Err() == nil; left-- {
		s := bloom.Shape{Capacity: r.Unsigned(), ErrorRate: r.Double(), Hashes: read32(r), BitsPerItem: r.Double()}
		if version >= 1 {
			s.Bits, s.LogBits = r.Unsigned(), uint8(readUpTo(r, math.MaxUint8))
		} else if bits := float64(s.Capacity) * s.BitsPerItem; 0 < bits && bits < 8*paged.MaxLen {
			s.Bits = uint64(bits)
		}
		data := paged.Of(r.LongBytes())
		s.Items = r.Unsigned()
		layers = append(layers, bloom.Layer{Shape: s, Data: data})
	}
	f, err := bloom.Assemble(h, layers)
	check(r, err)
	return f
}

func saveCuckoo(w writer, f *cuckoo.Filter) {
	writeNumbers(w, uint64(f.Layers()), f.Buckets, f.Items, f.Deletes, uint64(f.BucketSize), uint64(f.MaxIterations), uint64(f.Expansion))
	for i := range f.Layers() {
		w.Unsigned(uint64(f.Layer(i).Len() / int(f.BucketSize)))
		writeArray(w, f.Layer(i))
	}
}

// Before version 4, all filters had the same parameters, and all layers one size.
func loadCuckoo(r reader, version int) *cuckoo.Filter {
	left := read16(r)
	h := cuckoo.Header{Buckets: r.Unsigned(), Items: r.Unsigned(), BucketSize: 2, MaxIterations: 20, Expansion: 1}
	if version >= 4 {
		h.Deletes, h.BucketSize, h.MaxIterations, h.Expansion = r.Unsigned(), read16(r), read16(r), read16(r)
	}
	var layers []paged.Bytes
	for ; left > 0 && r.Err() == nil; left-- {
		buckets := h.Buckets
		if version >= 4 {
			buckets = r.Unsigned()
		}
		slots := r.LongBytes()
		require(r, buckets <= paged.MaxLen && buckets*uint64(h.BucketSize) == uint64(len(slots)))
		layers = append(layers, paged.Of(slots))
	}
	f, err := cuckoo.Assemble(h, layers)
	check(r, err)
	return f
}

func saveCountMin(w writer, s *countmin.Sketch) {
	writeNumbers(w, uint64(s.Width), uint64(s.Depth), s.Total())
	writeArray(w, s.Counters())
}

func loadCountMin(r reader, _ int) *countmin.Sketch {
	s, err := countmin.Assemble(readGrid(r), r.Unsigned(), r.LongBytes())
	check(r, err)
	return s
}

// Each item is followed by a NUL.
func saveTopK(w writer, s *topk.Sketch) {
	writeNumbers(w, uint64(s.K), uint64(s.Width), uint64(s.Depth))
	w.Double(s.Decay)
	writeArray(w, s.Buckets())
	w.Bytes(s.SavedHeap())
	var item []byte
	for i := range int(s.K) {
		item = append(append(item[:0], s.Item(i)...), 0)
		w.Bytes(item)
	}
}

func loadTopK(r reader, _ int) *topk.Sketch {
	shape := topk.Shape{K: read32(r), Grid: readGrid(r), Decay: r.Double()}
	buckets := paged.Of(r.LongBytes())
	s, err := topk.Assemble(shape, buckets, r.LongBytes(), func() []byte { return bytes.TrimSuffix(r.Bytes(), []byte{0}) })
	check(r, err)
	return s
}

func saveDigest(w writer, d *tdigest.Digest) {
	d = d.AsSaved()
	for _, x := range [...]float64{float64(d.Compression), d.Min, d.Max} {
		w.Double(x)
	}
	writeNumbers(w, uint64(d.Capacity()), uint64(len(d.Merged())), uint64(d.Unmerged()), uint64(d.Compressions))
	w.Double(float64(d.MergedWeight))
	w.Double(float64(d.UnmergedWeight))
	for _, c := range d.Merged() {
		w.Double(c.Mean)
	}
	for _, c := range d.Merged() {
		w.Double(float64(c.Weight))
	}
}

func loadDigest(r reader, _ int) *tdigest.Digest {
	f := tdigest.Figures{Compression: readWhole(r), Min: r.Double(), Max: r.Double()}
	r.Unsigned() // the capacity, which follows from the compression
	left := r.Unsigned()
	r.Unsigned() // how many are unmerged, which follows from their weight
	f.Compressions, f.MergedWeight, f.UnmergedWeight = r.Signed(), readWhole(r), readWhole(r)
	var centroids []tdigest.Centroid
	for ; left > 0 && r.Err() == nil; left-- {
		centroids = append(centroids, tdigest.Centroid{Mean: r.Double()})
	}
	for i := range centroids {
		centroids[i].Weight = readWhole(r)
	}
	d, err := tdigest.Assemble(f, centroids)
	check(r, err)
	return d
}

// readWhole reads a count that was saved as a double, and so may have been rounded up to 2^63.
func readWhole(r reader) int64 {
	x := r.Double()
	if require(r, 0 <= x && x <= 1<<63); x < 1<<63 {
		return int64(x)
	}
	return math.MaxInt64
}
