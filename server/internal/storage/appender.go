package storage

import (
	"fmt"
	"slices"
	"time"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// tick is how often the log is tended while it is behind. A log that has caught up has no timer.
const tick = 100 * time.Millisecond

// An appender feeds the effects to the log, and keeps appendfsync's promise:
//  1. No reply is sent until the effects before it have been written. The first sender
//     writes for all, outside the lock, so many clients share one system call. If that fails, it
//     has further writes refused before it sends, so only those that it carried are in doubt.
//  2. Under "always", replies are also held until those effects are synced. One sync
//     runs at a time, and serves everyone who was waiting when it began.
type appender struct {
	*Store
	log      *persistence.Log
	end      int64 // of the log
	selected int   // the database that the log's reader will be in
	stamped  int64 // the second of the last timestamp
	changes  int64 // the count of changes that the log holds
	buf      []byte

	active    bool // the log's files were whole when last looked at
	failure   error
	unwritten error // why the last rewrite failed

	timer    *engine.Timer
	tending  bool // a timer or a sync is on its way
	syncing  bool
	syncedAt time.Duration

	held    []heldReply
	holding map[*engine.Client]int // how many of held each has
	waiters []waiter
}

// A heldReply is a client's output up to produced, which waits for the log to be synced up to offset.
type heldReply struct {
	client           *engine.Client
	produced, offset int64
}

// A waiter is blocked in WAITAOF.
type waiter struct {
	client *engine.Client
	offset int64
	synced func()
}

func newAppender(s *Store, log *persistence.Log) *appender {
	return &appender{Store: s, log: log, active: log.Active(), holding: map[*engine.Client]int{}}
}

// follow starts appending effects, or goes on for a new file. It runs between atomic units.
func (a *appender) follow() {
	a.selected, a.stamped, a.changes = -1, 0, a.e.Stats.Changes
	engine.SetHook(&a.e.Hooks.Propagate, hookName, a.append)
	a.configure()
}

func (a *appender) configure() {
	a.e.Durability = durability{a, a.log, a.e.Config.AppendFsync == config.FsyncAlways}
	a.settle()
}

// durability is an engine.Durability. It has its own copy of what it needs without the lock.
type durability struct {
	appender *appender
	log      *persistence.Log
	always   bool
}

func (d durability) Replying(cl *engine.Client) {
	if d.always {
		d.appender.hold(cl)
	}
}

func (d durability) Sending(mayWait bool) error {
	a, log := d.appender, d.log
	if d.always && mayWait && log.Err() == nil {
		return log.Sync(log.End())
	}
	if log.Flush(log.End()) != nil {
		a.e.Inspect(func(inScript bool) {
			// Under always, a running script's reply must still be held.
			if err := log.Err(); err != nil && a.aof == a && (!d.always || !inScript) {
				a.setFailure(err)
			}
		})
	}
	return nil
}

func (a *appender) append(effects *engine.Propagation) {
	const mostKept = 1 << 20
	e, buf := a.e, a.buf[:0]
	if e.Damaged && e.Closed() {
		return // half of a script that Close interrupted
	}
	if e.Config.AOFTimestampEnabled && e.Clock.Time().Unix() > a.stamped {
		a.stamped = e.Clock.Time().Unix()
		buf = fmt.Appendf(buf, "#TS:%d\r\n", a.stamped)
	}
	buf = effects.For(engine.ToAOF).Append(buf, &a.selected)
	if a.end, a.changes = a.log.Append(buf), e.Stats.Changes; cap(buf) <= mostKept {
		a.buf = buf
	}
	if !a.tending {
		a.tending, a.timer = true, e.After(tick, a.tend)
	}
}

// excused reports whether no-appendfsync-on-rewrite puts syncs off for now.
func (a *appender) excused() bool { return a.job != nil && a.e.Config.NoAppendfsyncOnRewrite }

func (a *appender) hold(client *engine.Client) {
	if a.end <= a.log.Synced() && a.holding[client] == 0 || !a.active || a.failure != nil || a.excused() || client.Flags&engine.Replica != 0 {
		return
	}
	if a.holding[client]++; a.holding[client] == 1 {
		client.Hold()
	}
	a.held = append(a.held, heldReply{client, client.Produced(), a.end})
	a.tend()
}

// tend writes the log in the background, and syncs it if that is due.
func (a *appender) tend() {
	if a.syncing {
		return
	}
	e, work, policy := a.e, a.log.Flush, a.e.Config.AppendFsync
	timely := policy == config.FsyncAlways || policy == config.FsyncEverySec && e.Clock.Uptime()-a.syncedAt >= time.Second-tick/2
	if timely && !a.excused() || len(a.held)+len(a.waiters) > 0 {
		work, a.syncedAt = a.log.Sync, e.Clock.Uptime()
	}
	a.timer.Stop()
	a.tending, a.syncing = true, true
	e.Go(func() {
		_ = work(a.log.End()) // settle will find the failure
		e.Do(func() {
			if a.tending, a.syncing = false, false; a.aof == a {
				a.settle()
			}
		})
	})
}

// settle acts on how far the log has got, and sees that the rest will follow.
func (a *appender) settle() {
	e, failure, synced := a.e, a.log.Err(), a.log.Synced()
	if a.active = a.log.Active(); failure == nil && a.active {
		failure = a.claim()
	} else if failure == nil {
		failure = a.unwritten
	}
	a.setFailure(failure)
	a.release(synced, failure != nil)
	a.wake(synced)

	reached := a.log.Written()
	if e.Config.AppendFsync != config.FsyncNo {
		reached = synced
	}
	if a.active && failure == nil && len(a.held)+len(a.waiters) > 0 {
		a.tend()
	} else if !a.tending && (a.active && (reached < a.end || failure != nil) || a.log.Buffered() > 0) {
		a.tending, a.timer = true, e.After(tick, a.tend)
	}
	if a.job == nil && (!a.active || a.overgrown()) {
		a.planSoon()
	}
}

// setFailure refuses writes, or for nil accepts them.
func (a *appender) setFailure(failure error) {
	changed := (failure == nil) != (a.failure == nil)
	if a.failure = failure; !changed {
		return
	}
	if a.setGate(); failure != nil {
		a.e.Log.Warningf("Error writing to the AOF file: %v", failure)
	} else {
		a.e.Log.Warningf("AOF write error looks solved, writes are accepted again.")
	}
}

// release sends the replies that are safe. If the log has failed, it ends the connections
// of the rest, whose replies would promise what may not be so.
func (a *appender) release(synced int64, failed bool) {
	n := 0
	for ; n < len(a.held) && (a.held[n].offset <= synced || failed); n++ {
		h := a.held[n]
		if h.offset <= synced {
			h.client.ReleaseTo(h.produced)
		} else if !h.client.Ended() {
			h.client.Kill()
		}
		if a.holding[h.client]--; a.holding[h.client] == 0 {
			delete(a.holding, h.client)
			h.client.Unhold()
		}
	}
	a.held = slices.Delete(a.held, 0, n)
}

func (a *appender) wake(synced int64) {
	for a.active && len(a.waiters) > 0 && a.waiters[0].offset <= synced {
		w := a.waiters[0]
		a.waiters = slices.Delete(a.waiters, 0, 1)
		w.synced()
	}
}

func (a *appender) close() error {
	engine.UnsetHook(&a.e.Hooks.Propagate, hookName)
	a.e.Durability = nil
	a.timer.Stop()
	err := a.log.Close()
	a.release(a.log.Synced(), true)
	a.wake(a.log.Synced())
	for _, w := range slices.Clone(a.waiters) {
		w.client.Unblock(ErrNoAOF)
	}
	return err
}

// ErrNoAOF refuses to wait for a log that is off.
const ErrNoAOF engine.Error = "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled."

// Synced reports whether the append-only file is on, and holds every change so far durably.
func (s *Store) Synced(c *engine.Call) bool {
	a := s.aof
	unlogged := a != nil && c.Origin&(engine.InExec|engine.InScript) != 0 && s.e.Stats.Changes != a.changes
	return a != nil && !unlogged && a.active && a.log.Synced() >= a.end
}

// AwaitSync calls synced once every change so far is durable, unless forget is called first.
// The append-only file must be on; if it is turned off, the client is unblocked with ErrNoAOF.
func (s *Store) AwaitSync(client *engine.Client, synced func()) (forget func()) {
	a := s.aof
	a.waiters = append(a.waiters, waiter{client, a.end, synced})
	a.tend()
	return func() { a.waiters = slices.DeleteFunc(a.waiters, func(w waiter) bool { return w.client == client }) }
}
