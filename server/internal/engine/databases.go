package engine

import (
	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// Flush removes every key of a database, or of AllDatabases.
func (c *Call) Flush(db int) {
	e, affects := c.Engine, func(i int) bool { return db == AllDatabases || i == db }
	c.rearrange(affects, func() {
		for i, data := range e.Data.All() {
			if affects(i) {
				c.Dirty(data.Len())
				data.Clear()
			}
		}
	})
	if db == AllDatabases {
		e.dataReplaced(false)
	}
	for _, o := range e.Observers.all {
		o.Flushed(c, db)
	}
}

// Swap exchanges the keys of two databases.
func (c *Call) Swap(a, b int) {
	c.rearrange(func(db int) bool { return a != b && (db == a || db == b) }, func() { c.Engine.Data.Swap(a, b) })
	c.Dirty(1)
	for _, o := range c.Engine.Observers.all {
		o.Swapped(c, a, b)
	}
}

// Load replaces all keys with a snapshot's. It propagates nothing: the caller sees to the AOF and replicas.
// damaged is what Engine.Damaged was when the snapshot was taken.
func (c *Call) Load(snapshot *keyspace.Snapshot, damaged bool) {
	c.rearrange(func(int) bool { return true }, func() { c.Engine.Data.Restore(snapshot) })
	c.Dirty(1)
	c.PreventPropagation()
	c.Engine.dataReplaced(damaged)
	for _, o := range c.Engine.Observers.all {
		o.Loaded(c)
	}
}

// rearrange runs change, which swaps or replaces the contents of the databases that affects
// picks, and tells the watchers and waiters of their keys.
func (c *Call) rearrange(affects func(db int) bool, change func()) {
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
		if !before && c.hasExpired(key) {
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
	c.changed, e.Expiry.armedFor = true, 0
}
