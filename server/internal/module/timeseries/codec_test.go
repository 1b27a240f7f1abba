package timeseries

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/persistence"
)

var fileSettings = persistence.Settings{Types: []*persistence.Codec{codec}}

// payloadOf spells a series' fields in some version, with no checksum. An int is an unsigned field.
func payloadOf(version int, fields ...any) []byte {
	old := persistence.NewModuleCodec(timeseries.Type, "TSDB-TYPE", version, func(w persistence.ModuleWriter, _ *series) {
		for _, field := range fields {
			switch field := field.(type) {
			case int:
				w.Signed(int64(field))
			case float64:
				w.Double(field)
			case string:
				w.Bytes([]byte(field))
			}
		}
	}, load)
	return unsealed(persistence.Dump(persistence.Settings{Types: []*persistence.Codec{old}}, nil, new(series)))
}

func unsealed(payload []byte) []byte {
	clear(payload[len(payload)-8:])
	return payload
}

// oldPayload has one sample, 1.5 at 7, a label, and rules of the aggregators whose fields have changed.
func oldPayload(version int) []byte {
	fields := []any{"k", 100}
	since := func(first int, more ...any) {
		if version >= first {
			fields = append(fields, more...)
		}
	}
	until := func(end int, more ...any) {
		if version < end {
			fields = append(fields, more...)
		}
	}
	rule := func(a timeseries.Aggregator, state ...any) {
		since(0, a.String(), 10)
		since(withAlignment, 0)
		since(0, int(a), 0)
		since(withNaN, 1)
		since(0, state...)
	}
	until(withChunks, 3)
	since(withChunks, 48)
	since(withEncoding, uncompressedChunks)
	since(withChunks, 7, 1.5, 1)
	since(withDuplicates, 0)
	since(withChunks, 0)
	since(withIgnore, 0, 0.0)
	since(0, 1, "a", "b", 4)
	rule(timeseries.Max, 1.5, 1.5)
	until(withAlignment, "\x00")
	rule(timeseries.Avg, 1.5, 1.0)
	since(withOverflow, 0)
	rule(timeseries.First, 1.5)
	since(withDuplicates, 0)
	if rule(timeseries.Sum, 1.5); version >= withDuplicates {
		until(withoutReset, 0)
	}
	until(withChunks, 1, 7, 1.5)
	data, _ := binary.Append(nil, binary.LittleEndian, [6]uint64{7, math.Float64bits(1.5)})
	since(withChunks, 1, 7, 1, 48, string(data))
	return payloadOf(version, fields...)
}

func TestEveryVersionLoads(t *testing.T) {
	for version := range withNaN + 1 {
		_, v, err := persistence.Restore(fileSettings, oldPayload(version))
		if err != nil {
			t.Fatalf("version %d: %v", version, err)
		}
		s := v.(*series)
		if label, _ := s.Labels.Get("a"); label != "b" || s.Last() != (sample{Time: 7, Value: 1.5}) || s.ChunkSize != 48 || s.Retention != 100 {
			t.Errorf("version %d: got %+v", version, s)
		}
		var got []float64
		for i := range s.Rules {
			s.Rules[i].Advance(sample{Time: 8, Value: 0.5})
			closed, _ := s.Rules[i].Advance(sample{Time: 10})
			got = append(got, closed.Value)
		}
		if !slices.Equal(got, []float64{2, 1.5, 1, 1.5}) {
			t.Errorf("version %d: the rules give %v", version, got)
		}
	}
}

func TestImpossibleSeriesAreRefused(t *testing.T) {
	head := func(size, policy int, more ...any) []byte {
		return payloadOf(withNaN, append([]any{"k", 0, size, compressedChunks, 0, 0.0, 0, policy, 0, 0, 0.0, 0}, more...)...)
	}
	chunk := func(count, bits int, data string) []any { return []any{8, count, bits, 0, 5, 0, 0, 0, 0, 0, data} }
	if _, _, err := persistence.Restore(fileSettings, head(48, 0, append([]any{0, 1}, chunk(2, 8, "\x05")...)...)); err != nil {
		t.Fatal(err)
	}
	for name, payload := range map[string][]byte{
		"chunk size":       head(1<<40, 0, 0, 0),
		"policy":           head(48, 7, 0, 0),
		"count of rules":   head(48, 0, -1),
		"aggregator":       head(48, 0, 1, "d", 10, 0, 99, 0, 0, 0.0, 0),
		"duration":         head(48, 0, 1, "d", 0, 0, 3, 0, 0, 0.0, 0),
		"count of samples": head(48, 0, append([]any{0, 1}, chunk(1<<50, 8, "\x05")...)...),
		"count of bits":    head(48, 0, append([]any{0, 1}, chunk(1<<50, 1<<60, "\x05")...)...),
		"order of samples": head(48, 0, append([]any{0, 1}, chunk(2, 8, "\x00")...)...),
		"order of chunks":  head(48, 0, slices.Concat([]any{0, 2}, chunk(1, 0, "\x00"), chunk(1, 0, "\x00"))...),
	} {
		if _, _, err := persistence.Restore(fileSettings, payload); err == nil {
			t.Errorf("a bad %s is accepted", name)
		}
	}
}

