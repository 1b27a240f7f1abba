package datatypes

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestArenaAgainstMap(t *testing.T) {
	type cell struct {
		value int
		owned bool
	}
	random := rand.New(rand.NewPCG(1, 2))
	arena, model, most := new(Arena[int]), map[uint32]cell{}, 0
	frozen := map[*Arena[int]]map[uint32]cell{}
	var numbers []uint32
	for step := range 20_000 {
		if adding := step/2500%2 == 0; len(numbers) == 0 || adding && random.IntN(4) > 0 {
			c := cell{step, step%3 > 0}
			i := arena.Add(c.value, c.owned)
			if _, taken := model[i]; taken || int(i) > most+arenaCells {
				t.Fatalf("step %d: the new number is %d, with at most %d values", step, i, most)
			}
			model[i], numbers, most = c, append(numbers, i), max(most, len(numbers))
		} else if at := random.IntN(len(numbers)); random.IntN(5) == 0 {
			*arena.Edit(numbers[at]), model[numbers[at]] = step, cell{step, step%2 == 0}
			arena.SetOwned(numbers[at], step%2 == 0)
		} else {
			arena.Remove(numbers[at])
			if delete(model, numbers[at]); arena.Has(numbers[at]) {
				t.Fatalf("step %d: %d is still there", step, numbers[at])
			}
			numbers = slices.Delete(numbers, at, at+1)
		}
		if step%900 == 0 {
			fork := arena.Fork()
			frozen[arena], arena = maps.Clone(model), &fork
			for i, c := range model {
				model[i] = cell{value: c.value}
			}
		}
	}
	frozen[arena] = model
	for arena, model := range frozen {
		got := map[uint32]cell{}
		for i := range arena.Numbers {
			got[i] = cell{*arena.Get(i), arena.Owns(i) && arena.Has(i)}
		}
		if !maps.Equal(got, model) {
			t.Fatalf("an arena of %d differs from its model of %d", len(got), len(model))
		}
	}
}
