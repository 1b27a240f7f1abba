package workouts

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

var record = flag.Bool("record", false, "rewrite the digests from real Redis")

var nodes = regexp.MustCompile(`ql_nodes:\d+`)

// A round is one run of a workout, under some settings.
type round struct {
	variant, steps int
	settings       string
}

func TestGeo(t *testing.T) {
	check(t, "geo", round{1, 150, ""}, round{2, 100, ""}, round{3, 100, ""}, round{4, 100, ""}, round{5, 150, ""}, round{6, 100, ""})
}

func TestHyperLogLog(t *testing.T) {
	check(t, "hyperloglog", round{30, 300, ""}, round{900, 200, ""}, round{20, 300, "hll-sparse-max-bytes 200"}, round{2000, 100, "hll-sparse-max-bytes 20000"})
}

func TestBits(t *testing.T) { check(t, "bits", round{200, 300, ""}, round{90000, 40, ""}) }

func TestStream(t *testing.T) {
	check(t, "stream", round{1, 400, ""}, round{100, 400, ""}, round{3, 500, "stream-node-max-entries 5"}, round{256, 300, "stream-node-max-entries 2"},
		round{7, 500, "stream-node-max-entries 0 stream-node-max-bytes 150"}, round{2, 1500, "stream-node-max-entries 0 stream-node-max-bytes 20000"})
}

func TestSet(t *testing.T) {
	const small = "set-max-intset-entries 12 set-max-listpack-entries 16 set-max-listpack-value 8"
	check(t, "set", round{300, 300, ""}, round{20, 500, small}, round{150, 500, small}, round{40, 500, "set-max-intset-entries 20 set-max-listpack-entries 10"},
		round{9, 500, "set-max-listpack-value 3"}, round{11, 500, "set-max-listpack-value 10"})
}

func TestSortedSet(t *testing.T) {
	check(t, "sortedset", round{40, 300, ""}, round{900, 150, ""}, round{30, 600, "zset-max-listpack-entries 10 zset-max-listpack-value 63"})
}

func TestList(t *testing.T) {
	check(t, "list", round{64, 400, ""}, round{5000, 400, ""}, round{20, 1500, "list-max-listpack-size 6"}, round{4100, 1000, "list-max-listpack-size -1"},
		round{4101, 800, "list-max-listpack-size -1"}, round{4103, 800, "list-max-listpack-size 4"}, round{21, 500, "list-max-listpack-size 2"}, round{4105, 300, "list-max-listpack-size 0"})
}

func TestHash(t *testing.T) {
	check(t, "hash", round{12, 400, ""}, round{70, 400, ""}, round{16, 500, "hash-max-listpack-entries 10"})
}

func TestArray(t *testing.T) { check(t, "array", round{300, 200, ""}, round{100000, 200, ""}) }

func check(t *testing.T, workout string, rounds ...round) {
	t.Parallel()
	path := "testdata/" + workout + ".txt"
	if *record {
		var lines []byte
		for _, r := range rounds {
			lines = append(lines, r.digest(r.play(t, workout, process.Redis(t, "--enable-debug-command", "yes").Addr))...)
		}
		require.NoError(t, os.WriteFile(path, lines, 0o644))
	}
	recorded, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, r := range rounds {
		got := r.play(t, workout, server.Run(t, server.Config("enable-debug-command", "yes")).Addr())
		if strings.Contains(string(recorded), r.digest(got)) {
			continue
		}
		t.Errorf("%+v: the replies are not those that were recorded", r)
		for i, want := range r.play(t, workout, process.Redis(t, "--enable-debug-command", "yes").Addr) {
			if got[i] != want {
				t.Errorf("reply %d:\n got %.2000q\nwant %.2000q", i, got[i], want)
				break
			}
		}
	}
}

func (r round) play(t *testing.T, workout, addr string) (replies []string) {
	library, err := os.ReadFile("testdata/workouts.lua")
	require.NoError(t, err)
	client := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: -1})
	defer func() { _ = client.Close() }()
	for words := strings.Fields(r.settings); len(words) > 0; words = words[2:] {
		require.NoError(t, client.ConfigSet(t.Context(), words[0], words[1]).Err())
	}
	require.NoError(t, client.FunctionLoad(t.Context(), string(library)).Err())
	calls, _ := client.Pipelined(t.Context(), func(p redis.Pipeliner) error { // each call has its own error
		for i := range r.steps {
			if p.FCall(t.Context(), workout, nil, r.variant, i+1); workout == "list" {
				p.Do(t.Context(), "DEBUG", "OBJECT", "l") // which a script may not send
			}
		}
		return nil
	})
	for _, call := range calls {
		if call.Name() == "debug" {
			replies = append(replies, nodes.FindString(call.String()))
			continue
		}
		step, err := call.(*redis.Cmd).StringSlice()
		require.NoError(t, err)
		replies = append(replies, step...)
	}
	return replies
}

func (r round) digest(replies []string) string {
	return fmt.Sprintf("%v: %d replies, %.12x\n", r, len(replies), sha256.Sum256([]byte(strings.Join(replies, "\n"))))
}
