package persistence

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/stream"
)

// Values made by hand, on each side of each rule that the decoder enforces.

// rdb spells ints as lengths and strings with their lengths. Byte slices go in as they are.
func rdb(parts ...any) []byte {
	var out output
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			out.count(part)
		case string:
			out.count(len(part))
			out.raw([]byte(part))
		case []byte:
			out.raw(part)
		case int64:
			out.int64(part)
		case float64:
			out.float64(part)
		case stream.ID:
			out.raw(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, part.Ms), part.Seq))
		default:
			panic(part)
		}
	}
	return out.buf
}

// framed wraps the entries of a listpack or a ziplist in a header of that size.
func framed(header, count int, entries string) string {
	b := binary.LittleEndian.AppendUint32(nil, uint32(header+len(entries)+1))
	b = binary.LittleEndian.AppendUint16(append(b, make([]byte, header-6)...), uint16(count))
	return string(b) + entries + "\xff"
}

func listpackOf(words string) string {
	var p listpackBuilder
	p.reset()
	for word := range strings.FieldsSeq(words) {
		p.string([]byte(word))
	}
	return string(p.finish())
}

type handMade struct {
	name string
	kind byte
	body []byte
	want string // the description, or part of the error after "!"
}

func checkHandMade(t *testing.T, version Version, cases []handMade) {
	t.Helper()
	for _, c := range cases {
		body := append([]byte{c.kind}, c.body...)
		text, v, err := Restore(testSettings(), seal(bytes.Clone(body), version))
		if reason, refused := strings.CutPrefix(c.want, "!"); refused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want %s", c.name, err, reason)
			}
			continue
		}
		if got := describe(text, v); err != nil || got != c.want {
			t.Errorf("%s: got %.300q and %v, want %.300q", c.name, got, err, c.want)
		}
		for n := max(len(body)-200, 0); n < len(body); n++ {
			if _, _, err := Restore(testSettings(), seal(bytes.Clone(body[:n]), version)); err == nil {
				t.Errorf("%s: its first %d bytes were accepted", c.name, n)
			}
		}
	}
}

