package catalog

import (
	"bytes"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/shape"
	"github.com/understudy-db/understudy/server/internal/module/search/vector"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// An Index is a definition, and the documents that it covers.
type Index struct {
	Schema *schema.Schema
	// Data is set by Ready. After any write it may be another one, or nil.
	Data *index.Index
	// Dropped is set once the index is no longer in its catalog.
	Dropped bool
	Usage

	catalog *Catalog
	aliases []string
	records [][]byte // the definition as records of the state, or nil if that has changed
	reader  *document.Reader

	journal   journal
	compacted int  // the journal's entries when it was last rewritten
	unscanned bool // the journal says nothing: every key must be looked at
	deadlines *deadlines
	deadline  int64  // of a temporary index
	routed    uint64 // see router.round
	whole     *whole // in a cluster
}

// Usage is what FT.INFO reports of an index's life so far.
type Usage struct {
	Uses     int64
	Dialects uint8 // bit n is set once a query has had dialect n
	Cursors  []*Cursor
	// Scanning is the time spent on keys that were there before the index. Single writes are not timed.
	Scanning      time.Duration
	Failures      Failures
	FieldFailures map[*schema.Field]Failures
}

// Failures are the documents that could not be indexed.
type Failures struct {
	Count     int64
	Last, Key string
}

// UseDialect notes a query's dialect.
func (ix *Index) UseDialect(dialect int) { ix.Dialects |= 1 << dialect }

// Overhead is the memory that following the keys takes, apart from Data.
func (ix *Index) Overhead() (bytes int) {
	for _, page := range ix.journal.pages {
		bytes += cap(page)
	}
	if ix.deadlines != nil {
		bytes += ix.deadlines.ahead.Size() + ix.deadlines.behind.Size()
	}
	for _, f := range ix.FieldFailures {
		bytes += len(f.Key) + len(f.Last)
	}
	return bytes + len(ix.Failures.Key)
}

// Redefined must follow each change to the Schema.
func (ix *Index) Redefined() { ix.records = nil }

// Ready makes Data hold exactly the documents that there are at the call's time. The call must hold no key's value.
func (ix *Index) Ready(c *engine.Call) error {
	if ix.Data == nil {
		if err := ix.build(c); err != nil {
			return err
		}
	}
	for ix.deadlines != nil {
		key, due := ix.deadlines.due(c.Cutoff())
		if !due {
			break
		}
		var entry keyspace.Entry
		if key = bytes.Clone(key); ix.catalog.shards == nil {
			ix.changed(c, key)
		} else {
			FindKey(c, &entry, key)
			_ = ix.putEntry(c, &entry) // a refusal shows in Data
		}
		if c.Engine.Data.Release(); ix.Data == nil {
			return engine.ErrOverBudget
		}
	}
	return nil
}

// forget discards all that the index knows of the keys.
func (ix *Index) forget() {
	ix.Data, ix.deadlines, ix.journal, ix.unscanned = nil, nil, journal{}, true
}

func (ix *Index) build(c *engine.Call) error {
	ix.Data, ix.deadlines, ix.Failures, ix.FieldFailures = index.New(c.Config.Seed), nil, Failures{}, nil
	if ix.unscanned {
		return ix.Rescan(c)
	}
	keys := ix.journal.keys()
	ix.compacted, ix.journal.entries = len(keys), len(keys)
	for _, key := range keys {
		var entry keyspace.Entry
		c.Engine.Data.DB(0).Find(&entry, nocopy.Bytes(key))
		if err := ix.putEntry(c, &entry); err != nil {
			return err
		}
		c.Engine.Data.Release()
	}
	return nil
}

// Rescan reads every key that the index covers, as after a change to its definition.
func (ix *Index) Rescan(c *engine.Call) error {
	if ix.Data == nil {
		ix.forget()
		return ix.build(c)
	}
	began := time.Now()
	defer func() { ix.Scanning += time.Since(began) }()
	ix.unscanned = false
	for key, item := range c.Engine.Data.DB(0).Items() {
		if item.Value == nil || !ix.Schema.Covers(nocopy.String(key)) {
			continue
		}
		if err := ix.put(c, key, item.Value, item.Deadline); err != nil {
			ix.forget()
			return err
		}
		if item.Value.Type() == ix.valueType() {
			ix.note(written, key)
		}
	}
	return nil
}

func (ix *Index) putEntry(c *engine.Call, entry *keyspace.Entry) error {
	if entry.Type() != ix.valueType() {
		return ix.put(c, entry.Key, nil, 0)
	}
	return ix.put(c, entry.Key, entry.Value(), entry.Deadline())
}

// put gives Data a key's document, or takes away the one that it had. The value may be nil. If there is no memory for
// the document, Data is dropped: the write that led here has been made, and an index must not answer without it.
func (ix *Index) put(c *engine.Call, key []byte, v datatypes.Value, deadline int64) error {
	r, m, cutoff := ix.reader, &ix.catalog.meter, c.Cutoff()
	defer r.Close()
	m.Begin(c)
	var doc *document.Document
	typed := r.Open(key, v, cutoff, m)
	if typed {
		m.Take(entryCost + 2*len(key)) // in the journal, and among the deadlines or failures
	}
	switch {
	case !typed:
	case deadline != 0 && deadline < cutoff:
		r.Lapsed = deadline
	case r.Passes():
		var failure *document.Failure
		if doc, failure = r.Read(); failure != nil && !m.Refused() {
			ix.fail(key, failure)
		}
	}
	if doc == nil {
		ix.Data.Remove(key)
	} else {
		ix.add(doc)
	}
	if err := m.End(); err != nil {
		ix.Data, ix.deadlines = nil, nil
		return err
	}
	if typed && deadline >= cutoff && (r.Next == 0 || deadline < r.Next) {
		r.Next = deadline
	}
	if ix.deadlines == nil && r.Next|r.Lapsed != 0 {
		ix.deadlines = newDeadlines(c.Config.Seed)
	}
	if ix.deadlines != nil {
		ix.deadlines.set(key, r.Next, r.Lapsed)
	}
	return nil
}

func (ix *Index) add(doc *document.Document) {
	id := ix.Data.Add(ix.Schema, doc, &ix.catalog.rules)
	for i, f := range ix.Schema.Fields {
		switch v := &doc.Values[i]; {
		case len(v.Texts) == 0 || f.NoIndex || doc.Meter.Refused():
		case f.Type == schema.Vector:
			vector.Add(ix.Data, f, id, v.Texts, doc.Meter)
		case f.Type == schema.GeoShape && doc.Meter.Take(shape.Cost(v.Texts[0])):
			// As in Redis, a bad shape is a failure that leaves the document in the index, less any later shapes and vectors.
			if err := shape.Add(ix.Data, f, id, v.Texts[0]); err != nil {
				ix.fail(doc.Key, &document.Failure{Field: f, Err: err})
				return
			}
		}
	}
}

func (ix *Index) fail(key []byte, failure *document.Failure) {
	ix.Failures = Failures{ix.Failures.Count + 1, failure.Err.Error(), string(key)}
	ix.catalog.meter.Take(len(ix.Failures.Last)) // which may quote a whole value
	if failure.Field == nil {
		return
	}
	if ix.FieldFailures == nil {
		ix.FieldFailures = map[*schema.Field]Failures{}
	}
	ix.FieldFailures[failure.Field] = Failures{ix.FieldFailures[failure.Field].Count + 1, ix.Failures.Last, ix.Failures.Key}
}

func (ix *Index) valueType() *datatypes.Type {
	if ix.Schema.JSON {
		return json.Type
	}
	return hash.Type
}
