package storage

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// A Loader reads an RDB file into a keyspace apart from the server's, so that
// a damaged file changes nothing. Only Read needs no lock.
type Loader struct {
	// Aux, if set, is told each note at the head of the file.
	Aux func(name, value []byte)

	data        *keyspace.Keyspace
	states      engine.States
	table       *engine.Table
	settings    persistence.Settings
	databases   int
	frequency   bool   // whether stamps hold frequencies
	stamp       uint32 // of a key used now, with no count
	keepExpired bool   // expired keys are loaded too, since later commands of the AOF or a primary may refer to them
	merge       bool   // a key may replace one that is there
	noFlush     bool
	damaged     bool // it began with the server's own data, after a panic

	loaded, expired int64
	skipped         []string // the modules whose data outside keys was passed over
}

// NewLoader returns a Loader with the server's present settings.
func (s *Store) NewLoader() *Loader {
	e, env := s.e, s.e.Env
	env.Rand = rand.New(rand.NewPCG(e.Env.Rand.Uint64(), 0))
	l := &Loader{
		data: keyspace.New(s.e.Config.Seed, env.Rand, persistence.TypesOf(s.e.Commands.Types)), settings: Settings(e), databases: e.Config.Databases, table: e.Commands,
		frequency: e.Stamps.CountsFrequency(), stamp: e.Stamps.IdleStamp(0), keepExpired: e.IsReplica,
	}
	if l.settings.Env, l.data.Stamp = &env, e.Data.Stamp; l.frequency {
		l.stamp = e.Stamps.FrequencyStamp(0)
	}
	return l
}

// Read reads one file, as persistence.ReadRDB does.
func (l *Loader) Read(r io.Reader) (size int64, err error) {
	in := intake{loader: l, filling: new(keyBatch)}
	defer func() { err = cmp.Or(in.finish(), err) }()
	to := persistence.Loader{Key: in.take, Aux: l.Aux, State: l.takeState}
	to.Function = func(code []byte) error {
		l.states.Add(functionsIn(l.table), bytes.Clone(code))
		return nil
	}
	to.Skipped = func(name string) {
		if !slices.Contains(l.skipped, name) && len(l.skipped) < maxSkippedNames {
			l.skipped = append(l.skipped, name)
		}
	}
	for _, state := range l.table.States {
		to.States = append(to.States, state.Codec())
	}
	return persistence.ReadRDB(r, l.settings, to)
}

const maxSkippedNames = 16

func (l *Loader) takeState(i int, records [][]byte) {
	for _, record := range records {
		l.states.Add(i, record)
	}
}

// Share takes the place of Read for an image of a server in this process, and copies no data.
func (l *Loader) Share(im *Image) {
	l.data.Restore(im.data)
	l.states, l.loaded = im.states, int64(im.keys())
}

// beginWithOwnData starts l from a snapshot of e's keys, so that what it reads is added to them.
func (l *Loader) beginWithOwnData(e *engine.Engine) {
	l.data.Restore(e.Data.Snapshot())
	l.damaged = e.Damaged
}

func (l *Loader) put(key *persistence.Key) error {
	if key.DB >= l.databases {
		return fmt.Errorf("it is in database %d, but the databases setting is %d", key.DB, l.databases)
	}
	if key.Deadline != 0 && key.Deadline < l.settings.Now && !l.keepExpired {
		l.expired++
		return nil
	}
	var entry keyspace.Entry
	if l.data.DB(key.DB).Find(&entry, key.Name); entry.Found() && !l.merge {
		return errors.New("it is there twice")
	}
	entry.Put(keyspace.Item{Bytes: key.Bytes, Value: key.Value, Deadline: key.Deadline})
	if l.frequency && key.Frequency >= 0 {
		entry.SetStamp(l.stamp | uint32(key.Frequency))
	} else if !l.frequency && key.Idle >= 0 {
		entry.SetStamp((l.stamp - uint32(min(key.Idle, keyspace.MaxStamp))) & keyspace.MaxStamp)
	}
	l.loaded++
	return nil
}

// Install makes what l has read the server's keys and state outside them. Unless it is what the
// append-only file already describes, the caller must then call Replaced.
func (s *Store) Install(l *Loader) error {
	e := s.e
	mode := engine.Replace
	if l.noFlush && l.merge {
		mode = engine.Merge
	} else if l.noFlush {
		mode = engine.Append
	}
	if err := l.states.Install(e, mode); err != nil {
		return err
	}
	s.loading = true
	e.System(0).Load(l.data.Snapshot(), l.damaged)
	s.loading, s.loaded, s.expired = false, l.loaded, l.expired
	for _, name := range l.skipped {
		e.Log.Warningf("The RDB file has auxiliary data of the module type %q, which this server does not have. It was left out.", name)
	}
	e.Log.Noticef("Done loading RDB, keys loaded: %d, keys expired: %d.", l.loaded, l.expired)
	return nil
}

