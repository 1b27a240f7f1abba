package stream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes/ordered"
)

func TestProducersAgainstModel(t *testing.T) {
	type message struct {
		name    string
		id      ID
		expires int64
	}
	const duration, most = 2, 3
	r, s := rand.New(rand.NewPCG(1, 1)), &Stream{Idempotency: Idempotency{Duration: duration, MaxSize: most}}
	model, now := map[string][]message{}, int64(1000)
	describe := func(s *Stream, now int64) (all []string) {
		for p := range s.Producers(now) {
			for name, id := range p.Messages(now) {
				all = append(all, fmt.Sprint(string(p.Name), name, id, p.Len(now)))
			}
		}
		return all
	}
	frozen, frozenAt, frozenAs := new(Stream), now, []string(nil)
	for step := range 5000 {
		now += []int64{0, 0, 0, 0, 1, 249, 250, 500}[r.IntN(8)]
		for producer, sent := range model {
			model[producer] = slices.DeleteFunc(sent, func(m message) bool { return m.expires <= now })
		}
		producer, name := fmt.Sprint("p", r.IntN(1+r.IntN(6))), fmt.Sprint("m", r.IntN(5))
		i := slices.IndexFunc(model[producer], func(m message) bool { return m.name == name })
		if id, ok := s.Recall([]byte(producer), []byte(name), now); ok != (i >= 0) || ok && id != model[producer][i].id {
			t.Fatalf("step %d: Recall gives %v, %v of %v", step, id, ok, model[producer])
		}
		switch op := r.IntN(100); {
		case op < 1:
			s.ForgetProducers()
			clear(model)
		case op < 10:
			frozen, frozenAt, frozenAs, s = s, now, describe(s, now), s.Fork().(*Stream)
		default:
			id := ID{uint64(now), uint64(step)}
			s.Remember([]byte(producer), []byte(name), id, now)
			sent := append(slices.DeleteFunc(model[producer], func(m message) bool { return m.name == name }), message{name, id, now + 1000*duration})
			model[producer] = sent[max(len(sent)-most, 0):]
			for item := range ordered.All(&s.producers) {
				if item.value.Len(now-sweepInterval) == 0 && len(item.value.messages) > 0 {
					t.Fatalf("step %d: %s has been quiet for a second, and is still held", step, item.name)
				}
			}
		}
		var want []string
		for _, producer := range slices.Sorted(maps.Keys(model)) {
			for _, m := range model[producer] {
				want = append(want, fmt.Sprint(producer, m.name, m.id, len(model[producer])))
			}
		}
		size := 0
		for item := range ordered.All(&s.producers) {
			size += producerBytes + 2 + len(item.value.messages)*(messageBytes+2)
		}
		if got := describe(s, now); !slices.Equal(got, want) || s.bytes != size || !slices.Equal(describe(frozen, frozenAt), frozenAs) {
			t.Fatalf("step %d: got %v in %d bytes, want %v in %d, and a frozen stream left alone", step, got, s.bytes, want, size)
		}
	}
}
