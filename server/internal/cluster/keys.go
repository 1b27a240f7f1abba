package cluster

import (
	"bytes"

	"github.com/understudy-db/understudy/datatypes/sorted"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// A keyIndex has a node's keys by slot. The keyspace knows nothing of slots, so the index is
// built when a slot's keys are first asked for, and writes pay for it only from then to the next flush.
type keyIndex struct {
	keys   sorted.Map[*[]byte] // each value is its key's name
	counts [Slots]int
	node   *Node
}

func (x *keyIndex) note(key []byte, exists bool) {
	slot, before := Slot(key), sorted.Len(&x.keys)
	if exists {
		name := bytes.Clone(key)
		sorted.Put(&x.keys, sorted.Key{Major: uint64(slot), Name: name}, &name)
	} else {
		sorted.Delete(&x.keys, sorted.Key{Major: uint64(slot), Name: key})
	}
	x.counts[slot] += sorted.Len(&x.keys) - before
}

// KeyChanged is for engine.Observer, as the next three are.
func (x *keyIndex) KeyChanged(c *engine.Call, key []byte) { x.note(key, c.DB.Record(key).Found()) }

func (x *keyIndex) Flushed(*engine.Call, int)      { x.drop() }
func (x *keyIndex) Swapped(*engine.Call, int, int) { x.drop() }
func (x *keyIndex) Loaded(*engine.Call)            { x.drop() }

func (x *keyIndex) drop() {
	x.node.sorted = nil
	x.node.e.Observers.Remove(x)
}

func (n *Node) keyIndex() *keyIndex {
	db := n.e.Data.DB(0)
	if n.sorted != nil {
		return n.sorted
	}
	x := &keyIndex{node: n}
	for key := range db.Keys() {
		x.note(key, true)
	}
	n.sorted = x
	n.e.Observers.Add(x)
	return x
}

// CountKeys counts the node's keys in a slot, including expired ones that have not been removed.
func (n *Node) CountKeys(slot int) int { return n.keyIndex().counts[slot] }

// Keys lists at most limit of them.
func (n *Node) Keys(slot, limit int) (keys []string) {
	limit = min(limit, n.CountKeys(slot))
	sorted.Ascend(&n.keyIndex().keys, sorted.Key{Major: uint64(slot)}, func(name *[]byte) bool {
		if len(keys) < limit {
			keys = append(keys, string(*name))
		}
		return len(keys) < limit
	})
	return keys
}

// keysIn lists the keys of the slots that picks chooses, in O(all keys).
func (n *Node) keysIn(picks func(slot int) bool) (keys [][]byte) {
	for key := range n.e.Data.DB(0).Keys() {
		if picks(Slot(key)) {
			keys = append(keys, bytes.Clone(key))
		}
	}
	return keys
}

// Trim removes the keys of the slots that picks chooses.
func (n *Node) Trim(c *engine.Call, picks func(slot int) bool) {
	for _, key := range n.keysIn(picks) {
		remove(c, key)
	}
}

func remove(c *engine.Call, key []byte) {
	var entry keyspace.Entry
	if c.DB.Find(&entry, key); entry.Delete() {
		c.Propagate("DEL").Bytes(key)
		c.Changed(key, engine.Deleted)
	}
}

// Forsake has the node remove what it still holds of a slot that another shard has taken. It needs no lock.
// The layout that says so must be in force already, since the node may look at once.
func (n *Node) Forsake(slot int) {
	n.post(0, func() {
		if l := n.Topology.Layout(); l.Owner(slot) != n.Shard && l.Leads(n) {
			for _, key := range n.keysOf(slot) {
				remove(n.e.System(0), key)
			}
		}
	})
}

func (n *Node) keysOf(slot int) (keys [][]byte) {
	for _, key := range n.Keys(slot, n.CountKeys(slot)) {
		keys = append(keys, []byte(key))
	}
	return keys
}

// A parcel is a key between two nodes.
type parcel struct {
	key, payload []byte
	deadline     int64
}

// pack copies keys out of the node.
func (n *Node) pack(keys [][]byte) (parcels []parcel) {
	c, settings := n.e.System(0), storage.Settings(n.e)
	for _, key := range keys {
		var entry keyspace.Entry
		if c.Find(&entry, key, engine.Quietly); entry.Found() {
			item := entry.Item()
			parcels = append(parcels, parcel{key, persistence.Dump(settings, item.Bytes, item.Value), item.Deadline})
		}
		n.e.Data.Release()
	}
	return parcels
}

// discard removes the parcels' keys from the node.
func (n *Node) discard(parcels []parcel) error {
	for _, p := range parcels {
		remove(n.e.System(0), p.key)
		n.e.Data.Release()
	}
	return nil
}

// unpack puts keys into the node. One that fails does not stop the rest.
func (n *Node) unpack(parcels []parcel) (failure error) {
	c, settings := n.e.System(0), storage.Settings(n.e)
	for _, p := range parcels {
		text, value, err := persistence.Restore(settings, p.payload)
		if err != nil {
			failure = err
			continue
		}
		var entry keyspace.Entry
		c.DB.Find(&entry, p.key)
		entry.Put(keyspace.Item{Bytes: text, Value: value, Deadline: p.deadline})
		c.Changed(p.key, engine.Event{Class: config.EventGeneric, Name: "restore"}.Replacing(nil))
		c.Propagate("RESTORE").Bytes(p.key).Int(p.deadline).Bytes(p.payload).Text("REPLACE").Text("ABSTTL")
		n.e.Data.Release()
	}
	return failure
}
