package catalog

import (
	"math/bits"
	"slices"

	"github.com/understudy-db/understudy/server/internal/module/search/schema"
)

// optionsOf lists a field's options by their bits. Bit 4 is only for programs that link Redis's library.
func optionsOf(f *schema.Field) [10]*bool {
	return [...]*bool{&f.Sortable, &f.NoStem, &f.NoIndex, &f.Phonetic, new(bool), &f.UNF, &f.WithSuffixTrie, &f.Unordered, &f.IndexEmpty, &f.IndexMissing}
}

// The bits of a TAG's flags.
const tagCaseSensitive, tagTrimmed = 1, 2

// noTextID is the number of a TEXT field that is not indexed.
const noTextID = 1<<16 - 1

func (w out) field(f *schema.Field) {
	w.name(f.Name)
	if w.Unsigned(bitIf(f.Path != f.Name, 1)); f.Path != f.Name {
		w.name(f.Path)
	}
	w.Unsigned(1 << f.Type)
	var options uint64
	for i, set := range optionsOf(f) {
		options |= bitIf(*set, 1<<i)
	}
	w.Unsigned(options)
	w.Signed(int64(f.SortSlot))
	switch f.Type {
	case schema.Text:
		w.size(f.TextID & noTextID)
		w.Double(f.Weight)
	case schema.Tag:
		w.Unsigned(bitIf(f.CaseSensitive, tagCaseSensitive) | tagTrimmed)
		w.Bytes([]byte{f.Separator})
	case schema.Vector:
		w.vector(f.Vector, f.Multi)
	case schema.GeoShape:
		w.Unsigned(bitIf(!f.Flat, 1))
	}
}

// field reads one, less the numbers that follow from its place.
func (r in) field() *schema.Field {
	f := &schema.Field{Name: r.name()}
	if f.Path = f.Name; r.version >= versionPaths && r.Unsigned() == 1 {
		f.Path = r.name()
	}
	types, options := r.below(2<<schema.GeoShape), r.Unsigned()
	if bits.OnesCount64(types) != 1 {
		r.Fail(errDamaged)
	}
	for i, set := range optionsOf(f) {
		*set = options>>i&1 != 0
	}
	r.Signed()
	switch f.Type = schema.Type(bits.TrailingZeros64(types)); f.Type {
	case schema.Text:
		r.Unsigned()
		f.Weight = r.Double()
	case schema.Tag:
		f.CaseSensitive = r.Unsigned()&tagCaseSensitive != 0
		if separator := r.Bytes(); len(separator) > 0 {
			f.Separator = separator[0]
		}
	case schema.Vector:
		f.Vector = r.vector()
	case schema.GeoShape:
		f.Flat = r.version < versionCoordinates || r.Unsigned() == 0
	}
	return f
}

// The numbers of the algorithms. A graph lies within a tiered index, behind a threshold of that.
const (
	algorithmFlat = iota
	algorithmHNSW
	algorithmTiered
	algorithmVamana
)

// compressionCodes is by schema.Compression.
var compressionCodes = [...]uint64{0, 1, 4, 8, 0x404, 0x804, 0x10804, 0x10808}

func (w out) vector(p *schema.VectorParams, multi bool) {
	w.size(p.BlobSize())
	head := []int{algorithmFlat}
	switch p.Algorithm {
	case schema.HNSW:
		head = []int{algorithmTiered, algorithmHNSW, 0}
	case schema.Vamana:
		head = []int{algorithmTiered, algorithmVamana, p.TrainingThreshold}
	}
	for _, n := range append(head, int(p.Element), p.Dim, int(p.Metric), int(bitIf(multi, 1))) {
		w.size(n)
	}
	if p.Algorithm == schema.Flat {
		return
	}
	graph := []int{p.M, p.EFConstruction, p.EFRuntime}
	if p.Algorithm == schema.Vamana {
		graph = []int{int(compressionCodes[p.Compression]), p.M, p.EFConstruction, p.Reduce, p.EFRuntime}
	}
	for _, n := range graph {
		w.size(n)
	}
	w.Double(p.Epsilon)
}

func (r in) vector() *schema.VectorParams {
	if r.version >= versionBlobSize {
		r.Unsigned()
	}
	p, algorithm := new(schema.VectorParams), r.Unsigned()
	if algorithm == algorithmTiered && r.version >= versionTiered {
		algorithm, p.TrainingThreshold = r.Unsigned(), r.size()
	}
	p.Element, p.Dim, p.Metric = schema.Element(r.below(uint64(schema.Uint8)+1)), r.size(), schema.Metric(r.below(uint64(schema.Cosine)+1))
	if r.version >= versionMultiVector {
		r.Unsigned()
	}
	sized := r.version < versionVamana // it has the sizes that Redis allocates by
	if sized {
		r.Unsigned()
	}
	switch algorithm {
	case algorithmFlat:
		if sized {
			r.Unsigned()
		}
	case algorithmHNSW:
		if p.Algorithm, p.M, p.EFConstruction, p.EFRuntime = schema.HNSW, r.size(), r.size(), r.size(); !sized {
			p.Epsilon = r.Double()
		}
	case algorithmVamana:
		compression := slices.Index(compressionCodes[:], r.Unsigned())
		if compression < 0 {
			r.Fail(errDamaged)
		}
		p.Algorithm, p.Compression = schema.Vamana, schema.Compression(compression)
		p.M, p.EFConstruction, p.Reduce, p.EFRuntime, p.Epsilon = r.size(), r.size(), r.size(), r.size(), r.Double()
	default:
		r.Fail(errDamaged)
	}
	return p
}