func (s *Store) loadFile(l *Loader, files disk.FS, path string) error {
	f, err := files.Open(path)
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // it was only read
	if _, err = l.Read(f); err == nil {
		err = s.Install(l)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *Store) loadAtStart() (err error) {
	e, cfg, began := s.e, s.e.Config, time.Now()
	var found bool
	switch {
	case s.fixture != "":
		found, err = true, s.loadFile(s.NewLoader(), disk.OS{}, s.fixture)
	case !cfg.Persistent():
		return nil
	case cfg.AppendOnly:
		if found, err = s.replay(); found && err == nil {
			e.Log.Noticef("DB loaded from append only file: %.3f seconds", time.Since(began).Seconds())
			return s.resumeAOF()
		}
	}
	// Redis ignores its RDB file when appendonly is first turned on, and then overwrites it.
	if !found && err == nil {
		l := s.NewLoader()
		if e.IsReplica {
			s.StartNotes = map[string]string{}
			l.Aux = func(name, value []byte) { s.StartNotes[string(name)] = string(value) }
		}
		err = s.loadFile(l, s.files(), cfg.Path(cfg.DBFilename))
		if found = err == nil; errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if found {
		e.Log.Noticef("DB loaded from disk: %.3f seconds", time.Since(began).Seconds())
	}
	if !cfg.AppendOnly {
		return nil
	}
	if err := s.enableAOF(); err != nil {
		return err
	}
	return s.rewriteNow()
}

// ReloadOptions are the options of DEBUG RELOAD.
type ReloadOptions struct{ NoSave, NoFlush, Merge bool }

// Reload saves the RDB file and loads it again. If that fails, the data stay as they were.
func (s *Store) Reload(o ReloadOptions) error {
	e := s.e
	if !o.NoSave && s.Save() != nil {
		return engine.Error("ERR")
	}
	l := s.NewLoader()
	if l.merge, l.noFlush = o.Merge, o.NoFlush; o.NoFlush {
		l.beginWithOwnData(e)
	}
	changes := e.Stats.Changes
	if err := s.loadFile(l, s.files(), e.Config.Path(e.Config.DBFilename)); err != nil {
		e.Log.Warningf("DEBUG RELOAD failed: %v", err)
		return engine.Error("ERR Error trying to load the RDB dump, check server logs.")
	}
	if s.savedChanges += e.Stats.Changes - changes; o.NoSave || l.expired > 0 {
		s.Replaced()
	}
	e.Log.Noticef("DB reloaded by DEBUG RELOAD")
	return nil
}

// ReloadAOF replaces the data with what the append-only file holds. If that fails, the data stay as they were.
func (s *Store) ReloadAOF() error {
	e := s.e
	if s.Rewriting() {
		<-s.job.done // it is about to change which files there are
	}
	var err error
	if s.aof != nil {
		err = s.aof.log.Flush(s.aof.log.End())
	}
	if err == nil {
		before, damaged := Capture(e), e.Damaged
		var found bool
		if found, err = s.replay(); err == nil && !found {
			err = errors.New("there is no append only file")
		}
		if err != nil {
			l := s.NewLoader()
			l.data.Restore(before.data)
			l.states, l.damaged = before.states, damaged
			err = errors.Join(err, s.Install(l))
		}
	}
	if err != nil {
		e.Log.Warningf("DEBUG LOADAOF failed: %v", err)
		return engine.Error("ERR Error trying to load the AOF files, check server logs.")
	}
	s.savedChanges = e.Stats.Changes
	e.Log.Noticef("Append Only File loaded by DEBUG LOADAOF")
	return nil
}

// replay replaces the data with the append-only file's. Its commands are no client's, so they
// leave no trace in the figures, and are not logged or replicated again.
func (s *Store) replay() (found bool, err error) {
	e := s.e
	client, hooks, notifier, counters := e.NewClient(nil, engine.Hidden|engine.MustObey), e.Hooks, e.Notifier, e.Stats.Counters
	e.Hooks.Propagate, e.Hooks.Ran, e.Hooks.Slow, e.Notifier, e.Stats.Counters = nil, nil, nil, nil, engine.Counters{}
	defer func() {
		e.Hooks.Propagate, e.Hooks.Ran, e.Hooks.Slow, e.Notifier, e.Stats.Counters = hooks.Propagate, hooks.Ran, hooks.Slow, notifier, counters
		s.loading = false
		client.Kill()
	}()
	files := 0
	return s.layout().Replay(persistence.Replay{
		CutTorn: e.Config.AOFLoadTruncated, CutCorrupt: e.Config.AOFLoadCorruptTailMaxSize,
		Begin: func(string) {
			if files++; files == 1 {
				_ = s.Install(s.NewLoader()) // with no records to install it cannot fail
			}
			client.DB, s.loading = 0, true
		},
		Snapshot: func(r *bufio.Reader) (int64, error) {
			l := s.NewLoader()
			l.keepExpired, l.noFlush = true, true
			l.beginWithOwnData(e)
			size, err := l.Read(r)
			if err == nil {
				err = s.Install(l)
			}
			s.loading = true
			return size, err
		},
		Command: func(args [][]byte) error { return replayCommand(client, args) },
		Cut: func(path string, size int64, cause error) {
			e.Log.Warningf("!!! Warning: short read while loading the AOF file %s (%v) !!!", path, cause)
			e.Log.Warningf("AOF %s loaded anyway, and truncated at offset %d", path, size)
		},
	})
}

// replayCommand goes on, as Redis does, past a command that ran and failed. One that cannot
// run at all, or would leave the rest in the wrong database, ends the load.
func replayCommand(client *engine.Client, args [][]byte) error {
	e := client.Engine
	cmd := e.Served.LookupPropagated(args[0])
	if cmd == nil || cmd.Flags&engine.External != 0 {
		return fmt.Errorf("%.64q is not a command that this server can replay", args[0])
	}
	err := client.Apply(args)
	if err == nil || !cmd.Accepts(len(args)) || cmd.Name == "select" || e.Damaged {
		return err
	}
	e.Log.Warningf("A %s command in the append only file failed: %v", cmd.Name, err)
	return nil
}
