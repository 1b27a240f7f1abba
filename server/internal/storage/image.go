package storage

import (
	"bufio"
	"io"
	"slices"
	"strconv"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Settings are e's settings as package persistence wants them.
func Settings(e *engine.Engine) persistence.Settings {
	cfg := e.Config
	return persistence.Settings{
		Types:       e.Commands.Types,
		Env:         &e.Env,
		Now:         e.Clock.Time().UnixMilli(),
		Idempotency: stream.Idempotency{Duration: int64(cfg.StreamIdmpDuration), MaxSize: int64(cfg.StreamIdmpMaxsize)},
		Compress:    cfg.RDBCompression,
		NoChecksum:  !cfg.RDBChecksum,
		Transient:   keyspace.MaxPacked,
	}
}

// An Image is all that a server would save, at one instant. Its methods need no lock.
type Image struct {
	// Aux holds the name and value of each note at the head of the file.
	Aux [][2]string

	data     *keyspace.Snapshot
	states   engine.States
	table    *engine.Table
	settings persistence.Settings

	idle, frequency bool   // which of them the eviction policy wants saved
	stamp           uint32 // of a key used now
}

// Capture takes an Image in O(pages).
func Capture(e *engine.Engine) *Image {
	policy := e.Config.MaxmemoryPolicy
	return &Image{
		Aux: [][2]string{
			{"redis-ver", spec.Latest.String()},
			{"redis-bits", strconv.Itoa(strconv.IntSize)},
			{"ctime", strconv.FormatInt(e.Clock.Time().Unix(), 10)},
			{"used-mem", strconv.Itoa(e.Data.Size())},
		},
		data: e.Data.Snapshot(), states: engine.CaptureStates(e), table: e.Commands, settings: Settings(e),
		idle: policy == config.AllKeysLRU || policy == config.VolatileLRU || policy.LRM(), frequency: policy.LFU(), stamp: e.Stamps.IdleStamp(0),
	}
}

// Omit leaves the keys, the functions or both out of the image.
func (im *Image) Omit(keys, functions bool) {
	if keys {
		im.data = new(keyspace.Snapshot)
	}
	if i := functionsIn(im.table); functions && im.states.Of(i) != nil {
		im.states[i] = nil
	}
}

// functionsIn returns the place of functions among a table's States.
func functionsIn(t *engine.Table) int {
	return slices.IndexFunc(t.States, func(s engine.State) bool { return s.Codec() == nil })
}

func (im *Image) keys() (n int) {
	for _, db := range im.data.All() {
		n += db.Len()
	}
	return n
}

// version is the oldest that holds all of the data. Only boxed values can need more than the base.
func (im *Image) version(pace *Pace) (persistence.Version, error) {
	version, n := persistence.VersionBase, 0
	for _, db := range im.data.All() {
		for v := range db.Boxed() {
			version = max(version, im.settings.Needs(v))
			if n++; n%1024 != 0 {
				continue
			}
			if err := pace.step(); err != nil {
				return 0, err
			}
		}
	}
	return version, nil
}

// WriteRDB writes the image as an RDB file.
func (im *Image) WriteRDB(dst io.Writer, pace *Pace) error {
	version, err := im.version(pace)
	if err != nil {
		return err
	}
	w := persistence.NewRDBWriter(pacedWriter{dst, pace}, version, im.settings)
	for _, aux := range im.Aux {
		w.Aux(aux[0], aux[1])
	}
	for i, state := range im.table.States {
		if codec := state.Codec(); codec != nil {
			w.ModuleState(codec, im.states.Of(i))
			continue
		}
		for _, code := range im.states.Of(i) {
			w.Function(code)
		}
	}
	key := persistence.Key{Idle: -1, Frequency: -1}
	var selected *keyspace.Frozen
	err = im.walk(pace, func(index int, db *keyspace.Frozen) {
		selected = db
		expiring, _ := db.Expiring()
		w.Select(index, db.Len(), expiring)
	}, func(name []byte, item keyspace.Item) error {
		key.Name, key.Bytes, key.Value, key.Deadline = name, item.Bytes, item.Value, item.Deadline
		if im.idle {
			key.Idle = int64((im.stamp - selected.Stamp(name)) & keyspace.MaxStamp)
		} else if im.frequency {
			key.Frequency = int64(uint8(selected.Stamp(name)))
		}
		return w.Key(&key)
	})
	if err != nil {
		return err
	}
	return w.Close()
}

func (im *Image) walk(pace *Pace, database func(int, *keyspace.Frozen), key func([]byte, keyspace.Item) error) error {
	var n int64
	for index, db := range im.data.All() {
		database(index, db)
		for name, item := range db.Items() {
			if err := key(name, item); err != nil {
				return err
			}
			n++
			if err := pace.key(n); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeCommands writes the image as commands: SET for a string, and RESTORE for a collection.
func (im *Image) writeCommands(dst io.Writer, pace *Pace) error {
	w := bufio.NewWriterSize(pacedWriter{dst, pace}, 128<<10) // its first error sticks
	command := func(name string, args ...[]byte) error {
		_, err := w.Write(AppendCommand(w.AvailableBuffer(), name, args...))
		return err
	}
	for i, state := range im.table.States {
		for _, record := range im.states.Of(i) {
			if args := state.Command(record); args != nil {
				_ = command(string(args[0]), args[1:]...)
			}
		}
	}
	var digits [20]byte
	err := im.walk(pace, func(index int, _ *keyspace.Frozen) {
		_ = command("SELECT", strconv.AppendInt(digits[:0], int64(index), 10))
	}, func(name []byte, item keyspace.Item) error {
		deadline := strconv.AppendInt(digits[:0], item.Deadline, 10)
		if item.Value != nil {
			return command("RESTORE", name, deadline, persistence.Dump(im.settings, nil, item.Value), []byte("ABSTTL"))
		} else if item.Deadline != 0 {
			return command("SET", name, item.Bytes, []byte("PXAT"), deadline)
		}
		return command("SET", name, item.Bytes)
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

// AppendCommand appends a request as clients send it.
func AppendCommand(dst []byte, name string, args ...[]byte) []byte {
	dst = redcon.AppendBulkString(redcon.AppendArray(dst, 1+len(args)), name)
	for _, arg := range args {
		dst = redcon.AppendBulk(dst, arg)
	}
	return dst
}
