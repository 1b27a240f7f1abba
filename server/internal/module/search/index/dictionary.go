package index

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"sort"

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
//
// Few queries need the terms in order, so writes only append to recent, and a query sorts what they added.
// It merges recent into settled only when that has grown, so that one new term does not cost O(terms).
type Dictionary struct {
	index   *Index
	number  uint16
	names   *table.Table // to termID; nothing is removed until the index is compacted, so references hold
	live    int
	settled []termID
	recent  []termID
	ordered int // how much of recent is in order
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
	id := termID(len(d.index.terms))
	binary.LittleEndian.PutUint32(d.names.Resize(&at, name, 4, 0), uint32(id))
	d.index.terms = append(d.index.terms, Term{name: at.Ref(), owner: d.number})
	d.recent = append(d.recent, id)
	return id
}

func (d *Dictionary) name(id termID) []byte {
	name, _ := d.names.Entry(d.index.term(id).name)
	return name
}

// Ascend yields the terms that begin with prefix, in the order of their bytes. Among the text's terms are stems,
// synonym groups and sounds, each with the mark that package text gives it.
func (d *Dictionary) Ascend(prefix []byte) iter.Seq2[[]byte, *Term] {
	return func(yield func([]byte, *Term) bool) {
		if d == nil {
			return
		}
		d.order()
		a, b := d.within(d.settled, prefix), d.within(d.recent, prefix)
		for len(a)+len(b) > 0 {
			var id termID
			if len(b) == 0 || len(a) > 0 && d.compare(a[0], b[0]) < 0 {
				id, a = a[0], a[1:]
			} else {
				id, b = b[0], b[1:]
			}
			if t := d.index.term(id); t.docs > 0 && !yield(d.name(id), t) {
				return
			}
		}
	}
}

func (d *Dictionary) compare(a, b termID) int { return bytes.Compare(d.name(a), d.name(b)) }

// within returns the part of a sorted list that begins with prefix.
func (d *Dictionary) within(ids []termID, prefix []byte) []termID {
	ids = ids[sort.Search(len(ids), func(i int) bool { return bytes.Compare(d.name(ids[i]), prefix) >= 0 }):]
	return ids[:sort.Search(len(ids), func(i int) bool { return !bytes.HasPrefix(d.name(ids[i]), prefix) })]
}

func (d *Dictionary) order() {
	if d.ordered == len(d.recent) {
		return
	}
	added := slices.Clone(d.recent[d.ordered:])
	slices.SortFunc(added, d.compare)
	d.recent = mergeInto(d.recent[:d.ordered], added, d.compare)
	if len(d.recent) > len(d.settled)/64+64 {
		d.settled, d.recent = mergeInto(d.settled, d.recent, d.compare), nil
	}
	d.ordered = len(d.recent)
}

// mergeInto adds the sorted list added to the sorted list all, after their equals. It compares O(len(added)) times
// a logarithm, and otherwise only moves memory.
func mergeInto[T ~uint32](all, added []T, compare func(a, b T) int) []T {
	kept := len(all)
	all = append(all, added...)
	for i := len(added) - 1; i >= 0; i-- {
		at := sort.Search(kept, func(j int) bool { return compare(all[j], added[i]) > 0 })
		copy(all[at+i+1:], all[at:kept])
		all[at+i], kept = added[i], at
	}
	return all
}

func (d *Dictionary) size() int { return d.names.Size() + 4*(cap(d.settled)+cap(d.recent)) }
