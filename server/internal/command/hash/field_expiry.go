package hash

import (
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// onEmptied is what follows when field expiry takes a hash's last field. Redis's commands differ in that.
type onEmptied uint8

const (
	notifyBoth onEmptied = iota // the events are hexpired and del
	notifyDel                   // if it was the only field, the one event is del
	keepKey                     // the key stays, for the caller to add fields to and call Changed
)

// expireFieldsActively is for the engine, which removes fields on time although nobody asks for them.
func expireFieldsActively(c *call, e *entry, cutoff int64) int {
	return expireFields(c, e, cutoff, notifyBoth, nil)
}

// expireFields removes the fields of a hash whose deadlines are before cutoff, and counts them. If any
// are named, it looks only at those. The entry must be looked up again afterwards.
func expireFields(c *call, e *entry, cutoff int64, emptied onEmptied, named [][]byte) int {
	s := c.AsSystem()
	var effect engine.Propagated
	h := e.Edit(hash.Type).(*hash.Hash)
	n, event := 0, hashEvent("hexpired")
	if emptied == notifyDel && h.Len() == 1 {
		event = engine.Event{}
	}
	expired := func(field []byte) {
		if n++; n == 1 {
			effect = s.AlsoPropagate([]byte("HDEL")).Bytes(e.Key)
		}
		if effect.Bytes(field); event.Class != 0 {
			pubsub.Subkey(s, field)
		}
	}
	if len(named) == 0 {
		h.ExpireFields(cutoff, expired)
	}
	for _, field := range named {
		if deadline, ok := h.Deadline(field); ok && deadline < cutoff {
			expired(field)
			h.Delete(field)
		}
	}
	if n > 0 {
		s.Dropped(e.Key, hashEvent("hexpired"))
	}
	switch c.Engine.Stats.ExpiredFields += int64(n); {
	case n > 0 && emptied == keepKey:
		s.Notify(e.Key, event)
	case n > 0:
		s.Changed(e.Key, event.Times(0))
	case emptied != keepKey:
		c.DB.Commit(e.Key)
	}
	return n
}
