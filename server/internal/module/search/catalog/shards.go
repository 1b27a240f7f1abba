package catalog

// In a cluster, a query runs on one node, over a second Index that holds the documents of every shard. That is kept up to
// date from the shards' journals, and reads their keys from snapshots, so no shard's lock is held while the query runs.

import (
	"iter"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
)

// A Part is what one shard has for an index at one instant. It needs no lock.
type Part struct {
	data    *keyspace.Snapshot
	journal journal
	of      *Index // only to compare: it is another after a restore
}

// PartOf takes a shard's Part. That keeps a temporary index there, as any use does.
func PartOf(c *engine.Call, name []byte) (Part, error) {
	ix, err := Lookup(c, name)
	if err == nil && ix.unscanned {
		err = ix.Ready(c)
	}
	if err != nil {
		return Part{}, err
	}
	ix.renew(c.Now)
	return Part{c.Engine.Data.Snapshot(), journal{pages: ix.journal.records(nil)}, ix}, nil
}

// A whole is an index's documents on all shards, as far as it has read each one's journal.
type whole struct {
	Index
	read []Part // without their data
}

// Across runs a handler with an index, and FindKey, standing for the parts of all shards.
func Across(c *engine.Call, name []byte, parts []Part, run func(*engine.Call) error) error {
	ix, err := Lookup(c, name)
	if err != nil {
		return err
	}
	k := ix.catalog
	defer func() { k.shards = nil }()
	for _, part := range parts {
		keys := keyspace.New(c.Config.Seed, c.Env.Rand, persistence.TypesOf(c.Engine.Commands.Types))
		keys.Restore(part.data)
		k.shards = append(k.shards, keys)
	}
	if err := ix.catchUp(c, parts); err != nil {
		ix.whole = nil
		return err
	}
	exchange := func(a, b *Index) {
		a.Data, a.deadlines, a.Failures, a.FieldFailures, b.Data, b.deadlines, b.Failures, b.FieldFailures =
			b.Data, b.deadlines, b.Failures, b.FieldFailures, a.Data, a.deadlines, a.Failures, a.FieldFailures
	}
	exchange(ix, &ix.whole.Index)
	defer exchange(ix, &ix.whole.Index)
	return run(c)
}

// catchUp reads the keys that have changed on any shard. If a journal has been rewritten or replaced, that is all of them.
// Another client's query may have overtaken this one, and then the same keys are read to go back.
func (ix *Index) catchUp(c *engine.Call, parts []Part) error {
	continues := ix.whole != nil && ix.whole.Data != nil && len(ix.whole.read) == len(parts)
	for i := 0; continues && i < len(parts); i++ {
		continues = parts[i].journal.continues(&ix.whole.read[i].journal) || parts[i].precedes(&ix.whole.read[i])
	}
	if !continues {
		ix.whole = &whole{Index{Data: index.New(c.Config.Seed), catalog: ix.catalog}, make([]Part, len(parts))}
	}
	w := ix.whole
	w.Schema, w.reader = ix.Schema, ix.reader
	for i, part := range parts {
		earlier, later := &w.read[i].journal, &part.journal
		if part.precedes(&w.read[i]) {
			earlier, later = later, earlier
		}
		var listed map[string]int // the shard's documents, once that matters
		for what, key := range later.since(earlier) {
			var entry keyspace.Entry
			FindKey(c, &entry, key)
			// A key that SKIPINITIALSCAN left out is in the journal once it is renamed, or written by a later one.
			if listed == nil && ix.Schema.SkipInitialScan && (what == renamedTo || later != &part.journal) {
				_, listed = part.journal.replay()
			}
			if _, found := listed[string(key)]; listed != nil && !found && holds(ix.catalog.shards[i], key) {
				entry = keyspace.Entry{Key: key}
			}
			if err := w.putEntry(c, &entry); err != nil {
				return err
			}
		}
		w.read[i] = Part{journal: part.journal, of: part.of}
	}
	return nil
}

func holds(shard *keyspace.Keyspace, key []byte) bool {
	var entry keyspace.Entry
	shard.DB(0).Find(&entry, key)
	return entry.Found()
}

func (p *Part) precedes(other *Part) bool {
	return p.of == other.of && other.journal.continues(&p.journal)
}

// FindKey finds a document's key, expired or not, and lets go of any that was found before. That is no use of the key.
func FindKey(c *engine.Call, entry *keyspace.Entry, key []byte) {
	shards := Of(c.Engine).shards
	if shards == nil {
		shards = []*keyspace.Keyspace{c.Engine.Data}
	}
	for _, keys := range shards {
		keys.Release()
		if keys.DB(0).Find(entry, key); entry.Found() {
			return
		}
	}
}

// UseKey is FindKey for a read that counts as a use of the key, which it cannot in another shard's snapshot.
func UseKey(c *engine.Call, entry *keyspace.Entry, key []byte) {
	if Of(c.Engine).shards != nil {
		FindKey(c, entry, key)
		return
	}
	defer c.Use(c.Use(0))
	c.Engine.Data.Release()
	c.Find(entry, key, engine.ToRead)
}

// continues reports whether j is an earlier journal and then perhaps more.
func (j *journal) continues(earlier *journal) bool {
	last := len(earlier.pages) - 1
	return last < len(j.pages) && &j.pages[last][0] == &earlier.pages[last][0] && len(j.pages[last]) >= len(earlier.pages[last])
}

// since returns the entries that follow an earlier journal's, which may be empty.
func (j *journal) since(earlier *journal) iter.Seq2[change, []byte] {
	return func(yield func(change, []byte) bool) {
		for i := max(len(earlier.pages)-1, 0); i < len(j.pages); i++ {
			page := j.pages[i][1:]
			if i < len(earlier.pages) {
				page = j.pages[i][len(earlier.pages[i]):]
			}
			for len(page) > 0 {
				what, key, rest := cutEntry(page)
				if page = rest; !yield(what, key) {
					return
				}
			}
		}
	}
}
