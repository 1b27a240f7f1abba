package vectorset

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/datatypes/vectorset"
	"github.com/understudy-db/understudy/persistence"
)

const trailerSize = 10

func settings() persistence.Settings {
	return persistence.Settings{Types: Module.Types, Env: &datatypes.Env{Rand: rand.New(rand.NewPCG(1, 1))}}
}

func dump(s *vectorset.Set) []byte {
	payload := persistence.Dump(settings(), nil, s)
	return payload[:len(payload)-trailerSize]
}

// sealed adds a version, and the checksum that means "unchecked".
func sealed(body []byte) []byte { return slices.Concat(body, []byte{12}, make([]byte, trailerSize-1)) }

func restore(body []byte) (*vectorset.Set, error) {
	_, v, err := persistence.Restore(settings(), sealed(body))
	s, _ := v.(*vectorset.Set)
	return s, err
}

// bodyOf is a payload of numbers and strings, less its trailer.
func bodyOf(fields ...any) []byte {
	codec := persistence.NewModuleCodec(vectorset.Type, "vectorset", 0, func(w persistence.ModuleWriter, _ *vectorset.Set) {
		for _, field := range fields {
			if text, ok := field.(string); ok {
				w.Bytes([]byte(text))
			} else {
				w.Signed(int64(field.(int)))
			}
		}
	}, load)
	payload := persistence.Dump(persistence.Settings{Types: []*persistence.Codec{codec}}, nil, new(vectorset.Set))
	return payload[:len(payload)-trailerSize]
}

// Redis 8.8 gave this for DUMP v, after the commands below.
//
//	VADD v REDUCE 2 VALUES 3 1 2 3 a
//	VADD v REDUCE 2 VALUES 3 3 2 -1 b SETATTR xy
const redisPayload = "0781bde72da2bb1eb400020202020250010203020305183acd133f3acd133f3acd133f3acd133f3acd13bf3acd133f0501620502787905027f00020b0202028001" +
	"00000102010220020102813d5231800000000002010210020102813d5231800000000002813f8000004013cd3a050161050005027f2a020e020102800100000202" +
	"010220020202813d5231800000000002010210020202813d5231800000000002000210020002813f72dce84069b1e900"

func TestRedisPayloadIsWrittenBackAsItWas(t *testing.T) {
	body, _ := hex.DecodeString(redisPayload)
	s, err := restore(body)
	if err != nil {
		t.Fatal(err)
	}
	if again := dump(s); !bytes.Equal(again, body) {
		t.Errorf("it is written back as %x", again)
	}
}

// oldFields are two linked elements of one byte each, in nodes of version 0. The second is in two layers.
var oldFields = []any{1, 2, 16<<8 | 1, 0, "a", "\x7f", 6, 1, 0, 1, 32, 2, 0, "b", "\x81", 8, 2, 1, 1, 32, 1, 0, 16, 0}

func TestNodesOfTheFirstVersionLoad(t *testing.T) {
	s, err := restore(bodyOf(oldFields...))
	if err != nil {
		t.Fatal(err)
	}
	if g := s.Graph(); !slices.Equal(g.Links(nil, 0, 0), []nearest.Neighbor{{ID: 1, Distance: 1}}) || g.Level(1) != 1 || s.LastSerial() != 2 {
		t.Errorf("the links are %v, and the level %d", g.Links(nil, 0, 0), g.Level(1))
	}
}

