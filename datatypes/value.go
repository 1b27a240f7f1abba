package datatypes

import "math/rand/v2"

// Kind is a value's type, as TYPE reports it.
type Kind uint8

// The kinds. KindNone stands for a missing key.
const (
	KindNone Kind = iota
	KindString
	KindList
	KindSet
	KindSortedSet
	KindHash
	KindStream
	KindArray
)

func (k Kind) String() string {
	return [...]string{"none", "string", "list", "set", "zset", "hash", "stream", "array"}[k]
}

// A Value is a collection. The zero value of each implementation is empty and ready for use.
type Value interface {
	Kind() Kind
	// Len counts the elements in O(1).
	Len() int
	// Size estimates the bytes held in O(1).
	Size() int
	// Encoding names the form that Redis would hold the value in.
	Encoding() string
	// Fork returns a writable copy and freezes the receiver, without writing to it.
	// It costs at most O(pages), and a packed value's bytes are copied.
	Fork() Value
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
