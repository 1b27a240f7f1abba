package clients

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func testRueidis(t *testing.T, s *process.Server) {
	ctx, options := t.Context(), rueidis.ClientOption{InitAddress: []string{s.Addr}}
	c := of(rueidis.NewClient(options)).must(t)
	defer c.Close()
	of(c.Mode(), nil).is(t, rueidis.ClientModeStandalone)

	t.Run("pipelining", func(t *testing.T) {
		var callers sync.WaitGroup
		for range 500 {
			callers.Go(func() { c.Do(ctx, c.B().Incr().Key("n").Build()) })
		}
		callers.Wait()
		of(c.Do(ctx, c.B().Get().Key("n").Build()).AsInt64()).is(t, 500)
	})

	t.Run("client-side cache", func(t *testing.T) {
		cached := func() rueidis.RedisResult { return c.DoCache(ctx, c.B().Get().Key("k").Cache(), time.Hour) }
		writer := s.Dial(t)
		writer.Must(t, "SET", "k", "old")
		of(cached().ToString()).is(t, "old")
		of(cached().IsCacheHit(), nil).is(t, true)
		writer.Must(t, "SET", "k", "new")
		require.Eventually(t, "the write invalidates the key", func() bool { return of(cached().ToString()).must(t) == "new" })
		writer.Must(t, "FLUSHALL")
		require.Eventually(t, "the flush invalidates the key", func() bool { return rueidis.IsRedisNil(cached().Error()) })
	})

	t.Run("pubsub", func(t *testing.T) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		heard := make(chan string, 1)
		go func() {
			_ = c.Receive(ctx, c.B().Subscribe().Channel("news").Build(), func(m rueidis.PubSubMessage) { heard <- m.Message })
		}()
		require.Eventually(t, "the subscriber is there", func() bool {
			return of(c.Do(ctx, c.B().Publish().Channel("news").Message("hello").Build()).AsInt64()).must(t) == 1
		})
		of(<-heard, nil).is(t, "hello")
	})

	// A lock is kept by scripts, and its waiters are woken by invalidation.
	t.Run("lock", func(t *testing.T) {
		var lockers [2]rueidislock.Locker
		for i := range lockers {
			lockers[i] = of(rueidislock.NewLocker(rueidislock.LockerOption{ClientOption: options, KeyMajority: 1, NoLoopTracking: true})).must(t)
			defer lockers[i].Close()
		}
		_, unlock, err := lockers[0].WithContext(ctx, "door")
		require.NoError(t, err)
		if _, _, err := lockers[1].TryWithContext(ctx, "door"); !errors.Is(err, rueidislock.ErrNotLocked) {
			t.Errorf("taking a held lock: %v", err)
		}
		time.AfterFunc(50*time.Millisecond, unlock)
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		_, unlock, err = lockers[1].WithContext(ctx, "door")
		require.NoError(t, err)
		unlock()
	})
}
