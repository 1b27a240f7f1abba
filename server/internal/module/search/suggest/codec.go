package suggest

import (
	"github.com/understudy-db/understudy/datatypes/suggestion"
	"github.com/understudy-db/understudy/persistence"
)

// The versions of the encoding, by what each added.
const (
	withPayloads = 1
	withCounts   = 2 // of documents, which only an index's own terms have
)

// Codec is a count, and then each string, score, payload and count. Strings and payloads have one byte more at their ends.
var Codec = persistence.NewModuleCodec(suggestion.Type, "trietype0", withCounts, save, load)

func save(w persistence.ModuleWriter, t *suggestion.Trie) {
	w.Unsigned(uint64(t.Len()))
	var ended []byte
	t.All(func(s []byte, score float32, payload string) bool {
		ended = append(append(ended[:0], s...), 0)
		w.Bytes(ended)
		w.Double(float64(score))
		ended = append(append(ended[:0], payload...), 0)
		w.Bytes(ended)
		w.Unsigned(0)
		return true
	})
}

func load(r persistence.ModuleReader, version int) *suggestion.Trie {
	t := new(suggestion.Trie)
	var s, payload []byte
	for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
		s = append(s[:0], unended(r.Bytes())...)
		score := r.Double()
		if version >= withPayloads {
			payload = append(payload[:0], unended(r.Bytes())...)
		}
		if version >= withCounts {
			r.Unsigned()
		}
		t.Add(s, float32(score), false, payload)
	}
	return t
}

func unended(b []byte) []byte { return b[:max(len(b)-1, 0)] }