func TestPackedLayouts(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	list := func(name string, count int, entries, want string) handMade {
		return handMade{name, typeListListpacks, rdb(1, 2, framed(6, count, entries)), want}
	}
	zip := func(name string, count int, entries, want string) handMade {
		return handMade{name, typeListZiplist, rdb(framed(10, count, entries)), want}
	}
	ints := func(width, count int, members string) []byte {
		return rdb(string(rdb(int64(count)<<32|int64(width))) + members)
	}
	const badPack, badZip, badInts = "!listpack is damaged", "!ziplist is damaged", "!intset is damaged"
	checkHandMade(t, VersionLatest, []handMade{
		list("listpack integers", 7, "\x7f\x01\xc0\x80\x02\xdf\xff\x02\xf1\x00\x80\x03\xf2\x00\x00\x80\x04\xf3\x00\x00\x00\x80\x05\xf4\x01\x00\x00\x00\x00\x00\x00\x80\x09",
			"listpack 127 128 -1 -32768 -8388608 -2147483648 -9223372036854775807"),
		list("listpack strings", 5, "\x80\x01\xbf"+x(63)+"\x40\xe0\x01y\x03\xe1\x00"+x(256)+"\x02\x82\xf0\x01\x00\x00\x00z\x06", "listpack  "+x(63)+" y "+x(256)+" z"),
		list("a one-byte size before a zero", 2, "\xe0\x7d"+x(125)+"\x7f\x00\x01", "listpack "+x(125)+" 0"),
		list("an older server's longer size", 2, "\xf0\xfa\x3f\x00\x00"+x(16378)+"\x00\xff\xff\x01\x01", "quicklist "+x(16378)+" 1"),
		list("uncounted listpack", unknownCount, "\x81a\x02\x01\x01", "listpack a 1"),
		list("count too high", 3, "\x81a\x02\x01\x01", badPack),
		list("count too low", 1, "\x81a\x02\x81b\x02", badPack),
		list("string cut short", 1, "\x82ab", badPack),
		list("integer cut short", 1, "\x01", badPack),
		list("wide integer cut short", 1, "\xf3\x00\x00", badPack),
		list("no size after an entry", 1, "\xc0\x80", badPack),
		list("unknown listpack entry", 1, "\xf5\x01", badPack),
		list("empty list", 0, "", "!is empty"),
		{"no end mark", typeListListpacks, rdb(1, 2, "\x09\x00\x00\x00\x01\x00\x01\x01\xfe"), badPack},
		{"wrong total", typeListListpacks, rdb(1, 2, "\x0a\x00\x00\x00\x01\x00\x01\x01\xff"), badPack},
		{"only a header", typeListListpacks, rdb(1, 2, "\x06\x00\x00\x00\xff\xff"), badPack},
		{"unknown node", typeListListpacks, rdb(1, 3, "a"), "!unknown list node type 3"},
		{"half a pair", typeHashListpack, rdb(listpackOf("a 1 b")), badPack},
		zip("ziplist integers", 7, "\x00\xf1\x02\xfd\x02\xfe\x80\x03\xc0\x00\x80\x04\xf0\x00\x00\x80\x05\xd0\x00\x00\x00\x80\x06\xe0\x01\x00\x00\x00\x00\x00\x00\x80",
			"listpack 0 12 -128 -32768 -8388608 -2147483648 -9223372036854775807"),
		zip("ziplist strings", 5, "\x00\x3f"+x(63)+"\x41\x40\x01y\x04\x41\x01"+x(257)+"\xfe\x04\x01\x00\x00\x80\x00\x00\x00\x01z\x0b\x00", "listpack "+x(63)+" y "+x(257)+" z "),
		zip("longest middling string", 1, "\x00\x7f\xff"+x(16383), "quicklist "+x(16383)),
		zip("unknown ziplist string", 1, "\x00\x81", badZip),
		zip("an end mark within", 1, "\x00\xff", badZip),
		zip("ziplist string cut short", 1, "\x00\x02a", badZip),
		{"ziplists", typeListZiplists, rdb(2, framed(10, 1, "\x00\x01a"), framed(10, 1, "\x00\xf2")), "listpack a 1"},
		{"long zipmap value", typeHashZipmap, rdb("\x01\x01a\xfe\x2c\x01\x00\x00\x01" + x(300) + "-\xff"), "hashtable a=" + x(300) + "@0"},
		{"zipmap cut short", typeHashZipmap, rdb("\x01\x01a\x02\x00b\xff"), "!zipmap is damaged"},
		{"intset of 4", typeSetIntset, ints(4, 2, "\x00\x00\x00\x80\x01\x00\x00\x00"), "intset -2147483648 1"},
		{"falling intset of 8", typeSetIntset, ints(8, 2, string(rdb(int64(1), int64(-1)))), "intset -1 1"},
		{"intset of 3", typeSetIntset, ints(3, 1, "abc"), badInts},
		{"intset too long", typeSetIntset, ints(2, 1, "abcd"), badInts},
		{"intset too short", typeSetIntset, ints(2, 2, "abc"), badInts},
		{"intset without a header", typeSetIntset, rdb("\x02\x00\x00\x00\x00\x00\x00"), badInts},
		{"empty intset", typeSetIntset, ints(2, 0, ""), "!is empty"},
		{"more pairs than a number holds", typeHash, rdb(math.MinInt64+1, "a", "b"), "!collection is damaged"},
	})
}

