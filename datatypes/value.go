package datatypes

import (
	"math/rand/v2"

	"github.com/understudy-db/understudy/internal/decimal"
)

// A Type is what the server knows of a type of value before it has one. Each has one, which is compared by
// address; nil is the type of a missing key. To be stored, it must be registered through a persistence.Codec.
type Type struct {
	Name      string // as TYPE reports it
	KeepEmpty bool   // whether a key outlives the last element of its value
	NoCopy    bool   // whether COPY refuses it, as Redis does some modules' types
	Histogram string // its line in INFO keysizes, if it has one
	New       func() Value
}

// String is the type of strings, which are plain bytes and not a Value.
var String = &Type{Name: "string", KeepEmpty: true, Histogram: "strings_sizes"}

// String is the type's name, or "none" for nil.
func (t *Type) String() string {
	if t == nil {
		return "none"
	}
	return t.Name
}

// A Value is what a key holds, unless that is a string. Its type's New makes an empty one.
type Value interface {
	Type() *Type
	// Len counts the elements in O(1).
	Len() int
	// Size estimates the bytes held in O(1).
	Size() int
	// Encoding names the form that Redis would hold the value in.
	Encoding() string
	// Fork returns a writable copy and freezes the receiver, without writing to it.
	// It costs at most O(pages), and a packed value's bytes are copied.
	Fork() Value
	// Elements yields each element as words for people to read, valid until the next: a member,
	// a field and its value, or whatever suits the type. TEST SHOW lists them.
	Elements(yield func(words [][]byte) bool)
	// Digest gives d the contents, in a way that depends neither on the encoding nor on the order in memory.
	Digest(d Digest)
}

// A Digest sums a value up for DEBUG DIGEST, one element at a time.
type Digest interface {
	// Ordered takes an element whose place among the others matters.
	Ordered(words ...[]byte)
	// Unordered takes an element of a collection that has no order.
	Unordered(words ...[]byte)
}

// DigestInOrder is the Digest of a value that its Elements, in their order, describe whole.
func DigestInOrder(d Digest, v Value) {
	for words := range v.Elements {
		d.Ordered(words...)
	}
}

// A Packer is a Value that, while small, is wholly described by one byte string,
// which the keyspace stores beside the key with no object of its own.
type Packer interface {
	Value
	// Packed returns that byte string, or false if the value has outgrown it.
	Packed() ([]byte, bool)
	// Unpack makes the receiver the value that Packed described as b, in O(1); an
	// empty b is the empty value. Changes are made in place within cap(b).
	Unpack(b []byte)
}

// A FieldExpirer is a Value whose fields may have deadlines, in Unix milliseconds. While any has, it is not Packed.
type FieldExpirer interface {
	Value
	// NextDeadline returns the soonest deadline of any field.
	NextDeadline() (int64, bool)
	// ExpireFields removes the fields whose deadline is before now, soonest first, shows each to expired, and counts them.
	ExpireFields(now int64, expired func(field []byte)) int
}

// A Prefetcher is a Value that can read ahead what most commands would wait for. The loads of many values
// overlap only if each call is short, so it goes one pointer deeper at each step.
type Prefetcher interface {
	// Prefetch is called with each step below PrefetchSteps in turn. It returns anything that depends on what it read.
	Prefetch(step int) int
}

// PrefetchSteps is how many steps a Prefetcher is given.
const PrefetchSteps = 3

// A Describer is a Value of which DEBUG OBJECT has more to say.
type Describer interface {
	// Describe returns further fields, each after a space.
	Describe(env *Env) string
}

// An Env is what a change needs to know of its server. Values never keep one,
// because a fork may move to another server.
type Env struct {
	Rand   *rand.Rand // draws random elements and the seeds of new tables
	Secret uint32     // decides which keys collide in those tables

	// The sizes at which Redis changes a value's encoding, named as in redis.conf.
	ListMaxListpackSize    int
	SetMaxIntsetEntries    int
	SetMaxListpackEntries  int
	SetMaxListpackValue    int
	HashMaxListpackEntries int
	HashMaxListpackValue   int
	ZsetMaxListpackEntries int
	ZsetMaxListpackValue   int
	StreamNodeMaxEntries   int
	StreamNodeMaxBytes     int
}

// TableSeed draws the seed of a new table.
func (env *Env) TableSeed() uint64 { return uint64(env.Secret)<<32 | env.Rand.Uint64()>>32 }

// ParseInt reads an integer as strictly as Redis does; see decimal.ParseInt.
func ParseInt(b []byte) (int64, bool) { return decimal.ParseInt(b) }

// A ForkMark stamps the parts that one fork of a value may write to. The value
// that was never forked from another has the nil mark.
type ForkMark struct{ _ byte }
