package catalog

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// KeyChanged is for engine.Observer.
func (k *Catalog) KeyChanged(c *engine.Call, key []byte) {
	if c.Index != 0 {
		return
	}
	from, to := renaming(c)
	for _, ix := range k.router.covering(key) {
		switch {
		case from == nil || !ix.Schema.Covers(nocopy.String(from)) || !ix.Schema.Covers(nocopy.String(to)):
			ix.changed(c, key)
		case bytes.Equal(key, to):
			ix.renamed(c, from, to)
		}
	}
}

// IgnoreUnchanged is for engine.ValueObserver. Indexing a document again would move it last among ties.
func (*Catalog) IgnoreUnchanged() {}

// renaming returns the keys of a RENAME. Within an index it keeps a document's place in the order.
func renaming(c *engine.Call) (from, to []byte) {
	if c.Command == nil || c.Command.Name != "rename" && c.Command.Name != "renamenx" {
		return nil, nil
	}
	return c.Args.All()[1], c.Args.All()[2]
}

// Flushed is for engine.Observer. As in Redis, flushing any database drops every index.
func (k *Catalog) Flushed(*engine.Call, int) {
	k.clear()
	k.rearranged()
}

// Swapped is for engine.Observer.
func (k *Catalog) Swapped(_ *engine.Call, a, b int) {
	if a != b && (a == 0 || b == 0) {
		for _, ix := range k.indexes {
			ix.forget()
		}
	}
}

// Loaded is for engine.Observer; State.Install has come first. An index from a file has no journal, and is built
// now, so that the documents that are written next come after those that were loaded.
func (k *Catalog) Loaded(c *engine.Call) {
	for _, ix := range k.indexes {
		if ix.unscanned {
			_ = ix.Ready(c) // without the memory, it is left to the next query, which reports that
		}
	}
}

// changed follows a change to a key that the index covers.
func (ix *Index) changed(c *engine.Call, key []byte) {
	if ix.unscanned {
		return
	}
	var entry keyspace.Entry
	c.Engine.Data.DB(0).Find(&entry, key)
	what := written
	if entry.Type() != ix.valueType() {
		if what = removed; ix.Data != nil && ix.Data.Lookup(key) == 0 && ix.deadlines == nil {
			return
		}
	}
	if ix.Data != nil {
		if ix.putEntry(c, &entry) != nil {
			c.Engine.Log.Warningf("The index %.200q has no room within memory-budget, and will be built again at its next use", ix.Schema.Name)
		} else if what == written { // which has paid for its entry
			ix.note(what, key)
			return
		}
	}
	if ix.affords(c, key) {
		ix.note(what, key)
	}
}

// affords asks for the memory of a journal's entry. Without it, the index forgets its keys.
func (ix *Index) affords(c *engine.Call, key []byte) bool {
	if c.ReserveDerived(entryCost+len(key)) != nil {
		ix.forget()
	}
	return !ix.unscanned
}

// renamed follows a RENAME between two keys that the index covers.
func (ix *Index) renamed(c *engine.Call, from, to []byte) {
	if ix.unscanned {
		return
	}
	if ix.reader.FiltersByKey() {
		ix.changed(c, from)
		ix.changed(c, to)
		return
	}
	if !ix.affords(c, from) || !ix.affords(c, to) {
		return
	}
	if ix.Data != nil && !ix.Data.Rename(from, to) {
		ix.Data.Remove(to)
	}
	if ix.deadlines != nil {
		ix.deadlines.move(from, to)
	}
	ix.journal.add(renamedFrom, from)
	ix.note(renamedTo, to)
}

// note adds to the journal, and rewrites that once most of it is out of date.
func (ix *Index) note(what change, key []byte) {
	const slack = 1024
	if ix.journal.add(what, key); ix.journal.entries <= 2*ix.compacted+slack {
		return
	}
	var next journal
	if ix.Data == nil || ix.deadlines != nil && ix.deadlines.behind.Len() > 0 { // Data lacks some of the keys
		for _, key := range ix.journal.keys() {
			next.add(written, nocopy.Bytes(key))
		}
	} else {
		for _, key := range ix.Data.All() {
			next.add(written, key)
		}
	}
	ix.journal, ix.compacted = next, next.entries
}
