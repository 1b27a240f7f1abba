package engine

import "slices"

// An Observer keeps something of its own in step with the keys, such as an index or clients' caches.
// Each method follows the change. c is the call that made it, which may be the server's own.
type Observer interface {
	// KeyChanged says that a key of c.DB was written or removed, whether by a command, expiry or eviction.
	KeyChanged(c *Call, key []byte)
	// Flushed says that a database has lost its keys, or for AllDatabases that each has.
	Flushed(c *Call, db int)
	// Swapped says that two databases have exchanged their keys.
	Swapped(c *Call, a, b int)
	// Loaded says that all keys have given way to those of a snapshot, a file or a primary.
	Loaded(c *Call)
}

// A ValueObserver is an Observer that is not told of a write that left its key as it was.
type ValueObserver interface {
	Observer
	IgnoreUnchanged()
}

func ignoresUnchanged(o Observer) bool {
	_, ok := o.(ValueObserver)
	return ok
}

// AllDatabases stands in place of a database's number.
const AllDatabases = -1

// Add adds an observer, unless it is there. Like a hook, one should be there only while it has a use.
func (o *Observers) Add(observer Observer) {
	if !slices.Contains(o.all, observer) {
		o.set(append(slices.Clip(o.all), observer))
	}
}

// Remove removes an observer, if it is there. An observer may remove itself while it is being told.
func (o *Observers) Remove(observer Observer) {
	o.set(slices.DeleteFunc(slices.Clone(o.all), func(other Observer) bool { return other == observer }))
}

// AddForDrops adds an observer that is told only when a database's keys, or those of AllDatabases, are flushed or loaded over.
func (o *Observers) AddForDrops(dropped func(db int)) { o.Add(&dropObserver{dropped}) }

type dropObserver struct{ dropped func(db int) }

func (*dropObserver) KeyChanged(*Call, []byte)  {}
func (*dropObserver) Swapped(*Call, int, int)   {}
func (o *dropObserver) Flushed(_ *Call, db int) { o.dropped(db) }
func (o *dropObserver) Loaded(*Call)            { o.dropped(AllDatabases) }

// Observers are those of one engine.
type Observers struct {
	all    []Observer
	ofKeys []Observer // without those that ignore single keys, so that most changes call none
}

func (o *Observers) set(all []Observer) {
	o.all, o.ofKeys = all, nil
	for _, observer := range all {
		if _, ignores := observer.(*dropObserver); !ignores {
			o.ofKeys = append(o.ofKeys, observer)
		}
	}
}
