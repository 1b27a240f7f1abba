package datatypes

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAssemblerBuildsWhatPlainAdditionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	env := &Env{
		Rand: random, SetMaxListpackEntries: 200, SetMaxListpackValue: 300, HashMaxListpackEntries: 200,
		HashMaxListpackValue: 300, ZsetMaxListpackEntries: 200, ZsetMaxListpackValue: 300,
	}
	var a [3]Assembler
	for round := range 100 {
		var hash, plainHash Hash
		var set, plainSet Set
		var zset, plainZset SortedSet
		for i := range a {
			a[i].Reset()
		}
		for range random.IntN(300) {
			n := random.IntN(500)
			name, score := fmt.Appendf(nil, "m%0*d", n*round/150, n), float64(random.IntN(50))
			if a[0].AddField(env, &hash, name, name[1:]) != plainHash.Set(env, name, name[1:]) ||
				a[1].AddMember(env, &set, name) != plainSet.Add(env, name) ||
				a[2].AddScore(env, &zset, name, score) != plainZset.Set(env, name, score) {
				t.Fatalf("round %d: they disagree on whether %s is new", round, name)
			}
		}
		for _, pair := range [][2]Packer{{&hash, &plainHash}, {&set, &plainSet}, {&zset, &plainZset}} {
			got, _ := pair[0].Packed()
			want, _ := pair[1].Packed()
			if !bytes.Equal(got, want) || pair[0].Len() != pair[1].Len() || pair[0].Encoding() != pair[1].Encoding() {
				t.Fatalf("round %d: the %vs differ", round, pair[0].Kind())
			}
		}
	}
}

func TestAssemblerBuildsTheListThatPushesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	texts := [][]byte{bytes.Repeat([]byte("12"), 10_000), bytes.Repeat([]byte("text"), 5000)}
	for round := range 60 {
		env := &Env{ListMaxListpackSize: []int{-2, -1, 1, 5, 128}[round%5]}
		var list, plain List
		for range random.IntN(200) {
			var framed []byte
			f, count := []Framing{{0, 1}, {0x80, 2}}[round%2], random.IntN(20)
			elements := make([][]byte, count)
			for i := range elements {
				e := texts[random.IntN(2)][:random.IntN(1+random.IntN(1<<(round%12+3)))]
				framed = append(append(append(framed, f.Mark+byte(min(len(e), 64))), e...), make([]byte, f.Extra-1)...)
				elements[i] = e
				plain.Push(env, Back, e)
			}
			for len(elements) > 0 {
				n, size := new(Assembler).AddElements(env, &list, framed, f, 1+random.IntN(20))
				if n == 0 {
					list.Push(env, Back, elements[0])
					n, size = 1, len(elements[0])+f.Extra
				}
				elements, framed = elements[n:], framed[size:]
			}
		}
		if !slices.EqualFunc(slices.Collect(list.All()), slices.Collect(plain.All()), bytes.Equal) || list.Size() != plain.Size() ||
			list.Encoding() != plain.Encoding() || list.large != nil && !slices.Equal(list.large.nodes.items(), plain.large.nodes.items()) {
			t.Fatalf("round %d: the lists differ", round)
		}
	}
}

func TestPresizedTableHoldsWhatAGrownOneDoes(t *testing.T) {
	for _, n := range []int{10, 400, 704, 705, 5000} {
		env := collectionEnv(1)
		h, grown := &Hash{table: NewTable(1)}, NewTable(1)
		var a Assembler
		a.Expect(h, n)
		for i := range n {
			field := fmt.Append(nil, i)
			a.AddField(env, h, field, field)
			grown.Set(field, field)
		}
		if h.table.Compact(nil) || !maps.Equal(hashContents(h), hashContents(&Hash{table: grown})) {
			t.Errorf("tables of %d differ", n)
		}
	}
}
