package spelling

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/understudy-db/understudy/datatypes/suggestion"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// A dictionary is a set of words that is in no key. At least one of its two forms is set.
type dictionary struct {
	trie   *suggestion.Trie
	record []byte // its name and then its words, each after its length; nil if it has changed since
}

func appendWord(record, word []byte) []byte {
	return append(binary.AppendUvarint(record, uint64(len(word))), word...)
}

// wordsOf returns a record's name and words.
func wordsOf(record []byte) (all [][]byte) {
	for len(record) > 0 {
		var word []byte
		word, record = cutWord(record)
		all = append(all, word)
	}
	return all
}

func cutWord(record []byte) (word, rest []byte) {
	size, n := binary.Uvarint(record)
	return record[n:][:size], record[n:][size:]
}

func (d *dictionary) words() *suggestion.Trie {
	if d.trie == nil {
		d.trie = new(suggestion.Trie)
		for _, word := range wordsOf(d.record)[1:] {
			d.trie.Add(word, 1, false, nil)
		}
	}
	return d.trie
}

func (d *dictionary) edit() *suggestion.Trie {
	t := d.words()
	d.record = nil
	return t
}

// sorted returns the words in the order of their bytes.
func (d *dictionary) sorted() (all [][]byte) {
	d.words().All(func(word []byte, _ float32, _ string) bool {
		all = append(all, bytes.Clone(word))
		return true
	})
	slices.SortFunc(all, bytes.Compare)
	return all
}

// A shelf is a server's dictionaries. It observes the server while it has any, since flushing any database removes them all.
type shelf struct{ byName map[string]*dictionary }

var shelves = engine.NewLocal[shelf]()

func (s *shelf) put(e *engine.Engine, name string, d *dictionary) {
	if s.byName == nil {
		s.byName = map[string]*dictionary{}
		e.Observers.Add(s)
	}
	s.byName[name] = d
}

func (s *shelf) clear(e *engine.Engine) {
	s.byName = nil
	e.Observers.Remove(s)
}

func (s *shelf) Flushed(c *engine.Call, _ int) { s.clear(c.Engine) }
func (*shelf) KeyChanged(*engine.Call, []byte) {}
func (*shelf) Swapped(*engine.Call, int, int)  {}
func (*shelf) Loaded(*engine.Call)             {}

// Dictionaries is the dictionaries as an engine.State, with a record for each.
type Dictionaries struct{}

// Codec is a count of dictionaries, and for each its name, a count, and the words, each with a score. Strings end in a zero byte.
func (Dictionaries) Codec() *persistence.StateCodec { return &codec }

var codec = persistence.StateCodec{Name: "scdtype00", Version: 1, AfterKeys: true, Save: save, Load: load}

func save(w persistence.ModuleWriter, records [][]byte) {
	var ended []byte
	w.Unsigned(uint64(len(records)))
	for _, record := range records {
		all := wordsOf(record)
		for i, word := range all {
			ended = append(append(ended[:0], word...), 0)
			if w.Bytes(ended); i == 0 {
				w.Unsigned(uint64(len(all) - 1))
			} else {
				w.Double(1)
			}
		}
	}
}

func load(r persistence.ModuleReader, _ int) (records [][]byte) {
	for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
		record := appendWord(nil, words.CString(r.Bytes()))
		for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
			record = appendWord(record, words.CString(r.Bytes()))
			r.Double()
		}
		records = append(records, record)
	}
	return records
}

// Records is for engine.State.
func (Dictionaries) Records(e *engine.Engine) (records [][]byte) {
	s := shelves.Peek(e)
	if s == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		d := s.byName[name]
		if d.record == nil {
			d.record = appendWord(nil, []byte(name))
			for _, word := range d.sorted() {
				d.record = appendWord(d.record, word)
			}
		}
		records = append(records, d.record)
	}
	return records
}

// Install is for engine.State.
func (Dictionaries) Install(e *engine.Engine, records [][]byte, mode engine.InstallMode) error {
	if shelves.Peek(e) == nil && len(records) == 0 {
		return nil
	}
	s := shelves.Of(e)
	if mode == engine.Replace || mode == engine.Restart {
		s.clear(e)
	}
	for _, record := range records {
		if name, _ := cutWord(record); mode == engine.Append && s.byName[string(name)] != nil {
			return engine.Error("ERR Dictionary " + string(name) + " already exists")
		}
	}
	for _, record := range records {
		name, _ := cutWord(record)
		s.put(e, string(name), &dictionary{record: record})
	}
	return nil
}

// Clear is for engine.State. A flush removes them.
func (Dictionaries) Clear() [][]byte { return nil }

// Command is for engine.State. The empty word, which is never kept, makes a dictionary that has no other.
func (Dictionaries) Command(record []byte) [][]byte {
	return append(append([][]byte{[]byte("FT.DICTADD")}, wordsOf(record)...), []byte{})
}
