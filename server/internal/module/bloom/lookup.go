package bloom

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A kind looks up values of one type. A missing key is an error.
type kind[T datatypes.Value] struct {
	of      *datatypes.Type
	missing engine.Error
}

// read returns the value at key, which must not be changed.
func (k kind[T]) read(c *call, key []byte) (none T, err error) {
	var e keyspace.Entry
	if err := c.FindType(&e, key, k.of, engine.ToRead); err != nil {
		return none, err
	} else if !e.Found() {
		return none, k.missing
	}
	return e.Value().(T), nil
}

// edit returns the value at key, to be changed. The handler must end with changed or refuse.
func (k kind[T]) edit(c *call, key []byte) (none T, err error) {
	var e keyspace.Entry
	if err := c.FindType(&e, key, k.of, engine.ToWrite); err != nil {
		return none, err
	} else if !e.Found() {
		return none, k.missing
	}
	return e.Edit(k.of).(T), nil
}

// vacant checks that key is missing. It fails with taken if that holds this kind, and with other if it holds another.
func (k kind[T]) vacant(c *call, key []byte, taken, other engine.Error) error {
	var e keyspace.Entry
	if c.FindType(&e, key, k.of, engine.ToWrite) != nil {
		return other
	} else if e.Found() {
		return taken
	}
	return nil
}

// refuse fails a command that has looked key up for writing. In Redis, even that fails a WATCH.
func refuse(c *call, key []byte, err error) error {
	c.SignalModified(key)
	return err
}

// changed records a change to the value at key.
func changed(c *call, key []byte) { c.Changed(key, engine.Event{}) }

// create gives key a new value and no deadline. It counts as a new key, whatever it held.
func create(c *call, key []byte, v datatypes.Value) {
	var e keyspace.Entry
	c.Find(&e, key, engine.Quietly)
	e.Put(keyspace.Item{Value: v})
	c.Changed(key, engine.Event{}.Overwriting(nil))
}

// createOK is create for a command that does nothing more.
func createOK(c *call, key []byte, v datatypes.Value) error {
	create(c, key, v)
	return c.Reply.OK()
}
