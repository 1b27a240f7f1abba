package vectorset

import (
	"bytes"
	"errors"
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/nearest"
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
	if len(e.Links) == 0 || len(e.Links) > nearest.MaxLevel+1 || e.Serial > math.MaxInt64 {
		return errors.New("a vector set has a node whose level or ID is out of range")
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

// Set returns the set as it is so far. Once that is changed, the loader must not be used again.
func (l *Loader) Set() *Set { return l.set }
