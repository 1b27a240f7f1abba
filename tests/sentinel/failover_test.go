package sentinel

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// A replicated is a Sentinel, or a Cluster of one shard.
type replicated struct {
	do       func(...any) (any, error)
	failOver func() error
	primary  func() *server.Server
	close    func()
}

type starter func(t *testing.T, replicas int, opts ...server.Option) replicated

func eachKindOfGroup(t *testing.T, test func(t *testing.T, start starter)) {
	t.Run("sentinel", func(t *testing.T) {
		test(t, func(t *testing.T, replicas int, opts ...server.Option) replicated {
			s := server.RunSentinel(t, replicas, append(opts, server.Config("port", "0"))...)
			return replicated{s.Do, s.Failover, s.Primary, s.Close}
		})
	})
	t.Run("cluster", func(t *testing.T) {
		test(t, func(t *testing.T, replicas int, opts ...server.Option) replicated {
			c := server.RunCluster(t, 3, replicas, append(opts, server.Config("port", "0"))...)
			primary := func() *server.Server { return c.Owner("n") }
			return replicated{c.Do, func() error { return c.Failover(primary()) }, primary, c.Close}
		})
	})
}

func TestDoLosesNoWriteAcrossFailovers(t *testing.T) {
	eachKindOfGroup(t, func(t *testing.T, start starter) {
		for _, readOnly := range []string{"yes", "no"} {
			g := start(t, 1, server.Config("replica-read-only", readOnly))
			var writers sync.WaitGroup
			var acknowledged, refused atomic.Int64
			turn := make(chan struct{}, 200)
			for range 2 {
				writers.Go(func() {
					for range turn {
						if _, err := g.do("INCR", "n"); err != nil {
							refused.Add(1)
						} else {
							acknowledged.Add(1)
						}
					}
				})
			}
			for range 100 {
				for range cap(turn) {
					turn <- struct{}{}
				}
				require.NoError(t, g.failOver())
			}
			close(turn)
			writers.Wait()
			if n, _ := g.do("GET", "n"); n != fmt.Sprint(acknowledged.Load()) || refused.Load() > 0 {
				t.Errorf("replica-read-only %s: %v of %d acknowledged writes are there, and %d were refused", readOnly, n, acknowledged.Load(), refused.Load())
			}
		}
	})
}

func TestBlockedDoFollowsThePrimary(t *testing.T) {
	eachKindOfGroup(t, func(t *testing.T, start starter) {
		synctest.Test(t, func(t *testing.T) {
			g := start(t, 1)
			popped := make(chan string, 1)
			go func() { popped <- fmt.Sprint(g.do("BLPOP", "n", 60)) }()
			synctest.Wait()
			require.NoError(t, g.failOver())
			synctest.Wait()
			is(t, g.primary(), "TEST AWAIT BLOCKED n 1", "1 <nil>")
			is(t, g.primary(), "RPUSH n job", "1")
			if got := <-popped; got != "[n job] <nil>" {
				t.Errorf("got %s", got)
			}
		})
	})
}

// copyOf is what a kill would leave of a folder.
func copyOf(t *testing.T, dir string) string {
	t.Helper()
	to := t.TempDir()
	require.NoError(t, os.CopyFS(to, os.DirFS(dir)))
	return to
}

func TestRestartAfterFailoverHasTheLastWrite(t *testing.T) {
	eachKindOfGroup(t, func(t *testing.T, start starter) {
		synctest.Test(t, func(t *testing.T) {
			open := func(dir string, replicas int) replicated {
				g := start(t, replicas, server.Config("dir", dir), server.Config("appendonly", "yes"), server.Config("appendfsync", "always"))
				synctest.Wait()
				return g
			}
			dir := t.TempDir()
			for round := range 3 {
				g := open(dir, 1)
				is(t, g.primary(), "INCR n", fmt.Sprint(2*round+1, nil))
				for range 1 + round {
					require.NoError(t, g.failOver())
				}
				require.NoError(t, g.primary().HoldReplication())
				want := fmt.Sprint(2*round+2, nil)
				is(t, g.primary(), "INCR n", want)
				synctest.Wait()
				is(t, open(copyOf(t, dir), round).primary(), "INCRBY n 0", want)
				g.close()
			}
		})
	})
}

func TestRestartAfterFailoverHasTheLastSave(t *testing.T) {
	eachKindOfGroup(t, func(t *testing.T, start starter) {
		dir := server.Config("dir", t.TempDir())
		g := start(t, 1, dir)
		is(t, g.primary(), "SET n first", "OK")
		is(t, g.primary(), "SAVE", "OK")
		require.NoError(t, g.failOver())
		g.close()

		g = start(t, 1, dir)
		is(t, g.primary(), "GET n", "first")
		old := g.primary()
		require.NoError(t, g.failOver())
		require.NoError(t, old.HoldReplication())
		is(t, g.primary(), "SET n second", "OK")
		is(t, g.primary(), "SAVE", "OK")
		is(t, old, "SAVE", "OK")
		g.close()
		is(t, start(t, 1, dir).primary(), "GET n", "second")
	})
}

func TestRestartBeforeAReplicaHasRewrittenItsLog(t *testing.T) {
	eachKindOfGroup(t, func(t *testing.T, start starter) {
		dir, logged := t.TempDir(), server.Config("appendonly", "yes")
		g := start(t, 0, server.Config("dir", dir), logged)
		is(t, g.primary(), "SET n 1", "OK")
		g.close()
		synctest.Test(t, func(t *testing.T) {
			g := start(t, 1, server.Config("dir", dir), logged, server.Config("rdb-key-save-delay", "1000000"))
			require.NoError(t, g.failOver())
			is(t, g.primary(), "INCR n", "2")
			synctest.Wait()
			is(t, start(t, 0, server.Config("dir", copyOf(t, dir)), logged).primary(), "GET n", "2")
		})
	})
}

func TestFailoverToAPausedReplicaLosesNoWrite(t *testing.T) {
	eachKindOfGroup(t, func(t *testing.T, start starter) {
		for _, mode := range []string{"WRITE", "ALL"} {
			synctest.Test(t, func(t *testing.T) {
				g := start(t, 1)
				replica := g.primary()
				require.NoError(t, g.failOver())
				is(t, replica, "CLIENT PAUSE 3600000 "+mode, "OK")
				is(t, g.primary(), "INCR n", "1 <nil>")
				require.NoError(t, g.failOver())
				is(t, replica, "INCR n", "2 <nil>")
			})
		}
	})
}
