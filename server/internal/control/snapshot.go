package control

import (
	"maps"
	"time"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/storage"
	"github.com/understudy-db/understudy/server/internal/trace"
)

// maxSnapshots bounds the named snapshots, each of which can come to hold a whole copy of the data.
const maxSnapshots = 1024

// A Snapshot is keys, state outside them such as functions, and the clock at one instant. It never changes, so servers share it.
type Snapshot struct {
	data    *keyspace.Snapshot
	states  engine.States
	time    time.Time // zero for the real time
	taken   time.Time // the real time
	frozen  bool
	damaged bool
	layout  *cluster.Layout
}

func emptySnapshot() *Snapshot { return &Snapshot{data: new(keyspace.Snapshot)} }

// realTime is read at the same instant as the data clock, so that going between the two adds no drift.
func (p *Panel) realTime() time.Time { return p.engine.Started.Add(p.engine.Clock.Uptime()) }

func (p *Panel) capture() *Snapshot {
	e := p.engine
	s := &Snapshot{data: e.Data.Snapshot(), states: engine.CaptureStates(e), time: e.Clock.Time(), taken: p.realTime(), frozen: e.Clock.Frozen(), damaged: e.Damaged}
	if p.Node != nil {
		s.layout = p.Node.Topology.Layout()
	}
	return s
}

// Snapshot records the present under a name, in place of any snapshot of that name.
func (p *Panel) Snapshot(name string) error {
	if name == "" {
		return engine.Error("ERR a snapshot needs a name")
	}
	if p.snapshots[name] == nil && len(p.snapshots) >= maxSnapshots {
		return engine.Errorf("ERR there are %d snapshots already: reuse a name", maxSnapshots)
	}
	// Spawned servers share the map, so it is replaced and never changed.
	all := make(map[string]*Snapshot, len(p.snapshots)+1)
	maps.Copy(all, p.snapshots)
	all[name], p.snapshots = p.capture(), all
	return nil
}

func (p *Panel) named(name string) (*Snapshot, error) {
	if s := p.snapshots[name]; s != nil {
		return s, nil
	}
	return nil, engine.Errorf("ERR no snapshot is named '%s'", engine.Quote([]byte(name), 128))
}

func (p *Panel) restorable(name string) (*Snapshot, error) {
	s, err := p.named(name)
	if err == nil && s.damaged && p.engine.System(0).Propagating() {
		return nil, engine.Error("ERR that snapshot was taken after an internal error, and data that may be half changed must not reach the AOF or replicas")
	}
	return s, err
}

// Restore goes back to a named snapshot, which stays for next time. Requests that are waiting fare as in Reset.
func (p *Panel) Restore(name string, asker *engine.Client) error {
	s, err := p.restorable(name)
	if err != nil {
		return err
	}
	p.engine.OutdateRequests(asker)
	p.Log.NoteOnce(trace.Reset, "restored the snapshot "+name)
	return p.restore(s)
}

func (p *Panel) restore(s *Snapshot) error {
	e := p.engine
	if s.time.IsZero() {
		e.Clock.Set(time.Now(), false)
	} else {
		e.Clock.Set(s.time, s.frozen)
	}
	if s.layout != nil && p.Node != nil {
		p.Node.Restore(s.layout)
	}
	err := p.replaceData(s)
	if e.Config.SeedGiven {
		e.Reseed()
	}
	return err
}

// replaceData takes a snapshot's keys and functions. A replica gets them from its primary instead.
func (p *Panel) replaceData(s *Snapshot) error {
	e := p.engine
	if e.IsReplica {
		return p.restartStates()
	}
	c, had := e.System(0), engine.CaptureStates(e)
	if err := s.states.Install(e, engine.Restart); err != nil {
		return err
	}
	c.Load(s.data, s.damaged)
	if c.Propagating() {
		spellOut(c, had, s)
	}
	return nil
}

func propagate(c *engine.Call, command [][]byte) {
	if command != nil {
		c.AlsoPropagate(command[0]).All(command[1:])
	}
}

// restartStates keeps the state outside keys, but drops what it has gathered, such as the values of functions' variables.
func (p *Panel) restartStates() error {
	return engine.CaptureStates(p.engine).Install(p.engine, engine.Restart)
}

// spellOut states a restore as commands, which the AOF keeps as one transaction and any replica understands.
// The flush comes first, since it also takes some state, such as search's indexes.
func spellOut(c *engine.Call, had engine.States, s *Snapshot) {
	c.Propagate("FLUSHALL")
	for i, state := range c.Engine.Commands.States {
		if len(had.Of(i))+len(s.states.Of(i)) > 0 {
			propagate(c, state.Clear())
		}
		for _, record := range s.states.Of(i) {
			propagate(c, state.Command(record))
		}
	}
	settings := storage.Settings(c.Engine)
	for i, db := range s.data.All() {
		c.Use(i)
		for key, item := range db.Items() {
			c.Propagate("RESTORE").Bytes(key).Int(item.Deadline).Bytes(persistence.Dump(settings, item.Bytes, item.Value)).Text("ABSTTL")
		}
	}
}
