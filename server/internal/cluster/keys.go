package cluster

import (
	"bytes"
	"cmp"

	"github.com/google/btree"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A keyIndex has a node's keys by slot. The keyspace knows nothing of slots, so the index is
// built when a slot's keys are first asked for, and writes pay for it only from then to the next flush.
type keyIndex struct {
	keys   *btree.BTreeG[slotKey]
	counts [Slots]int
}

type slotKey struct {
	slot int
	key  string
}

func (x *keyIndex) note(key []byte, exists bool) {
	item := slotKey{Slot(key), string(key)}
	if !exists {
		if _, had := x.keys.Delete(item); had {
			x.counts[item.slot]--
		}
	} else if _, had := x.keys.ReplaceOrInsert(item); !had {
		x.counts[item.slot]++
	}
}

func (n *Node) keyIndex() *keyIndex {
	db := n.e.Data.DB(0)
	if n.sorted != nil && n.sorted.keys.Len() == db.Len() {
		return n.sorted
	}
	x := &keyIndex{keys: btree.NewG(32, func(a, b slotKey) bool { return cmp.Or(a.slot-b.slot, cmp.Compare(a.key, b.key)) < 0 })}
	for key := range db.Keys() {
		x.note(key, true)
	}
	n.sorted = x
	n.e.Hooks.Touched.Set(hookName, func(c *engine.Call, key []byte) { x.note(key, db.Record(key).Found()) })
	n.e.Hooks.Flushed.Set(hookName, func(int) {
		n.sorted = nil
		n.e.Hooks.Touched.Unset(hookName)
	})
	return x
}

// CountKeys counts the node's keys in a slot, including expired ones that have not been removed.
func (n *Node) CountKeys(slot int) int { return n.keyIndex().counts[slot] }

// Keys lists at most limit of them.
func (n *Node) Keys(slot, limit int) (keys []string) {
	n.keyIndex().keys.AscendRange(slotKey{slot: slot}, slotKey{slot: slot + 1}, func(item slotKey) bool {
		if len(keys) < limit {
			keys = append(keys, item.key)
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
		c.As("DEL").Bytes(key)
		c.Changed(key, engine.Deleted)
	}
}

// Forsake has the node remove what it still holds of a slot that another shard has taken. It needs no lock.
func (n *Node) Forsake(slot int) {
	n.post(0, func() {
		if l := n.Topology.Layout(); l.Owner(slot) != n.Shard && l.Leads(n) {
			for _, key := range n.Keys(slot, n.CountKeys(slot)) {
				remove(n.e.System(0), []byte(key))
			}
		}
	})
}
