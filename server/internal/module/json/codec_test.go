package json

import (
	"bytes"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/persistence"
)

func spelled(v json.Value) string {
	var w json.Writer
	w.Value(v)
	return string(w.Buffer)
}

// Redis 8.8 gave each of these in DUMP, for the text beside it.
var cborSamples = []struct {
	text   string
	floats json.Form
	cbor   string
}{
	{`[1,"a",-300,70000,5000000000]`, json.Mixed, "8501616139012b1a000111701b000000012a05f200"},
	{`{"z":true,"a":[null,false,5,2.0]}`, json.Mixed, "a2617af5616184f6f405f94000"},
	{"[0.1,1]", json.Mixed, "82fb3fb999999999999a01"},
	{"0.10000000149011612", json.Mixed, "fa3dcccccd"},
	{"[200,1]", json.Mixed, "d84042c801"},
	{"[1,200]", json.Mixed, "d84d440100c800"},
	{"[40000,-1]", json.Mixed, "d84e48409c0000ffffffff"},
	{"[3000000000,1]", json.Mixed, "d84648005ed0b201000000"},
	{"[1,9223372036854775808]", json.Mixed, "82011b8000000000000000"},
	{"[9223372036854775808,1]", json.Mixed, "d8475000000000000000800100000000000000"},
	{"[65536.0,0.5]", json.Mixed, "da00010000448047003f"},
	{"[0.5,65536.0]", json.Mixed, "d855480000003f00008047"},
	{"[0.1]", json.Float16, "d85442662e"},
	{"[0.5]", json.Float64, "d85648000000000000e03f"},
}

func TestCBORIsRedis(t *testing.T) {
	for _, sample := range cborSamples {
		b := json.Builder{Floats: sample.floats}
		v, err := b.Parse([]byte(sample.text))
		if err != nil {
			t.Fatal(err)
		}
		encoded := appendCBOR(nil, v)
		if b.Reset(); hex.EncodeToString(encoded) != sample.cbor || !readCBOR(&b, encoded) || spelled(b.Value()) != sample.text {
			t.Errorf("%s is written as %x", sample.text, encoded)
		}
		for n := range len(encoded) {
			if b.Reset(); readCBOR(&b, encoded[:n]) {
				t.Errorf("the first %d bytes of %s are read", n, sample.text)
			}
		}
	}
}

func TestDamagedCBORIsRefused(t *testing.T) {
	for _, damaged := range []string{
		"a10101", "4101", "3bffffffffffffffff", "61ff", "c101", "d84d4101", "d85442007c", "9bffffffffffffffff", "fc", "ff",
		strings.Repeat("81", json.MaxDepth+1) + "01", strings.Repeat("81", json.MaxDepth) + "d84840",
	} {
		if encoded, _ := hex.DecodeString(damaged); readCBOR(new(json.Builder), encoded) {
			t.Errorf("%.30s is read", damaged)
		}
	}
}

// restored reads what write saves as an encoding of some version.
func restored(version int, write func(persistence.ModuleWriter)) (*json.Document, error) {
	old := persistence.NewModuleCodec(json.Type, json.Type.Name, version, func(w persistence.ModuleWriter, _ *json.Document) { write(w) }, load)
	env := &datatypes.Env{Rand: rand.New(rand.NewPCG(1, 1))}
	payload := persistence.Dump(persistence.Settings{Env: env, Types: []*persistence.Codec{old}}, nil, new(json.Document))
	_, v, err := persistence.Restore(persistence.Settings{Env: env, Types: Module.Types}, payload)
	doc, _ := v.(*json.Document)
	return doc, err
}

// fields writes integers, floats and strings.
func fields(all ...any) func(persistence.ModuleWriter) {
	return func(w persistence.ModuleWriter) {
		for _, field := range all {
			switch field := field.(type) {
			case int:
				w.Signed(int64(field))
			case float64:
				w.Double(field)
			case string:
				w.Bytes([]byte(field))
			}
		}
	}
}

// Redis 8.8 restores each of these as the same document.
func TestOlderEncodingsAreRead(t *testing.T) {
	const want = `{"z":true,"a":[null,"s",-5,2.0]}`
	for version, write := range map[int]func(persistence.ModuleWriter){
		encodingText:    fields(want),
		encodingIndexed: fields(want, 1, "index", "key"),
		encodingNodes:   fields(0x20, 2, 0x80, "z", 0x10, "1", 0x80, "a", 0x40, 4, 0x1, 0x2, "s", 0x8, -5, 0x4, 2.0),
	} {
		if doc, err := restored(version, write); err != nil || spelled(doc.Root()) != want {
			t.Errorf("version %d: %v", version, err)
		}
	}
	for version, write := range map[int]func(persistence.ModuleWriter){
		encodingText: fields("[1"), encodingIndexed: fields("\"\xff\"", 0), encodingNodes: fields(0x40, 1<<40, 0x1), 1: fields("1"),
	} {
		if _, err := restored(version, write); err == nil {
			t.Errorf("damage to version %d is not seen", version)
		}
	}
}

// checkReadable holds a value that a reader has accepted to what any other keeps.
func checkReadable(t *testing.T, v json.Value) {
	var b json.Builder
	if _, err := b.Parse([]byte(spelled(v))); err != nil {
		t.Fatalf("%s: %v", spelled(v), err)
	}
	if b.Reset(); !readCBOR(&b, appendCBOR(nil, v)) || !json.Same(v, b.Value()) {
		t.Fatalf("%s does not read back", spelled(v))
	}
}

func FuzzBinaryForms(f *testing.F) {
	for _, sample := range cborSamples {
		encoded, _ := hex.DecodeString(sample.cbor)
		f.Add(encoded)
	}
	f.Add([]byte("\x1d\x00\x00\x00\x03a\x00\x15\x00\x00\x00\x10n\x00\x01\x00\x00\x00\x02s\x00\x02\x00\x00\x00x\x00\x00\x00"))
	f.Add([]byte("\x20\x01\x80a\x40\x02\x01\x08\x05"))
	f.Fuzz(func(t *testing.T, input []byte) {
		if b := new(json.Builder); readCBOR(b, input) {
			checkReadable(t, b.Value())
		}
		if v, err := readBSON(new(json.Builder), input); err == nil {
			checkReadable(t, v)
		}
		// For the oldest encoding, a letter is a string and any other byte is an integer.
		doc, err := restored(encodingNodes, func(w persistence.ModuleWriter) {
			for i, b := range input {
				if bytes.ContainsAny(input[i:i+1], "abc1") {
					w.Bytes(input[i : i+1])
				} else {
					w.Unsigned(uint64(b))
				}
			}
		})
		if err == nil {
			checkReadable(t, doc.Root())
		}
	})
}
