package table

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"
)

func tableContents(t *testing.T, entries iter.Seq2[[]byte, []byte]) map[string]string {
	t.Helper()
	got := map[string]string{}
	for key, value := range entries {
		if _, twice := got[string(key)]; twice {
			t.Fatalf("%q came twice", key)
		}
		got[string(key)] = string(value)
	}
	return got
}

func checkTable(t *testing.T, table *Table, model map[string]string) {
	t.Helper()
	if table.Len() != len(model) || !maps.Equal(tableContents(t, table.All()), model) || !maps.Equal(tableContents(t, table.Stored()), model) {
		t.Fatalf("table of %d entries differs from its model of %d", table.Len(), len(model))
	}
	for key, want := range model {
		if got, _ := table.Get([]byte(key)); string(got) != want {
			t.Fatalf("Get(%q) = %q, want %q", key, got, want)
		}
	}
}

func TestTableAgainstMap(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			table, model := New(seed), map[string]string{}
			frozen := map[*Table]map[string]string{}
			for step := range 80_000 {
				key := strconv.Itoa(random.IntN(6000))
				_, had := model[key]
				// Phases of growth and of shrinking reach both splitting and compaction.
				if deleting := step/20_000%2 == 1; random.IntN(100) < map[bool]int{false: 20, true: 99}[deleting] {
					if table.Delete([]byte(key)) != had {
						t.Fatalf("step %d: Delete(%q) is not %v", step, key, had)
					}
					delete(model, key)
				} else {
					value := bytes.Repeat([]byte{byte(step)}, random.IntN(1<<random.IntN(14)))
					if table.Set([]byte(key), value) == had {
						t.Fatalf("step %d: Set(%q) is %v", step, key, had)
					}
					model[key] = string(value)
				}
				if step%9000 == 0 {
					frozen[table], table = maps.Clone(model), table.Fork()
				}
			}
			frozen[table] = model
			for table, model := range frozen {
				checkTable(t, table, model)
			}
		})
	}
}

func TestTableScanSurvivesResizing(t *testing.T) {
	table := New(1)
	for i := range 2000 {
		table.Set(fmt.Append(nil, "stays", i), nil)
	}
	seen := map[string]int{}
	for cursor, round := uint64(0), 0; round == 0 || cursor != 0; round++ {
		cursor = table.Scan(cursor, 400, func(key, _ []byte) { seen[string(key)]++ })
		for i := range 20_000 {
			if key := fmt.Append(nil, "passes", i); round%2 == 0 {
				table.Set(key, nil)
			} else {
				table.Delete(key)
			}
		}
	}
	for i := range 2000 {
		if n := seen[fmt.Sprint("stays", i)]; n != 1 {
			t.Fatalf("stays%d was visited %d times", i, n)
		}
	}
}

func TestTableRandomIsUniform(t *testing.T) {
	table, random := New(2), rand.New(rand.NewPCG(1, 2))
	for i := range 1500 {
		table.Set(fmt.Append(nil, i), nil)
	}
	drawn := map[string]int{}
	for range 1500 * 200 {
		key, _ := table.Random(random)
		drawn[string(key)]++
	}
	for i := range 1500 {
		if n := drawn[fmt.Sprint(i)]; n < 130 || n > 270 {
			t.Fatalf("%d was drawn %d times, want about 200", i, n)
		}
	}
}

func TestTableResizeKeepsPrefix(t *testing.T) {
	table, want := New(3), []byte(nil)
	for i := range 5000 {
		p, old := table.Find([]byte("k"))
		table.Resize(&p, []byte("k"), len(old)+1, len(old))[len(old)] = byte(i)
		want = append(want, byte(i))
	}
	checkTable(t, table, map[string]string{"k": string(want)})
}

func TestShortKeysRarelyShareAHash(t *testing.T) {
	table, hashes, keys := New(8), map[uint32]bool{}, 0
	for n := 1; n <= 16; n++ {
		for at := range n {
			for b := 1; b < 256; b++ {
				key := make([]byte, n)
				key[at] = byte(b)
				hashes[table.hash(key)] = true
				keys++
			}
		}
	}
	if keys-len(hashes) > 2 { // chance gives one such pair in seven tries
		t.Errorf("%d keys have %d hashes", keys, len(hashes))
	}
}

func TestPrefetchingHintsAtWhereKeysAre(t *testing.T) {
	table, keys := New(4), make([][]byte, 2*denseFrom+denseFrom)
	for i := range keys {
		if keys[i] = fmt.Append(nil, i); i%3 != 0 {
			table.Set(keys[i], bytes.Repeat(keys[i], 1+i%1000/999*400))
		}
	}
	hints, right := make([]Pos, len(keys)), 0
	for i := 0; i < len(keys); i += PrefetchGroup {
		table.Prefetch(keys[i:i+PrefetchGroup], hints[i:])
	}
	for i, key := range keys {
		want, value := table.Find(key)
		if hints[i] == want && want.Found() {
			right++
		}
		for _, hint := range []Pos{hints[i], hints[i/2]} {
			if p, hinted := table.FindAt(hint, key); p != want || !bytes.Equal(hinted, value) || want.Found() != (i%3 != 0) {
				t.Fatalf("%s is at %v, and with a hint at %v", key, want, p)
			}
		}
	}
	if right < table.Len()*99/100 {
		t.Errorf("%d of %d hints are right", right, table.Len())
	}
	if perKey := table.Overhead() / table.Len(); perKey > 14 {
		t.Errorf("slots take %d bytes a key", perKey)
	}
}

func TestTableHoldsKeysAndValuesOfEveryLength(t *testing.T) {
	table, model := New(5), map[string]string{}
	for round := range 3 {
		for n := range maxBlock + 10 {
			for _, size := range []int{n, (n*7 + round*300) % maxBlock, max(maxBlock-n-round-2, 0)} {
				key, value := bytes.Repeat([]byte{byte(size)}, n), bytes.Repeat([]byte{0xff}, size)
				if table.Set(key, value); (n+round)%4 == 0 {
					table.Delete(key)
					delete(model, string(key))
				} else {
					model[string(key)] = string(value)
				}
			}
		}
		checkTable(t, table, model)
	}
}

func TestTableMovesLargeValueAndLeavesItsSnapshot(t *testing.T) {
	frozen, other, value := New(6), New(7), string(make([]byte, 2*maxBlock))
	frozen.Set([]byte("a"), []byte(value))
	table := frozen.Fork()
	p, _ := table.Find([]byte("a"))
	table.Move(p, other, []byte("b"))
	checkTable(t, other, map[string]string{"b": value})
	other.Set([]byte("b"), bytes.Repeat([]byte("x"), len(value)))
	checkTable(t, table, map[string]string{})
	checkTable(t, frozen, map[string]string{"a": value})
}
