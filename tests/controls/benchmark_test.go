package controls

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// BenchmarkMillionKeys sets the ways to get back to a fixture beside Redis's one way.
func BenchmarkMillionKeys(b *testing.B) {
	const keys = 1_000_000
	s := server.Run(b, server.Config("enable-debug-command", "yes"))
	_, err := s.Do("DEBUG", "POPULATE", keys)
	require.NoError(b, err)
	require.NoError(b, s.Snapshot("seed"))

	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, s.Snapshot("again"))
		}
	})
	b.Run("fork", func(b *testing.B) {
		for b.Loop() {
			fork, err := s.Fork("seed")
			require.NoError(b, err)
			b.StopTimer()
			fork.Close()
			b.StartTimer()
		}
	})
	b.Run("restore-after-100-writes", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			for i := range 100 {
				_, err := s.Do("SET", "key:"+strconv.Itoa(i*(keys/100)), "touched")
				require.NoError(b, err)
			}
			b.StartTimer()
			require.NoError(b, s.Restore("seed"))
		}
	})
	b.Run("redis-debug-reload", func(b *testing.B) {
		redis := process.Redis(b, "--enable-debug-command", "yes").Dial(b)
		redis.Patience = time.Minute
		redis.Must(b, "DEBUG", "POPULATE", strconv.Itoa(keys))
		for b.Loop() {
			redis.Must(b, "DEBUG", "RELOAD")
		}
	})
}

// BenchmarkIdleServers reports the heap and stacks of 1,000 listening servers that each hold a key.
func BenchmarkIdleServers(b *testing.B) {
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse + stats.StackInuse)
	}
	for b.Loop() {
		before, servers := inUse(), make([]*server.Server, 1000)
		for i := range servers {
			s, err := server.Start()
			require.NoError(b, err)
			_, err = s.Do("SET", "k", "v")
			require.NoError(b, err)
			servers[i] = s
		}
		b.ReportMetric((inUse()-before)/1e6, "MB")
		for _, s := range servers {
			s.Close()
		}
	}
}
