package array

import (
	"math/rand/v2"
	"testing"
)

// Sweeps of every case near an edge, where random inputs seldom land.

func TestAnEmptiedArrayKeepsNoNeedlessNode(t *testing.T) {
	r, a := rand.New(rand.NewPCG(1, 1)), new(Array)
	var indexes []uint64
	for range 200 {
		indexes = append(indexes, r.Uint64()>>(1+r.IntN(63)))
		a.Set(indexes[len(indexes)-1], []byte("x"))
	}
	for n, index := range indexes {
		a.Delete(index, index)
		fresh := new(Array)
		for i, value := range a.All() {
			fresh.Set(i, value)
		}
		var nodes [2]int
		for i, root := range []*arrayNode{a.root, fresh.root} {
			for queue := []*arrayNode{root}; root != nil && len(queue) > 0; queue = append(queue[1:], queue[0].children...) {
				nodes[i]++
			}
		}
		if nodes[0] != nodes[1] {
			t.Fatalf("after %d removals it has %d nodes, where %d would do", n+1, nodes[0], nodes[1])
		}
	}
}
