package control

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
	"github.com/understudy-db/understudy/server/internal/trace"
)

// beginning is the server as it started.
type beginning struct {
	config   config.Config
	users    *acl.Users // nil for just the default user
	snapshot *Snapshot
}

// Begin records the server's present state as the one that Reset returns to.
func (p *Panel) Begin() {
	p.start = beginning{config: *p.engine.Config, users: acl.CopyUsers(p.engine), snapshot: p.capture()}
	p.start.snapshot.time, p.start.snapshot.frozen = time.Time{}, false
}

// A Seed is all that a spawned server takes from its parent.
type Seed struct {
	Config *config.Config

	users     *acl.Users
	snapshot  *Snapshot
	snapshots map[string]*Snapshot
}

// Seed prepares a server that starts from a named snapshot, or for "" is empty.
func (p *Panel) Seed(name string) (seed *Seed, err error) {
	seed = &Seed{Config: p.engine.Config.Clone(), users: acl.CopyUsers(p.engine), snapshot: emptySnapshot(), snapshots: p.snapshots}
	if name != "" {
		seed.snapshot, err = p.named(name)
	}
	return seed, err
}

// Sprout is Begin for a spawned server, which first takes on its seed.
func (p *Panel) Sprout(seed *Seed) error {
	p.snapshots = seed.snapshots
	acl.SetUsers(p.engine, seed.users)
	p.start = beginning{config: *p.engine.Config, users: seed.users, snapshot: seed.snapshot}
	return p.restore(seed.snapshot)
}

// BeginAt restores a named snapshot, and makes it the data that Reset returns to.
func (p *Panel) BeginAt(name string) error {
	s, err := p.restorable(name)
	if err != nil {
		return err
	}
	p.start.snapshot = s
	return p.restore(s)
}

// Reset makes the server as it started. Connections stay, with their own state; so do named snapshots and spawned servers.
// Requests that are waiting will not run, but for those of asker, which may be nil.
func (p *Panel) Reset(asker *engine.Client) error { return p.reset(p.start.snapshot, asker) }

// ResetTo is Reset with the data of a named snapshot. If that snapshot's clock was running, it has run on since:
// going back to it after every test, as Restore does, would leave the server ever further behind its clients.
func (p *Panel) ResetTo(name string, asker *engine.Client) error {
	s, err := p.restorable(name)
	if err != nil {
		return err
	}
	later := *s
	if !s.frozen {
		later.time = s.time.Add(p.realTime().Sub(s.taken))
	}
	return p.reset(&later, asker)
}

func (p *Panel) reset(to *Snapshot, asker *engine.Client) error {
	e := p.engine
	e.OutdateRequests(asker)
	p.Faults.Clear()
	e.UnblockAll()
	p.reboot()
	err := p.restore(to)
	if err == nil {
		err = p.EndOutage()
	}
	p.Log.Clear()
	p.Log.Record(e.Config.TestLog)
	p.Log.NoteOnce(trace.Reset, "reset")
	return err
}

// reboot forgets what a restarted Redis would, apart from data and connections.
func (p *Panel) reboot() {
	e, cfg := p.engine, p.start.config
	e.Boots.Add(1)
	// Where it listens and whom it follows are not this panel's to change.
	now := e.Config
	cfg.Bind, cfg.Port, cfg.PortAuto, cfg.TLS, cfg.ReplicaOf = now.Bind, now.Port, now.PortAuto, now.TLS, now.ReplicaOf
	*now = cfg
	e.Log.SetLevel(cfg.LogLevel)
	e.Reconfigure()
	acl.SetUsers(e, p.start.users)
	e.Refresh()
	storage.Of(e).ResetStats()
}
