// Package vectorset is Redis's vector set: named vectors, each perhaps with attributes, that are searched by similarity.
//
// An element's number is that of its vector in the index, and of its node. When one is removed the last takes its number.
package vectorset

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/datatypes/rows"
	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// Type is the type of vector sets.
var Type = &datatypes.Type{Name: "vectorset", NoCopy: true, New: func() datatypes.Value { return new(Set) }}

// A Set is a vector set. The zero Set is empty, and needs Init before anything is added.
type Set struct {
	format     Format
	uid        int64
	projection []byte // never changes, so forks share it
	index      *nearest.Index
	nodes      rows.Array[node]
	entries    *table.Table // from an element's name to its entry
	names      *zset.Set    // all with one score, and so in lexical order
	attributed int
	lastSerial uint64
}

// A node is what the index does not hold of an element.
type node struct {
	serial     uint64 // rises with each vector that is put
	entry      table.Ref
	norm, peak float32 // the Vector's Norm and Range
}

// An entry is an element's number, and if it has attributes, a byte and then those. They may be empty.
const idSize = 4

func idOf(entry []byte) uint32 { return binary.LittleEndian.Uint32(entry) }

// A Scratch is the working memory of one goroutine, for any set. The zero value is ready.
type Scratch struct {
	index  nearest.Scratch
	values []float32
	row    []byte
}

// Init gives an empty set its format, and the number that VINFO knows it by.
func (s *Set) Init(env *datatypes.Env, f Format, uid int64) {
	s.init(env, f, uid)
	if f.InputDim > 0 {
		s.projection = f.hadamard()
	}
}

func (s *Set) init(env *datatypes.Env, f Format, uid int64) {
	*s = Set{format: f, uid: uid, index: nearest.New(f.space(), f.M), nodes: rows.New[node](1), entries: table.New(env.TableSeed()), names: new(zset.Set)}
}

// Type implements datatypes.Value.
func (*Set) Type() *datatypes.Type { return Type }

// Encoding is that of every module's value.
func (*Set) Encoding() string { return "raw" }

// Len counts the elements.
func (s *Set) Len() int { return int(rows.Len(&s.nodes)) }

// Size estimates the bytes held.
func (s *Set) Size() int {
	const overhead = 768 // what the table and the names hold while empty, and do not count
	if s.index == nil {
		return 0
	}
	return int(unsafe.Sizeof(*s)) + overhead + len(s.projection) + s.index.Size() + rows.Size(&s.nodes) + s.entries.Size() + s.names.Size()
}

// Fork returns a writable copy and freezes s, in O(pages).
func (s *Set) Fork() datatypes.Value {
	f := *s
	if s.index != nil {
		f.index, f.nodes, f.entries, f.names = s.index.Fork(), rows.Fork(&s.nodes), s.entries.Fork(), s.names.Fork().(*zset.Set)
	}
	return &f
}

// Elements yields each element's name, its components and any attributes, in lexical order.
func (s *Set) Elements(yield func(words [][]byte) bool) {
	if s.index == nil {
		return
	}
	var values []float32
	var text []byte
	for name := range s.names.All() {
		id, _ := s.Find(name)
		values, text = s.format.AppendValues(values[:0], s.Vector(id)), text[:0]
		for _, x := range values {
			text = strconv.AppendFloat(append(text, ','), float64(x), 'g', -1, 32)
		}
		words := [][]byte{name, text[1:]}
		if attributes, _ := s.Attributes(id); len(attributes) > 0 {
			words = append(words, attributes)
		}
		if !yield(words) {
			return
		}
	}
}

// Digest leaves out the graph, which a replica draws for itself.
func (s *Set) Digest(d datatypes.Digest) {
	d.Ordered(fmt.Append(nil, s.format), s.projection)
	for id := range uint32(s.Len()) {
		v := s.Vector(id)
		attributes, _ := s.Attributes(id)
		d.Unordered(s.Name(id), v.Data, fmt.Append(nil, v.Norm, v.Range), attributes)
	}
}

// Format returns what Init was given.
func (s *Set) Format() Format { return s.format }

// UID returns what Init was given.
func (s *Set) UID() int64 { return s.uid }

// Projection is the matrix that vectors are multiplied by, if the format has an InputDim.
func (s *Set) Projection() []byte { return s.projection }

// Graph has the links between the elements. It must not be changed.
func (s *Set) Graph() *nearest.Index { return s.index }

// Attributed counts the elements that have attributes.
func (s *Set) Attributed() int { return s.attributed }

// LastSerial is the greatest serial that an element has had.
func (s *Set) LastSerial() uint64 { return s.lastSerial }

// Find returns the number of an element, which is below Len and valid until the set next changes.
func (s *Set) Find(name []byte) (id uint32, found bool) {
	if entry, found := s.entries.Get(name); found {
		return idOf(entry), true
	}
	return 0, false
}

func (s *Set) node(id uint32) *node { return &rows.From(&s.nodes, id)[0] }

// Serial is what Redis calls the ID of an element's node: unique, and greater for a newer vector.
func (s *Set) Serial(id uint32) uint64 { return s.node(id).serial }

// Name returns an element's name.
func (s *Set) Name(id uint32) []byte {
	name, _ := s.entries.Entry(s.node(id).entry)
	return name
}

// Attributes returns an element's attributes, if it has any.
func (s *Set) Attributes(id uint32) ([]byte, bool) {
	if _, entry := s.entries.Entry(s.node(id).entry); len(entry) > idSize {
		return entry[idSize+1:], true
	}
	return nil, false
}

