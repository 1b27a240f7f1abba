package memory

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// ErrOOM refuses a command that could use more memory.
const ErrOOM engine.Error = "OOM command not allowed when used memory > 'maxmemory'."

// sampleFactor makes up for keeping no pool of candidates between evictions, as Redis does.
const sampleFactor = 3

type limiter struct {
	engine *engine.Engine
	full   bool // as the last top-level command found it
}

var limiterLocal = engine.NewLocal[limiter]()

func (l *limiter) Init(e *engine.Engine) { l.engine = e }

// Setup has the limit enforced whenever one is configured.
func Setup(e *engine.Engine) {
	engine.SetHook(&e.Hooks.Reconfigured, "memory", func() {
		if e.Config.Maxmemory != 0 || limiterLocal.Peek(e) != nil {
			limiterLocal.Of(e).configure()
		}
	})
}

func (l *limiter) configure() {
	e := l.engine
	if e.Config.Maxmemory == 0 {
		e.SetGate(engine.StageMemory, nil)
		l.full = false
	} else {
		e.SetGate(engine.StageMemory, l.admit)
		if e.Data.Size() > 0 {
			e.After(0, func() { l.evict() })
		}
	}
}

func (l *limiter) admit(c *engine.Call) error {
	if c.Origin&(engine.InScript|engine.InExec) == 0 && l.engine.Script.Busy() == nil {
		l.full = !l.evict()
	}
	if l.full && c.Client.Flags&engine.MustObey == 0 && c.Flags()&spec.DenyOOM != 0 {
		return ErrOOM
	}
	return nil
}

// evict removes keys until the server is within its limit, and reports whether it is.
func (l *limiter) evict() bool {
	e := l.engine
	if e.Config.Maxmemory == 0 || e.IsReplica && e.Config.ReplicaIgnoreMaxmemory {
		return true
	}
	for uint64(Used(e)) > e.Config.Maxmemory {
		if e.Pauses.Mode() != engine.NotPaused {
			return true
		}
		db, key, found := l.victim()
		if !found {
			return false
		}
		var entry keyspace.Entry
		c := e.System(db)
		c.DB.Find(&entry, bytes.Clone(key))
		c.Drop(&entry, engine.Event{Class: config.EventEvicted, Name: "evicted"})
		e.Stats.Evicted++
	}
	return true
}

// victim draws keys from every database, and picks the one that the policy values least.
func (l *limiter) victim() (db int, key []byte, found bool) {
	e, policy := l.engine, l.engine.Config.MaxmemoryPolicy
	if policy == config.NoEviction {
		return 0, nil, false
	}
	least := int64(math.MaxInt64)
	for i, data := range e.Data.All() {
		draw := data.Random
		if policy.Volatile() {
			draw = data.RandomExpiring
		}
		for range min(e.Config.MaxmemorySamples*sampleFactor, 4*data.Len()) {
			candidate, record := draw()
			if !record.Found() {
				break
			}
			if worth := l.worth(policy, data, candidate, record); worth <= least {
				db, key, found, least = i, candidate, true, worth
			}
		}
	}
	return db, key, found
}

func (l *limiter) worth(policy config.Policy, db *keyspace.DB, key []byte, record keyspace.Record) int64 {
	switch {
	case policy == config.VolatileRandom || policy == config.AllKeysRandom:
		return l.engine.Env.Rand.Int64()
	case policy == config.VolatileTTL:
		return record.Deadline()
	case policy.LFU():
		return int64(l.engine.Stamps.Frequency(db.Stamp(key)))
	}
	return -int64(l.engine.Stamps.Idle(db.Stamp(key)))
}
