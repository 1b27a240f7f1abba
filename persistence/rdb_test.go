package persistence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

var peers = []string{"redis-6.2", "redis-7.2", "redis-7.4", "redis-8.8", "valkey-9.1"}

func testSettings() Settings {
	return Settings{
		Types: coreTypes,
		Env: &datatypes.Env{
			Rand: rand.New(rand.NewPCG(1, 2)), ListMaxListpackSize: -2, SetMaxIntsetEntries: 512,
			SetMaxListpackEntries: 128, SetMaxListpackValue: 64, HashMaxListpackEntries: 512, HashMaxListpackValue: 64,
			ZsetMaxListpackEntries: 128, ZsetMaxListpackValue: 64, StreamNodeMaxEntries: 100, StreamNodeMaxBytes: 4096,
		},
		Idempotency: stream.Idempotency{Duration: 100, MaxSize: 100},
		Now:         1800000000000,
		Compress:    true,
	}
}

func peerFile(t testing.TB, peer string) []byte {
	b, err := os.ReadFile("testdata/" + peer + ".rdb")
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// describe spells out all of a value but the times of a stream's deliveries.
func describe(text []byte, v datatypes.Value) string {
	if v == nil {
		return string(text)
	}
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	switch v := v.(type) {
	case *list.List:
		for e := range v.All() {
			add("%s", e)
		}
	case *set.Set:
		for m := range v.All() {
			add("%s", m)
		}
	case *zset.Set:
		for m, score := range v.All() {
			add("%s=%v", m, score)
		}
	case *hash.Hash:
		for f, value := range v.All() {
			at, _ := v.Deadline(f)
			add("%s=%s@%d", f, value, at)
		}
	case *array.Array:
		add("next=%d", v.Next)
		for i, e := range v.All() {
			add("%d=%s", i, e)
		}
	case *stream.Stream:
		describeStream(v, add)
	}
	if v.Encoding() == "hashtable" {
		slices.Sort(parts)
	}
	return v.Encoding() + " " + strings.Join(parts, " ")
}

func describeStream(s *stream.Stream, add func(string, ...any)) {
	add("last=%v added=%d deleted=%v %v", s.LastID, s.EntriesAdded, s.MaxDeletedID, s.Idempotency)
	for e := range s.Range(stream.ID{}, stream.MaxID()) {
		add("%v", e.ID)
		for name, value := range e.Fields() {
			add("%s=%s", name, value)
		}
	}
	for g := range s.Groups() {
		add("group:%s:%v:%d:%d", g.Name, g.LastID, g.EntriesRead, g.ConsumerCount())
		for p := range g.PendingFrom(stream.ID{}, nil) {
			add("%v:%s:%d", p.ID, p.Consumer(), p.DeliveryCount)
		}
		for p := range g.Released() {
			add("released:%v", p.ID)
		}
	}
	for p := range s.Producers(0) {
		for message, id := range p.Messages(0) {
			add("%s:%s:%v", p.Name, message, id)
		}
	}
}

// load describes a file's contents by name, and writes them to a new file.
func load(r io.Reader) (contents map[string]string, rewritten []byte, err error) {
	var out bytes.Buffer
	s := testSettings()
	s.Transient = 100
	w := NewRDBWriter(&out, VersionLatest, s)
	contents = map[string]string{}
	_, err = ReadRDB(r, s, Loader{
		Key: func(k *Key) error {
			contents[fmt.Sprintf("%d/%s@%d", k.DB, k.Name, k.Deadline)] = describe(k.Bytes, k.Value)
			w.Select(k.DB, 1, 0)
			return w.Key(k)
		},
		Function: func(code []byte) error {
			contents["function"] = string(code)
			w.Function(code)
			return nil
		},
	})
	err = errors.Join(err, w.Close())
	return contents, out.Bytes(), err
}

func TestReadsWhatPeersWrite(t *testing.T) {
	long := strings.Repeat("long-", 16)
	const stream = " {100 100 0 0} 1-5 a=1 b=2 2-1 c=LONG 3-0 a=5 b=6 18446744073709551615-1 a=7 "
	const pending = " 1-5:ann:1 2-1:ann:1 3-0:bob:1"
	latest := map[string]string{
		"0/string@0": "hello", "0/string:empty@0": "", "0/string:int8@0": "-7", "0/string:int16@0": "3000",
		"0/string:int32@0": "-70000", "0/string:int64@0": "5000000000", "0/string:lzf@0": "LONG",
		"0/string:binary@0": "\x00\xff\r\n", "0/string:expiring@4102444800000": "soon",
		"0/list@0": "listpack 0 12 13 127 128 -1 -128 -129 4095 -4096 4096 32767 -32768 32768 8388607 -8388608 8388608 " +
			"2147483647 -2147483648 2147483648 9223372036854775807 -9223372036854775808 a  007 LONG",
		"0/list:nodes@0":             "listpack a b c d e f g h i j k l m n o p q r s t u v w x y z 1 2 3 4 5 6 7 8 9",
		"0/set:int16@0":              "intset -1 2 3",
		"0/set:int32@0":              "intset 1 70000",
		"0/set:int64@0":              "intset -1 5000000000",
		"0/set:small@0":              "listpack 1 3 a b",
		"0/set:large@0":              "hashtable 1 a LONG",
		"0/zset:small@0":             "listpack e=-Inf c=-2.5 f=1e-07 a=1 b=1 7=5e+09 d=+Inf",
		"0/zset:large@0":             "skiplist c=-Inf LONG=0.1 a=1",
		"0/hash:small@4102444800001": "listpack b=1@0 a=two@0 3=@0",
		"0/hash:large@0":             "hashtable a=1@0 b=LONG@0",
		"0/stream@0": "stream last=18446744073709551615-1 added=5 deleted=2-0" + stream +
			"group:idle:18446744073709551615-1:-1:0 group:readers:3-0:-1:3" + pending,
		"0/stream:empty@0": "stream last=0-0 added=0 deleted=0-0 {100 100 0 0} group:readers:0-0:-1:0",
		"function":         "#!lua name=lib\nredis.register_function('one', function() return 1 end)",
		"1/ttl:small@0":    "listpackex d=4@4102444800000 b=2@4102444800000 a=1@4102444800005 c=3@0",
		"1/ttl:large@0":    "hashtable a=1@4102444800005 b=2@4102444800000 c=LONG@0",
		"2/array@0": "sliced-array next=0 5=a 6=12 7=-7 8=1.5 9=3.0 10=-0.0 11=0.1 12=0.30000000000000004 " +
			"13=4611686018427387904.0 14= 15=LONG 18446744073709551614=last",
		"2/array:ring@0": "sliced-array next=2 0=d 1=e 2=c",
		"2/released@0": strings.ReplaceAll("stream last=T-3 added=3 deleted=0-0 {33 44 1 0} T-1 a=1 T-2 a=2 T-3 a=3 group:readers:T-3:3:1 "+
			"T-1::9223372036854775807 T-2:ann:1 T-3::1 released:T-3 released:T-1 producer:message:T-2", "T", "4102444800000"),
	}
	for i, peer := range peers {
		t.Run(peer, func(t *testing.T) {
			want := maps.Clone(latest)
			lastDB := "00121"[i]
			tooNew := func(name, _ string) bool { return name != "function" && name[0] > lastDB }
			maps.DeleteFunc(want, tooNew)
			got, rewritten, err := load(bytes.NewReader(peerFile(t, peer)))
			if err != nil {
				t.Fatal(err)
			}
			switch peer {
			case "redis-6.2": // it has no functions, no counters in streams, and no order in small sets
				delete(want, "function")
				want["0/stream@0"] = "stream last=18446744073709551615-1 added=4 deleted=0-0" + stream +
					"group:idle:18446744073709551615-1:4:0 group:readers:3-0:-1:3" + pending
				want["0/stream:empty@0"] = strings.Replace(want["0/stream:empty@0"], ":-1:", ":0:", 1)
				want["0/set:small@0"] = "listpack b a 3 1"
			case "valkey-9.1": // it has no order among equal deadlines
				want["1/ttl:small@0"] = "listpackex b=2@4102444800000 d=4@4102444800000 a=1@4102444800005 c=3@0"
			}
			for name := range want {
				want[name] = strings.ReplaceAll(want[name], "LONG", long)
			}
			maps.DeleteFunc(got, tooNew)
			compare(t, got, want)
			// The smallest buffer puts a refill inside nearly every read.
			if got, _, err = load(bufio.NewReaderSize(iotest.OneByteReader(bytes.NewReader(rewritten)), 16)); err != nil {
				t.Fatal(err)
			}
			maps.DeleteFunc(got, tooNew)
			compare(t, got, want)
		})
	}
}

func compare(t *testing.T, got, want map[string]string) {
	t.Helper()
	for name, text := range want {
		if got[name] != text {
			t.Errorf("%s:\n got %q\nwant %q", name, got[name], text)
		}
	}
	if len(got) != len(want) {
		t.Errorf("got %d keys, want %d", len(got), len(want))
	}
}

func TestEveryCutAndChangedByteIsNoticed(t *testing.T) {
	for _, peer := range []string{"redis-6.2", "redis-8.8"} {
		file := peerFile(t, peer)
		for i := range file {
			changed := bytes.Clone(file)
			changed[i] ^= 0x41
			for _, damaged := range [][]byte{file[:i], changed} {
				_, _, err := load(bufio.NewReader(bytes.NewReader(damaged)))
				if fault := (*FormatError)(nil); !errors.As(err, &fault) || fault.Offset > int64(len(damaged)) {
					t.Fatalf("%s, damaged at %d: got %v", peer, i, err)
				}
			}
		}
	}
}

func TestReadingLeavesWhatFollows(t *testing.T) {
	file := peerFile(t, "redis-8.8")
	r := bufio.NewReader(io.MultiReader(bytes.NewReader(file), strings.NewReader("rest")))
	size, err := ReadRDB(r, testSettings(), Loader{Key: func(*Key) error { return nil }, Function: func([]byte) error { return nil }})
	if rest, _ := io.ReadAll(r); err != nil || size != int64(len(file)) || string(rest) != "rest" {
		t.Errorf("got size %d, error %v and %q left", size, err, rest)
	}
}

func TestHandMadeValues(t *testing.T) {
	const huge = "\x80\x7f\xff\xff\xf0"
	for _, c := range []struct{ name, kind, body, want string }{
		{"zipmap", "\x09", "\x0d\x02\x01a\x01\x02bxx\x01c\x00\x00\xff", "listpack a=b@0 c=@0"},
		{"scores as text", "\x03", "\x02\x01a\x031.5\x01b\xff", "listpack b=-Inf a=1.5"},
		{"plain list node", "\x12", "\x01\x01\x03big", "listpack big"},
		{"module", "\x07", "\x81\x45\xe2\x52\x38\xdf\x91\x2c\x03", `module type "ReJSON-RL"`},
		{"unknown type", "\x63", "", "unknown value type 99"},
		{"twice in a hash", "\x04", "\x02\x01a\x01b\x01a\x01c", "same element twice"},
		{"twice in a set", "\x14", "\x0d\x0d\x00\x00\x00\x02\x00\x81a\x02\x81a\x02\xff", "same element twice"},
		{"twice in a sorted set", "\x03", "\x02\x01a\x011\x01a\x012", "same element twice"},
		{"intset out of order", "\x0b", "\x0c\x02\x00\x00\x00\x02\x00\x00\x00\x02\x00\x01\x00", "intset 1 2"},
		{"twice in an intset", "\x0b", "\x0c\x02\x00\x00\x00\x02\x00\x00\x00\x01\x00\x01\x00", "same element twice"},
		{"NaN", "\x03", "\x01\x01a\xfd", "not a number"},
		{"forged string", "\x00", huge + "abc", "unexpected EOF"},
		{"forged compressed string", "\x00", "\xc3\x02" + huge + "\x00a", "compressed string is damaged"},
		{"forged list", "\x01", huge + "\x01a", "unexpected EOF"},
		{"forged set", "\x02", huge + "\x01a", "unexpected EOF"},
		{"forged hash", "\x04", huge + "\x01a", "unexpected EOF"},
		{"forged sorted set", "\x05", huge + "\x01a", "unexpected EOF"},
		{"forged intset", "\x0b", "\x0a\x02\x00\x00\x00\xff\xff\xff\x7f\x01\x00", "intset is damaged"},
		{"forged stream", "\x15", huge, "unexpected EOF"},
		{"forged array", "\x1c", huge + "\x00", "unexpected EOF"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		text, v, err := Restore(testSettings(), seal([]byte(c.kind+c.body), VersionLatest))
		contents, _, fileErr := load(strings.NewReader("REDIS0014" + c.kind + "\x01k" + c.body))
		runtime.ReadMemStats(&after)
		if err == nil {
			if got := describe(text, v); got != c.want || contents["0/k@0"] != c.want {
				t.Errorf("%s: got %q and %q, want %q", c.name, got, contents, c.want)
			}
		} else if !strings.Contains(err.Error(), c.want) || !strings.Contains(fileErr.Error(), c.want) {
			t.Errorf("%s: got %q and %q, want %q", c.name, err, fileErr, c.want)
		}
		if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
			t.Errorf("%s: allocated %d bytes", c.name, used)
		}
	}
}

func TestPayloadsUseTheOldestVersion(t *testing.T) {
	s := testSettings()
	want := map[string]Version{"ttl:small": 12, "ttl:large": 12, "array": 14, "array:ring": 14, "released": 14}
	_, err := ReadRDB(bytes.NewReader(peerFile(t, "redis-8.8")), s, Loader{
		Function: func([]byte) error { return nil },
		Key: func(k *Key) error {
			payload := Dump(s, k.Bytes, k.Value)
			if got := Version(payload[len(payload)-payloadTrailer]); got != max(want[string(k.Name)], VersionBase) {
				t.Errorf("%s has version %d", k.Name, got)
			}
			text, v, err := Restore(s, payload)
			if got, want := describe(text, v), describe(k.Bytes, k.Value); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			return err
		},
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRestorerLeavesEarlierValuesAlone(t *testing.T) {
	s := testSettings()
	s.Transient = 100
	var restorer Restorer
	var dumper Dumper
	kept := map[datatypes.Value]string{}
	_, err := ReadRDB(bytes.NewReader(peerFile(t, "redis-8.8")), testSettings(), Loader{
		Function: func([]byte) error { return nil },
		Key: func(k *Key) error {
			payload, want := dumper.Dump(s, k.Bytes, k.Value), describe(k.Bytes, k.Value)
			cut := seal(bytes.Clone(payload[:len(payload)-payloadTrailer-1]), VersionLatest)
			if _, _, err := restorer.Restore(s, cut); err == nil {
				t.Errorf("%s was restored without its last byte", k.Name)
			}
			for range 2 {
				text, v, err := restorer.Restore(s, payload)
				if got := describe(text, v); err != nil || got != want {
					t.Errorf("got %q and %v, want %q", got, err, want)
				}
				if p, ok := v.(datatypes.Packer); ok {
					if packed, small := p.Packed(); small && len(packed) <= s.Transient {
						continue
					}
				}
				if v != nil {
					kept[v] = want
				}
			}
			return nil
		},
	})
	if err != nil || len(kept) == 0 {
		t.Fatalf("kept %d values: %v", len(kept), err)
	}
	for v, want := range kept {
		if got := describe(nil, v); got != want {
			t.Errorf("%q has become %q", want, got)
		}
	}
}

func TestStringsOfEverySizeSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var lzf lzfCompressor
	compressed := 0
	for _, size := range slices.Concat(random.Perm(300), []int{4095, 4096, 16377, 16378, 16379, 16384, 70000, 3 * readBuffer}) {
		b, letters := make([]byte, size), 1+random.IntN(1<<random.IntN(9))
		for i := range b {
			b[i] = byte(random.IntN(letters))
		}
		if small := lzf.compress(b); small != nil {
			compressed++
			if got, ok := lzfExpand(nil, small, size); !ok || !bytes.Equal(got, b) {
				t.Fatalf("%d bytes of %d letters did not survive LZF", size, letters)
			}
		}
		var pack listpackBuilder
		pack.reset()
		pack.string(b)
		pack.int(-int64(size) << (size % 44))
		var file bytes.Buffer
		out := output{dst: &file, compress: size%2 == 0 && size < readBuffer}
		out.string(pack.finish())
		out.flush()
		e := elements{in: &input{src: bufio.NewReaderSize(&file, readBuffer)}}
		if e.open(listpack, 1); !bytes.Equal(e.next(), b) || e.nextInt() != -int64(size)<<(size%44) || e.more() || e.in.err != nil {
			t.Fatalf("%d bytes did not survive a listpack: %v", size, e.in.err)
		}
	}
	if compressed < 50 {
		t.Errorf("only %d strings were compressed", compressed)
	}
}

// mixedKeys returns a key of each small kind.
func mixedKeys(env *datatypes.Env) []Key {
	l, set, ints, hash, zset := new(list.List), new(set.Set), new(set.Set), new(hash.Hash), new(zset.Set)
	for i := range 10 {
		element := fmt.Appendf(nil, "element:%d", i)
		l.Push(env, list.Back, element)
		set.Add(env, element)
		ints.Add(env, fmt.Append(nil, i*1000))
		hash.Set(env, element, element)
		zset.Set(env, element, float64(i))
	}
	keys := []Key{{Bytes: []byte("12345")}, {Bytes: bytes.Repeat([]byte("text"), 20), Deadline: 1 << 42}, {Value: l}, {Value: set}, {Value: ints}, {Value: hash}, {Value: zset}}
	for i := range keys {
		keys[i].Name, keys[i].Idle, keys[i].Frequency = fmt.Appendf(nil, "key:%d", i), -1, -1
	}
	return keys
}

func writeKeys(t testing.TB, dst io.Writer, keys []Key, rounds int) {
	w := NewRDBWriter(dst, VersionBase, testSettings())
	for range rounds {
		for i := range keys {
			_ = w.Key(&keys[i]) // Close reports it
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func readKeys(t testing.TB, file []byte) {
	s := testSettings()
	s.Transient = 896
	if _, err := ReadRDB(bytes.NewReader(file), s, Loader{Key: func(*Key) error { return nil }}); err != nil {
		t.Fatal(err)
	}
}

func TestSmallKeysMakeNoGarbage(t *testing.T) {
	const rounds = 1000
	for _, key := range mixedKeys(testSettings().Env) {
		var file bytes.Buffer
		writeKeys(t, &file, []Key{key}, rounds)
		writing := testing.AllocsPerRun(1, func() { writeKeys(t, io.Discard, []Key{key}, rounds) })
		reading := testing.AllocsPerRun(1, func() { readKeys(t, file.Bytes()) })
		if writing > rounds/10 || reading > rounds/10 {
			t.Errorf("%d of %.30s: %v allocations to write, %v to read", rounds, describe(key.Bytes, key.Value), writing, reading)
		}
	}
}

func BenchmarkSmallKeys(b *testing.B) {
	for _, key := range mixedKeys(testSettings().Env) {
		name := fmt.Sprintf("%T", key.Value)
		b.Run("write/"+name, func(b *testing.B) { writeKeys(b, io.Discard, []Key{key}, b.N) })
		b.Run("read/"+name, func(b *testing.B) {
			var file bytes.Buffer
			writeKeys(b, &file, []Key{key}, b.N)
			b.ResetTimer()
			readKeys(b, file.Bytes())
		})
	}
}

// FuzzRDB checks that whatever loads can be saved, and then loads the same.
func FuzzRDB(f *testing.F) {
	for _, peer := range peers {
		file := peerFile(f, peer)
		clear(file[len(file)-8:]) // no checksum
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		first, rewritten, err := load(bufio.NewReader(bytes.NewReader(file)))
		if err != nil {
			return
		}
		if second, _, err := load(bufio.NewReader(bytes.NewReader(rewritten))); err != nil || len(first) != len(second) {
			t.Fatalf("loaded %q, then %q: %v", first, second, err)
		}
	})
}

func FuzzPayload(f *testing.F) {
	s := testSettings()
	_, _ = ReadRDB(bytes.NewReader(peerFile(f, "redis-8.8")), s, Loader{
		Function: func([]byte) error { return nil },
		Key: func(k *Key) error {
			payload := Dump(Settings{Types: coreTypes}, k.Bytes, k.Value)
			f.Add(payload[:len(payload)-payloadTrailer])
			return nil
		},
	})
	f.Fuzz(func(t *testing.T, body []byte) {
		text, v, err := Restore(s, seal(bytes.Clone(body), VersionLatest))
		if err != nil {
			return
		}
		if _, again, err := Restore(s, Dump(s, text, v)); err != nil || v != nil && again.Len() != v.Len() {
			t.Fatalf("%s did not survive: %v", describe(text, v), err)
		}
	})
}
