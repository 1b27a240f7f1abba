package engine

import (
	"math"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// An Event is a keyspace notification, and through its methods the rest of what Changed needs to know.
// The zero Event is a change that sends no notification.
//
// Keep it to four fields in four words, the most that Go holds in registers.
type Event struct {
	Class config.Events
	how   how
	Name  string
	was   *datatypes.Type // what a whole value replaced
}

// how is what became of a key's value, on which Redis's events and its waking of blocked clients depend.
// That is its low two bits. The rest hold n-1 for Times(n), so that the zero value counts as one change.
type how int32

const (
	edited      how = iota
	removed         // by the command; a collection that an edit empties needs no mention
	overwritten     // new, or else overwritten and type_changed, come before the event
	replaced        // as if the old key was removed first: new comes before the event, and the others after it

	howBits = 2
)

func (e Event) is(h how) bool { return e.how&(1<<howBits-1) == h }
func (e Event) times() int    { return 1 + int(e.how>>howBits) }

// The events that any type of key can have.
var (
	Deleted = Event{Class: config.EventGeneric, Name: "del", how: removed}
	Created = Event{Class: config.EventNew, Name: "new"}
)

// Times makes a change count as n towards save points.
func (e Event) Times(n int) Event {
	e.how |= how(min(n-1, math.MaxInt32>>howBits)) << howBits
	return e
}

// Overwriting says that the key has a whole new value, as after SET, in place of one of type was, or of none.
func (e Event) Overwriting(was *datatypes.Type) Event {
	e.how, e.was = e.how|overwritten, was
	return e
}

// Replacing is Overwriting for a value that was made elsewhere, as for COPY and RESTORE.
func (e Event) Replacing(was *datatypes.Type) Event {
	e.how, e.was = e.how|replaced, was
	return e
}

// Changed is the one call that follows a change to a key. It stores an edited collection, or removes the
// key if that is now empty; marks the command to be saved and propagated; fails watching transactions;
// tells observers; wakes those who wait for the key to come or go; and sends the events, in Redis's order.
func (c *Call) Changed(key []byte, event Event) {
	e, outcome := c.Engine, c.DB.Commit(key)
	notifies := c.Config.NotifyKeyspaceEvents != 0
	if (notifies || e.waiters.Len() > 0) && (outcome == keyspace.Created || !event.is(edited)) {
		c.beginChange(key, event)
	}
	c.Dirty(event.times())
	if len(e.watchers)+len(e.Observers.ofKeys) > 0 {
		c.tellOf(key, true)
	}
	if notifies {
		if c.notifyChange(key, event); outcome == keyspace.Emptied {
			c.Notify(key, Deleted)
		}
	}
}

// Moved is Changed for a value that has left one key, of database db, and is now at another. arrived must be Replacing.
func (c *Call) Moved(db int, from, to []byte, left, arrived Event) {
	inSource := func(step func()) {
		defer c.Use(c.Use(db))
		step()
	}
	inSource(func() { c.wakeImpatient(from) })
	c.beginChange(to, arrived)
	c.Dirty(1)
	inSource(func() { c.tellOf(from, true) })
	c.tellOf(to, true)
	inSource(func() { c.Notify(from, left) })
	c.notifyChange(to, arrived)
}

// beginChange deals with a key that has come, gone or been overwritten.
func (c *Call) beginChange(key []byte, event Event) {
	switch {
	case event.is(removed):
		c.wakeImpatient(key)
	case event.is(overwritten) && event.was != nil:
		c.notifyOverwritten(key, event.was)
		c.wakeImpatient(key)
	default:
		c.Notify(key, Created)
		c.Wake(key)
	}
}

func (c *Call) notifyChange(key []byte, event Event) {
	c.Notify(key, event)
	if event.is(replaced) && event.was != nil {
		c.notifyOverwritten(key, event.was)
	}
}

func (c *Call) notifyOverwritten(key []byte, was *datatypes.Type) {
	c.Notify(key, Event{Class: config.EventOverwritten, Name: "overwritten"})
	if c.Config.NotifyKeyspaceEvents&config.EventTypeChanged != 0 && !c.Engine.Commands.sameType(c.DB.TypeOf(c.DB.Record(key)), was) {
		c.Notify(key, Event{Class: config.EventTypeChanged, Name: "type_changed"})
	}
}

// SignalModified is for a key that a module has opened for writing and left as it was. As in Redis,
// that fails the transactions that watch it, and tells observers other than a ValueObserver.
func (c *Call) SignalModified(key []byte) { c.tellOf(key, false) }

func (c *Call) tellOf(key []byte, changed bool) {
	e := c.Engine
	if len(e.watchers) > 0 {
		if watches := e.watchers[blocking.Key{DB: c.Index, Name: string(key)}]; watches != nil {
			c.disturb(watches[0].key, watches)
		}
	}
	for _, o := range e.Observers.ofKeys {
		if changed || !ignoresUnchanged(o) {
			o.KeyChanged(c, key)
		}
	}
}

// Dirty is for a change that is to no key's value, such as to a consumer group or a function. It counts
// as n towards save points and has the command propagated. Watchers and observers are not told.
func (c *Call) Dirty(n int) {
	c.changed = true
	c.Engine.Stats.Changes += int64(n)
}

// Notify sends a keyspace event that goes with no change, or is a change's second.
func (c *Call) Notify(key []byte, event Event) {
	if c.Config.NotifyKeyspaceEvents&event.Class != 0 && c.Engine.Notifier != nil {
		c.Engine.Notifier(c, key, event)
	}
}

// Drop removes a key on the server's own account: the removal is propagated by itself, and is no client's change.
func (c *Call) Drop(entry *keyspace.Entry, event Event) {
	entry.Delete()
	s := c.AsSystem()
	s.Dropped(entry.Key, event)
	s.Notify(entry.Key, event)
	s.tellOf(entry.Key, true)
	s.wakeImpatient(entry.Key)
	if lazy := &c.Config.Lazyfree; s.Propagating() {
		s.AlsoPropagate([]byte(Removal(event.Class == config.EventExpired && lazy.Expire || event.Class == config.EventEvicted && lazy.Eviction))).Bytes(entry.Key)
	}
}