func TestNumbersStringsAndFields(t *testing.T) {
	lzf := func(size int, items string) []byte { return rdb([]byte{stringLZF}, len(items), size, []byte(items)) }
	const badLZF, last = "!compressed string is damaged", 1<<48 - 1
	checkHandMade(t, VersionLatest, []handMade{
		{"14-bit length", typeString, []byte("\x40\x01a"), "a"},
		{"32-bit length", typeString, []byte("\x80\x00\x00\x00\x01a"), "a"},
		{"64-bit length", typeString, []byte("\x81\x00\x00\x00\x00\x00\x00\x00\x01a"), "a"},
		{"unknown length", typeString, []byte("\x82"), "!does not begin a length"},
		{"longest string", typeString, rdb(math.MaxInt32), "!unexpected EOF"},
		{"too long a string", typeString, rdb(math.MaxInt32 + 1), "!too long"},
		{"literal and match", typeString, lzf(6, "\x01ab\x40\x01"), "ababab"},
		{"longest match", typeString, lzf(265, "\x00a\xe0\xff\x00"), strings.Repeat("a", 265)},
		{"literal past the input", typeString, lzf(3, "\x02ab"), badLZF},
		{"literal past the size", typeString, lzf(1, "\x1f"+strings.Repeat("a", 32)+"\x00b"), badLZF},
		{"match before the start", typeString, lzf(4, "\x00a\x20\x01"), badLZF},
		{"match past the size", typeString, lzf(3, "\x00a\xe0\xff\x00"), badLZF},
		{"match without a distance", typeString, lzf(4, "\x00a\x20"), badLZF},
		{"long match without a length", typeString, lzf(10, "\x00a\xe0"), badLZF},
		{"less than the size", typeString, lzf(3, "\x01ab"), badLZF},
		{"infinities as text", typeZsetText, rdb(2, "a", []byte{254}, "b", []byte{255}), "listpack b=-Inf a=+Inf"},
		{"longest score as text", typeZsetText, rdb(1, "a", []byte{252}, []byte(strings.Repeat("0", 251)+"7")), "listpack a=7"},
		{"not a score", typeZsetListpack, rdb(listpackOf("a 1x")), "!not a number"},
		{"scores out of order", typeZsetListpack, rdb(listpackOf("b 2 c 1 a 1 d 2")), "listpack a=1 c=1 b=2 d=2"},
		{"negative zero before a long member", typeZset, rdb(3, "a", math.Copysign(0, -1), "b", 0.0, strings.Repeat("m", 65), -1.0),
			"skiplist " + strings.Repeat("m", 65) + "=-1 a=-0 b=0"},
		{"twice in a plain set", typeSet, rdb(2, "a", "a"), "!twice"},
		{"twice in a large sorted set", typeZset, slices.Concat(rdb(129), bytes.Repeat(rdb("a", 1.0), 129)), "!twice"},
		{"relative deadlines", typeHashTTL, rdb(int64(last-1), 3, 0, "a", "1", 2, "b", "2", 1, "c", "3"), fmt.Sprintf("listpackex c=3@%d b=2@%d a=1@0", last-1, last)},
		{"deadline too late", typeHashTTL, rdb(int64(last), 1, 2, "a", "1"), "!out of range"},
		{"earliest deadline", typeHashListpackTTL, rdb(int64(1), listpackOf("a 1 0 b 2 1")), "listpackex b=2@1 a=1@0"},
		{"negative deadline", typeHashListpackTTL, rdb(int64(1), listpackOf("a 1 -1")), "!out of range"},
		{"deadline as text", typeHashListpackTTL, rdb(int64(1), framed(6, 3, "\x81a\x02\x01\x01\x815\x02")), "listpackex a=1@5"},
		{"deadline that is no number", typeHashListpackTTL, rdb(int64(1), listpackOf("a 1 x")), "!listpack is damaged"},
		{"twice in an expiring hash", typeHashListpackTTL, rdb(int64(1), listpackOf("a 1 5 a 1 6")), "!twice"},
		{"array", typeArray, rdb(4, 1, 0, 0, arrayInt, int64(-5), 1, arrayFloat, 2.0, 2, arrayShortString, "s", -2, arrayFloat, 0.25),
			"sliced-array next=1 0=-5 1=2.0 2=s 18446744073709551614=0.25"},
		{"array index too high", typeArray, rdb(1, 0, -1, arrayString, "a"), "!out of range"},
		{"twice in an array", typeArray, rdb(2, 0, 1, arrayString, "a", 1, arrayString, "a"), "!twice"},
		{"unknown array element", typeArray, rdb(1, 0, 1, 4), "!unknown array element type 4"},
		{"Valkey's type", typeHashValkeyTTL, nil, "!unknown value type 22"},
	})
	checkHandMade(t, versionValkey, []handMade{
		{"Valkey's deadlines", typeHashValkeyTTL, rdb(2, "a", "1", int64(-1), "b", "2", int64(math.MaxInt64)), fmt.Sprintf("listpackex b=2@%d a=1@0", last)},
		{"Redis's type", typeHashTTL, nil, "!unknown value type 24"},
	})
}