func TestTheHighestNodeIDsLeaveRoomForMore(t *testing.T) {
	for _, highest := range []int{math.MaxInt, -1} {
		fields := slices.Clone(oldFields)
		fields[7], fields[20] = highest, highest
		s, err := restore(bodyOf(fields...))
		if err != nil {
			t.Fatal(err)
		}
		s.Put(settings().Env, new(vectorset.Scratch), []byte("c"), []float32{1}, 10)
		if s, err = restore(dump(s)); err != nil {
			t.Fatal(err)
		}
		if a, b, c := s.Serial(0), s.Serial(1), s.Serial(2); b >= a || a >= c || len(s.Graph().Links(nil, 0, 0)) == 0 {
			t.Errorf("the IDs are %d, %d and %d, and the links %v", a, b, c, s.Graph().Links(nil, 0, 0))
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	with := func(changes map[int]any) []any {
		fields := slices.Clone(oldFields)
		for i, field := range changes {
			fields[i] = field
		}
		return fields
	}
	for i, c := range []struct {
		fields []any
		want   string
	}{
		{with(map[int]any{0: 0}), "a dimension"},
		{with(map[int]any{0: -1}), "a dimension"},
		{with(map[int]any{2: 3<<8 | 1}), "an M"},
		{with(map[int]any{2: 16<<8 | 3}), "a quantization"},
		{with(map[int]any{1: -1}), "field of kind"},
		{with(map[int]any{6: -1}), "field of kind"},
		{with(map[int]any{5: "\x01\x02"}), "wrong size"},
		{with(map[int]any{5: "\x80"}), "a component"},
		{with(map[int]any{2: 16<<8 | 2, 5: "\x02\x00\x00\x00\x00\x00\x00\x00"}), "a component"},
		{with(map[int]any{13: "a"}), "twice"},
		{with(map[int]any{16: 1}), "twice"},
		{with(map[int]any{8: 1}), "malformed"},
		{with(map[int]any{8: 2 << versionShift}), "malformed"},
		{with(map[int]any{9: -1}), "malformed"},
		{with(map[int]any{9: 0}), "malformed"},
		{with(map[int]any{18: 0, 20: 1, 21: 16, 22: 1}), "another layer"},
		{[]any{1, 1, 16 << 8, hasProjection, 60000, "abcd"}, "projection of the wrong size"},
		{[]any{1, 0, 16 << 8, 0}, "empty"},
	} {
		if _, err := restore(bodyOf(c.fields...)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d gives %v, want %q", i, err, c.want)
		}
	}
}

type budget int

func (b budget) Reserve(n int) error {
	if n > int(b) {
		return errors.New("over budget")
	}
	return nil
}

func TestRoomForLinksIsReserved(t *testing.T) {
	const n = 3000
	fields := []any{1, n, vectorset.MaxM<<8 | 1, 0}
	for i := range n {
		fields = append(fields, fmt.Sprint(i), "\x01", 5, i, 0, 0, 0, 0)
	}
	for limit, fits := range map[budget]bool{2 << 20: false, 8 << 20: true} {
		s := settings()
		s.Budget = limit
		if _, _, err := persistence.Restore(s, sealed(bodyOf(fields...))); (err == nil) != fits {
			t.Errorf("a budget of %d gives %v", limit, err)
		}
	}
}

// FuzzLoad checks that whatever loads can be searched, saved, changed and emptied.
func FuzzLoad(f *testing.F) {
	body, _ := hex.DecodeString(redisPayload)
	f.Add(body)
	f.Add(bodyOf(oldFields...))
	for q := range vectorset.Binary + 1 {
		s, env := new(vectorset.Set), settings().Env
		s.Init(env, vectorset.Format{Dim: 2, M: 4, Quantization: q}, 0)
		for i := range 12 {
			s.Put(env, new(vectorset.Scratch), fmt.Append(nil, i), []float32{float32(i - 5), 2}, 10)
		}
		f.Add(dump(s))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		s, err := restore(body)
		if s == nil || err != nil {
			return
		}
		scratch, format := new(vectorset.Scratch), s.Format()
		values := make([]float32, cmp.Or(format.InputDim, format.Dim))
		s.Put(settings().Env, scratch, []byte("1"), values, 10)
		if found := s.Search(scratch, values, format.InputDim > 0, nearest.Limits{Count: s.Len()}, nil); len(found) != s.Len() {
			t.Fatalf("found %d of %d", len(found), s.Len())
		}
		if again, err := restore(dump(s)); err != nil || again.Len() != s.Len() {
			t.Fatalf("it does not load again: %v", err)
		}
		for s.Len() > 0 {
			s.Remove(scratch, bytes.Clone(s.Name(0)))
		}
	})
}
