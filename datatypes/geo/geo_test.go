package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/zset"
)

func TestGeoPointsMatchRedis(t *testing.T) {
	score := Point{13.361389, 38.115556}.Score()
	palermo := PointOf(score)
	hash := palermo.Geohash()
	if score != 3479099956230698 || palermo != (Point{13.361389338970184, 38.1155563954963}) || string(hash[:]) != "sqc8b49rny0" {
		t.Errorf("Palermo has score %.0f, position %v and geohash %s", score, palermo, hash)
	}
	if km := (Point{15, 37}).PreciseDistance(palermo) / 1000; km != 190.44242984775784 {
		t.Errorf("distance is %v km", km)
	}
}

func TestGeoSearchAgainstScan(t *testing.T) {
	env, z := &datatypes.Env{Rand: rand.New(rand.NewPCG(1, 7)), ZsetMaxListpackEntries: 128, ZsetMaxListpackValue: 2000}, new(zset.Set)
	r := env.Rand
	point := func() Point {
		spread := math.Pow(0.1, float64(r.IntN(5)))
		return Point{(r.Float64()*360 - 180) * spread, (r.Float64()*120 - 60) * spread}
	}
	for i := range 2000 {
		z.Set(env, []byte(strconv.Itoa(i)), point().Score())
	}
	for range 300 {
		size := math.Pow(10, 2+4*r.Float64())
		area := Area{point(), size, size * r.Float64(), size * r.Float64(), r.IntN(2) == 0}
		var got, want []string
		for _, match := range AppendWithin(nil, z, area, 0) {
			member, _ := z.AtPlace(match.Place)
			got = append(got, string(member))
		}
		for member, score := range z.All() {
			if _, inside := area.measure(math.Cos(radians(area.Centre.Lat)), PointOf(score)); inside {
				want = append(want, string(member))
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("%+v: found %d places, want %d", area, len(got), len(want))
		}
	}
}

func TestGeoOrderFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 7))
	for range 500 {
		matches, order := make([]Match, 1+r.IntN(200)), Order(r.IntN(2)*2-1)
		var want []float64
		for i := range matches {
			matches[i].Distance = float64(r.IntN(50))
			want = append(want, order.key(&matches[i]))
		}
		slices.Sort(want)
		n := 1 + r.IntN(len(matches))
		if got := order.First(matches, n); !slices.EqualFunc(got, want[:n], func(m Match, key float64) bool { return order.key(&m) == key }) {
			t.Fatalf("the first %d of %d are %v", n, len(matches), got)
		}
	}
}
