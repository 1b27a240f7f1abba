package persistence

import (
	"errors"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/stream"
)

// Settings are what reading and writing need to know of a server.
type Settings struct {
	// Types are the types that may be read and written, apart from strings.
	Types []*Codec
	Env   *datatypes.Env // only reading uses it
	Now   int64          // in Unix milliseconds
	// Idempotency is what a stream has if its file does not say.
	Idempotency stream.Idempotency
	Compress    bool // rdbcompression
	NoChecksum  bool // rdbchecksum no
	// Alone says that a value leaves without the other keys, as for DUMP, and so without its links to them.
	Alone bool
	// A loaded collection that packs into at most Transient bytes is valid only until the next is read, and the
	// caller copies it. Larger ones are the caller's to keep.
	Transient int
	// Budget, if set, limits what Restore expands.
	Budget Budget
}

// A decoder reads values. It builds small ones in the same memory each time.
type decoder struct {
	input
	Settings
	elements  elements
	seen      packed.Filter
	deadlines hash.DeadlineBatch

	moduleVersion int // of the module's value that is being read

	name   []byte // a field or member, held while what follows it is read
	packed []byte
	// The Packers in which small collections are built, once there has been one of the type.
	list, set, hash, zset datatypes.Packer
}

var errDuplicate = errors.New("a collection holds the same element twice")

func layoutOf(kind byte) layout {
	switch kind {
	case typeHashListpack, typeHashListpackTTL, typeZsetListpack, typeSetListpack, typeListListpacks:
		return listpack
	case typeListZiplist, typeListZiplists, typeZsetZiplist, typeHashZiplist:
		return ziplist
	case typeSetIntset:
		return intset
	case typeHashZipmap:
		return zipmap
	}
	return plain
}

// begin empties and returns the collection that the decoder keeps for a type.
func begin(d *decoder, kept *datatypes.Packer, t *datatypes.Type) datatypes.Packer {
	if *kept == nil {
		*kept = t.New().(datatypes.Packer)
	}
	(*kept).Unpack(d.packed)
	return *kept
}

// finish returns v, which begin gave, if it may be transient, and otherwise a collection that takes over its contents.
func finish[T any, P interface {
	*T
	datatypes.Packer
}](d *decoder, v P) datatypes.Value {
	packed, small := v.Packed()
	if !small {
		kept := *v
		v.Unpack(nil)
		d.packed = nil // the value may still point into it
		return P(&kept)
	}
	if d.packed = packed[:0]; len(packed) > d.Transient {
		return v.Fork()
	}
	return v
}

// expected is about how many elements of width strings the open run has.
func (d *decoder) expected(width uint64) int {
	if !d.elements.counted {
		return 0
	}
	return int(min(d.elements.left/width, math.MaxInt32))
}

// roomFor is expected, but no more than the bytes at hand make likely.
func (d *decoder) roomFor(width uint64) int { return d.trusted(uint64(d.expected(width)), 4) }

// nextName returns an element that stays valid while the following ones are read.
func (d *decoder) nextName() []byte {
	d.name = d.name[:0]
	return d.nextKept()
}

// nextKept is nextName, and leaves the ones before it valid too.
func (d *decoder) nextKept() []byte {
	b, n, isInt := d.elements.item()
	start := len(d.name)
	switch {
	case isInt:
		d.name = strconv.AppendInt(d.name, n, 10)
	case d.elements.layout == plain:
		d.name = append(d.name, b...)
	default:
		return b
	}
	return d.name[start:]
}
