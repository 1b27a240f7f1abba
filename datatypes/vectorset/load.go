package vectorset

import (
	"bytes"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/datatypes/rows"
)

// A Loader builds a set whose graph is known, from parts that it does not trust.
type Loader struct {
	env     *datatypes.Env
	set     *Set
	scratch Scratch
	ids     map[uint64]uint32 // by serial
}

// An Element is all that a file holds of one.
type Element struct {
	Name, Attributes []byte
	Vector           Vector
	Serial           uint64
	Links            [][]uint64 // the serials of its neighbours in each of its layers, from the lowest
}

// NewLoader begins a set. Its UID is drawn, from above those that a server counts out.
func NewLoader(env *datatypes.Env, f Format, projection []byte) (*Loader, error) {
	switch {
	case f.Dim < 1 || f.Dim > MaxDim || f.InputDim < 0 || f.InputDim > MaxDim || f.M < MinM || f.M > MaxM || f.Quantization > Binary:
		return nil, errors.New("a vector set has a dimension, an M or a quantization that is out of range")
	case int64(len(projection)) != f.ProjectionSize():
		return nil, errors.New("a vector set has a projection of the wrong size")
	}
	l := &Loader{env: env, set: new(Set), ids: map[uint64]uint32{}}
	if l.set.init(env, f, 1<<30|env.Rand.Int64N(1<<30)); f.InputDim > 0 {
		l.set.projection = bytes.Clone(projection)
	}
	return l, nil
}

// Add adds an element, with its links to those that came before. Links to later ones are made from their ends.
func (l *Loader) Add(e *Element) error {
	s := l.set
	if err := s.format.check(e.Vector); err != nil {
		return err
	}
	_, named := s.Find(e.Name)
	if _, numbered := l.ids[e.Serial]; named || numbered {
		return errors.New("a vector set has an element twice")
	}
	if len(e.Links) == 0 || len(e.Links) > nearest.MaxLevel+1 {
		return errors.New("a vector set has a node whose level is out of range")
	}
	copy(s.blankRow(&l.scratch), e.Vector.Data)
	s.finishRow(&l.scratch, e.Vector)
	id := s.index.Place(l.scratch.row, len(e.Links)-1)
	if s.addNode(l.env, e.Name, e.Vector, e.Serial); len(e.Attributes) > 0 {
		s.SetAttributes(e.Name, e.Attributes, true)
	}
	for layer, serials := range e.Links {
		for _, serial := range serials {
			if other, known := l.ids[serial]; known {
				if layer > 0 && s.index.Level(other) < layer {
					return errors.New("a vector set has a link to a node of another layer")
				}
				s.index.Link(&l.scratch.index, id, other, layer)
			}
		}
	}
	l.ids[e.Serial] = id
	return nil
}

// Size is that of the set so far.
func (l *Loader) Size() int { return l.set.Size() }

// Finish returns the set, and ends the loader's use. Serials so high that later ones could overflow are numbered afresh, in their order.
func (l *Loader) Finish() *Set {
	s := l.set
	if s.lastSerial > math.MaxInt64/2 {
		for i, serial := range slices.Sorted(maps.Keys(l.ids)) {
			s.lastSerial = uint64(i + 1)
			rows.Edit(&s.nodes, l.ids[serial])[0].serial = s.lastSerial
		}
	}
	return s
}
