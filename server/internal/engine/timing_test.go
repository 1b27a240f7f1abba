package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// defineWork adds a command that takes as many microseconds as its first argument says.
func (r *rig) defineWork(name string, flags spec.Flags) *engine.CommandStats {
	return r.Stats.Of(r.define(name, flags, func(c *engine.Call) error {
		time.Sleep(time.Duration(c.Args.Int()) * time.Microsecond)
		return c.Reply.OK()
	}))
}

// latencies lists the bucket of each call.
func latencies(stats *engine.CommandStats) (buckets []int) {
	for bucket, calls := range stats.Latencies {
		buckets = append(buckets, slices.Repeat([]int{bucket}, int(calls))...)
	}
	return buckets
}

func TestEachCallFallsInTheBucketThatBoundsIt(t *testing.T) {
	withRig(t, func(r *rig) {
		var took time.Duration
		stats := r.Stats.Of(r.define("probe", 0, func(c *engine.Call) error { time.Sleep(took); return c.Reply.OK() }))
		c, last := r.connect(), len(stats.Latencies)-1
		for bucket, least := 0, time.Duration(0); bucket <= last; bucket++ {
			most := engine.LatencyBound(bucket)
			if most < least || most > least+least/8 {
				r.t.Fatalf("bucket %d is from %d to %d", bucket, least, most)
			}
			*stats = engine.CommandStats{}
			for _, took = range []time.Duration{least, most} {
				c.send("PROBE")
			}
			is(r, "buckets", latencies(stats), []int{bucket, bucket})
			is(r, "time", stats.Time, least+most)
			least = most + 1
		}
		took = time.Hour
		c.send("PROBE")
		is(r, "calls in the last bucket", stats.Latencies[last], 3)
	})
}

func TestQuickCommandsShareTheirTime(t *testing.T) {
	withRig(t, func(r *rig) {
		a, b, slow := r.defineWork("a", engine.Quick), r.defineWork("b", engine.Quick), r.defineWork("slow", 0)
		c := r.connect()
		for _, step := range []struct {
			batch string
			want  [3]time.Duration
		}{
			{"A 10", [3]time.Duration{10, 0, 0}},
			{"A 10;B 70;A 10", [3]time.Duration{60, 30, 0}},
			{"A 10;SLOW 500;B 30;B 50", [3]time.Duration{10, 80, 500}},
			{"A 10;B 30" + strings.Repeat(" x", 14), [3]time.Duration{20, 20, 0}},
			{"A 10;B 30" + strings.Repeat(" x", 15), [3]time.Duration{10, 30, 0}},
			{"MULTI;A 50;B 0;EXEC;B 0", [3]time.Duration{10, 20, 0}},
			{"MULTI;SLOW 70;EXEC", [3]time.Duration{0, 0, 70}},
			{"CONFIG SET slowlog-log-slower-than 1000;A 10;B 30", [3]time.Duration{20, 20, 0}},
			{"CONFIG SET slowlog-log-slower-than 999;A 10;B 30", [3]time.Duration{10, 30, 0}},
		} {
			r.sleep(time.Second)
			*a, *b, *slow = engine.CommandStats{}, engine.CommandStats{}, engine.CommandStats{}
			c.send(step.batch)
			is(r, step.batch, [3]time.Duration{a.Time / 1000, b.Time / 1000, slow.Time / 1000}, step.want)
			is(r, "calls in buckets", len(latencies(a))+len(latencies(b)), int(a.Calls+b.Calls))
		}
	})
}

func TestSlowCommandsAndCosts(t *testing.T) {
	withRig(t, func(r *rig) {
		var seen notes
		var sum engine.SlowStats
		r.defineWork("slow", 0)
		r.defineWork("quick", engine.Quick)
		engine.SetHook(&r.Hooks.Slow, "test", func(c *engine.Call, took time.Duration) {
			if c.Command.Name == "slow" {
				seen.add(took.String())
				sum.Add(took)
			}
		})
		c := r.connect()
		c.send("SLOW 9999;SLOW 10000")
		c.send("CONFIG SET latency-monitor-threshold 1;SLOW 999;SLOW 1000")
		c.send("CONFIG SET slowlog-log-slower-than 0;SLOW 0")
		c.send("CONFIG SET slowlog-log-slower-than -1 latency-monitor-threshold 0;SLOW 99999")
		is(r, "slow", seen.take(), "10ms, 1ms, 0s")
		is(r, "sum", sum, engine.SlowStats{Count: 3, Time: 11 * time.Millisecond, Longest: 10 * time.Millisecond})
		r.TimeEach(true)
		engine.SetHook(&r.Hooks.Ran, "test", func(c *engine.Call, _ error) { seen.add(fmt.Sprint(c.Cost())) })
		c.send("QUICK 3;PING;QUICK 9")
		is(r, "costs", seen.take(), "3µs 5, 0s 7, 9µs 5")
	})
}

func TestCountersAndTheirReset(t *testing.T) {
	withRig(t, func(r *rig) {
		c, s, get := r.connect(), &r.Stats, r.Commands.Find("get")
		is(r, "unused command", s.Find(get), nil)
		c.send("SET k v;GET k;GET none;EXISTS k k none;RPUSH l x;GET l;GET;NOSUCH;DEL k none")
		is(r, "hits, misses, commands and errors", []int64{s.Hits, s.Misses, s.Processed, s.ErrorReplies}, []int64{4, 2, 7, 3})
		is(r, "GET", []int64{s.Find(get).Calls, s.Find(get).Failed, s.Find(get).Rejected}, []int64{3, 1, 1})
		code := strings.Repeat("X", 31)
		for _, text := range []string{"alone", code + " fits", code + "X does not"} {
			s.CountError(text)
		}
		is(r, "errors", s.Errors, map[string]int64{"ERR": 4, "WRONGTYPE": 1, code: 1})
		for i := range 200 {
			s.CountError(fmt.Sprint("CODE", i, " text"))
		}
		s.CountError("ERR known")
		is(r, "codes, and the count of a known one", []int64{int64(len(s.Errors)), s.Errors["ERR"]}, []int64{128, 5})
		s.ReceivedFromPrimary.Store(9)
		r.sleep(time.Second)
		r.Do(r.ResetStats)
		is(r, "counters", s.Counters, engine.Counters{Since: time.Second})
		is(r, "the rest", []int64{s.Received.Load(), s.ReceivedFromPrimary.Load(), int64(s.Clients), s.Changes}, []int64{0, 0, 1, 3})
		for _, cmd := range r.Commands.All {
			s.Of(cmd).Calls += int64(cmd.ID)
		}
		for _, cmd := range r.Commands.All {
			is(r, cmd.FullName, s.Find(cmd).Calls, int64(cmd.ID))
		}
	})
}
