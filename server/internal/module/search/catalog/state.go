package catalog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// State is the indexes as an engine.State.
type State struct{}

// Codec is for engine.State.
func (State) Codec() *persistence.StateCodec { return &codec }

// Clear is for engine.State.
func (State) Clear() [][]byte { return nil }

// Command is for engine.State.
func (State) Command(record []byte) [][]byte { return commandOf(record) }

// Records is for engine.State. It takes time only for the definitions that have changed, and for each page of a journal.
func (State) Records(e *engine.Engine) (all [][]byte) {
	k := catalogs.Peek(e)
	if k == nil {
		return nil
	}
	for _, ix := range k.indexes {
		if all = append(all, ix.definitionRecords()...); !ix.unscanned {
			all = ix.journal.records(all)
		}
	}
	return all
}

func (ix *Index) definitionRecords() [][]byte {
	if ix.records == nil {
		ix.records = definition{ix.Schema, ix.aliases}.records()
	}
	return ix.records
}

// Install is for engine.State. The keys are about to be replaced, or else the records are the engine's own.
func (State) Install(e *engine.Engine, records [][]byte, mode engine.InstallMode) error {
	if len(records) == 0 && catalogs.Peek(e) == nil {
		return nil
	}
	k := Of(e)
	var indexes []*Index
	names := map[string]bool{}
	for _, r := range splitRecords(records) {
		ix, err := k.revive(&r)
		if err != nil {
			return err
		}
		if names[ix.Schema.Name] || mode == engine.Append && k.Named(r.name) != nil {
			return fmt.Errorf("the index %q is defined twice", r.name)
		}
		indexes, names[ix.Schema.Name] = append(indexes, ix), true
	}
	if mode == engine.Replace || mode == engine.Restart {
		k.clear()
	}
	for _, ix := range slices.Clone(k.indexes) {
		if ix.forget(); names[ix.Schema.Name] {
			k.remove(ix)
		}
	}
	for _, ix := range indexes {
		k.add(ix)
	}
	k.rearranged()
	return nil
}

// revive makes the index that some records describe. If the catalog has one that has not changed since, the new one
// shares its data, so a test that only reads pays nothing for a restore.
func (k *Catalog) revive(r *recorded) (*Index, error) {
	now := k.engine.Clock.Time().UnixMilli()
	if old := k.Named(r.name); old != nil && old.journal.same(&r.journal) && slices.EqualFunc(old.definitionRecords(), r.commands, bytes.Equal) {
		ix := *old
		ix.Usage = Usage{Failures: old.Failures, FieldFailures: old.FieldFailures}
		ix.renew(now)
		return &ix, nil
	}
	d, err := r.definition()
	if err != nil {
		return nil, err
	}
	ix, err := k.newIndex(d.schema, now)
	ix.aliases, ix.records, ix.journal, ix.unscanned = d.aliases, r.commands, r.journal, r.journal.pages == nil
	return ix, err
}
