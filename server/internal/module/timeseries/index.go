package timeseries

import (
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A labelIndex has the series of each database by their labels. A database's index is built at its first query,
// and dropped when the database is flushed or loaded over. So snapshots hold none, and only a server that queries pays.
type labelIndex struct {
	databases map[int]*timeseries.Index
	// unaffected is set during a change that is known to leave a series and its labels in place.
	unaffected bool
}

// of returns the index of the call's database.
func (x *labelIndex) of(c *call) *timeseries.Index {
	index := x.databases[c.Index]
	if index != nil {
		return index
	}
	index = new(timeseries.Index)
	for key, record := range c.DB.Keys() {
		if c.DB.TypeOf(record) == timeseries.Type {
			index.Set(key, labelsAt(c.DB, key))
		}
	}
	if x.databases == nil {
		x.databases = map[int]*timeseries.Index{}
	}
	x.databases[c.Index] = index
	c.Engine.Observers.Add(x)
	return index
}

func labelsAt(db *keyspace.DB, key []byte) timeseries.Labels {
	var entry keyspace.Entry
	if db.Find(&entry, key); entry.Type() != timeseries.Type {
		return ""
	}
	return entry.Value().(*series).Labels
}

// KeyChanged is for engine.Observer, as the next three are.
func (x *labelIndex) KeyChanged(c *call, key []byte) {
	if x.unaffected {
		return
	}
	if index := x.databases[c.Index]; index != nil {
		index.Set(key, labelsAt(c.DB, key))
	}
}

func (x *labelIndex) Flushed(c *call, db int) {
	if delete(x.databases, db); db == engine.AllDatabases || len(x.databases) == 0 {
		x.Loaded(c)
	}
}

func (x *labelIndex) Swapped(_ *call, a, b int) {
	x.databases[a], x.databases[b] = x.databases[b], x.databases[a]
	for _, db := range [...]int{a, b} {
		if x.databases[db] == nil {
			delete(x.databases, db)
		}
	}
}

func (x *labelIndex) Loaded(c *call) {
	x.databases = nil
	c.Engine.Observers.Remove(x)
}
