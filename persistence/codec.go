package persistence

import (
	"fmt"

	"github.com/understudy-db/understudy/datatypes"
)

// A Codec is how RDB files and DUMP hold one type of value. A server's list of codecs is the registration of its
// types. No type needs a form of its own in the append-only file, where a value is RESTORE of its payload.
type Codec struct {
	Type *datatypes.Type

	reads  uint32 // a bit for each of the type bytes that are its alone
	module uint64 // or else, the name in the ID that follows typeModule

	// choose picks the type byte under which write will write v, and gives the oldest version that has it.
	choose func(s *Settings, v datatypes.Value) (kind byte, since Version)
	// These are functions, since through a method's signature every importer would reach a type's generic code, and compile it again.
	write func(e *encoder, kind byte, v datatypes.Value)
	read  func(d *decoder, kind byte) datatypes.Value
}

// TypesOf returns the type of each codec.
func TypesOf(codecs []*Codec) []*datatypes.Type {
	types := make([]*datatypes.Type, len(codecs))
	for i, c := range codecs {
		types[i] = c.Type
	}
	return types
}

// A form is how one value is to be written. A string's has no codec.
type form struct {
	codec *Codec
	kind  byte
	since Version
}

// formOf takes nil for a string.
func (s *Settings) formOf(v datatypes.Value) (form, error) {
	if v == nil {
		return form{kind: typeString, since: VersionBase}, nil
	}
	t := v.Type()
	for _, c := range s.Types {
		if c.Type == t {
			kind, since := c.choose(s, v)
			return form{c, kind, since}, nil
		}
	}
	return form{}, fmt.Errorf("the type %v is not registered", t)
}

// Needs returns the oldest version that can hold v, which is nil for a string. It is 0 if v cannot be written at all.
func (s *Settings) Needs(v datatypes.Value) Version {
	f, _ := s.formOf(v)
	return f.since
}

// An encoder writes values. It prefers the plain layouts, which are the cheapest
// to write, and from which Redis picks the encoding afresh. It packs only where
// that would lose the order of the elements, or an intset can be copied whole.
type encoder struct {
	output
	Settings
	pack       listpackBuilder
	packMember func([]byte) bool // made once, since a loop's body would be allocated for each set
}

// value writes text, or else v, without its type byte.
func (e *encoder) value(f form, text []byte, v datatypes.Value) {
	if v == nil {
		e.string(text)
	} else {
		f.codec.write(e, f.kind, v)
	}
}

// value reads a string, or else a collection, which may be empty.
func (d *decoder) value(kind byte, version Version) ([]byte, datatypes.Value) {
	switch {
	case kind == typeString:
		return d.string(), nil
	case kind == typeModule:
		return nil, d.moduleValue()
	case kind == typeModuleDraft:
		d.refuseModule(d.length())
	// From typeHashValkeyTTL on, Redis and Valkey number their types apart.
	case kind < typeHashValkeyTTL || (kind == typeHashValkeyTTL) == (version == versionValkey):
		for _, c := range d.Types {
			if c.reads>>kind&1 != 0 {
				d.elements.in = &d.input
				d.seen.Reset()
				return nil, c.read(d, kind)
			}
		}
	}
	d.failf("unknown value type %d", kind)
	return nil, nil
}
