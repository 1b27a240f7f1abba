package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

// heldBytes is what a table keeps from the collector, freed blocks included.
func heldBytes(t *Table) int {
	held := t.Overhead() + 8*len(t.directory)
	for _, p := range t.heap.small {
		held += cap(p.data)
	}
	return held
}

func TestTableShrinksAFewEntriesAtATime(t *testing.T) {
	const entries = 60_000
	for _, order := range []string{"insertion", "scan"} {
		table, random := New(1), rand.New(rand.NewPCG(1, 2))
		for i := range entries {
			table.Set(fmt.Append(nil, "key:", i), bytes.Repeat([]byte{byte(i)}, i%50))
		}
		var keys [][]byte
		walk := map[string]func(func(_, _ []byte) bool){"insertion": table.Stored(), "scan": table.All()}[order]
		for key := range walk {
			keys = append(keys, bytes.Clone(key))
		}
		model := tableContents(t, table.All())
		for i, key := range keys {
			p, _ := table.Find(key)
			table.Remove(p)
			delete(model, string(key))
			moved := 0
			if table.Compact(func(_, _ Pos) { moved++ }); moved > compactWork/moveCost {
				t.Fatalf("one removal moved %d entries", moved)
			}
			if left := len(model); left > 0 && (i%7919 == 0 || left&(left-1) == 0) {
				checkTable(t, table, model)
				if key, value := table.Random(random); model[string(key)] != string(value) {
					t.Fatalf("drew %q, which is gone", key)
				}
				if held := heldBytes(table); held > 300*left+8*pageSize {
					t.Fatalf("in %s order, %d entries hold %d bytes", order, left, held)
				}
				widest := 0
				for _, seg := range table.directory {
					widest = max(widest, len(seg.slots))
				}
				if table.widest < widest || table.widest > 2*widest {
					t.Fatalf("the widest segment has %d slots, not %d", widest, table.widest)
				}
			}
		}
		if len(table.directory) != 1 {
			t.Errorf("an empty table has a directory of %d", len(table.directory))
		}
	}
}

func TestTableHeadsAgainstMap(t *testing.T) {
	head := func(table *Table, key string) uint32 {
		p, value := table.Find([]byte(key))
		if head, ok := table.NewHead(p); ok {
			return head
		}
		return binary.LittleEndian.Uint32(value)
	}
	random := rand.New(rand.NewPCG(3, 1))
	table, model := New(1), map[string]uint32{}
	frozen := map[*Table]map[string]uint32{}
	for step := range 60_000 {
		key, n := fmt.Sprint(random.IntN(3000)), headSize+random.IntN(1<<random.IntN(14))
		p, _ := table.Find([]byte(key))
		switch op := random.IntN(10); {
		case step/10_000%2 == 1 && op < 5:
			table.Delete([]byte(key))
			delete(model, key)
		case !p.Found() && step/10_000%2 == 0:
			model[key] = random.Uint32()
			binary.LittleEndian.PutUint32(table.Resize(&p, []byte(key), n, 0), model[key])
		case !p.Found():
		case op == 9:
			table.Resize(&p, []byte(key), n, headSize)
		default:
			model[key] = random.Uint32()
			table.SetHead(p, model[key])
		}
		if step%700 == 0 {
			frozen[table], table = maps.Clone(model), table.Fork()
		}
	}
	frozen[table] = model
	for table, model := range frozen {
		for key, want := range model {
			if got := head(table, key); got != want {
				t.Fatalf("the head of %s is %x, want %x", key, got, want)
			}
		}
	}
}

func TestKeysThatCollideUnderOneSecretDoNotUnderAnother(t *testing.T) {
	for _, prefix := range []string{"", "a-prefix-of-more-than-sixteen-bytes:"} {
		one, other, seen, collisions := newHasher(1<<32), newHasher(2<<32), map[uint32][]byte{}, 0
		for i := 0; collisions < 3; i++ {
			key := fmt.Append(nil, prefix, i)
			if earlier := seen[one.hash(key)]; earlier != nil {
				if collisions++; other.hash(key) == other.hash(earlier) {
					t.Fatalf("%s and %s collide under both", key, earlier)
				}
			}
			seen[one.hash(key)] = key
		}
	}
}

func TestEntriesThatGrowTogetherLeaveFewFreedBlocks(t *testing.T) {
	table, random, value := New(1), rand.New(rand.NewPCG(1, 2)), make([]byte, maxBlock)
	for step := range 120_000 {
		key := fmt.Append(nil, random.IntN(3000))
		old, _ := table.Get(key)
		table.Set(key, value[:len(old)+20])
		if held := heldBytes(table); step > 30_000 && held > table.Size()*3/2 {
			t.Fatalf("at step %d, %d bytes hold %d", step, table.Size(), held)
		}
	}
}

// A header takes two more bytes for a long key or a long value, and keeps them if the value shrinks in place.
func TestEntriesAtTheEdgesOfTheirHeaders(t *testing.T) {
	for _, keyLen := range []int{0, 1, longForm - 1, longForm, freeMark, 2048, maxBlock - 5, maxBlock - 4, maxBlock} {
		table, key := New(1), bytes.Repeat([]byte{0xff}, keyLen)
		model := map[string]string{}
		for _, edge := range []int{0, shortValue, 2 * (shortValue + 1), maxBlock - 4 - keyLen} {
			for _, by := range []int{-2, -1, 0, 1, 2, 1, 0, -1, -2} {
				value := bytes.Repeat([]byte{byte(by)}, max(edge+by, 0))
				table.Set(key, value)
				table.Set([]byte("next"), value)
				model[string(key)], model["next"] = string(value), string(value)
				checkTableInvariants(t, table)
				checkTable(t, table, model)
			}
		}
	}
}
