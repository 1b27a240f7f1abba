package differential

import (
	"net"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A checkpoint keeps the data as it is in the middle of a pipeline. Where we take a snapshot, fork
// or save in the background, Redis saves. At the end of the episode both read back what they kept.

var (
	snapshot = call{"(snapshot)", []string{"TEST", "SNAPSHOT", "kept"}}
	fork     = call{"(fork)", []string{"TEST", "SPAWN", "kept"}}
	save     = call{"(save)", []string{"BGSAVE"}}
	reload   = call{"(reload)", []string{"DEBUG", "RELOAD"}}
	// freeze is a snapshot that nobody reads. It makes the writes after it copy their pages again.
	freeze = call{"(freeze)", []string{"TEST", "SNAPSHOT", "unread"}}

	// onRedis is what Redis is sent instead.
	onRedis = map[string][]string{snapshot.name: {"SAVE"}, fork.name: {"PING"}, save.name: {"SAVE"}, reload.name: reload.args, freeze.name: {"PING"}}
)

func (c call) isCheckpoint() bool { return c.name[0] == '(' && onRedis[c.name] != nil }

// withCheckpoints adds a checkpoint to most large episodes and some others.
func (g *generator) withCheckpoints(e episode) episode {
	if g.large == nil && !g.oneIn(12) || g.oneIn(6) {
		return e
	}
	insert := func(calls ...call) {
		at := 1 + g.IntN(len(e.steps))
		conn := min(e.steps[at-1].conn, worker2)
		e.steps = slices.Insert(e.steps, at, step{conn: conn, calls: calls})
	}
	switch g.IntN(4) {
	case 0:
		insert(snapshot)
	case 1:
		insert(snapshot, fork)
	case 2:
		insert(save)
		e.steps = slices.DeleteFunc(e.steps, func(s step) bool { return s.has("flushall") }) // it would cancel the save
	default:
		insert(reload)
	}
	for range g.IntN(12) {
		insert(freeze)
	}
	return e
}

// readyToSave puts the modules' beforeSaving ahead of each step that saves a value, and takes out what may not follow a load.
func (g *generator) readyToSave(e episode) episode {
	for _, name := range g.modules {
		e.dropAfterLoading(moduleNamed(name).notAfterLoading)
		for i := len(e.steps) - 1; i >= 0 && moduleNamed(name).beforeSaving != nil; i-- {
			if s := e.steps[i]; s.has("dump") || s.has(snapshot.name) || s.has(save.name) || s.has(reload.name) {
				e.steps = slices.Insert(e.steps, i, step{conn: min(s.conn, worker2), calls: moduleNamed(name).beforeSaving})
			}
		}
	}
	return e
}

// dropAfterLoading turns a command into a PING from the first step that loads a value.
func (e episode) dropAfterLoading(name string) {
	loaded := false
	for _, s := range e.steps {
		loaded = loaded || s.has(reload.name) || s.has("restore") || s.has("restore-asking")
		for i, c := range s.calls {
			if loaded && c.name == name {
				s.calls[i] = fixed("PING")
			}
		}
	}
}

// noteCheckpoint remembers what there will be to read back, and returns the reply that both servers should give.
func (s *server) noteCheckpoint(c call, reply wire.Value) wire.Value {
	if reply.Kind == wire.Error {
		return reply
	}
	switch c.name {
	case reload.name:
		s.reloaded = true
	case snapshot.name, fork.name, save.name:
		s.kept, s.forkPort = c.name, reply.Text
	}
	return wire.Value{Kind: wire.Status, Text: "OK"}
}

// readKept observes the data of the episode's checkpoint, if it had one.
func (s *server) readKept() {
	if s.kept == "" || s.err != nil {
		return
	}
	// Redis's copy has been through a file, which changes encodings and with them the order.
	s.source, s.ordered, s.reloaded = ", in what was kept at "+s.kept, false, true
	first := len(s.seen)
	switch {
	case !s.hasControls || s.kept == save.name:
		for s.err == nil && strings.Contains(s.exchange(control, []string{"INFO", "persistence"})[0].Text, "rdb_bgsave_in_progress:1") {
			time.Sleep(time.Millisecond)
		}
		s.must("DEBUG", "RELOAD", "NOSAVE")
		s.readBack()
	case s.kept == snapshot.name:
		s.must("TEST", "RESTORE", "kept")
		s.readBackAsFromFile()
		s.must("TEST", "RESET") // the clock went back too
		s.setThresholds()
	default:
		parent := s.conns[control]
		s.conns[control] = wire.Dial(s.t, net.JoinHostPort("127.0.0.1", s.forkPort))
		s.readBackAsFromFile()
		_ = s.conns[control].Close() // nothing more is expected of it
		s.conns[control] = parent
		s.must("TEST", "STOP", s.forkPort)
	}
	if s.kept != save.name {
		kept := slices.DeleteFunc(s.seen[first:], func(o observation) bool { return o.name == "object|encoding" })
		s.seen = s.seen[:first+len(kept)]
	}
}

// readBackAsFromFile reads a snapshot or a fork, which keeps values exactly, as Redis's file would have kept them.
func (s *server) readBackAsFromFile() {
	if slices.ContainsFunc(s.modules, func(name string) bool { return moduleNamed(name).changesOnLoad }) {
		s.must("DEBUG", "RELOAD")
	}
	s.readBack()
}
