package catalog

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/engine"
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

// Loaded is for engine.Observer. It has nothing to do, since State.Install has come first.
func (k *Catalog) Loaded(*engine.Call) {}
