// Package index holds what search knows of a set of documents: their keys, terms, tags, numbers, points and sort values.
//
// Documents are numbered as they come, and every structure lists them in that order, so adding one only appends.
// Removing one clears its bit in the live set and corrects the counts, so that scores never count it. Its entries
// stay until the removed documents outweigh the others. Then compaction drops them all and closes up the numbers.
//
// An Index knows no clock, and is not safe for concurrent use: even a query may sort what writes have appended.
package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"

	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// An Index is the documents of one schema. The bytes that its methods return are valid until it next changes.
type Index struct {
	seed     uint64
	keys     *table.Table // to DocID
	docs     pages[doc]   // by DocID; the first is unused
	measures []Measures   // likewise
	live     Set
	records  []byte

	terms        pages[Term]
	dictionaries []*Dictionary // textTerms, missingFields and then each field's tags
	fields       []fieldIndex  // by schema.Field.Index, as far as any document has had a value
	sorts        []sortColumn  // by schema.Field.SortSlot, likewise

	added       int64
	length      int64 // the sum over the live documents
	postings    int64 // likewise
	weight      int64 // likewise
	deadWeight  int64
	draft       draft
	attachments []Attachment
}

// The dictionaries that every index has. A term of missingFields is a field's name.
const (
	textTerms = iota
	missingFields
)

// A doc's record lies in Index.records and ends where the next one starts. It has the payload's length plus one, or 0
// for none; the payload; the sort texts, each after its length; and from offset terms, its termIDs. Numbers are varints.
type doc struct {
	record, terms int
	key           table.Ref
	weight        uint32 // roughly, the bytes that it takes in all structures
}

// Measures are what scorers need of a document.
type Measures struct {
	Score        float32
	Length       uint32 // its tokens, each counted by its field's weight
	MaxFrequency uint32 // of any of its terms
}

type fieldIndex struct {
	tags       *Dictionary
	column     *Column
	attachment Attachment
}

// A sortColumn's slices are by DocID, and each goes as far as the last document that has a value in it.
type sortColumn struct {
	numbers []float64 // NaN for none
	texts   []int     // offsets from the start of the document's record, 0 for none, or sortsAsNull
}

const sortsAsNull = -1

// An Attachment is the index of a field that lies in another package, and follows the documents' numbers.
type Attachment interface {
	// Remove forgets a document, if it is there.
	Remove(DocID)
	// Renumber gives each document d the number numbers[d]. Their order stays the same.
	Renumber(numbers []DocID)
	// Size is the number of bytes held.
	Size() int
}

// New returns an empty index whose hash tables follow seed.
func New(seed uint64) *Index {
	x := &Index{seed: seed, keys: table.New(seed), measures: make([]Measures, 1)}
	x.docs.add(doc{})
	x.newDictionary()
	x.newDictionary()
	return x
}

func (x *Index) newDictionary() *Dictionary {
	d := &Dictionary{index: x, number: uint16(len(x.dictionaries)), names: table.New(x.seed)}
	x.dictionaries = append(x.dictionaries, d)
	return d
}

func (x *Index) term(id termID) *Term { return x.terms.at(int(id)) }

func (x *Index) doc(id DocID) *doc { return x.docs.at(int(id)) }

func (x *Index) field(f *schema.Field) fieldIndex {
	if f.Index >= len(x.fields) {
		return fieldIndex{}
	}
	return x.fields[f.Index]
}

func (x *Index) editField(f *schema.Field) *fieldIndex {
	for f.Index >= len(x.fields) {
		x.fields = append(x.fields, fieldIndex{})
	}
	return &x.fields[f.Index]
}

// Attach gives a field that has none an Attachment.
func (x *Index) Attach(f *schema.Field, a Attachment) {
	x.editField(f).attachment, x.attachments = a, append(x.attachments, a)
}

// Attachment returns what was attached to a field, or nil.
func (x *Index) Attachment(f *schema.Field) Attachment { return x.field(f).attachment }

// Seed is what the index was made with.
func (x *Index) Seed() uint64 { return x.seed }

// Len counts the documents.
func (x *Index) Len() int { return x.keys.Len() }

// Limit is above the number of every document, present or removed.
func (x *Index) Limit() DocID { return DocID(x.docs.len) }

// Live is the set of the documents. It must not be changed.
func (x *Index) Live() Set { return x.live }

// All yields each document's number and key, in order.
func (x *Index) All() iter.Seq2[DocID, []byte] {
	return func(yield func(DocID, []byte) bool) {
		for id := x.live.Seek(1); id != End && yield(id, x.Key(id)); {
			id = x.live.Seek(id + 1)
		}
	}
}

