package suggest

import (
	"bytes"
	"encoding/binary"
	"hash/crc64"
	"testing"

	"github.com/understudy-db/understudy/datatypes/suggestion"
	"github.com/understudy-db/understudy/persistence"
)

func TestOlderEncodingsLoad(t *testing.T) {
	for version, want := range []string{"", "payload"} {
		old := persistence.NewModuleCodec(suggestion.Type, "trietype0", version, func(w persistence.ModuleWriter, _ *suggestion.Trie) {
			w.Unsigned(1)
			w.Bytes([]byte("word\x00"))
			if w.Double(2); version == withPayloads {
				w.Bytes([]byte("payload\x00"))
			}
		}, load)
		payload := persistence.Dump(persistence.Settings{Types: []*persistence.Codec{old}}, nil, new(suggestion.Trie))
		_, v, err := persistence.Restore(persistence.Settings{Types: []*persistence.Codec{Codec}}, payload)
		if err != nil {
			t.Fatal(err)
		}
		found := new(suggestion.Search).Run(v.(*suggestion.Trie), []byte("w"), false, 5)
		if len(found) != 1 || string(found[0].Text) != "word" || found[0].Score != 1 || found[0].Payload != want {
			t.Errorf("version %d gives %v", version, found)
		}
	}
}

func FuzzLoad(f *testing.F) {
	const trailer = 10
	settings, table := persistence.Settings{Types: []*persistence.Codec{Codec}}, crc64.MakeTable(0x95ac9329ac4bc9b5)
	sample := new(suggestion.Trie)
	for _, s := range []string{"hello", "help", "héllo", "hèllo", "he", "\xf0\x9f\x98"} {
		sample.Add([]byte(s), float32(len(s)), false, []byte(s[1:]))
	}
	seed := persistence.Dump(settings, nil, sample)
	f.Add(seed[:len(seed)-trailer])
	f.Fuzz(func(t *testing.T, body []byte) {
		payload := append(bytes.Clone(body), 11, 0)
		payload = binary.LittleEndian.AppendUint64(payload, ^crc64.Update(^uint64(0), table, payload))
		_, v, _ := persistence.Restore(settings, payload)
		loaded, ok := v.(*suggestion.Trie)
		if !ok {
			return
		}
		fork := loaded.Fork().(*suggestion.Trie)
		for _, m := range new(suggestion.Search).Run(loaded, nil, false, loaded.Len()+1) {
			fork.Remove(m.Text)
		}
		if fork.Len() != 0 {
			t.Fatalf("%d of %d suggestions cannot be found and removed", fork.Len(), loaded.Len())
		}
	})
}
