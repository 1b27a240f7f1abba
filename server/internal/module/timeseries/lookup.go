package timeseries

import (
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

const (
	errNoKey     engine.Error = "ERR TSDB: the key does not exist"
	errWrongType engine.Error = "ERR " + engine.ErrWrongType
)

// find points entry at a key, and fails unless it holds a series.
func find(c *call, entry *keyspace.Entry, key []byte, mode engine.Mode) error {
	if c.FindType(entry, key, timeseries.Type, mode) != nil {
		return errWrongType
	} else if !entry.Found() {
		return errNoKey
	}
	return nil
}

// look returns the series at a key, which must not be changed.
func look(c *call, key []byte, mode engine.Mode) (*series, error) {
	var entry keyspace.Entry
	if err := find(c, &entry, key, mode); err != nil {
		return nil, err
	}
	return entry.Value().(*series), nil
}

// edit returns the series at a key, to be changed.
func edit(c *call, key []byte) (*series, error) {
	var entry keyspace.Entry
	if err := find(c, &entry, key, engine.ToWrite); err != nil {
		return nil, err
	}
	return entry.Edit(timeseries.Type).(*series), nil
}

// refuse fails a write. Redis tells the key's watchers all the same, once it has opened the key for writing.
func refuse(c *call, key []byte, err error) error {
	c.SignalModified(key)
	return err
}
