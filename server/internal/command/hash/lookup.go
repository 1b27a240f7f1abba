package hash

import (
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// A field whose deadline has passed has expired. The engine soon removes it, unless
// this is a replica or expiry is paused. Until then, as in Redis, a command that
// asks for its value removes it, one that lists fields skips it, and HLEN counts it.

// fewFields is how many fields a command can list without allocating.
const fewFields = 8

func isExpired(c *call, deadline int64, set bool) bool {
	return set && deadline < c.Cutoff() && c.Client.Flags&engine.MustObey == 0
}

func anyExpired(c *call, h *hash.Hash) bool {
	deadline, set := h.NextDeadline()
	return isExpired(c, deadline, set)
}

func fieldExpired(c *call, h *hash.Hash, field []byte) bool {
	if !anyExpired(c, h) {
		return false
	}
	deadline, set := h.Deadline(field)
	return isExpired(c, deadline, set)
}

// fieldValue returns the value of a field that has not expired. The hash may be nil.
func fieldValue(c *call, h *hash.Hash, field []byte) ([]byte, bool) {
	if h == nil || fieldExpired(c, h, field) {
		return nil, false
	}
	return h.Get(field)
}

// findHash points e at the hash at key and returns it to be read, having removed those of
// fields that have expired, or all that have if none is named. It is nil if missing.
func findHash(c *call, e *entry, key []byte, fields [][]byte, mode engine.Mode, emptied onEmptied) (*hash.Hash, error) {
	if err := c.FindType(e, key, hash.Type, mode); err != nil {
		return nil, err
	}
	// The commands that list fields report a wrong type before a mistake in their arguments.
	if err := c.Args.Err(); err != nil || !e.Found() {
		return nil, err
	}
	h := e.Value().(*hash.Hash)
	if !anyExpired(c, h) || mode != engine.ToWrite && !c.Engine.Expiry.Allowed() {
		return h, nil
	}
	expireFields(c, e, c.Cutoff(), emptied, fields)
	if c.Find(e, key, engine.Quietly); !e.Found() {
		return nil, nil
	}
	return e.Value().(*hash.Hash), nil
}

// readHash is hashes.Read for a command that asks for the values of fields.
func readHash(c *call, key []byte, fields [][]byte) (*hash.Hash, error) {
	var e entry
	if fields == nil {
		return findHash(c, &e, key, nil, engine.ToRead, notifyBoth)
	}
	return findHash(c, &e, key, fields, engine.ToRead, notifyDel)
}

// editHash is hashes.Edit for such a command.
func editHash(c *call, key []byte, fields [][]byte) (*hash.Hash, error) {
	var e entry
	if h, err := findHash(c, &e, key, fields, engine.ToWrite, notifyBoth); h == nil {
		return nil, err
	}
	return e.Edit(hash.Type).(*hash.Hash), nil
}

// createHash is hashes.Create for such a command.
func createHash(c *call, key []byte, fields [][]byte) (*hash.Hash, error) {
	var e entry
	if _, err := findHash(c, &e, key, fields, engine.ToWrite, notifyDel); err != nil {
		return nil, err
	}
	return e.Edit(hash.Type).(*hash.Hash), nil
}
