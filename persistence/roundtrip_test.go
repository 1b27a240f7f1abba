package persistence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// edgeText draws an integer or a string from beside the sizes at which some spelling changes.
func edgeText(r *rand.Rand, longest int) []byte {
	if r.IntN(3) == 0 {
		return fmt.Append(nil, int64(r.IntN(2)*2-1)<<[]int{0, 7, 12, 15, 23, 31, 63}[r.IntN(7)]+r.Int64N(3)-1)
	}
	b := make([]byte, min(longest, []int{0, 2, 11, 15, 20, 63, 125, 254, 4095, 16382}[r.IntN(1+r.IntN(10))]+r.IntN(3)))
	for i, letters := 0, 1<<r.IntN(8); i < len(b); i++ {
		b[i] = byte('9' + r.IntN(letters+1))
	}
	return b
}

func edgeValue(env *datatypes.Env, kind int) datatypes.Value {
	r := env.Rand
	n, longest, onlyInts := 1+r.IntN(1<<r.IntN(9)), []int{16, 64, 1 << 20}[r.IntN(3)], r.IntN(4) == 0
	text := func() []byte {
		if onlyInts {
			return fmt.Append(nil, r.Int64()>>(r.IntN(3)+min(longest, 48)%48)-9)
		}
		return edgeText(r, longest)
	}
	l, set, hash, zset, array := new(list.List), new(set.Set), new(hash.Hash), new(zset.Set), new(array.Array)
	for range n {
		switch member := text(); kind {
		case 0:
			l.Push(env, list.Back, member)
		case 1:
			set.Add(env, member)
		case 2, 3:
			if !hash.Has(member) {
				if hash.Set(env, member, text()); kind == 3 && (hash.Len() == 1 || r.IntN(2) == 0) {
					hash.SetDeadline(member, 1<<42+r.Int64N(1<<r.IntN(35)))
				}
			}
		case 4:
			zset.Set(env, member, float64(r.IntN(20)-5)/4)
		case 5:
			array.Set(r.Uint64()>>(1+r.IntN(63)), member)
			array.Next = r.Uint64N(3)
		}
	}
	if kind == 6 {
		return edgeStream(env, n, text)
	}
	return []datatypes.Value{l, set, hash, hash, zset, array}[kind]
}

func edgeStream(env *datatypes.Env, n int, text func() []byte) *stream.Stream {
	r, s := env.Rand, &stream.Stream{Idempotency: testSettings().Idempotency}
	g, _ := s.CreateGroup(text(), stream.ID{Ms: 1, Seq: 2}, r.Int64N(3)-1)
	for range n {
		id, _ := s.NextID(int64(s.LastID.Ms) + r.Int64N(1<<r.IntN(20)))
		s.Add(env, id, [][]byte{[]byte("f"), text(), fmt.Append(nil, r.IntN(2)), text()}[:2+2*r.IntN(2)])
		c, _ := g.Join([]byte{byte(r.IntN(3))}, r.Int64())
		switch c.ActiveTime = r.Int64(); r.IntN(40) {
		case 0:
			g.Release(id, r.Int64N(99))
		case 1, 2, 3, 4, 5, 6:
			s.Delete(id)
		default:
			g.Deliver(id, c, r.Int64(), r.Int64N(99))
		}
	}
	return s
}

// describeFully adds to describe what differs from one peer's file to the next.
func describeFully(k *Key) string {
	var b strings.Builder
	fmt.Fprint(&b, string(k.Name), k.Deadline, k.Idle, k.Frequency, describe(k.Bytes, k.Value))
	if s, ok := k.Value.(*stream.Stream); ok {
		for block := range s.Blocks() {
			live, deleted := block.Counts()
			fmt.Fprint(&b, " block ", live, deleted)
		}
		for g := range s.Groups() {
			for c := range g.Consumers() {
				fmt.Fprint(&b, string(c.Name), c.SeenTime, c.ActiveTime)
			}
			for p := range g.PendingFrom(stream.ID{}, nil) {
				fmt.Fprint(&b, " ", p.DeliveryTime)
			}
		}
	}
	return b.String()
}

