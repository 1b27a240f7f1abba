package clients

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func testGoRedis(t *testing.T, s *process.Server) {
	for _, protocol := range []int{2, 3} {
		for name, test := range map[string]func(*testing.T, *redis.Client){
			"types": goRedisTypes, "queue": goRedisQueue, "watch": goRedisWatch,
			"pubsub": goRedisPubSub, "script": goRedisScript, "streams": goRedisStreams,
		} {
			t.Run(fmt.Sprintf("%s/RESP%d", name, protocol), func(t *testing.T) {
				c := redis.NewClient(&redis.Options{Addr: s.Addr, Protocol: protocol, DB: 1, ClientName: "test"})
				defer func() { require.NoError(t, c.Close()) }()
				require.NoError(t, c.FlushAll(t.Context()).Err())
				test(t, c)
			})
		}
	}
}

func goRedisTypes(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	of(c.Pipelined(ctx, func(p redis.Pipeliner) error {
		for i := range 1000 {
			p.Set(ctx, fmt.Sprint("draw:", i), i, time.Hour)
		}
		p.HSet(ctx, "user", "name", "ada", "visits", 2)
		p.SAdd(ctx, "friends", 3, 1, 2)
		p.ZAdd(ctx, "ranking", redis.Z{Score: 1.5, Member: "a"}, redis.Z{Score: 1e6, Member: "b"})
		return nil
	})).must(t)
	of(c.MGet(ctx, "draw:7", "missing").Result()).is(t, []any{"7", nil})
	of(c.HGetAll(ctx, "user").Result()).is(t, map[string]string{"name": "ada", "visits": "2"})
	of(c.SMembers(ctx, "friends").Result()).is(t, []string{"1", "2", "3"})
	of(c.ZRevRangeWithScores(ctx, "ranking", 0, -1).Result()).is(t, []redis.Z{{Score: 1e6, Member: "b"}, {Score: 1.5, Member: "a"}})
	of(c.ConfigGet(ctx, "maxmemory-policy").Result()).is(t, map[string]string{"maxmemory-policy": "noeviction"})
	of(of(c.ClientInfo(ctx).Result()).must(t).Name, nil).is(t, "test")
	of(of(c.Command(ctx).Result()).must(t)["get"].Arity, nil).is(t, 2)
	if err := c.Incr(ctx, "user").Err(); !redis.HasErrorPrefix(err, "WRONGTYPE") {
		t.Errorf("INCR of a hash: %v", err)
	}
	scanned := map[string]bool{}
	for key := range c.Scan(ctx, 0, "draw:*", 10).Iterator().Vals(ctx) {
		scanned[key] = true
	}
	of(len(scanned), nil).is(t, 1000)
}

func goRedisQueue(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	popped := make(chan result[[]string])
	go func() { popped <- of(c.BLPop(ctx, 0, "urgent", "normal").Result()) }()
	require.Eventually(t, "the consumer blocks", func() bool { return strings.Contains(c.Info(ctx, "clients").Val(), "blocked_clients:1") })
	of(c.RPush(ctx, "normal", "job").Result()).is(t, 1)
	(<-popped).is(t, []string{"normal", "job"})
	if err := c.Do(ctx, "BLPOP", "normal", "0.01").Err(); !errors.Is(err, redis.Nil) {
		t.Errorf("BLPOP of an empty list: %v", err)
	}
}

// goRedisWatch counts with optimistic transactions, which loses updates unless WATCH works.
func goRedisWatch(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	increment := func(tx *redis.Tx) error {
		n, _ := tx.Get(ctx, "n").Int()
		_, err := tx.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Set(ctx, "n", n+1, 0).Err() })
		return err
	}
	var workers sync.WaitGroup
	for range 100 {
		workers.Go(func() {
			for errors.Is(c.Watch(ctx, increment, "n"), redis.TxFailedErr) {
			}
		})
	}
	workers.Wait()
	of(c.Get(ctx, "n").Int()).is(t, 100)
}

func goRedisPubSub(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	sub := c.PSubscribe(ctx, "news.*")
	defer func() { require.NoError(t, sub.Close()) }()
	of(sub.Receive(ctx)).is(t, &redis.Subscription{Kind: "psubscribe", Channel: "news.*", Count: 1})
	require.NoError(t, c.Publish(ctx, "news.today", "hello").Err())
	of(sub.ReceiveMessage(ctx)).is(t, &redis.Message{Channel: "news.today", Pattern: "news.*", Payload: "hello"})
	require.NoError(t, sub.Ping(ctx, "there"))
	of(sub.Receive(ctx)).is(t, &redis.Pong{Payload: "there"})
}

func goRedisScript(t *testing.T, c *redis.Client) {
	require.NoError(t, c.ScriptFlush(t.Context()).Err())
	script := redis.NewScript("return {redis.call('INCRBY', KEYS[1], ARGV[1]), KEYS[1]}")
	for _, total := range []int64{5, 10} { // the first run falls back from EVALSHA to EVAL
		of(script.Run(t.Context(), c, []string{"n"}, 5).Slice()).is(t, []any{total, "n"})
	}
}

func goRedisStreams(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	require.NoError(t, c.XGroupCreateMkStream(ctx, "events", "mailers", "$").Err())
	id := of(c.XAdd(ctx, &redis.XAddArgs{Stream: "events", Values: []string{"to", "ada"}}).Result()).must(t)
	sent := []redis.XMessage{{ID: id, Values: map[string]any{"to": "ada"}}}
	read := c.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "mailers", Consumer: "one", Streams: []string{"events", ">"}})
	of(read.Result()).is(t, []redis.XStream{{Stream: "events", Messages: sent}})
	claimed, _, err := c.XAutoClaim(ctx, &redis.XAutoClaimArgs{Stream: "events", Group: "mailers", Consumer: "two", Start: "0"}).Result()
	of(claimed, err).is(t, sent)
	of(of(c.XInfoStreamFull(ctx, "events", 10).Result()).must(t).Groups[0].Pending[0].Consumer, nil).is(t, "two")
	of(c.XAck(ctx, "events", "mailers", id).Result()).is(t, 1)
}
