package recall

import (
	"cmp"
	"encoding/binary"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var vectors = flag.Int("vectors", 0, "how many vectors to search among")

const dim, queries, wanted, clusters = 64, 300, 10, 200

// draw returns unit vectors around the clusters' centres, so widely spread that they may overlap wholly.
func draw(n int, spread float64) (all [][dim]float32) {
	random := rand.New(rand.NewPCG(1, 1))
	for range n {
		centre, v, length := rand.New(rand.NewPCG(random.Uint64N(clusters), 0)), [dim]float32{}, 0.0
		for i := range v {
			v[i] = float32(centre.NormFloat64() + spread*random.NormFloat64())
			length = math.Hypot(length, float64(v[i]))
		}
		for i := range v {
			v[i] /= float32(length)
		}
		all = append(all, v)
	}
	return all
}

func blob(v [dim]float32) string {
	b, _ := binary.Append(nil, binary.LittleEndian, v) // an array of floats cannot fail
	return string(b)
}

func nearest(data [][dim]float32, q [dim]float32) (names []string) {
	type scored struct {
		id  int
		dot float32
	}
	var best []scored
	for id := range data {
		s := scored{id: id}
		for i, x := range &data[id] {
			s.dot += x * q[i]
		}
		if len(best) < wanted || s.dot > best[wanted-1].dot {
			best = append(best, s)
			slices.SortFunc(best, func(a, b scored) int { return cmp.Compare(b.dot, a.dot) })
			best = best[:min(len(best), wanted)]
		}
	}
	for _, s := range best {
		names = append(names, strconv.Itoa(s.id))
	}
	return names
}

// A way is how vectors get in, and some ways to ask for them. VECTOR and NAME stand for themselves.
type way struct {
	module, create, add string
	asks                []string
}

const knn = "FT.SEARCH i *=>[KNN,10,@v,$q%] PARAMS 2 q VECTOR NOCONTENT DIALECT 2"

var ways = []way{
	{"vectorset", "PING", "VADD s FP32 VECTOR NAME NOQUANT", []string{"VSIM s FP32 VECTOR"}},
	{"search", "FT.CREATE i SCHEMA v VECTOR HNSW 6 TYPE FLOAT32 DIM 64 DISTANCE_METRIC COSINE", "HSET NAME v VECTOR",
		[]string{strings.Replace(knn, "%", "", 1), strings.Replace(knn, "%", ",EF_RUNTIME,100", 1)}},
}

func request(line string, v [dim]float32, id int) []string {
	words := strings.Fields(line)
	for i, word := range words {
		words[i] = cmp.Or(map[string]string{"VECTOR": blob(v), "NAME": strconv.Itoa(id)}[word], word)
	}
	return words
}

func (w way) load(t *testing.T, c *wire.Conn, data [][dim]float32) {
	c.Patience = 10 * time.Minute
	c.Must(t, strings.Fields(w.create)...)
	for id, v := range data {
		require.NoError(t, c.Send(request(w.add, v, id)...))
	}
	for range data {
		_, err := c.Receive()
		require.NoError(t, err)
	}
	// Redis scans the vectors that its workers have yet to put in the graph.
	for w.module == "search" && c.Must(t, "FT.INFO", "i").Get("field statistics").Elems[0].Get("flat_buffer_size").Int() > 0 {
		time.Sleep(100 * time.Millisecond)
	}
}

func TestRecallIsNoLowerThanRedis(t *testing.T) {
	if *vectors == 0 {
		t.Skip("give -vectors")
	}
	binaries := []string{process.Build(t), process.RedisTool(t, "redis-server")}
	for name, spread := range map[string]float64{"clustered": 0.7, "random": 30} {
		all := draw(*vectors+queries, spread)
		data, asked, truth := all[queries:], all[:queries], [][]string{}
		for _, q := range asked {
			truth = append(truth, nearest(data, q))
		}
		for _, w := range ways {
			t.Run(w.module+"/"+name, func(t *testing.T) {
				recall := map[string][]float64{}
				for _, binary := range binaries {
					c := process.Start(t, binary, process.WithModules(t, binary, w.module)...).Dial(t)
					w.load(t, c, data)
					for _, ask := range w.asks {
						found := 0
						for i, q := range asked {
							got := slices.DeleteFunc(c.Must(t, request(ask, q, 0)...).Elems, func(v wire.Value) bool {
								return v.Kind == wire.Integer || !slices.Contains(truth[i], v.Text)
							})
							found += len(got)
						}
						recall[ask] = append(recall[ask], 100*float64(found)/(queries*wanted))
					}
				}
				for _, ask := range w.asks {
					if t.Logf("%s: %.1f%%, and Redis %.1f%%", ask, recall[ask][0], recall[ask][1]); recall[ask][0] < recall[ask][1] {
						t.Fail()
					}
				}
			})
		}
	}
}
