package arena

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestArenaAgainstMap(t *testing.T) {
	type held struct {
		value int
		owned bool
	}
	random := rand.New(rand.NewPCG(1, 2))
	arena, model, most := new(Arena[int]), map[uint32]held{}, 0
	frozen := map[*Arena[int]]map[uint32]held{}
	var numbers []uint32
	for step := range 20_000 {
		if adding := step/2500%2 == 0; len(numbers) == 0 || adding && random.IntN(4) > 0 {
			c := held{step, step%3 > 0}
			i := Add(arena, c.value, c.owned)
			if _, taken := model[i]; taken || int(i) > most+pageCells {
				t.Fatalf("step %d: the new number is %d, with at most %d values", step, i, most)
			}
			model[i], numbers, most = c, append(numbers, i), max(most, len(numbers))
		} else if at := random.IntN(len(numbers)); random.IntN(5) == 0 {
			*Edit(arena, numbers[at]), model[numbers[at]] = step, held{step, step%2 == 0}
			SetOwned(arena, numbers[at], step%2 == 0)
		} else {
			Remove(arena, numbers[at])
			if delete(model, numbers[at]); Has(arena, numbers[at]) {
				t.Fatalf("step %d: %d is still there", step, numbers[at])
			}
			numbers = slices.Delete(numbers, at, at+1)
		}
		if step%900 == 0 {
			fork := Fork(arena)
			frozen[arena], arena = maps.Clone(model), &fork
			for i, c := range model {
				model[i] = held{value: c.value}
			}
		}
	}
	frozen[arena] = model
	for arena, model := range frozen {
		got := map[uint32]held{}
		for i := range Numbers(arena) {
			got[i] = held{*Get(arena, i), Owns(arena, i) && Has(arena, i)}
		}
		if !maps.Equal(got, model) {
			t.Fatalf("an arena of %d differs from its model of %d", len(got), len(model))
		}
	}
}