func TestValuesAtEveryEdgeSurviveAFileAndAPayload(t *testing.T) {
	for seed := range uint64(4) {
		s := testSettings()
		r := rand.New(rand.NewPCG(seed, 0))
		s.Env.Rand, s.Compress, s.NoChecksum, s.Transient = r, seed%2 == 0, seed == 3, 896
		if seed >= 2 {
			s.Env.SetMaxIntsetEntries, s.Env.SetMaxListpackEntries, s.Env.HashMaxListpackEntries, s.Env.ZsetMaxListpackEntries, s.Env.ListMaxListpackSize = 4, 4, 4, 4, 4
		}
		var file bytes.Buffer
		var want []string
		var dumper Dumper
		var restorer Restorer
		w := NewRDBWriter(&file, VersionLatest, s)
		for i := range 240 {
			k := Key{Name: edgeText(r, 99), Deadline: r.Int64N(2) << 41, Idle: r.Int64N(3) - 1, Frequency: r.Int64N(3) - 1}
			if i%8 == 7 {
				k.Bytes = edgeText(r, 1<<20)
			} else {
				k.Value = edgeValue(s.Env, i%8)
			}
			want = append(want, describeFully(&k))
			err := w.Key(&k)
			if err == nil {
				k.Bytes, k.Value, err = restorer.Restore(s, dumper.Dump(s, k.Bytes, k.Value))
			}
			if got := describeFully(&k); err != nil || got != want[i] {
				t.Fatalf("seed %d, payload %d: %v\n got %.500q\nwant %.500q", seed, i, err, got, want[i])
			}
		}
		if err := w.Close(); err != nil || bytes.HasSuffix(file.Bytes(), make([]byte, 8)) != s.NoChecksum {
			t.Fatalf("seed %d: the file ends with %q: %v", seed, file.Bytes()[file.Len()-8:], err)
		}
		_, err := ReadRDB(bufio.NewReaderSize(&file, 16<<(4*seed)), s, Loader{Key: func(k *Key) error {
			if got := describeFully(k); got != want[0] {
				return fmt.Errorf("\n got %.500q\nwant %.500q", got, want[0])
			}
			want = want[1:]
			return nil
		}})
		if err != nil || len(want) > 0 {
			t.Fatalf("seed %d: %d keys are missing: %v", seed, len(want), err)
		}
	}
}

// Redis reads other spellings too, but walks listpacks backwards by the sizes, and clients compare DUMP payloads.
func TestSpellingsAreTheShortest(t *testing.T) {
	x := func(n int) string { return strings.Repeat("x", n) }
	for text, want := range map[string][2]string{ // in RDB, and in a listpack
		"":            {"\x00", "\x80\x01"},
		"9":           {"\xc0\x09", "\x09\x01"},
		"127":         {"\xc0\x7f", "\x7f\x01"},
		"128":         {"\xc1\x80\x00", "\xc0\x80\x02"},
		"-128":        {"\xc0\x80", "\xdf\x80\x02"},
		"4095":        {"\xc1\xff\x0f", "\xcf\xff\x02"},
		"4096":        {"\xc1\x00\x10", "\xf1\x00\x10\x03"},
		"-32768":      {"\xc1\x00\x80", "\xf1\x00\x80\x03"},
		"32768":       {"\xc2\x00\x80\x00\x00", "\xf2\x00\x80\x00\x04"},
		"-8388608":    {"\xc2\x00\x00\x80\xff", "\xf2\x00\x00\x80\x04"},
		"8388608":     {"\xc2\x00\x00\x80\x00", "\xf3\x00\x00\x80\x00\x05"},
		"-2147483648": {"\xc2\x00\x00\x00\x80", "\xf3\x00\x00\x00\x80\x05"},
		"2147483648":  {"\x0a2147483648", "\xf4\x00\x00\x00\x80\x00\x00\x00\x00\x09"},
		x(63):         {"\x3f" + x(63), "\xbf" + x(63) + "\x40"},
		x(64):         {"\x40\x40" + x(64), "\xe0\x40" + x(64) + "\x42"},
		x(126):        {"\x40\x7e" + x(126), "\xe0\x7e" + x(126) + "\x01\x80"},
		x(4095):       {"\x4f\xff" + x(4095), "\xef\xff" + x(4095) + "\x20\x81"},
		x(4096):       {"\x50\x00" + x(4096), "\xf0\x00\x10\x00\x00" + x(4096) + "\x20\x85"},
		x(16383):      {"\x7f\xff" + x(16383), "\xf0\xff\x3f\x00\x00" + x(16383) + "\x01\x80\x84"},
		x(16384):      {"\x80\x00\x00\x40\x00" + x(16384), "\xf0\x00\x40\x00\x00" + x(16384) + "\x01\x80\x85"},
	} {
		out, p := output{buf: make([]byte, 0, 64)}, listpackBuilder{}
		out.string([]byte(text))
		p.reset()
		if p.string([]byte(text)); string(out.buf) != want[0] || string(p.finish()) != framed(6, 1, want[1]) {
			t.Errorf("%.20q of %d bytes: got %.20q and %.20q", text, len(text), out.buf, p.buf)
		}
	}
	for size, compressed := range map[int]bool{20: false, 21: true, maxCompressed: true, maxCompressed + 1: false} {
		out := output{compress: true}
		if out.string([]byte(x(size))); (out.buf[0] == stringLZF) != compressed || compressed && len(out.buf) > 15+size/80 {
			t.Errorf("%d equal bytes take %d", size, len(out.buf))
		}
	}
}