func TestStreamsMadeByHand(t *testing.T) {
	id := func(ms uint64) stream.ID { return stream.ID{Ms: ms, Seq: 1} }
	node := func(ms uint64, words string) []byte { return rdb(string(rdb(id(ms))), listpackOf(words)) }
	// The counts, the names and a zero; and for each entry its flags, its ID, its fields and its count of parts.
	const entries = " 1 f 0  2 0 0 a 4  3 1 0 b 4  0 2 0 1 g c 6"
	stream := func(name string, nodes []byte, length, lastMs int, want string) handMade {
		return handMade{name, typeStream, rdb(nodes, length, lastMs, 1, 0), want}
	}
	sound := rdb(1, node(5, "2 1"+entries))
	const described = " {100 100 0 0} 5-1 f=a 7-1 g=c"
	group := func(name string, consumers, released []byte, want string) handMade {
		pending := rdb(3, id(5), int64(9), 1, id(6), int64(9), 2, id(7), int64(9), 3)
		if want[0] != '!' {
			want = "stream last=7-1 added=3 deleted=6-1" + described + " group:g:7-1:3:" + want
		}
		return handMade{name, typeStreamNack, rdb(sound, 2, 7, 1, 5, 1, 6, 1, 3, 1, "g", 7, 1, 3, pending, consumers, released, 100, 100, 0, 0, 0), want}
	}
	consumer := func(name string, ms ...uint64) []byte {
		b := rdb(name, int64(1), int64(2), len(ms))
		for _, ms := range ms {
			b = rdb(b, id(ms))
		}
		return b
	}
	limits := func(duration, size int, want string) handMade {
		if want == "" {
			want = fmt.Sprintf("stream last=0-0 added=0 deleted=0-0 {%d %d 3 4}", duration, size)
		}
		return handMade{fmt.Sprint("limits ", duration, size), typeStreamIDMP, rdb(make([]byte, 10), duration, size, 0, 3, 4), want}
	}
	const counts, order, outOfRange = "!counts do not match", "!damaged or out of order", "!out of range"
	checkHandMade(t, VersionLatest, []handMade{
		stream("sound", sound, 2, 8, "stream last=8-1 added=2 deleted=0-0"+described),
		stream("a node with nothing alive", rdb(2, node(9, "0 1 1 f 0 3 0 0 a 4"), node(5, "2 1"+entries)), 2, 7, "stream last=7-1 added=2 deleted=0-0"+described),
		stream("wrong length", sound, 3, 7, "!length or last ID"),
		stream("last ID too low", sound, 2, 6, "!length or last ID"),
		stream("wrong live count", rdb(1, node(5, "3 1"+entries)), 2, 7, counts),
		stream("wrong deleted count", rdb(1, node(5, "2 0"+entries)), 2, 7, counts),
		stream("nodes out of order", rdb(2, node(5, "2 1"+entries), node(7, "1 0 1 f 0 2 0 0 a 4")), 3, 7, order),
		stream("first entry with other names", rdb(1, node(5, "1 0 1 f 0 0 0 0 1 g c 6")), 1, 5, order),
		stream("entry without fields", rdb(1, node(5, "2 0 1 f 0 2 0 0 a 4 0 1 0 0 4")), 2, 6, order),
		stream("short node ID", rdb(1, "short"), 0, 0, "!node's ID"),
		{"two groups of a name", typeStream, rdb(0, 0, 0, 0, 2, "g", 0, 0, 0, 0, "g", 0, 0, 0, 0), "!two groups"},
		group("owners", rdb(2, consumer("a", 7), consumer("b", 5)), rdb(1, id(6)), "2 5-1:b:1 6-1::2 7-1:a:3 released:6-1"),
		group("no owner", rdb(1, consumer("a", 5, 7)), rdb(0), "!6-1 has no consumer"),
		group("two owners", rdb(2, consumer("a", 5, 6, 7), consumer("b", 6)), rdb(0), "!has two owners"),
		group("owned and released", rdb(1, consumer("a", 5, 6, 7)), rdb(1, id(7)), "!has two owners"),
		group("not pending", rdb(1, consumer("a", 4, 6, 7)), rdb(0), "!is not pending"),
		group("two consumers of a name", rdb(2, consumer("a", 5), consumer("a", 6, 7)), rdb(0), "!two consumers"),
		limits(1, 10000, ""), limits(86400, 1, ""),
		limits(0, 1, outOfRange), limits(86401, 1, outOfRange), limits(1, 0, outOfRange), limits(1, 10001, outOfRange),
	})
}

