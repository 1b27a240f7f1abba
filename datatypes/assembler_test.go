package datatypes

import (
	"bytes"
	"fmt"
	"math/rand/v2"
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
