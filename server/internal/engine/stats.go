package engine

import (
	"math"
	"math/bits"
	"strings"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// maxErrorCodes bounds Errors, whose keys a script can choose.
const maxErrorCodes = 128

// statsPage is how many commands get room for their figures at once. A server in a test uses few.
const statsPage = 32

// Stats are the figures of INFO.
type Stats struct {
	Counters
	Clients  int          // connected now
	Changes  int64        // to the data, ever
	Received atomic.Int64 // bytes; needs no lock
	// ReceivedFromPrimary counts the bytes of replication. It needs no lock.
	ReceivedFromPrimary atomic.Int64
}

// Counters are the figures that CONFIG RESETSTAT clears.
type Counters struct {
	Since                                time.Duration // the uptime at which they were last cleared
	Batches, Batched, Writes             int64
	UnknownCertificates                  int64
	RejectedConnections, EvictedClients  int64
	Slow                                 SlowStats
	Connections, Processed, Sent         int64
	Hits, Misses                         int64
	Expired, ExpiredActively             int64
	ExpiredFields, ExpiredFieldsActively int64
	Sweeping                             time.Duration // spent on removing keys that nobody looked up
	EvictedScripts                       int64
	Evicted                              int64
	QueryLimitKills, OutputLimitKills    int64
	FullSyncs, PartialSyncs              int64
	RefusedPartialSyncs, SentToReplicas  int64
	UnexpectedErrors                     int64 // in commands from a primary
	ErrorReplies                         int64
	Errors                               map[string]int64 // by code

	commands [maxCommands / statsPage]*[statsPage]*CommandStats // by ID, made on first use
}

// CommandStats are the figures of one command.
type CommandStats struct {
	Calls, Failed, Rejected int64
	untimed                 uint32 // calls since the last lap
	Time                    time.Duration
	Slow                    SlowStats
	// Latencies counts calls by duration; see LatencyBound.
	Latencies [latencyBuckets]uint32
}

// SlowStats sum up the commands that reached SLOWLOG.
type SlowStats struct {
	Count         int64
	Time, Longest time.Duration
}

// Add counts one command.
func (s *SlowStats) Add(took time.Duration) {
	s.Count, s.Time, s.Longest = s.Count+1, s.Time+took, max(s.Longest, took)
}

const latencyBuckets = 29 * 8

func latencyBucket(d time.Duration) int {
	shift := max(bits.Len64(uint64(d))-4, 0)
	return min(shift*8+int(d>>shift), latencyBuckets-1)
}

// LatencyBound is the longest duration that a bucket of Latencies counts; each is within an eighth of the last.
func LatencyBound(bucket int) time.Duration {
	shift := max(bucket/8-1, 0)
	return time.Duration(bucket-shift*8+1)<<shift - 1
}

// Reset clears the counters.
func (s *Stats) Reset() {
	s.ReceivedFromPrimary.Store(0)
	s.Counters = Counters{}
	s.Received.Store(0)
}

// Find returns a command's figures, or nil if it has none yet.
func (s *Stats) Find(cmd *Command) *CommandStats {
	id := uint(cmd.ID)
	if page := s.commands[id/statsPage]; page != nil {
		return page[id%statsPage]
	}
	return nil
}

// Of returns a command's figures.
func (s *Stats) Of(cmd *Command) *CommandStats {
	page := &s.commands[uint(cmd.ID)/statsPage]
	if *page == nil {
		*page = new([statsPage]*CommandStats)
	}
	stats := &(*page)[uint(cmd.ID)%statsPage]
	if *stats == nil {
		*stats = new(CommandStats)
	}
	return *stats
}

// CountError counts an error reply under its code.
func (s *Stats) CountError(text string) {
	code, _, spaced := strings.Cut(text[:min(len(text), 32)], " ")
	if !spaced {
		code = "ERR"
	}
	if s.Errors == nil {
		s.Errors = map[string]int64{}
	}
	if _, known := s.Errors[code]; known || len(s.Errors) < maxErrorCodes {
		s.Errors[strings.Clone(code)]++
	}
	s.ErrorReplies++
}

// Reading the clock costs as much as a GET. So a run of Quick commands in one batch is timed as
// a whole and shares the time equally, unless SLOWLOG's threshold is low enough to catch one.
type timing struct {
	untimed  []*CommandStats // each once
	timeEach bool
	costing  bool
	alone    bool // the next command is its whole batch, so timing it costs nothing more
	slowFrom time.Duration
}

const (
	quickArgs     = 16               // more than this and no command is quick
	quickQueue    = 1024             // bytes; more than this and no transaction is quick
	quickBound    = time.Millisecond // what no Quick command is expected to reach
	quickInScript = time.Microsecond // the most that one is charged of the time it shared with Lua
)

func (e *Engine) configureTiming() {
	e.slowFrom = math.MaxInt64
	if threshold := e.Config.SlowlogLogSlowerThan; threshold >= 0 {
		e.slowFrom = threshold.Duration()
	}
	if threshold := e.Config.LatencyMonitorThreshold; threshold > 0 {
		e.slowFrom = min(e.slowFrom, threshold.Duration())
	}
	e.timeEach = e.slowFrom < quickBound || e.costing
}

// TimeEach has every command timed by itself, for Cost.
func (e *Engine) TimeEach(on bool) {
	e.costing = on
	e.configureTiming()
}

// Cost is the time that a command took and the size of its reply, for a Ran hook under TimeEach.
func (c *Call) Cost() (took time.Duration, reply int) {
	return c.Engine.Clock.uptime - c.started, c.Reply.Since(c.mark)
}

// ReplyMark is where the call's reply begins, for a Ran or Unblocked hook.
func (c *Call) ReplyMark() resp.Mark { return c.mark }

// lap returns the uptime, and charges what has passed to the untimed commands. If there are none,
// the last reading will do, unless other work may have come between.
func (e *Engine) lap(otherWork bool) time.Duration {
	if len(e.untimed) == 0 && !otherWork {
		return e.Clock.uptime
	}
	before := e.Clock.uptime
	e.Clock.setUptime(time.Since(e.Started))
	if len(e.untimed) > 0 {
		var calls uint32
		for _, stats := range e.untimed {
			calls += stats.untimed
		}
		share := (e.Clock.uptime - before) / time.Duration(calls)
		if otherWork {
			share = min(share, quickInScript)
		}
		bucket := latencyBucket(share)
		for _, stats := range e.untimed {
			stats.Time += share * time.Duration(stats.untimed)
			if e.Config.LatencyTracking {
				stats.Latencies[bucket] += stats.untimed
			}
			stats.untimed = 0
		}
		e.untimed = e.untimed[:0]
	}
	return e.Clock.uptime
}

func (c *Call) record(err error, timed bool) {
	e := c.Engine
	stats := e.Stats.Of(c.Command)
	e.Stats.Processed++
	c.Client.Commands++
	if stats.Calls++; err != nil {
		stats.Failed++
	}
	if !timed {
		if stats.untimed++; stats.untimed == 1 {
			e.untimed = append(e.untimed, stats)
		} else if stats.untimed > 1024 {
			e.lap(true)
		}
		return
	}
	took := e.lap(true) - c.started
	stats.Time += took
	if e.Config.LatencyTracking {
		stats.Latencies[latencyBucket(took)]++
	}
	if took >= e.slowFrom {
		for _, l := range e.Hooks.Slow {
			l.f(c, took)
		}
	}
}
