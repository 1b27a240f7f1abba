package persistence

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// Settings are what reading and writing need to know of a server.
type Settings struct {
	Env *datatypes.Env // only reading uses it
	Now int64          // in Unix milliseconds
	// Idempotency is what a stream has if its file does not say.
	Idempotency stream.Idempotency
	Compress    bool // rdbcompression
	NoChecksum  bool // rdbchecksum no
	// Lend is the most bytes that a loaded collection may pack into and still be
	// only lent, for the caller to copy. Larger ones are the caller's to keep.
	Lend int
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

	name   []byte // a field or member, held while what follows it is read
	packed []byte
	list   list.List
	set    set.Set
	hash   hash.Hash
	zset   zset.Set
}

var errDuplicate = errors.New("a collection holds the same element twice")

// value reads a string, or else a collection, which may be empty.
func (d *decoder) value(kind byte, version Version) ([]byte, datatypes.Value) {
	if kind == typeString {
		return d.string(), nil
	}
	d.elements.in = &d.input
	d.seen.Reset()
	d.deadlines.Reset()
	return nil, d.collection(kind, version)
}

func (d *decoder) collection(kind byte, version Version) datatypes.Value {
	if version == versionValkey && kind >= typeHashValkeyTTL {
		if kind == typeHashValkeyTTL {
			return d.readExpiringHash(kind)
		}
	} else {
		switch kind {
		case typeList, typeListZiplist, typeListZiplists, typeListListpacks:
			return d.readList(kind)
		case typeSet, typeSetIntset, typeSetListpack:
			return d.readSet(layoutOf(kind))
		case typeZsetText, typeZset, typeZsetZiplist, typeZsetListpack:
			return d.readSortedSet(kind)
		case typeHash, typeHashZipmap, typeHashZiplist, typeHashListpack:
			return d.readHash(layoutOf(kind))
		case typeHashTTL, typeHashListpackTTL:
			return d.readExpiringHash(kind)
		case typeStream, typeStreamCounted, typeStreamActive, typeStreamIDMP, typeStreamNack:
			return d.readStream(kind)
		case typeArray:
			return d.readArray()
		case typeModuleDraft, typeModule:
			d.refuseModule()
		}
	}
	d.failf("unknown value type %d", kind)
	return nil
}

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

// refuseModule names the module type that comes next: nine 6-bit letters, then a version.
func (d *decoder) refuseModule() {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	id := d.length()
	var name [9]byte
	for i := range name {
		name[i] = letters[id>>(58-6*i)&63]
	}
	d.failf("data of the module type %q, which this server does not have", name[:])
}