func TestAShortDumpMakesNoCompressorOfItsOwn(t *testing.T) {
	const dumps, table = 500, 4 << lzfHashBits
	text := bytes.Repeat([]byte("ab"), 50)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range dumps {
		Dump(Settings{Compress: true}, text, nil)
	}
	runtime.ReadMemStats(&after)
	// Under the race detector, a pool drops a quarter of what it is given.
	if each := (after.TotalAlloc - before.TotalAlloc) / dumps; each > table*3/4 {
		t.Errorf("%d bytes for each", each)
	}
}

func TestLZFFindsRepeatsAsFarBackAsItCanName(t *testing.T) {
	r := rand.NewChaCha8([32]byte{})
	c := lzfCompressor{base: 1<<32 - 30_000} // its positions wrap on the way
	for _, distance := range []int{300, lzfMaxDistance - 1, lzfMaxDistance, lzfMaxDistance + 1, 256, 257} {
		b := make([]byte, distance+200)
		_, _ = r.Read(b[:200])
		copy(b[distance:], b[:200])
		small := c.compress(b)
		if got, ok := lzfExpand(nil, small, len(b)); !ok || !bytes.Equal(got, b) || distance == 300 && len(small) > 300 {
			t.Errorf("a repeat after %d bytes: compressed to %d, sound: %v", distance, len(small), ok)
		}
	}
}

// A limitedWriter takes so many writes, and notes the longest.
type limitedWriter struct{ writes, longest int }

func (w *limitedWriter) Write(b []byte) (int, error) {
	w.longest = max(w.longest, len(b))
	if w.writes--; w.writes == -1 {
		return 0, errSpent
	}
	return len(b), nil
}

func TestAFileIsWrittenInSmallPiecesAndItsFirstErrorSticks(t *testing.T) {
	s := testSettings()
	s.Compress = false
	words, numbers := new(list.List), new(list.List)
	for i := range 100_000 {
		words.Push(s.Env, list.Back, []byte("element"))
		numbers.Push(s.Env, list.Back, fmt.Append(nil, i<<10))
	}
	for _, k := range []Key{{Bytes: make([]byte, 8*writeChunk)}, {Value: words}, {Value: numbers}} {
		dst := &limitedWriter{writes: 1}
		w := NewRDBWriter(dst, VersionBase, s)
		if keyErr := w.Key(&k); !errors.Is(keyErr, errSpent) || !errors.Is(w.Close(), errSpent) || dst.longest > 2*writeChunk {
			t.Errorf("%T: got %v, and a write of %d bytes", k.Value, keyErr, dst.longest)
		}
	}
	if NewRDBWriter(&limitedWriter{writes: 9}, VersionIDMP, s).Key(&Key{Value: new(array.Array)}) == nil {
		t.Error("an array went into a version that has none")
	}
}

func TestAListIsWrittenAsItsStringsAre(t *testing.T) {
	s, l, plain := testSettings(), new(list.List), output{compress: true}
	s.Compress = true
	plain.byte(typeList)
	plain.count(3000)
	for i := range 3000 {
		element := bytes.Repeat([]byte{"a1-\xff"[i%4]}, i/4%25)
		l.Push(s.Env, list.Back, element)
		plain.string(element)
	}
	if !bytes.Equal(Dump(s, nil, l), seal(plain.buf, VersionBase)) {
		t.Error("the payloads differ")
	}
}