func TestPayloadSeals(t *testing.T) {
	body := rdb([]byte{typeString}, "a")
	for version, readable := range map[Version]bool{0: true, 1: true, VersionLatest: true, VersionLatest + 1: false, versionValkey: true, versionValkey + 1: false} {
		if _, _, err := Restore(Settings{}, seal(bytes.Clone(body), version)); (err == nil) != readable {
			t.Errorf("version %d: got %v", version, err)
		}
	}
	sealed := seal(bytes.Clone(body), VersionBase)
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 2
		for _, damaged := range [][]byte{changed, sealed[:i]} {
			_, _, err := Restore(Settings{}, damaged)
			if _, functionsErr := RestoreFunctions(damaged, nil); err != ErrPayloadSeal || functionsErr != ErrPayloadSeal {
				t.Errorf("%q: got %v and %v", damaged, err, functionsErr)
			}
		}
	}
	if _, err := RestoreFunctions(sealed, nil); err != ErrNotFunctions {
		t.Errorf("a string as functions: got %v", err)
	}
	if _, err := RestoreFunctions(seal(rdb([]byte{opFunction}, 5), VersionBase), nil); err == nil {
		t.Error("a function that is cut short was accepted")
	}
}

type fixedBudget int

var errSpent = errors.New("spent")

func (b fixedBudget) Reserve(bytes int) error {
	if bytes > int(b) {
		return errSpent
	}
	return nil
}

func TestABudgetLimitsAllThatAPayloadExpandsTo(t *testing.T) {
	s, l, text := testSettings(), new(list.List), bytes.Repeat([]byte("a"), 1000)
	l.Push(s.Env, list.Back, text, text)
	for budget, want := range map[fixedBudget]error{3000: nil, 2999: errSpent} { // two strings, and a buffer for one
		s.Budget = budget
		_, _, err := Restore(s, Dump(s, nil, l))
		libraries, functionsErr := RestoreFunctions(DumpFunctions(s, [][]byte{text, text}), budget)
		if !errors.Is(err, want) || !errors.Is(functionsErr, want) || want == nil && !slices.EqualFunc(libraries, [][]byte{text, text}, bytes.Equal) {
			t.Errorf("with %d bytes: got %v and %v", budget, err, functionsErr)
		}
	}
}

