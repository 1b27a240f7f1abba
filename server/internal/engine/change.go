package engine

import (
	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// An Event is a keyspace notification. The zero Event is none.
type Event struct {
	Class config.Events
	Name  string
}

// Deleted is the event of a key's removal by a command.
var Deleted = Event{config.EventGeneric, "del"}

// Changed is the one call that follows a change to a key. It stores an edited collection,
// or removes the key if that is now empty; fails watching transactions; wakes waiters;
// invalidates caches; sends the event; and marks the command to be saved and replicated.
func (c *Call) Changed(key []byte, event Event) { c.ChangedN(key, event, 1) }

// ChangedN is Changed for a change that counts as n towards save points.
func (c *Call) ChangedN(key []byte, event Event, n int) {
	outcome := c.DB.Commit(key)
	if outcome == keyspace.Created {
		c.Created(key)
	}
	c.Dirty(n)
	c.touch(key)
	// As in Redis, those who wait for a list or a sorted set hear only of its creation.
	if outcome == keyspace.Created || event.Class&(config.EventList|config.EventZset) == 0 {
		c.Wake(key)
	}
	c.Notify(key, event)
	if outcome == keyspace.Emptied {
		c.Notify(key, Deleted)
	}
}

// Shrank is ChangedN for a removal or a new deadline, which leaves the key in place and so has nothing for waiters.
func (c *Call) Shrank(key []byte, event Event, n int) {
	c.DB.Commit(key)
	c.Dirty(n)
	c.touch(key)
	c.Notify(key, event)
}

// Dirty marks the command to be saved and replicated, for a change that no watcher or cache is told of.
func (c *Call) Dirty(n int) {
	c.changed = true
	c.Engine.Stats.Changes += int64(n)
}

// Notify sends a keyspace event and nothing else.
func (c *Call) Notify(key []byte, event Event) {
	if c.Engine.Config.NotifyKeyspaceEvents&event.Class != 0 {
		c.announce(key, event)
	}
}

func (c *Call) announce(key []byte, event Event) {
	for _, l := range c.Engine.Hooks.Event {
		l.f(c, key, event)
	}
}

func (c *Call) touch(key []byte) {
	e := c.Engine
	if len(e.watchers) > 0 {
		if watches := e.watchers[blocking.Key{DB: c.Index, Name: string(key)}]; watches != nil {
			c.disturb(watches[0].key, watches)
		}
	}
	for _, l := range e.Hooks.Touched {
		l.f(c, key)
	}
}

// Created sends the event of a key that did not exist.
func (c *Call) Created(key []byte) { c.Notify(key, Event{config.EventNew, "new"}) }

// Replaced sends the events of a key whose whole value, of kind was, gave way to one of kind is.
func (c *Call) Replaced(key []byte, was, is *datatypes.Type) {
	if was == nil {
		c.Created(key)
		return
	}
	c.Notify(key, Event{config.EventOverwritten, "overwritten"})
	if was != is {
		c.Notify(key, Event{config.EventTypeChanged, "type_changed"})
	}
}

// Store makes item the value of key and calls Changed, as the *STORE commands do. An empty
// collection or string removes the key instead. The caller gives up item.Value.
func (c *Call) Store(key []byte, item keyspace.Item, event Event) {
	var entry keyspace.Entry
	c.Find(&entry, key, ToWrite)
	if was := entry.Type(); len(item.Bytes) > 0 || item.Value != nil && item.Value.Len() > 0 {
		entry.Put(item)
		c.Replaced(key, was, item.Type())
		if c.Changed(key, event); was == nil || was == stream.Type && c.Engine.impatient > 0 {
			c.Wake(key)
		}
	} else if entry.Delete() {
		c.Changed(key, Deleted)
	}
}

// Rearrange runs change, which swaps or replaces the contents of the databases that affects
// picks, and tells the watchers and waiters of their keys.
func (c *Call) Rearrange(affects func(db int) bool, change func()) {
	e := c.Engine
	exists := func(key blocking.Key) bool { return e.Data.DB(key.DB).Record([]byte(key.Name)).Found() }
	existed := map[blocking.Key]bool{}
	for key := range e.watchers {
		if affects(key.DB) {
			existed[key] = exists(key)
		}
	}
	change()
	for key, before := range existed {
		if !before && c.lapsed(key) {
			for _, w := range e.watchers[key] {
				w.expired = true
			}
		} else if before || exists(key) {
			c.disturb(key, e.watchers[key])
		}
	}
	if e.waiters.Len() > 0 {
		for _, cl := range e.clientsByArrival() {
			for key := range cl.BlockedKeys {
				if affects(key.DB) {
					e.waiters.Signal(key.DB, []byte(key.Name))
				}
			}
		}
	}
	c.changed, e.expiry.armedFor = true, 0
}

// Flush removes every key of a database, or of all for -1.
func (c *Call) Flush(db int) {
	e, affects := c.Engine, func(i int) bool { return db < 0 || i == db }
	c.Rearrange(affects, func() {
		for i, data := range e.Data.All() {
			if affects(i) {
				c.Dirty(data.Len())
				data.Clear()
			}
		}
	})
	if db < 0 {
		e.dataReplaced(false)
	}
	e.Hooks.Flushed.each(func(f func(int)) { f(db) })
}

// Restore replaces all data with a snapshot's. It states no effects: the caller sees to the AOF and replicas.
// damaged is what Engine.Damaged was when the snapshot was taken.
func (c *Call) Restore(snapshot *keyspace.Snapshot, damaged bool) {
	c.Rearrange(func(int) bool { return true }, func() { c.Engine.Data.Restore(snapshot) })
	c.Dirty(1)
	c.NoEffect()
	c.Engine.dataReplaced(damaged)
	c.Engine.Hooks.Flushed.each(func(f func(int)) { f(-1) })
}
