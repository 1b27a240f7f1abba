package keyspace

import (
	"fmt"
	"math/bits"

	"github.com/understudy-db/understudy/datatypes"
)

// A code is the five bits of a record that say what it holds: a string of some Form, or one of the registered types.
type code uint8

const (
	firstType = code(Edited) + 1
	codes     = 1 << (8 - codeShift)

	// MaxTypes is how many types a keyspace can hold, apart from strings.
	MaxTypes = codes - int(firstType)
)

func (c code) flags() byte { return byte(c) << codeShift }

// A typeTable gives the type of each code. It never changes.
type typeTable [codes]*datatypes.Type

func newTypeTable(types []*datatypes.Type) *typeTable {
	if len(types) > MaxTypes {
		panic(fmt.Sprintf("keyspace: %d types are registered, and there is room for %d", len(types), MaxTypes))
	}
	table := &typeTable{Plain: datatypes.String, Spelled: datatypes.String, Edited: datatypes.String}
	copy(table[firstType:], types)
	return table
}

// codeOf panics if t is not registered, since any other code would have its value read as another type.
func (types *typeTable) codeOf(t *datatypes.Type) code {
	for c := firstType; c < codes && types[c] != nil; c++ {
		if types[c] == t {
			return c
		}
	}
	panic("keyspace: the type " + t.String() + " is not registered")
}

// TypeOf is the type of one of this database's records, or nil for a missing key.
func (c *contents) TypeOf(r Record) *datatypes.Type {
	if r == nil {
		return nil
	}
	return c.types[r.code()]
}

// Type is the type of the key's value, or nil if it is missing.
func (e *Entry) Type() *datatypes.Type {
	if !e.Found() {
		return nil
	}
	return e.db.types[e.code()]
}

// A Histogram counts keys by bits.Len of their length.
type Histogram [lengthClasses]int32

const lengthClasses = 40

func lengthClass(n int) byte { return byte(min(bits.Len(uint(n)), lengthClasses-1)) }

// histogram returns the one for a record's flags. All forms of string share the first.
func (c *contents) histogram(flags byte) *Histogram {
	i := max(int(flags>>codeShift)-int(firstType-1), 0)
	for i >= len(c.lengths) {
		c.lengths = append(c.lengths, Histogram{})
	}
	return &c.lengths[i]
}

// Lengths yields the histogram of each type that the database may hold keys of: strings first, and then in
// the order of registration. They must not be changed.
func (c *contents) Lengths(yield func(*datatypes.Type, *Histogram) bool) {
	for i := range c.lengths {
		if !yield(c.types[int(firstType)-1+i], &c.lengths[i]) {
			return
		}
	}
}
