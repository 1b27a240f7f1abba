package admin

import (
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A fingerprint stands for data whatever its encoding and its order in memory. Equal data gives
// equal fingerprints on any Understudy, and no data gives zeros, but they are not Redis's digests.
type fingerprint [sha1.Size]byte

// Ordered takes in parts whose order matters.
func (f *fingerprint) Ordered(parts ...[]byte) {
	h := sha1.New()
	h.Write(f[:])
	for _, part := range parts {
		h.Write(binary.AppendUvarint(nil, uint64(len(part))))
		h.Write(part)
	}
	h.Sum(f[:0])
}

// Unordered takes in one element of a collection that has no order.
func (f *fingerprint) Unordered(parts ...[]byte) {
	var element fingerprint
	element.Ordered(parts...)
	subtle.XORBytes(f[:], f[:], element[:])
}

func fingerprintOf(item keyspace.Item) (f fingerprint) {
	if item.Value != nil {
		item.Value.Digest(&f)
	}
	f.Ordered([]byte(item.Type().Name), item.Bytes, strconv.AppendBool(nil, item.Deadline != 0))
	return f
}

// DEBUG DIGEST
func debugDigest(c *call) error {
	var all fingerprint
	for i, db := range c.Engine.Data.All() {
		for key, item := range db.Items() {
			value := fingerprintOf(item)
			all.Unordered([]byte(strconv.Itoa(i)), key, value[:])
		}
	}
	return c.Reply.Status(hex.EncodeToString(all[:]))
}

// DEBUG DIGEST-VALUE [key ...]
func debugDigestValue(c *call) error {
	c.Reply.Array(c.Args.Len())
	for c.Args.More() {
		var e entry
		var f fingerprint
		if debugKey(c, &e) == nil {
			f = fingerprintOf(e.Item())
		}
		c.Reply.Status(hex.EncodeToString(f[:]))
	}
	return nil
}
