package bloom

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc64"
	"math"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/bloom"
	"github.com/understudy-db/understudy/datatypes/countmin"
	"github.com/understudy-db/understudy/datatypes/cuckoo"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/datatypes/tdigest"
	"github.com/understudy-db/understudy/datatypes/topk"
	"github.com/understudy-db/understudy/persistence"
)

type smallBudget struct{}

func (smallBudget) Reserve(n int) error {
	if n > 8<<20 {
		return paged.ErrTooLarge
	}
	return nil
}

// exercise changes v in every way, and reads it. Only a panic or a hang is a failure.
func exercise(v datatypes.Value, n int) datatypes.Value {
	for i := range n {
		item := fmt.Append(nil, i)
		switch v := v.(type) {
		case *bloom.Filter:
			_, _ = v.Add(smallBudget{}, item)
		case *cuckoo.Filter:
			if _ = v.Add(smallBudget{}, item); i%3 == 2 {
				v.Delete(item)
				v.Compact()
			}
		case *countmin.Sketch:
			v.Add(item, 3)
			v.Merge([]countmin.Term{{Sketch: v, Weight: 1}})
		case *topk.Sketch:
			v.Add(item, 3)
		case *tdigest.Digest:
			_ = v.Add(v.Quantile(0.3)+v.CDF(1)+v.TrimmedMean(0.1, 0.7)+v.ByRank(1), int64(i%2*i+1))
			v.Compress()
		}
	}
	for range v.Elements {
	}
	return v
}

func samples(size uint32) []datatypes.Value {
	b, _ := bloom.New(smallBudget{}, uint64(size), 0.01, 2, false)
	c, _ := cuckoo.New(smallBudget{}, uint64(size), 2, 20, 1)
	m, _ := countmin.New(smallBudget{}, paged.Grid{Width: size, Depth: 1})
	k, _ := topk.New(smallBudget{}, topk.Shape{K: 3, Grid: paged.Grid{Width: size / 2, Depth: 1}, Decay: 0.9}, 1)
	d := tdigest.New(5)
	_ = d.Add(1, 2)
	d.Compress()
	return []datatypes.Value{exercise(b, 9), exercise(c, 9), exercise(m, 9), exercise(k, 9), exercise(d, 9)}
}

// A large array is written in pieces, and its empty pages are compressed.
func TestLargeValuesAreSavedWhole(t *testing.T) {
	plain, compressing := persistence.Settings{Types: Module.Types}, persistence.Settings{Types: Module.Types, Compress: true}
	for _, v := range samples(1_200_000)[:4] {
		whole, small := persistence.Dump(plain, nil, v), persistence.Dump(compressing, nil, v)
		if len(whole) < 1<<20 || len(small) > len(whole)/20 {
			t.Errorf("a %v takes %d bytes, and %d compressed", v.Type(), len(whole), len(small))
		}
		for _, payload := range [][]byte{whole, small} {
			if _, loaded, err := persistence.Restore(plain, payload); err != nil || !bytes.Equal(persistence.Dump(plain, nil, loaded), whole) {
				t.Errorf("a %v is not read back: %v", v.Type(), err)
			}
		}
	}
}

// Some of these crash Redis, so no transcript can have them.
func TestFiguresThatDisagreeAreRefused(t *testing.T) {
	const huge = 1 << 60
	zeros := func(n int) []byte { return make([]byte, n) }
	for _, c := range []struct {
		of      *datatypes.Type
		version int
		sound   []any
		spoiled map[int][]any // by field
	}{
		{bloom.Type, 4, []any{0, 1, 5, 2, 14, 0.1, 3, 4.3, 64, 0, zeros(8), 0},
			map[int][]any{1: {0, huge}, 2: {16}, 5: {0.0, 1.0}, 6: {1 << 30}, 8: {0, 65, huge}, 9: {7, 64}, 10: {zeros(7)}}},
		{cuckoo.Type, 4, []any{1, 2, 0, 0, 2, 20, 1, 2, zeros(4)},
			map[int][]any{0: {0, huge}, 1: {0, 3}, 4: {0, 3, 256}, 5: {0}, 6: {40_000}, 7: {0, huge}, 8: {zeros(3)}}},
		{countmin.Type, 0, []any{2, 3, 0, zeros(24)}, map[int][]any{0: {0, 3, huge}, 1: {0, 1 << 31}}},
		{topk.Type, 0, []any{1, 2, 3, 0.9, zeros(48), zeros(24), zeros(1)},
			map[int][]any{0: {0, 1 << 31}, 1: {0, 3}, 2: {huge}, 3: {0.0, 1.5, math.NaN()}, 5: {zeros(23)}}},
		{tdigest.Type, 0, []any{10.0, 1.0, 1.0, 70, 1, 0, 0, 2.0, 0.0, 1.0, 2.0},
			map[int][]any{0: {0.0, 1e18, math.NaN()}, 4: {huge}, 8: {5.0}, 10: {0.0, -1.0, 1e30}}},
	} {
		load := func(fields []any) error {
			writing := persistence.NewModuleCodec(c.of, c.of.Name, c.version, func(w writer, _ datatypes.Value) {
				for _, field := range fields {
					switch field := field.(type) {
					case int:
						w.Signed(int64(field))
					case float64:
						w.Double(field)
					case []byte:
						w.Bytes(field)
					}
				}
			}, nil)
			payload := persistence.Dump(persistence.Settings{Types: []*persistence.Codec{writing}}, nil, c.of.New())
			_, _, err := persistence.Restore(persistence.Settings{Types: Module.Types}, payload)
			return err
		}
		if err := load(c.sound); err != nil {
			t.Errorf("a sound %v gives %v", c.of, err)
		}
		for i, values := range c.spoiled {
			for _, value := range values {
				if load(slices.Replace(slices.Clone(c.sound), i, i+1, value)) == nil {
					t.Errorf("a %v is loaded with %v as field %d", c.of, value, i)
				}
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	const trailer = 10
	settings, table := persistence.Settings{Types: Module.Types}, crc64.MakeTable(0x95ac9329ac4bc9b5)
	for _, v := range samples(4) {
		payload := persistence.Dump(settings, nil, v)
		f.Add(payload[:len(payload)-trailer])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		payload := append(bytes.Clone(body), 11, 0)
		payload = binary.LittleEndian.AppendUint64(payload, ^crc64.Update(^uint64(0), table, payload))
		if _, v, err := persistence.Restore(settings, payload); err == nil && v != nil {
			if _, _, err := persistence.Restore(settings, persistence.Dump(settings, nil, exercise(v.Fork(), 9))); err != nil {
				t.Fatalf("what was loaded and changed cannot be loaded again: %v", err)
			}
		}
	})
}
