package differential

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// TestReplicasHoldTheSameData plays episodes on a primary of each kind, with a replica of the other.
// Every sixteenth ends with a full resynchronization, so that snapshots are covered as well as the stream.
func TestReplicasHoldTheSameData(t *testing.T) { testReplicas(t, nil) }

func testReplicas(t *testing.T, modules []string) {
	process.LoadModules(t, modules...)
	redis, ours := process.RedisTool(t, "redis-server"), process.Build(t)
	for name, weFollow := range map[string]bool{"Redis follows us": false, "we follow Redis": true} {
		t.Run(name, func(t *testing.T) {
			primary, replica := startServer(t, ours, modules), startServer(t, redis, modules)
			f := newFuzzer(t, primary, replica)
			model := primary
			replicas := []*server{replica}
			// Redis leaves some changes, such as an idle consumer, out of its stream, so a replica of its own shows what can be had.
			if weFollow {
				primary, replica, model = replica, primary, startServer(t, redis, modules)
				replicas = []*server{model, replica}
			}
			primary.exchange(control, []string{"CONFIG", "SET", "repl-diskless-sync-delay", "0"})
			resync(primary, replicas)
			for n, drawn := *first, 0; drawn <= *commands/5; n++ {
				e := f.generator(*seed, n).episode(f.table, *largeEvery)
				if !weFollow {
					e.steps = slices.DeleteFunc(e.steps, func(s step) bool { return slices.ContainsFunc(s.calls, readsHistory) })
				} else {
					e.steps = slices.DeleteFunc(e.steps, func(s step) bool { return slices.ContainsFunc(s.calls, popsFormatted) })
				}
				drawn += e.calls()
				for _, s := range replicas {
					s.reset(e) // for its thresholds; it refuses the writes
				}
				began := time.Now()
				if r := primary.play(e); r.lost() {
					t.Fatalf("episode %d: the primary was lost: %s", n, r.seen[len(r.seen)-1].reply)
				}
				if n%16 == 15 {
					resync(primary, replicas)
				}
				want, got := model.holdings(primary, began), replica.holdings(primary, began)
				if d := firstDifference(got, want); d != nil {
					t.Fatalf("episode %d: the replica (shown as ours) differs %s\n%.20000s", n, d, e.transcript(d.want))
				}
			}
			if stats := replica.exchange(control, []string{"INFO", "stats"})[0].Text; !strings.Contains(stats, "unexpected_error_replies:0") && !onlyFull(replica) {
				t.Errorf("the replica refused some of the stream:\n%s", replica.process.Log())
			}
		})
	}
}

// onlyFull reports whether every error that a replica met is for a counter or a filter that is full. Redis
// propagates such a command although it gave that error itself.
func onlyFull(replica *server) bool {
	log := replica.process.Log()
	n := strings.Count(log, "CMS: INCRBY overflow") + strings.Count(log, "ilter is full")
	return n > 0 && n == strings.Count(log, "== CRITICAL ==")
}

// readsHistory reports whether a call may deliver pending entries again. No primary, Redis or ours,
// replicates the delivery counts that this raises.
func readsHistory(c call) bool {
	rest := c.args[1+slices.IndexFunc(c.args, func(arg string) bool { return strings.EqualFold(arg, "STREAMS") }):]
	return c.name == "xreadgroup" && slices.ContainsFunc(rest[len(rest)/2:], func(id string) bool { return id != ">" })
}

func resync(primary *server, replicas []*server) {
	for _, s := range replicas {
		s.exchange(control, []string{"REPLICAOF", "NO", "ONE"}, []string{"FLUSHALL"}, []string{"REPLICAOF", "127.0.0.1", primary.process.Port})
	}
	for _, s := range replicas {
		s.catchUp(primary)
	}
}

func (s *server) catchUp(primary *server) {
	role := func(s *server) []wire.Value { return s.exchange(control, []string{"ROLE"})[0].Elems }
	for limit := time.Now().Add(patience); primary != s && role(s)[4].Int() != role(primary)[1].Int(); time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			s.t.Fatalf("the replica does not catch up:\n%s", s.process.Log())
		}
	}
}

// holdings reads all the data, once it has caught up with the primary. It leaves out what Redis
// does not replicate either: encodings, and the figures of a stream that follow each server's own clock or clients.
func (s *server) holdings(primary *server, began time.Time) run {
	s.catchUp(primary)
	s.ordered = false
	s.readBack()
	r := s.finish(run{began: began})
	r.seen = slices.DeleteFunc(r.seen, func(o observation) bool { return o.name == "object|encoding" })
	for i, o := range r.seen {
		switch o.name {
		case "xinfo|stream":
			r.seen[i].reply = o.reply.Omit("seen-time", "active-time", "pids-tracked", "iids-tracked", "iids-duplicates")
		case "ts.info": // a refused sample may split a chunk, and is not propagated; a full sync reverses the rules
			r.seen[i].reply, r.seen[i].source = o.reply.Omit("chunkCount", "Chunks"), ", on a replica"
		}
	}
	return r
}
