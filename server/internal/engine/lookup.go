package engine

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A Mode is what a lookup counts as. Every lookup treats an expired key as missing.
type Mode uint8

// The modes.
const (
	Quietly   Mode = 0
	counted   Mode = 1 // as a hit or a miss
	used      Mode = 2 // for eviction and OBJECT IDLETIME
	writing   Mode = 4
	announced Mode = 8 // a miss is a keymiss event

	ToInspect = counted             // as OBJECT does
	ToPeek    = counted | announced // as EXISTS, TYPE and TTL do
	ToRead    = ToPeek | used
	ToWrite   = used | writing
)

// Find points entry at key.
func (c *Call) Find(entry *keyspace.Entry, key []byte, mode Mode) {
	_ = c.FindType(entry, key, nil, mode)
}

// FindType is Find, but an existing key of another type is an error.
//
// Not inlined, so that its own calls are; docs/architecture.md has the measurement.
//
//go:noinline
func (c *Call) FindType(entry *keyspace.Entry, key []byte, want *datatypes.Type, mode Mode) error {
	c.DB.Find(entry, key)
	if entry.Expired(c.Cutoff()) {
		c.reap(entry, mode&writing != 0 || c.Command != nil && c.Command.writes())
	}
	if !entry.Found() {
		if c.Engine.Stats.Misses += int64(mode & counted); mode&announced != 0 {
			c.Notify(key, Event{Class: config.EventKeyMiss, Name: "keymiss"})
		}
		return nil
	}
	c.Engine.Stats.Hits += int64(mode & counted)
	if mode&used != 0 {
		c.use(entry, mode&writing != 0)
	}
	if entry.Type() != want {
		return ErrWrongType
	}
	return nil
}

// A Type looks up collections of one type. What it returns is valid until that key is
// replaced or removed, or the handler returns.
type Type[T datatypes.Value] struct{ Type *datatypes.Type }

// Read returns the collection at key, which must not be changed, or nil if there is none.
func (t Type[T]) Read(c *Call, key []byte) (T, error) { return t.Look(c, key, ToRead) }

// Look is Read in another mode.
func (t Type[T]) Look(c *Call, key []byte, mode Mode) (none T, err error) {
	var entry keyspace.Entry
	if err := c.FindType(&entry, key, t.Type, mode); err != nil || !entry.Found() {
		return none, err
	}
	return entry.Value().(T), nil
}

// Edit returns the collection at key to be changed, or nil if there is none. Call Changed
// after the last change: until then, other lookups may not see it.
func (t Type[T]) Edit(c *Call, key []byte) (none T, err error) {
	var entry keyspace.Entry
	if err := c.FindType(&entry, key, t.Type, ToWrite); err != nil || !entry.Found() {
		return none, err
	}
	return entry.Edit(t.Type).(T), nil
}

// Create is Edit, but gives an empty collection for a missing key. Only Changed makes that key exist.
func (t Type[T]) Create(c *Call, key []byte) (none T, err error) {
	var entry keyspace.Entry
	if err := c.FindType(&entry, key, t.Type, ToWrite); err != nil {
		return none, err
	}
	return entry.Edit(t.Type).(T), nil
}
