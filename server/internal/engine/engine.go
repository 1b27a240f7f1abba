// Package engine runs commands, one at a time, for clients that own no socket and
// no goroutine. It holds the dispatcher, transactions, blocking, expiry, and the one
// path that every change takes. Handlers and features live above it, and reach it
// through Call, Hooks, gates, observers and Local.
//
// Unless its comment says otherwise, everything here needs the engine's lock, which
// handlers, hooks, timers and the function given to Do already hold.
package engine

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/logging"
)

// An Engine is one server, apart from its sockets.
type Engine struct {
	Commands *Table
	Config   *config.Config // call Reconfigure after changing it
	Log      *logging.Logger
	Data     *keyspace.Keyspace
	Env      datatypes.Env
	Started  time.Time

	// Each of these has its own state and methods.
	Served    Served
	Clock     Clock
	Expiry    Expiry
	Stamps    Stamps
	Budget    Budget
	Pauses    Pauses
	Script    BusyScript
	Observers Observers
	Hooks     Hooks
	Stats     Stats

	// Relisten, if set, moves the listeners to the settings that CONFIG SET is about to make. If it fails, they are as they were.
	Relisten func(next *config.Config, changes []config.Setting) error

	// Notifier, if set, gets the keyspace events of the classes that are configured.
	Notifier func(c *Call, key []byte, event Event)
	// Durability, if set, keeps replies from overtaking the append-only file.
	Durability Durability
	// OnPanic, if set, gets the report of each panic.
	OnPanic func(report string)

	// IsReplica is set on a replica, which hides expired keys but waits to be told to remove them.
	IsReplica bool
	// Down is set during an outage.
	Down bool
	// Restarts counts the times that a test has had the server act as a new process.
	Restarts int
	// Boots counts those and the resets. It needs no lock.
	Boots atomic.Int64
	// Damaged is set from a panic, after which the data may be half changed, until that data is discarded.
	Damaged bool

	mu     sync.Mutex
	idle   sync.Cond // signalled when a script that has overrun ends
	work   sync.WaitGroup
	done   chan struct{}
	closed bool

	cronPaused bool
	inBubble   bool

	timing
	turn
	propagation Propagation
	gates       []gate
	locals      locals
	source      rand.PCG

	clients   map[int64]*Client
	lastID    int64
	system    *Client // the author of changes that no client asked for, made on first use
	waiters   blocking.Scheduler
	impatient int // waiters whose Wait has AnyChange
	waitTimer alarm
	watchers  map[blocking.Key][]*watch
	buffers   bufferPool
	timers    map[*Timer]struct{}

	// Requests are parsed outside the lock.
	maxBulk, maxQuery atomic.Int64
}

// New returns an engine that takes over cfg. It starts no goroutine and no timer.
func New(commands *Table, cfg *config.Config, log *logging.Logger) *Engine {
	commands = commands.For(cfg)
	e := &Engine{Commands: commands, Config: cfg, Log: log, Started: time.Now(), inBubble: host.InBubble()}
	e.idle.L, e.Served.table = &e.mu, commands
	e.Clock.engine, e.Expiry.engine, e.Stamps.engine, e.Budget.engine, e.Pauses.engine, e.Script.engine = e, e, e, e, e, e
	e.Reseed()
	e.Env.Rand, e.Env.Secret = rand.New(&e.source), uint32(cfg.Seed^cfg.Seed>>32)
	e.Data = keyspace.New(cfg.Seed, e.Env.Rand, persistence.TypesOf(commands.Types))
	e.Clock.read()
	for _, setup := range commands.setups {
		setup(e)
	}
	e.Reconfigure()
	return e
}

// Reconfigure makes changes to Config take effect.
func (e *Engine) Reconfigure() {
	cfg, env := e.Config, &e.Env
	env.ListMaxListpackSize, env.SetMaxIntsetEntries = cfg.ListMaxListpackSize, cfg.SetMaxIntsetEntries
	env.SetMaxListpackEntries, env.SetMaxListpackValue = cfg.SetMaxListpackEntries, cfg.SetMaxListpackValue
	env.HashMaxListpackEntries, env.HashMaxListpackValue = cfg.HashMaxListpackEntries, cfg.HashMaxListpackValue
	env.ZsetMaxListpackEntries, env.ZsetMaxListpackValue = cfg.ZsetMaxListpackEntries, cfg.ZsetMaxListpackValue
	env.StreamNodeMaxEntries, env.StreamNodeMaxBytes = cfg.StreamNodeMaxEntries, cfg.StreamNodeMaxBytes
	e.maxBulk.Store(cfg.ProtoMaxBulkLen)
	e.maxQuery.Store(cfg.ClientQueryBufferLimit)
	e.Served.setVersion(cfg.RedisVersion)
	e.configureTiming()
	e.Budget.configure()
	e.Stamps.configure()
	for _, l := range e.Hooks.Reconfigured {
		l.f()
	}
}

// Do runs f as one atomic step, as a command would run, once any script that has overrun
// ends. It takes the lock itself, and reports false if the engine has closed or f has panicked.
func (e *Engine) Do(f func()) bool {
	e.mu.Lock()
	for e.Script.client != nil && !e.closed {
		e.idle.Wait()
	}
	if e.closed {
		e.mu.Unlock()
		return false
	}
	defer e.leave()
	e.Clock.read()
	f()
	e.endUnit()
	e.serveWaiters()
	return true
}

// Try is Do for a function that can fail, or for a caller who may be across a bubble's edge.
func (e *Engine) Try(f func() error) error {
	if err := e.CheckBubble(); err != nil {
		return err
	}
	err := error(ErrClosed)
	e.Do(func() { err = f() })
	return err
}

// Go runs f on a goroutine that Close waits for, without the lock. f must end once Done is closed.
func (e *Engine) Go(f func()) {
	e.work.Go(func() {
		defer e.Contain("background work")
		f()
	})
}

// Done returns a channel that is closed when the engine closes. The channel may be used without the lock.
func (e *Engine) Done() <-chan struct{} {
	if e.done == nil {
		e.done = make(chan struct{})
		if e.closed {
			close(e.done)
		}
	}
	return e.done
}

// Close stops any script, ends every client and timer, and waits for the engine's
// goroutines. It takes the lock itself, and may be called more than once.
func (e *Engine) Close() {
	e.mu.Lock()
	if !e.closed {
		e.closed = true
		if e.done != nil {
			close(e.done)
		}
		e.idle.Broadcast()
		for e.Script.client != nil {
			e.idle.Wait()
		}
		for _, l := range e.Hooks.Closing {
			e.guarded(l.f)
		}
		for _, client := range e.clients {
			client.Quit()
			e.guarded(client.release)
		}
		for t := range e.timers {
			t.Stop()
		}
	}
	e.leave()
	e.work.Wait()
}

// Closed reports whether Close has begun.
func (e *Engine) Closed() bool { return e.closed }

// Inspect runs f with the lock even while a script has overrun, and tells it whether one has.
// So f must leave data alone, and send nothing. It takes the lock itself.
func (e *Engine) Inspect(f func(inScript bool)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	f(e.Script.Overrun())
}