// Lookup returns the number of a key's document, or 0.
func (x *Index) Lookup(key []byte) DocID {
	if id, found := x.keys.Get(key); found {
		return DocID(binary.LittleEndian.Uint32(id))
	}
	return 0
}

// Key returns a document's key.
func (x *Index) Key(id DocID) []byte {
	key, _ := x.keys.Entry(x.doc(id).key)
	return key
}

// Measures returns what scorers need of a document.
func (x *Index) Measures(id DocID) Measures { return x.measures[id] }

// AverageLength is the mean of the documents' Measures.Length.
func (x *Index) AverageLength() float64 { return float64(x.length) / float64(max(x.Len(), 1)) }

// Payload returns a document's payload, or nil.
func (x *Index) Payload(id DocID) []byte {
	n, at := uvarint(x.records, x.doc(id).record)
	if n == 0 {
		return nil
	}
	return x.records[at : at+int(n)-1]
}

// SortValue returns what a document has for a sortable field.
func (x *Index) SortValue(id DocID, f *schema.Field) document.SortValue {
	if f.SortSlot >= len(x.sorts) {
		return document.SortValue{}
	}
	switch c := &x.sorts[f.SortSlot]; {
	case int(id) < len(c.numbers) && !math.IsNaN(c.numbers[id]):
		return document.SortValue{Kind: document.SortNumber, Number: c.numbers[id]}
	case int(id) < len(c.texts) && c.texts[id] == sortsAsNull:
		return document.SortValue{Kind: document.SortNull}
	case int(id) < len(c.texts) && c.texts[id] != 0:
		n, at := uvarint(x.records, x.doc(id).record+c.texts[id])
		return document.SortValue{Kind: document.SortText, Text: x.records[at : at+int(n)]}
	}
	return document.SortValue{}
}

// Terms returns the terms of all text fields.
func (x *Index) Terms() *Dictionary { return x.dictionaries[textTerms] }

// Tags returns the tags of a field.
func (x *Index) Tags(f *schema.Field) *Dictionary { return x.field(f).tags }

// Column returns the numbers of a numeric field, or the geohashes of a geo field.
func (x *Index) Column(f *schema.Field) *Column { return x.field(f).column }

// Missing returns the documents that lack an INDEXMISSING field, or nil if none does.
func (x *Index) Missing(f *schema.Field) *Term {
	return x.dictionaries[missingFields].Find(nocopy.Bytes(f.Name))
}

// Remove removes a key's document, and reports whether it had one.
func (x *Index) Remove(key []byte) bool {
	id := x.unname(key)
	if id != 0 {
		x.retire(id)
	}
	return id != 0
}

// Rename gives a document another key, in place of any that has it, and reports whether there was one.
// It keeps its place in the order.
func (x *Index) Rename(from, to []byte) bool {
	if x.Lookup(from) == 0 {
		return false
	}
	if !bytes.Equal(from, to) {
		x.Remove(to)
		id := x.unname(from)
		x.doc(id).key = x.name(to, id)
	}
	return true
}

// name gives a key a document's number.
func (x *Index) name(key []byte, id DocID) table.Ref {
	at, _ := x.keys.Find(key)
	binary.LittleEndian.PutUint32(x.keys.Resize(&at, key, 4, 0), uint32(id))
	return at.Ref()
}

// unname forgets a key, and returns the number that it had, or 0.
func (x *Index) unname(key []byte) DocID {
	at, value := x.keys.Find(key)
	if !at.Found() {
		return 0
	}
	id := DocID(binary.LittleEndian.Uint32(value))
	x.keys.Remove(at)
	x.keys.Compact(func(_, to table.Pos) {
		_, value := x.keys.At(to)
		x.doc(DocID(binary.LittleEndian.Uint32(value))).key = to.Ref()
	})
	return id
}

// retire takes a document out of every count, and may compact the index.
func (x *Index) retire(id DocID) {
	d := x.doc(id)
	for at, end := d.terms, x.recordEnd(id); at < end; {
		var term uint64
		term, at = uvarint(x.records, at)
		t := x.term(termID(term))
		if t.docs--; t.docs == 0 {
			x.dictionaries[t.owner].live--
		}
		x.postings--
	}
	x.live.remove(id)
	x.length -= int64(x.measures[id].Length)
	x.weight -= int64(d.weight)
	x.deadWeight += int64(d.weight)
	for _, a := range x.attachments {
		a.Remove(id)
	}
	if x.deadWeight > x.weight+compactionSlack {
		x.compact()
	}
}

func (x *Index) recordEnd(id DocID) int {
	if id+1 == x.Limit() {
		return len(x.records)
	}
	return x.doc(id + 1).record
}
