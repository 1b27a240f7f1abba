package replication

import (
	"errors"
	"math"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const shutdownPause = "shutdown"

var errShutdownAborted = errors.New("the shutdown was aborted")

// A shutdown waits, with writes paused, for the replicas to get all that was written before it.
type shutdown struct {
	flags    config.ShutdownFlags
	offset   int64
	deadline time.Duration // uptime
	timer    *engine.Timer
	waiters  []func(error)
}

// Shutdown saves as flags ask and stops the server. If replicas lag, it first gives them
// shutdown-timeout to catch up: it then reports waiting, and later tells ended how it went.
// As in Redis, a request that finds another one waiting joins it, whatever its own flags.
func Shutdown(e *engine.Engine, flags config.ShutdownFlags, ended func(error)) (waiting bool, err error) {
	n := nodeLocal.Peek(e)
	if n == nil || e.Script.Busy() != nil { // no acknowledgement is read during a script
		return false, storage.Of(e).Shutdown(flags)
	}
	if n.shutdown == nil {
		timeout := e.Config.ShutdownTimeout.Duration()
		if flags&config.ShutdownNow != 0 || timeout == 0 || n.lagging(n.offset) == 0 {
			return false, storage.Of(e).Shutdown(flags)
		}
		e.Log.Noticef("Waiting for replicas before shutting down.")
		n.shutdown = &shutdown{flags: flags, offset: n.offset, deadline: e.Clock.Uptime() + timeout, timer: e.After(timeout, n.finishShutdown)}
		e.Pauses.Begin(shutdownPause, engine.PauseWrites, math.MaxInt64)
		n.say(getAck)
	}
	n.shutdown.waiters = append(n.shutdown.waiters, ended)
	return true, nil
}

// ShutdownIn is the longest that a shutdown will still wait, if one is waiting.
func ShutdownIn(e *engine.Engine) (left time.Duration, waiting bool) {
	if n := nodeLocal.Peek(e); n != nil && n.shutdown != nil {
		return max(0, n.shutdown.deadline-e.Clock.Uptime()), true
	}
	return 0, false
}

// AbortShutdown gives up a shutdown that is waiting, and reports whether there was one.
func (n *Node) AbortShutdown() bool {
	if n.shutdown == nil {
		return false
	}
	n.e.Log.Noticef("Shutdown manually aborted.")
	n.endShutdown(errShutdownAborted)
	return true
}

// lagging counts the replicas that can be expected to acknowledge offset, and have yet to.
// A test that holds the stream means to lose what is in it.
func (n *Node) lagging(offset int64) (total int) {
	for _, r := range n.replicas {
		held := n.withholds() || r.neighbour != nil && r.neighbour.held.Load()
		if r.acked < offset && !r.legacy && !r.SnapshotOnly && !held {
			total++
		}
	}
	return total
}

// tryShutdown goes by a timer, so that the save is not made inside a replica's request.
func (n *Node) tryShutdown() {
	if s := n.shutdown; s != nil && n.lagging(s.offset) == 0 {
		s.timer.Stop()
		s.timer = n.e.After(0, n.finishShutdown)
	}
}

func (n *Node) finishShutdown() {
	if behind := n.lagging(n.shutdown.offset); behind > 0 {
		n.e.Log.Noticef("%d of %d replicas are in sync when shutting down.", len(n.replicas)-behind, len(n.replicas))
	}
	n.endShutdown(storage.Of(n.e).Shutdown(n.shutdown.flags))
}

func (n *Node) endShutdown(err error) {
	s := n.shutdown
	n.shutdown = nil
	s.timer.Stop()
	for _, ended := range s.waiters {
		ended(err)
	}
	n.e.Pauses.End(shutdownPause)
}
