package index

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/table"
)

// compactionSlack is the weight of removed documents that is never worth a compaction.
const compactionSlack = 64 << 10

// noTerm is the new number of a term that is dropped.
const noTerm termID = math.MaxUint32

// compact drops all that is left of removed documents, and closes up the numbers of documents and of terms.
// It takes time in proportion to the index, which the removals since the last one have paid for.
func (x *Index) compact() {
	numbers, next := make([]DocID, x.Limit()), DocID(1)
	for id := x.live.Seek(1); id != End; id = x.live.Seek(id + 1) {
		numbers[id] = next
		next++
	}
	x.compactDocs(numbers, int(next), x.compactTerms(numbers))
	x.measures = closeUp(x.measures, numbers)
	for _, f := range x.fields {
		if f.column != nil {
			f.column.renumber(numbers)
		}
	}
	for i, c := range x.sorts {
		x.sorts[i] = sortColumn{closeUp(c.numbers, numbers), closeUp(c.texts, numbers)}
	}
	for _, a := range x.attachments {
		a.Renumber(numbers)
	}
	x.deadWeight = 0
}

// closeUp returns a list by DocID without its removed documents.
func closeUp[T any](values []T, numbers []DocID) []T {
	kept := values[:0]
	for id, value := range values {
		if id == 0 || numbers[id] != 0 {
			kept = append(kept, value)
		}
	}
	return slices.Clone(kept)
}

// compactTerms returns the terms' new numbers.
func (x *Index) compactTerms(numbers []DocID) []termID {
	names := make([]*table.Table, len(x.dictionaries))
	for i, d := range x.dictionaries {
		names[i], d.names = d.names, table.New(x.seed)
		d.settled, d.recent, d.listed = lexicon{}, lexicon{}, 0
	}
	var terms pages[Term]
	ids := make([]termID, x.terms.len)
	for old := range ids {
		t := *x.terms.at(old)
		if t.docs == 0 {
			ids[old] = noTerm
			continue
		}
		ids[old] = termID(terms.len)
		name, _ := names[t.owner].Entry(t.name)
		to := x.dictionaries[t.owner].names
		at, _ := to.Find(name)
		binary.LittleEndian.PutUint32(to.Resize(&at, name, 4, 0), uint32(terms.len))
		t.name = at.Ref()
		t.renumber(numbers)
		terms.add(t)
	}
	for i := range terms.len {
		if t := terms.at(i); t.stemmed {
			t.stem = ids[t.stem]
			t.stemmed = t.stem != noTerm
		}
	}
	x.terms = terms
	return ids
}

func (x *Index) compactDocs(numbers []DocID, limit int, termIDs []termID) {
	size := 0
	for id := x.live.Seek(1); id != End; id = x.live.Seek(id + 1) {
		size += x.recordEnd(id) - x.doc(id).record
	}
	var docs pages[doc]
	docs.add(doc{})
	records, live := make([]byte, 0, size), make(Set, limit/64+1)
	var key []byte
	for id := x.live.Seek(1); id != End; id = x.live.Seek(id + 1) {
		d, start := *x.doc(id), len(records)
		records = append(records, x.records[d.record:d.terms]...)
		at, end := d.terms, x.recordEnd(id)
		d.record, d.terms = start, len(records)
		for at < end {
			var term uint64
			term, at = uvarint(x.records, at)
			records = binary.AppendUvarint(records, uint64(termIDs[term]))
		}
		key = append(key[:0], x.Key(id)...)
		d.key = x.name(key, numbers[id])
		docs.add(d)
		live.Add(numbers[id])
	}
	x.docs, x.records, x.live = docs, records, live
}
