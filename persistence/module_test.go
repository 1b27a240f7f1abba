package persistence

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
)

// A fieldList is a module's value that has fields of the kinds that a test asks for.
type fieldList struct {
	array.Array
	version int
	fields  []any
}

var fieldListType = &datatypes.Type{Name: "fields", KeepEmpty: true}

func (*fieldList) Type() *datatypes.Type { return fieldListType }

func fieldListSettings(name string, version int, kinds string) Settings {
	return Settings{Types: append(slices.Clone(coreTypes), NewModuleCodec(fieldListType, name, version, func(w ModuleWriter, v *fieldList) {
		for _, field := range v.fields {
			switch field := field.(type) {
			case uint64:
				w.Unsigned(field)
			case int64:
				w.Signed(field)
			case float32:
				w.Float(field)
			case float64:
				w.Double(field)
			case string:
				w.Bytes([]byte(field))
			}
		}
	}, func(r ModuleReader, version int) *fieldList {
		v := &fieldList{version: version}
		for _, kind := range kinds {
			v.fields = append(v.fields, map[rune]func() any{
				'u': func() any { return r.Unsigned() }, 'i': func() any { return r.Signed() }, 'f': func() any { return r.Float() },
				'd': func() any { return r.Double() }, 's': func() any { return string(r.Bytes()) },
				'!': func() any { r.Fail(errDuplicate); return r.Err() },
			}[kind]())
		}
		return v
	}))}
}

// Redis 8.8 gave this for DUMP v, after VADD v VALUES 2 1.5 -2 a NOQUANT SETATTR {"x":1}.
const vectorSetPayload = "0781bde72da2bb1eb40002020201025000020205016105077b2278223a317d05089a99193fcdcc4cbf" +
	"02090201028001000001020002200200020002100200028040200000000e007d9fc116543599d2"

func TestTheModuleEnvelopeIsRedis(t *testing.T) {
	payload, _ := hex.DecodeString(vectorSetPayload)
	s := fieldListSettings("vectorset", 0, "uuuusssuuuuuuuuuu")
	_, v, err := Restore(s, payload)
	if err != nil {
		t.Fatal(err)
	}
	if fields := v.(*fieldList).fields; fields[0] != uint64(2) || fields[4] != "a" || fields[5] != `{"x":1}` {
		t.Errorf("the fields are %v", fields)
	}
	if again := Dump(s, nil, v); !bytes.Equal(again[:len(again)-payloadTrailer], payload[:len(payload)-payloadTrailer]) {
		t.Errorf("it is written back as %x", again)
	}
	if _, _, err := Restore(fieldListSettings("vectorseT", 0, ""), payload); err == nil || !strings.Contains(err.Error(), `module type "vectorset"`) {
		t.Errorf("without the module, the error is %v", err)
	}
}

func TestAModuleReadsOnlyWhatItWrote(t *testing.T) {
	const name = "my-type_9"
	want := []any{uint64(math.MaxUint64), int64(-7), float32(1.5), -0.25, "12", strings.Repeat("long", 99)}
	payload := Dump(fieldListSettings(name, 3, ""), nil, &fieldList{fields: want})
	if _, v, err := Restore(fieldListSettings(name, 1023, "uifdss"), payload); err != nil || v.(*fieldList).version != 3 || !slices.Equal(v.(*fieldList).fields, want) {
		t.Fatalf("read %v, %v", v, err)
	}
	for why, s := range map[string]Settings{
		"a later version": fieldListSettings(name, 2, "uifdss"), "a field left over": fieldListSettings(name, 3, "uifds"),
		"a field too few": fieldListSettings(name, 3, "uifdssu"), "a field of another kind": fieldListSettings(name, 3, "uidfss"),
		"the module's own refusal": fieldListSettings(name, 3, "uifdss!"), "no module": {Types: coreTypes},
	} {
		if _, _, err := Restore(s, payload); err == nil {
			t.Errorf("%s is no error", why)
		}
	}
	for n := range len(payload) - payloadTrailer {
		if _, _, err := Restore(fieldListSettings(name, 3, "uifdss"), seal(bytes.Clone(payload[:n]), VersionBase)); err == nil {
			t.Errorf("the first %d bytes are no error", n)
		}
	}
}

func TestAnUnregisteredTypeIsAnError(t *testing.T) {
	for _, c := range coreTypes {
		others := testSettings()
		others.Types = slices.DeleteFunc(slices.Clone(coreTypes), func(other *Codec) bool { return other == c })
		if err := NewRDBWriter(io.Discard, VersionLatest, others).Key(&Key{Value: c.Type.New()}); err == nil {
			t.Errorf("a %v is written", c.Type)
		}
		kind, version := c.choose(&others, c.Type.New())
		if _, _, err := Restore(others, seal([]byte{kind}, version)); err == nil || !strings.Contains(err.Error(), "unknown value type") {
			t.Errorf("reading a %v gives %v", c.Type, err)
		}
	}
	for name, version := range map[string]int{"short": 0, "ten-letter": 0, "has space": 0, "AAAAAAAAA": 0, "ninechars": 1024, "Ninechars": -1} {
		func() {
			defer func() { _ = recover() }()
			fieldListSettings(name, version, "")
			t.Errorf("%q of version %d is accepted", name, version)
		}()
	}
}

var coreTypes = []*Codec{ListCodec, SetCodec, SortedSetCodec, HashCodec, StreamCodec, ArrayCodec}

// keyMeta is two classes of metadata, the second with a field of each kind.
const keyMeta = "\xf3\x02" + "abcd\x00" + "efgh\x01\x05\x02\x41\x00\x03four\x04eight---\x05\x02hi\x00"

func TestWhatOtherModulesAddIsPassedOver(t *testing.T) {
	file := "REDIS0014\xf7\x81\x45\xe2\x52\x38\xdf\x91\x2c\x03\x02\x01\x05\x01x\x00" +
		"\xfc\x07\x00\x00\x00\x00\x00\x00\x00" + keyMeta + "\x00\x01k\x01v\xff" + strings.Repeat("\x00", 8)
	var got []string
	_, err := ReadRDB(strings.NewReader(file), testSettings(), Loader{
		Key: func(k *Key) error {
			got = append(got, fmt.Sprintf("%s=%s@%d", k.Name, k.Bytes, k.Deadline))
			return nil
		},
		Skipped: func(name string) { got = append(got, name) },
	})
	if err != nil || !slices.Equal(got, []string{"ReJSON-RL", "k=v@7"}) {
		t.Errorf("read %q, %v", got, err)
	}
	if text, _, err := Restore(testSettings(), seal([]byte(keyMeta+"\x00\x01v"), VersionLatest)); err != nil || string(text) != "v" {
		t.Errorf("restored %q, %v", text, err)
	}
	for n := range len(keyMeta) {
		if _, _, err := Restore(testSettings(), seal([]byte(keyMeta[:n]), VersionLatest)); err == nil {
			t.Errorf("the first %d bytes are no error", n)
		}
	}
}