// Vector returns an element's vector.
func (s *Set) Vector(id uint32) Vector {
	n := s.node(id)
	return Vector{s.index.Vector(id)[:s.format.DataSize()], n.norm, n.peak}
}

// Names has the elements' names in lexical order. It must not be changed.
func (s *Set) Names() *zset.Set { return s.names }

// Put adds an element, or gives one a new vector, and reports whether it is new. There are InputDim
// values if the set has a projection, and otherwise Dim. effort is as for nearest.Index.Add.
func (s *Set) Put(env *datatypes.Env, scratch *Scratch, name []byte, values []float32, effort int) bool {
	old, found := s.Find(name)
	if found {
		s.removeNode(scratch, old)
	}
	v := s.encode(scratch, values, s.projection != nil)
	s.index.Add(&scratch.index, env.Rand, scratch.row, effort)
	s.addNode(env, name, v, s.lastSerial+1)
	return !found
}

// encode leaves in scratch.row what the index holds of a vector.
func (s *Set) encode(scratch *Scratch, values []float32, projected bool) Vector {
	if projected {
		scratch.values = project(scratch.values[:0], s.projection, values)
	} else {
		scratch.values = append(scratch.values[:0], values...)
	}
	v := s.format.quantize(s.blankRow(scratch), scratch.values)
	s.finishRow(scratch, v)
	return v
}

// blankRow clears scratch.row, and returns the part that is a Vector's Data.
func (s *Set) blankRow(scratch *Scratch) []byte {
	size := s.index.VectorSize()
	scratch.row = slices.Grow(scratch.row[:0], size)[:size]
	clear(scratch.row)
	return scratch.row[:s.format.DataSize()]
}

func (s *Set) finishRow(scratch *Scratch, v Vector) {
	if s.format.Quantization == Q8 {
		nearest.ByteCosine(s.format.Dim).SetScale(scratch.row, v.Range/maxQ8)
	}
}

// addNode gives the index's last vector to the element of that name, which it adds if need be.
func (s *Set) addNode(env *datatypes.Env, name []byte, v Vector, serial uint64) {
	rows.Append(&s.nodes)[0] = node{serial: serial, norm: v.Norm, peak: v.Range}
	s.lastSerial = max(s.lastSerial, serial)
	if s.number(name, uint32(s.Len()-1)); s.names.Len() < s.entries.Len() {
		s.names.Set(env, name, 0)
	}
}

// number points an element's entry and a node at each other.
func (s *Set) number(name []byte, id uint32) {
	p, entry := s.entries.Find(name)
	if !p.Found() || !s.entries.Writable(p) {
		entry = s.entries.Resize(&p, name, max(len(entry), idSize), len(entry))
	}
	binary.LittleEndian.PutUint32(entry, id)
	rows.Edit(&s.nodes, id)[0].entry = p.Ref()
}

// removeNode removes an element's vector and node, and leaves its entry.
func (s *Set) removeNode(scratch *Scratch, id uint32) {
	s.index.Remove(&scratch.index, id)
	if rows.Remove(&s.nodes, id); int(id) < s.Len() {
		s.number(s.Name(id), id)
	}
}

// Remove removes an element, and reports whether it was there.
func (s *Set) Remove(scratch *Scratch, name []byte) bool {
	id, found := s.Find(name)
	if !found {
		return false
	}
	if _, had := s.Attributes(id); had {
		s.attributed--
	}
	s.removeNode(scratch, id)
	p, _ := s.entries.Find(name)
	s.entries.Remove(p)
	s.names.Remove(name)
	s.compact()
	return true
}

// SetAttributes gives an existing element attributes if present is set, and otherwise takes any away.
func (s *Set) SetAttributes(name, attributes []byte, present bool) {
	p, entry := s.entries.Find(name)
	if len(entry) > idSize {
		s.attributed--
	}
	if present {
		s.attributed++
		entry = s.entries.Resize(&p, name, idSize+1+len(attributes), idSize)
		entry[idSize] = 0
		copy(entry[idSize+1:], attributes)
	} else {
		entry = s.entries.Resize(&p, name, idSize, idSize)
	}
	rows.Edit(&s.nodes, idOf(entry))[0].entry = p.Ref()
	s.compact()
}

func (s *Set) compact() {
	s.entries.Compact(func(_, to table.Pos) {
		_, entry := s.entries.At(to)
		rows.Edit(&s.nodes, idOf(entry))[0].entry = to.Ref()
	})
}

// Search returns the elements nearest to a vector, nearest first, until scratch is next used. There are InputDim values
// if they are to be projected, and otherwise Dim. Of elements equally near, Redis gives the oldest first if told to be exact, and
// otherwise mostly the newest. passes, unless nil, is asked about attributes; an element with none does not pass.
func (s *Set) Search(scratch *Scratch, values []float32, projected bool, limits nearest.Limits, passes func(attributes []byte) bool) []nearest.Neighbor {
	s.encode(scratch, values, projected)
	var filter nearest.Filter
	if passes != nil {
		filter = func(id uint32) bool {
			attributes, present := s.Attributes(id)
			return present && passes(attributes)
		}
	}
	return s.index.Search(&scratch.index, scratch.row, limits, filter, func(id uint32) uint32 {
		age := uint32(min(s.lastSerial-s.Serial(id), math.MaxUint32))
		if limits.Exact {
			return ^age
		}
		return age
	})
}