// finish lends v, one of the decoder's own collections, or gives its contents away.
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
	if d.packed = packed[:0]; len(packed) > d.Lend {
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

func (d *decoder) readList(kind byte) datatypes.Value {
	const nodePlain, nodePacked = 1, 2
	d.list.Unpack(d.packed)
	if kind == typeList || kind == typeListZiplist {
		d.pushAll(layoutOf(kind))
		return finish(d, &d.list)
	}
	for range d.count {
		form := uint64(nodePacked)
		if kind == typeListListpacks {
			form = d.length()
		}
		switch form {
		case nodePacked:
			d.pushAll(layoutOf(kind))
		case nodePlain:
			d.list.Push(d.Env, list.Back, d.string())
		default:
			d.failf("unknown list node type %d", form)
		}
	}
	return finish(d, &d.list)
}

func (d *decoder) pushAll(l layout) {
	add := func(b []byte, f list.Framing, most int) (int, int) {
		return d.list.LoadFramed(d.Env, b, f, most)
	}
	for d.elements.open(l, 1); d.elements.more(); {
		if d.elements.takeShort(add); d.elements.more() {
			d.list.Load(d.Env, d.elements.next())
		}
	}
}

func (d *decoder) readSet(l layout) datatypes.Value {
	d.set.Unpack(d.packed)
	e := &d.elements
	if e.open(l, 1); l == intset && e.more() && uint64(len(e.rest)) == e.left*uint64(e.width) && d.set.LoadInts(d.Env, e.width, e.rest) {
		return finish(d, &d.set)
	}
	for e.more() {
		var added bool
		if member := e.next(); l == listpack {
			added = d.set.Load(d.Env, &d.seen, member)
		} else {
			if d.set.Len() == 0 {
				d.set.Reserve(d.Env, d.expected(1)+1, member)
				d.set.Presize(d.roomFor(1))
			}
			added = d.set.Add(d.Env, member)
		}
		if !added {
			d.fail(errDuplicate)
		}
	}
	return finish(d, &d.set)
}

func (d *decoder) openHash(l layout, width uint64) {
	d.hash.Unpack(d.packed)
	d.elements.open(l, width)
	d.hash.Reserve(d.Env, d.expected(width))
	d.hash.Presize(d.roomFor(width))
}

func (d *decoder) readHash(l layout) datatypes.Value {
	d.openHash(l, 2)
	for d.elements.more() {
		if !d.hash.Load(d.Env, &d.seen, d.nextName(), d.elements.next()) {
			d.fail(errDuplicate)
		}
	}
	return finish(d, &d.hash)
}

func (d *decoder) readExpiringHash(kind byte) datatypes.Value {
	const latestDeadline = 1<<48 - 1
	var soonest int64
	if kind != typeHashValkeyTTL {
		soonest = d.int64()
	}
	if kind == typeHashListpackTTL {
		d.openHash(listpack, 3)
	} else {
		d.openHash(plain, 2)
	}
	for d.elements.more() {
		var at int64
		if kind == typeHashTTL {
			if at = int64(d.length()); at != 0 {
				at += soonest - 1
			}
		}
		field := d.nextName()
		if !d.hash.Load(d.Env, &d.seen, field, d.elements.next()) {
			d.fail(errDuplicate)
		}
		switch kind {
		case typeHashListpackTTL:
			at = d.elements.nextInt()
		case typeHashValkeyTTL:
			at = min(max(d.int64(), 0), latestDeadline) // it has -1 for none, and no limit
		}
		if at < 0 || at > latestDeadline {
			d.failf("a hash field's deadline, %d, is out of range", at)
		} else if at > 0 {
			d.deadlines.Add(&d.hash, field, at)
		}
	}
	h := finish(d, &d.hash).(*hash.Hash)
	if h == &d.hash { // one with deadlines is never only lent
		h = h.Fork().(*hash.Hash)
	}
	if d.err == nil {
		d.deadlines.Apply(h)
	}
	return h
}

func (d *decoder) readSortedSet(kind byte) datatypes.Value {
	l, width := layoutOf(kind), uint64(2)
	if l == plain {
		width = 1 // scores are not strings there
	}
	d.elements.open(l, width)
	if d.expected(width) > d.Env.ZsetMaxListpackEntries {
		b := zset.NewBuilder(d.Env, d.expected(width))
		for b.Expect(d.roomFor(width)); d.elements.more(); {
			if !b.Add(d.nextName(), d.score(kind)) {
				d.fail(errDuplicate)
			}
		}
		return b.Build(d.Env)
	}
	var negativeZeros [][]byte // only the large form keeps their sign, and a long member may yet call for it
	for d.zset.Unpack(d.packed); d.elements.more(); {
		member, score := d.nextName(), d.score(kind)
		if score == 0 && math.Signbit(score) {
			negativeZeros = append(negativeZeros, bytes.Clone(member))
		}
		if !d.zset.Load(d.Env, &d.seen, member, score) {
			d.fail(errDuplicate)
		}
	}
	for _, member := range negativeZeros {
		d.zset.Remove(member)
		d.zset.Set(d.Env, member, math.Copysign(0, -1))
	}
	return finish(d, &d.zset)
}

func (d *decoder) score(kind byte) float64 {
	var f float64
	switch kind {
	case typeZset:
		f = d.float64()
	case typeZsetText:
		if n := d.byte(); n < 253 {
			f = parseScore(d.take(uint64(n)))
		} else {
			f = [...]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[n-253]
		}
	default:
		text, n, isInt := d.elements.item()
		if f = float64(n); !isInt {
			f = parseScore(text)
		}
	}
	if math.IsNaN(f) {
		d.failf("a score is not a number")
		return 0
	}
	return f
}

func parseScore(text []byte) float64 {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return math.NaN()
	}
	return f
}

// How an array's element is held.
const (
	arrayString = iota
	arrayInt
	arrayFloat
	arrayShortString
)

func (d *decoder) readArray() datatypes.Value {
	a := new(array.Array)
	n := d.length()
	if d.length() != 0 {
		a.Next = d.length() + 1
	}
	for ; n > 0 && d.err == nil; n-- {
		if index := d.length(); index > array.MaxIndex {
			d.failf("an array index is out of range")
		} else if a.Set(index, d.arrayElement()) == 0 {
			d.fail(errDuplicate)
		}
	}
	return a
}

func (d *decoder) arrayElement() []byte {
	switch tag := d.length(); tag {
	case arrayString, arrayShortString:
		return d.string()
	case arrayInt:
		d.name = strconv.AppendInt(d.name[:0], d.int64(), 10)
	case arrayFloat:
		// Redis holds text as a float only if it is a plain decimal that prints back the same.
		f, decimals := d.float64(), -1
		if f == math.Trunc(f) {
			decimals = 1
		}
		d.name = strconv.AppendFloat(d.name[:0], f, 'f', decimals, 64)
	default:
		d.failf("unknown array element type %d", tag)
	}
	return d.name
}