func TestRecordsOfAFile(t *testing.T) {
	op := func(b byte) []byte { return []byte{b} }
	file := func(head string, parts ...any) []byte { return rdb([]byte(head), rdb(parts...), op(opEnd), int64(0)) }
	key := func(name string) []byte { return rdb(op(typeString), name, "v") }
	wrongSum := rdb([]byte("REDIS0005"), op(opEnd), int64(1))
	for _, c := range []struct {
		file       []byte
		noChecksum bool
		want       string
	}{
		{file: file("REDIS0014", op(opSelect), 3, op(opResize), 2, 1, op(opSlotInfo), 1, 2, 3, op(opAux), "n", []byte("\xc0\x07"), op(opFunction), "code", key("a")),
			want: "size 3 2 1; n=7; code; 3/a 0 -1 -1; "},
		{file: file("REDIS0014", op(opExpireMs), int64(5), op(opIdle), 7, op(opFrequency), op(200), key("a"), key("b")), want: "0/a 5 7 200; 0/b 0 -1 -1; "},
		{file: file("REDIS0014", op(opExpire), []byte{2, 0, 0, 0}, key("a"), op(opExpire), []byte{0, 0, 0, 0}, key("b"), op(opExpireMs), int64(-4), key("c")),
			want: "0/a 2000 -1 -1; 0/b 1 -1 -1; 0/c 1 -1 -1; "},
		{file: file("VALKEY080", op(opExpireMs), int64(5), op(typeSet), "empty", 0, key("a")), want: "0/a 0 -1 -1; "},
		{file: file("REDIS0014", key("bad"), key("a")), want: `0/bad 0 -1 -1; offset 16: key "bad": spent`},
		{file: file("REDIS0014", op(opFunction), "bad", key("a")), want: "bad; offset 14: spent"},
		{file: file("REDIS0014", op(opModuleAux), 0, 6), want: "offset 12: a module's data has a field of kind 6"},
		{file: rdb([]byte("REDIS0014"), op(opResize), 1), want: "offset 11: unexpected EOF"},
		{file: rdb([]byte("REDIS0014"), op(opAux), "n"), want: "offset 12: unexpected EOF"},
		{file: rdb([]byte("REDIS0014"), op(opFunction), 5), want: "offset 11: unexpected EOF"},
		{file: rdb([]byte("REDIS0014"), op(typeString), 5), want: "offset 11: unexpected EOF"},
		{file: rdb([]byte("REDIS0001"), op(opEnd))},
		{file: rdb([]byte("REDIS0004"), op(opEnd))},
		{file: wrongSum, want: "offset 18: wrong checksum"},
		{file: wrongSum, noChecksum: true},
		{file: file("REDIS0000"), want: "offset 9: RDB version 0 is not one that this server reads"},
		{file: file("REDIS0015"), want: "offset 9: RDB version 15 is not one that this server reads"},
		{file: file("REDIS000a"), want: "offset 9: this is not an RDB file"},
		{file: file("000000011"), want: "offset 9: this is not an RDB file"},
	} {
		var got string
		note := func(name []byte, text string) error {
			if got += text + "; "; string(name) == "bad" {
				return errSpent
			}
			return nil
		}
		s := testSettings()
		s.NoChecksum = c.noChecksum
		size, err := ReadRDB(bufio.NewReader(bytes.NewReader(c.file)), s, Loader{
			Key: func(k *Key) error {
				return note(k.Name, fmt.Sprintf("%d/%s %d %d %d", k.DB, k.Name, k.Deadline, k.Idle, k.Frequency))
			},
			Function: func(code []byte) error { return note(code, string(code)) },
			Aux:      func(name, value []byte) { _ = note(nil, fmt.Sprintf("%s=%s", name, value)) },
			Size:     func(db int, keys, expiring uint64) { _ = note(nil, fmt.Sprint("size ", db, keys, expiring)) },
		})
		if err != nil {
			got += err.Error()
		}
		if got != c.want || err == nil && size != int64(len(c.file)) {
			t.Errorf("%q: got %q and the size %d, want %q", c.file, got, size, c.want)
		}
	}
}