// someRows ends an aggregation after a few.
type someRows int

func (*someRows) Expect(uint64) bool { return true }

func (n *someRows) Row(uint64, []float64) bool {
	*n++
	return *n < 100
}

// Whatever loads must save to something that loads as the same, and stand any use.
func FuzzRestore(f *testing.F) {
	for version := range withNaN + 1 {
		f.Add(oldPayload(version))
	}
	s := new(series)
	s.Init("k", timeseries.Options{ChunkSize: 48}, "")
	for a := timeseries.Min; a < timeseries.EndOfAggregators; a++ {
		s.Rules = append(s.Rules[:0], timeseries.NewRule("d", a, timeseries.Buckets{Duration: 10}))
		s.Put(sample{Time: uint64(a) << a, Value: 1 / float64(a)}, timeseries.Block)
		f.Add(unsealed(persistence.Dump(fileSettings, nil, s)))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		_, v, err := persistence.Restore(fileSettings, payload)
		if err != nil || v == nil { // it may be a string
			return
		}
		s, reader := v.(*series), new(timeseries.Reader)
		for _, reverse := range []bool{false, true} {
			q := timeseries.Query{To: math.MaxInt64, Reverse: reverse, Aggregators: []timeseries.Aggregator{timeseries.TWA}, Buckets: timeseries.Buckets{Duration: 7}, Empty: true}
			reader.Aggregate(timeseries.View{Series: s}, &q, new(someRows))
		}
		reader.Retained(s)
		last := s.Last().Time
		for _, time := range []uint64{last / 2, last, last + 1} {
			s.Put(sample{Time: time, Value: 0.1}, timeseries.KeepSum)
		}
		s.Delete(last/3, last/2)
		for i := range s.Rules {
			s.Rules[i].Advance(sample{Time: last, Value: math.MaxFloat64})
			s.Rules[i].Revise(reader, s, last/2)
			s.Rules[i].Retract(reader, s, s.Fork().(*series), last/3, last, last)
		}
		s.Rules = nil // loading reverses them
		saved := persistence.Dump(fileSettings, nil, s)
		if _, again, err := persistence.Restore(fileSettings, saved); err != nil || !bytes.Equal(persistence.Dump(fileSettings, nil, again), saved) {
			t.Fatalf("it does not load as it was saved: %v", err)
		}
	})
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		"- + LATEST FILTER_BY_TS 1 2 FILTER_BY_VALUE 0 1 COUNT 2 ALIGN 3 AGGREGATION min,twa 5 BUCKETTIMESTAMP ~ EMPTY FILTER a=(b,c) d!=",
		"0 9 SELECTED_LABELS a FILTER a=b GROUPBY a REDUCE count", "1e-7 -1.5e300 RETENTION 1 CHUNK_SIZE 48 IGNORE 1 2 LABELS a b", "max:1s:2M;avg:1h:0d:5m 12345678901234568",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		r := request(bytes.Split([]byte("ts.mrange "+line+" "), []byte(" ")))
		_, _ = new(multiQuery).parse(r, false)
		_, _ = r.options(new(timeseries.Options))
		for word := range strings.SplitSeq(line, " ") {
			if v, ok := parseValue([]byte(word)); ok && !math.IsNaN(v) {
				if back, _ := strconv.ParseFloat(string(appendValue(nil, v)), 64); math.Float64bits(back) != math.Float64bits(v) {
					t.Errorf("%s is spelled %s", word, appendValue(nil, v))
				}
			}
			if rules, err := parseDefaultRules(word); err == nil {
				if back, _ := parseDefaultRules(spellDefaultRules(rules)); !slices.Equal(back, rules) {
					t.Errorf("%s is spelled %s", word, spellDefaultRules(rules))
				}
			}
		}
	})
}
