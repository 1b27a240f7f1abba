package persistence

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const benchKeys = 1_000_000

// beside runs a benchmark for Redis and then for our binary. Run it under taskset to give them one core.
func beside(b *testing.B, run func(b *testing.B, binary string)) {
	redis, ours := process.RedisTool(b, "redis-server"), process.Build(b)
	b.Run("redis", func(b *testing.B) { run(b, redis) })
	b.Run("understudy", func(b *testing.B) { run(b, ours) })
}

// mixedKey is the command for key i. Of every ten, five are strings (a counter, three short ones and
// one with a TTL) and the rest are a list, a set, a set of integers, a hash and a sorted set of eight.
func mixedKey(i int) []string {
	key := "key:" + strconv.Itoa(i)
	eight := func(name string, element func(j int) []string) []string {
		command := []string{name, key}
		for j := range 8 {
			command = append(command, element(j)...)
		}
		return command
	}
	word := func(j int) string { return fmt.Sprintf("item:%x", uint32((i*8+j)*2654435761)) }
	switch i % 10 {
	case 0:
		return []string{"SET", key, strconv.Itoa(i)}
	case 1:
		return []string{"SET", key, fmt.Sprintf(`{"id":%d,"name":"%s","owner":"%s","state":"active"}`, i, word(0), word(1)), "EX", "86400"}
	case 2:
		return eight("RPUSH", func(j int) []string { return []string{word(j)} })
	case 3:
		return eight("SADD", func(j int) []string { return []string{word(j)} })
	case 4:
		return eight("SADD", func(j int) []string { return []string{strconv.Itoa(i + j*1000)} })
	case 5:
		return eight("HSET", func(j int) []string { return []string{"field" + strconv.Itoa(j), word(j)} })
	case 6:
		return eight("ZADD", func(j int) []string { return []string{strconv.Itoa(i + j), word(j)} })
	}
	return []string{"SET", key, word(0)}
}

// filled starts a server that holds a million mixed keys.
func filled(b *testing.B, binary string) (*process.Server, *wire.Conn) {
	const batch = 1000
	s := process.Start(b, binary)
	c := s.Dial(b)
	for from := 0; from < benchKeys; from += batch {
		var requests []byte
		for i := range batch {
			requests = wire.AppendCommand(requests, mixedKey(from+i)...)
		}
		if _, err := c.Write(requests); err != nil {
			b.Fatal(err)
		}
		for range batch {
			if reply, err := c.Receive(); err != nil || reply.Kind == wire.Error {
				b.Fatal(reply, err)
			}
		}
	}
	return s, c
}

func BenchmarkSave(b *testing.B) {
	beside(b, func(b *testing.B, binary string) {
		_, c := filled(b, binary)
		for b.Loop() {
			c.Must(b, "SAVE")
		}
	})
}

// BenchmarkLoad times a process from its start to its first answer, on a file that it saved.
func BenchmarkLoad(b *testing.B) {
	beside(b, func(b *testing.B, binary string) {
		first, c := filled(b, binary)
		c.Must(b, "SAVE")
		first.Kill()
		for b.Loop() {
			s := process.Start(b, binary, "--dir", first.Dir)
			if n := s.Dial(b).Must(b, "DBSIZE").Int(); n != benchKeys {
				b.Fatalf("loaded %d keys", n)
			}
			b.StopTimer()
			s.Kill()
			b.StartTimer()
		}
	})
}

// BenchmarkBGSAVE reports the longest that a client waited, for BGSAVE itself or for a SET during the save.
func BenchmarkBGSAVE(b *testing.B) {
	beside(b, func(b *testing.B, binary string) {
		_, c := filled(b, binary)
		var worst time.Duration
		timed := func(args ...string) string {
			start := time.Now()
			reply := c.Must(b, args...)
			worst = max(worst, time.Since(start))
			return reply.Text
		}
		for i := 0; b.Loop(); {
			for timed("BGSAVE"); strings.Contains(timed("INFO", "persistence"), "rdb_bgsave_in_progress:1"); i++ {
				timed(mixedKey(i * 7919 * 10 % benchKeys)...)
				time.Sleep(200 * time.Microsecond)
			}
		}
		b.ReportMetric(worst.Seconds()*1000, "worst-ms")
	})
}

// BenchmarkLoggedSet has redis-benchmark send SETs from 50 clients, 64 at a time, under appendfsync everysec.
func BenchmarkLoggedSet(b *testing.B) {
	const requests = 3_000_000
	beside(b, func(b *testing.B, binary string) {
		s := process.Start(b, binary, "--appendonly", "yes", "--appendfsync", "everysec")
		for b.Loop() {
			load := exec.Command(process.RedisTool(b, "redis-benchmark"), "-p", s.Port, "-t", "set", "-P", "64", "-r", "100000", "-n", strconv.Itoa(requests), "-q")
			if out, err := load.CombinedOutput(); err != nil {
				b.Fatalf("%v\n%s", err, out)
			}
		}
		b.ReportMetric(float64(b.N*requests)/b.Elapsed().Seconds(), "sets/s")
	})
}
