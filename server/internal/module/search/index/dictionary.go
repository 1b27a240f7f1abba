package index

import (
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes/table"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
)

// A Term is a word, a stem, a tag or the like, with the documents that hold it. It is valid until the index changes.
type Term struct {
	postings
	name  table.Ref
	docs  uint32 // not counting removed ones
	draft uint32 // its place in draft.hits, if that hit names it back
	owner uint16 // its dictionary's place in Index.dictionaries

	// Stemming is slow, so a word remembers its stem in the language in which it was last met.
	stemmed  bool
	language text.Language
	stem     termID // its own, if it has no other
}

// Docs counts the documents that hold the term.
func (t *Term) Docs() int { return int(t.docs) }

// Reader returns a reader that stands before the term's first document.
func (t *Term) Reader() Reader { return t.reader() }

// A termID is a place in Index.terms.
type termID uint32

// A Dictionary holds the terms of all text fields, or the tags of one field. A nil one is empty.
type Dictionary struct {
	index  *Index
	number uint16
	names  *table.Table // to termID; nothing is removed until the index is compacted, so references hold
	live   int

	// Few queries need the terms in order, so these are left to those that do. They have the terms before listed.
	settled, recent lexicon
	listed          termID
}

// Len counts the terms that some document holds.
func (d *Dictionary) Len() int {
	if d == nil {
		return 0
	}
	return d.live
}

// Find returns a term, or nil if no document holds it.
func (d *Dictionary) Find(name []byte) *Term {
	if d == nil {
		return nil
	}
	id, found := d.names.Get(name)
	if !found {
		return nil
	}
	if t := d.index.term(termID(binary.LittleEndian.Uint32(id))); t.docs > 0 {
		return t
	}
	return nil
}

// intern finds or adds a term.
func (d *Dictionary) intern(name []byte) termID {
	at, value := d.names.Find(name)
	if at.Found() {
		return termID(binary.LittleEndian.Uint32(value))
	}
	id := termID(d.index.terms.len)
	d.index.draft.meter.Take(termSize + len(name))
	binary.LittleEndian.PutUint32(d.names.Resize(&at, name, 4, 0), uint32(id))
	d.index.terms.add(Term{name: at.Ref(), owner: d.number})
	return id
}

func (d *Dictionary) size() int { return d.names.Size() + d.settled.size() + d.recent.size() }
