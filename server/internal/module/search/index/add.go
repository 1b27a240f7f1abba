package index

import (
	"encoding/binary"
	"math"

	"github.com/understudy-db/understudy/datatypes/geo"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// Rules are what decides a text's terms and their positions, besides the schema.
type Rules struct {
	MinStemLen, MinPhoneticTermLen, MultiTextSlop int
}

// A draft gathers the terms of the document that is being added.
type draft struct {
	hits     []hit
	places   []tokenPlace
	position uint32 // of the last token
	measures Measures
	values   int // numbers and points
	meter    *document.Meter

	tokens  text.Tokenizer
	stemmer text.Stemmer
	scratch []byte
	sound   []byte
}

// A hit is one term in the draft. Its positions are a chain through draft.places. A tag has no frequency.
type hit struct {
	term        termID
	frequency   uint32
	fields      Fields
	first, last uint32
}

type tokenPlace struct{ position, next uint32 }

// What a document's meter is charged. The draft's slices count twice, for their growth.
const placeCost, hitCost, dictionaryCost = 16, 80, 1024

// keptDraft is the most tokens for which a draft keeps room between documents.
const keptDraft = 4096

// Add adds a document, in place of any with the same key, and returns its number. It keeps none of its bytes.
// Vectors and shapes are left to the caller, who gives them to the fields' attachments under that number.
// If the document's meter is refused, the index is of no further use.
func (x *Index) Add(s *schema.Schema, d *document.Document, rules *Rules) DocID {
	if old := x.Lookup(d.Key); old != 0 {
		x.retire(old)
	}
	id, start := x.Limit(), len(x.records)
	if !d.Meter.Take(docSize + measuresSize + len(d.Key) + len(d.Payload)) {
		return id
	}
	if d.Payload == nil {
		x.records = append(x.records, 0)
	} else {
		x.records = append(binary.AppendUvarint(x.records, uint64(len(d.Payload))+1), d.Payload...)
	}
	w := &x.draft
	w.hits, w.places, w.position, w.values, w.measures = w.hits[:0], w.places[:0], 0, 0, Measures{Score: float32(d.Score)}
	w.meter = d.Meter
	for i := 0; i < len(d.Values) && !w.meter.Refused(); i++ {
		f, v := s.Fields[i], &d.Values[i]
		if f.Sortable && v.Sort.Kind != document.SortNothing {
			x.addSortValue(id, start, f, &v.Sort)
		}
		switch {
		case !v.Present && f.IndexMissing:
			x.hit(x.dictionaries[missingFields].intern(nocopy.Bytes(f.Name)))
		case !v.Present || f.NoIndex:
		case f.Type == schema.Text:
			x.addTexts(s, f, v.Texts, d.Language, rules)
		case f.Type == schema.Tag:
			x.addTags(f, v.Texts)
		case f.Type == schema.Numeric || f.Type == schema.Geo:
			x.addNumbers(id, f, v)
		}
	}
	if w.meter.Refused() {
		return id
	}
	terms := len(x.records)
	x.post(s, id)
	weight := uint32(min(docSize+len(d.Key)+len(x.records)-start+4*len(w.hits)+len(w.places)+12*w.values, math.MaxUint32))
	x.docs.add(doc{record: start, terms: terms, key: x.name(d.Key, id), weight: weight})
	x.measures = append(x.measures, w.measures)
	if int(id/64) >= len(x.live) {
		x.live = append(x.live, 0)
	}
	x.live.Add(id)
	x.added++
	x.length += int64(w.measures.Length)
	x.weight += int64(weight)
	if w.tokens.Reset(nil, nil); cap(w.places)+cap(w.hits)+cap(w.scratch)/8 > keptDraft {
		*w = draft{}
	}
	return id
}

func (x *Index) addSortValue(id DocID, record int, f *schema.Field, v *document.SortValue) {
	for f.SortSlot >= len(x.sorts) {
		x.sorts = append(x.sorts, sortColumn{})
	}
	c := &x.sorts[f.SortSlot]
	filled := len(c.texts)
	if v.Kind == document.SortNumber {
		filled = len(c.numbers)
	}
	if !x.draft.meter.Take(8*(int(id)+1-filled) + len(v.Text)) {
		return
	}
	if v.Kind == document.SortNumber {
		for len(c.numbers) < int(id) {
			c.numbers = append(c.numbers, math.NaN())
		}
		c.numbers = append(c.numbers, v.Number)
		return
	}
	for len(c.texts) < int(id) {
		c.texts = append(c.texts, 0)
	}
	if v.Kind == document.SortNull {
		c.texts = append(c.texts, sortsAsNull)
		return
	}
	c.texts = append(c.texts, len(x.records)-record)
	x.records = append(binary.AppendUvarint(x.records, uint64(len(v.Text))), v.Text...)
}

func (x *Index) addTags(f *schema.Field, tags [][]byte) {
	field := x.editField(f)
	if field.tags == nil {
		field.tags = x.newDictionary()
		x.draft.meter.Take(dictionaryCost)
	}
	for i := 0; i < len(tags) && !x.draft.meter.Refused(); i++ {
		x.hit(field.tags.intern(tags[i]))
	}
}

func (x *Index) addNumbers(id DocID, f *schema.Field, v *document.Value) {
	field := x.editField(f)
	if field.column == nil {
		field.column = new(Column)
	}
	for _, n := range v.Numbers {
		if !math.IsNaN(n) {
			field.column.add(id, n)
		}
	}
	for _, p := range v.Points {
		field.column.add(id, geo.Point(p).Score())
	}
	x.draft.values += len(v.Numbers) + len(v.Points)
}

func (x *Index) addTexts(s *schema.Schema, f *schema.Field, texts [][]byte, language text.Language, rules *Rules) {
	w, terms := &x.draft, x.Terms()
	fields, frequency := Fields{}.With(f.TextID), uint32(min(max(f.Weight, 1), math.MaxUint32))
	for i, value := range texts {
		if i > 0 {
			w.position += uint32(max(rules.MultiTextSlop-1, 0))
		}
		w.sound = w.sound[:0]
		for w.tokens.Reset(value, s.StopWords); w.tokens.Next() && !w.meter.Refused(); {
			token := w.tokens.Term
			if len(token) == 0 && !f.IndexEmpty {
				continue
			}
			w.position++
			w.measures.Length += frequency
			word := terms.intern(token)
			x.occur(word, fields, frequency)
			if !f.NoStem && len(token) >= rules.MinStemLen {
				if stem := x.stemOf(word, token, language); stem != word {
					x.occur(stem, fields, 1)
				}
			}
			if len(s.Synonyms) > 0 {
				for _, group := range s.Synonyms[string(token)] {
					w.scratch = append(append(w.scratch[:0], text.SynonymPrefix), group...)
					x.occur(terms.intern(w.scratch), fields, frequency)
				}
			}
			// As in Redis, a word that is too short to be sounded has the sound of the one before it.
			if f.Phonetic && len(token) >= rules.MinPhoneticTermLen {
				w.sound = text.AppendPhonetic(w.sound[:0], token)
			}
			if len(w.sound) > 0 {
				x.occur(terms.intern(w.sound), fields, frequency)
			}
		}
	}
}

// stemOf returns the term of a word's stem, or the word's own if it has no other.
func (x *Index) stemOf(word termID, token []byte, language text.Language) termID {
	if t := x.term(word); t.stemmed && t.language == language {
		return t.stem
	}
	w, stem := &x.draft, word
	if w.scratch = w.stemmer.AppendStem(w.scratch[:0], language, token); len(w.scratch) > 0 {
		stem = x.Terms().intern(w.scratch)
	}
	t := x.term(word)
	t.stemmed, t.language, t.stem = true, language, stem
	return stem
}

// hit finds or adds a term in the draft.
func (x *Index) hit(id termID) *hit {
	w, t := &x.draft, x.term(id)
	if int(t.draft) >= len(w.hits) || w.hits[t.draft].term != id {
		t.draft = uint32(len(w.hits))
		w.hits = append(w.hits, hit{term: id})
		w.meter.Take(hitCost)
	}
	return &w.hits[t.draft]
}

// occur notes a term at the current position.
func (x *Index) occur(id termID, fields Fields, frequency uint32) {
	w, h := &x.draft, x.hit(id)
	at := uint32(len(w.places))
	w.meter.Take(placeCost)
	w.places = append(w.places, tokenPlace{position: w.position})
	if h.frequency == 0 {
		h.first = at
	} else {
		w.places[h.last].next = at
	}
	h.last, h.fields = at, Fields{h.fields.Low | fields.Low, h.fields.High | fields.High}
	h.frequency = uint32(min(uint64(h.frequency)+uint64(frequency), math.MaxUint32))
	w.measures.MaxFrequency = max(w.measures.MaxFrequency, h.frequency)
}

// post adds the document to the postings of each of the draft's terms, and lists those in its record.
func (x *Index) post(s *schema.Schema, id DocID) {
	w := &x.draft
	for i := range w.hits {
		h, body := &w.hits[i], w.scratch[:0]
		if h.frequency > 0 {
			body = w.appendBody(body, s, h)
			w.scratch = body
		}
		t := x.term(h.term)
		t.add(id, body)
		if t.docs++; t.docs == 1 {
			x.dictionaries[t.owner].live++
		}
		x.records = binary.AppendUvarint(x.records, uint64(h.term))
	}
	x.postings += int64(len(w.hits))
}

func (w *draft) appendBody(body []byte, s *schema.Schema, h *hit) []byte {
	frequency := h.frequency
	if s.NoFreqs {
		frequency = 1
	}
	body = appendBodyHead(body, frequency, h.fields)
	if s.NoOffsets {
		return body
	}
	for at, last := h.first, uint32(0); ; at = w.places[at].next {
		body, last = binary.AppendUvarint(body, uint64(w.places[at].position-last)), w.places[at].position
		if at == h.last {
			return body
		}
	}
}
