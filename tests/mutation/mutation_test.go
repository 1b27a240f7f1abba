package main

import (
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestFaultsAreFoundAndPlantedInPlace(t *testing.T) {
	const source = `package p

const size = 2 * 4

func f(a, b int, s string) (n uint8) {
	if a+1 < b &&
		s+"x" == "" {
		n++
	}
	return 1 << size >> 1
}
`
	t.Chdir(t.TempDir())
	if err := os.WriteFile("p.go", []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	faults, err := faultsOf(token.NewFileSet(), nil, ".", []string{"p.go"})
	if err != nil {
		t.Fatal(err)
	}
	const want = `package p; import "` + plantedPackage + `"

const size = 2 * 4

func f(a, b int, s string) (n uint8) {
	if planted.Never(1, planted.Negate(2, planted.And(3, planted.Less(4, planted.Add[int](5, a,planted.OneMore[int](6, 1)) , b) , func() bool { return (
		planted.Negate(7, s+"x" == "")) }))) {
		if !planted.On(8) { n++ }
	}
	return planted.OneMore[uint8](9, 1 << size >> 1)
}
`
	if got := strings.ReplaceAll(string(plant("./p.go", []byte(source), faults)), "OneLess", "OneMore"); got != want {
		t.Errorf("got %s", got)
	}
	if got := faults[3]; got.Name != "./p.go: f: `a+1` < to <= `b`" || got.Line != 6 {
		t.Errorf("got %q on line %d", got.Name, got.Line)
	}
}

func TestEveryFaultIsDrawnAsOften(t *testing.T) {
	var faults []fault
	for name := range strings.SplitSeq("abcdefghij", "") {
		faults = append(faults, fault{Name: name})
	}
	drawn := map[string]int{}
	for seed := range uint64(1000) {
		for _, f := range draw(faults, seed, 3) {
			drawn[f.Name]++
		}
	}
	for _, f := range faults {
		if n := drawn[f.Name]; n < 250 || n > 350 {
			t.Errorf("%s was drawn %d times, want about 300", f.Name, n)
		}
	}
}

func TestOnlyAFailureThatFollowsTheFaultIsACatch(t *testing.T) {
	for _, c := range []struct {
		passes []bool // run after run
		cost   time.Duration
		want   string
	}{
		{[]bool{false, true, false}, 0, "first"},
		{[]bool{true, false, true, false}, 0, "second"},
		{[]bool{false, false, true}, 0, ""},      // it fails without the fault too
		{[]bool{false, true, true, true}, 0, ""}, // it failed by chance
		{[]bool{true}, *patience + 1, ""},
	} {
		var faults []int
		v, err := try(func(_ *test, id int) (outcome, error) {
			faults = append(faults, id)
			return outcome{passed: c.passes[len(faults)-1]}, nil
		}, 7, []*test{{name: "first", cost: c.cost}, {name: "second"}})
		got := ""
		if v.catcher != nil {
			got = v.catcher.name
		}
		if err != nil || got != c.want || len(faults) != len(c.passes) || got != "" && !slices.Equal(faults[len(faults)-3:], []int{7, 0, 7}) {
			t.Errorf("%+v: caught by %q after runs with faults %v: %v", c, got, faults, err)
		}
	}
}
