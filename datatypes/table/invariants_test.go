package table

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/understudy-db/understudy/datatypes/arena"
)

// checkTableInvariants recounts all that a table keeps count of, and checks the invariants in its comments.
func checkTableInvariants(t *testing.T, table *Table) {
	t.Helper()
	var count, slots, live int
	var last uint32
	for place := 0; place < len(table.directory); {
		seg, used := table.directory[place], 0
		for i, s := range seg.slots {
			if s == 0 {
				continue
			}
			key, _ := table.heap.entry(s.ref())
			home := seg.home(s.hash())
			if s.hash() < last || s.hash() != table.hash(key) || table.directory[table.place(s.hash())] != seg || i < home || i > home && seg.slots[i-1] == 0 {
				t.Fatalf("slot %d of the segment at %d is out of place", i, place)
			}
			if used, last = used+1, s.hash(); s.ref()&largeRef != 0 {
				live += len(key) + cap(arena.Get(&table.heap.large, s.ref().number()).data)
			} else {
				size, _ := blockSize(table.heap.block(s.ref()))
				live += size
			}
		}
		if used != int(seg.count) || seg.slots[len(seg.slots)-1] != 0 || len(seg.slots) > table.widest || used > len(seg.slots)*7/8 {
			t.Fatalf("the segment at %d uses %d of %d slots, and counts %d", place, used, len(seg.slots), seg.count)
		}
		count, slots, place = count+used, slots+len(seg.slots), place+1<<(table.depth-seg.depth)
	}
	idle := 0
	for _, r := range table.heap.free {
		for r != 0 {
			b := table.heap.block(r)
			size, free := blockSize(b)
			if !free {
				t.Fatal("an entry is on a free list")
			}
			idle, r = idle+size, ref(b[4])|ref(b[5])<<8|ref(b[6])<<16|ref(b[7])<<24
		}
	}
	if count != table.Len() || 8*slots != table.Overhead() || live+8*slots != table.Size() || idle != table.heap.idle {
		t.Fatalf("%d entries of %d bytes, %d slots and %d idle bytes are counted as %d, %d, %d and %d",
			count, live, slots, idle, table.Len(), table.heap.live, table.slots, table.heap.idle)
	}
}

// keysWhere returns n keys whose hashes suit.
func keysWhere(table *Table, n int, suits func(hash uint32) bool) (keys [][]byte) {
	var room [20]byte
	for i := int64(0); len(keys) < n; i++ {
		if key := strconv.AppendInt(room[:0], i, 36); suits(table.hash(key)) {
			keys = append(keys, bytes.Clone(key))
		}
	}
	return keys
}

// Uneven hashes make segments of different depths, and long runs that spill past the last home.
func TestTableInvariantsUnderUnevenHashes(t *testing.T) {
	for name, c := range map[string]struct {
		keys  int
		suits func(uint32) bool
	}{
		"even":                {9000, func(uint32) bool { return true }},
		"mostly in a quarter": {9000, func(hash uint32) bool { return hash>>30 == 2 || hash%16 == 0 }},
		"at the very end":     {300, func(hash uint32) bool { return hash>>24 == 255 }},
		"at segments' ends":   {4000, func(hash uint32) bool { return hash<<2>>27 == 31 }},
	} {
		t.Run(name, func(t *testing.T) {
			table, model, r := New(5), map[string]string{}, rand.New(rand.NewPCG(5, 5))
			keys, frozen := keysWhere(table, c.keys, c.suits), map[*Table]map[string]string{}
			for step := range 4 * len(keys) {
				key := keys[step%len(keys)]
				if round := step / len(keys); round%2 == 0 && step < len(keys)*5/2 || r.IntN(50) == 0 {
					value := bytes.Repeat([]byte{byte(step)}, r.IntN(1<<r.IntN(14)))
					table.Set(key, value)
					model[string(key)] = string(value)
				} else {
					table.Delete(key)
					delete(model, string(key))
				}
				if step < 100 || step%(len(keys)/10) == 0 {
					checkTableInvariants(t, table)
				}
				if step%(len(keys)*2/3) == 150 {
					frozen[table], frozen[table.Clone()] = maps.Clone(model), maps.Clone(model)
					table = table.Fork()
				}
			}
			frozen[table] = model
			for table, model := range frozen {
				checkTableInvariants(t, table)
				checkTable(t, table, model)
			}
		})
	}
}

func TestKeysOfOneHashAreToldApartAndScannedTogether(t *testing.T) {
	table, seen := New(1), map[uint32][]byte{}
	var twins [][]byte
	for i := 0; len(twins) < 4; i++ {
		key := strconv.AppendInt(nil, int64(i), 10)
		if other := seen[table.hash(key)]; other != nil {
			twins = append(twins, other, key)
		}
		seen[table.hash(key)] = key
	}
	for i := range 100 {
		table.Set(fmt.Append(nil, "filler", i), nil)
	}
	var hints []Pos
	for _, size := range []int{1, 5000} {
		for there := range 1 << len(twins) {
			want := make([][]byte, len(twins))
			for i, key := range twins {
				if table.Delete(key); there>>i&1 != 0 {
					want[i] = bytes.Repeat([]byte{byte(i)}, 1+size*(i%2))
					table.Set(key, want[i])
				}
			}
			fresh := make([]Pos, len(twins))
			table.Prefetch(twins, fresh)
			hints = append(hints, fresh...) // so most are stale, or of a key's twin
			for i, key := range twins {
				p, value := table.Find(key)
				for _, hint := range hints {
					if again, valueAgain := table.FindAt(hint, key); !bytes.Equal(value, want[i]) || again != p || !bytes.Equal(valueAgain, value) {
						t.Fatalf("with %04b there, key %d is found at %v and %v", there, i, p, again)
					}
				}
			}
			visits := 0
			for cursor := table.Scan(0, 1, func(_, _ []byte) { visits++ }); cursor != 0 && visits < 200; {
				cursor = table.Scan(cursor, 1, func(_, _ []byte) { visits++ })
			}
			if visits != table.Len() {
				t.Fatalf("a scan visited %d of %d", visits, table.Len())
			}
		}
	}
}

func TestEntriesOfUnevenSegmentsAreDrawnAsOften(t *testing.T) {
	table, r := New(3), rand.New(rand.NewPCG(3, 3))
	var held, drawn [8]int
	for _, key := range keysWhere(table, 8000, func(hash uint32) bool { return hash>>30 == 1 || hash%8 == 0 }) {
		table.Set(key, nil)
		held[table.hash(key)>>29]++
	}
	for range 10 * table.Len() {
		key, _ := table.Random(r)
		drawn[table.hash(key)>>29]++
	}
	for i := range held {
		if drawn[i] < 9*held[i] || drawn[i] > 11*held[i] {
			t.Fatalf("the eighths of the table hold %v, and were drawn %v times", held, drawn)
		}
	}
}

func TestSizeClassesAreTight(t *testing.T) {
	lastClass, lastSize := 0, 0
	for n := 1; n <= maxBlock; n++ {
		class, size := sizeClass(n)
		if size < max(n, minBlock) || size >= max(n, minBlock)+max(blockAlign, n/32+1) || size%blockAlign != 0 || size/blockAlign > shortValue || (class == lastClass) != (size == lastSize) {
			t.Fatalf("%d bytes are in class %d, of %d", n, class, size)
		}
		lastClass, lastSize = class, size
	}
}
