package server

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// withModules gives a server more modules. It must be the first option.
func withModules(modules ...engine.Module) Option {
	return func(s *settings) error {
		s.table = s.table.With(modules...)
		s.config = s.table.Settings.Default()
		return nil
	}
}

// notebook is a module's state outside keys: a list of notes.
type notebook struct{}

var (
	notes               = engine.NewLocal[[][]byte]()
	maxNotes, mostNotes = config.Integer("notebook-max-notes", 3, 1, 100)
)

func (notebook) Records(e *engine.Engine) [][]byte { return slices.Clip(*notes.Of(e)) }
func (notebook) Clear() [][]byte                   { return [][]byte{[]byte("NOTE.CLEAR")} }
func (notebook) Command(note []byte) [][]byte      { return [][]byte{[]byte("NOTE.ADD"), note} }

func (notebook) Codec() *persistence.StateCodec {
	return &persistence.StateCodec{Name: "notebook1", Save: func(w persistence.ModuleWriter, records [][]byte) {
		w.Unsigned(uint64(len(records)))
		for _, note := range records {
			w.Bytes(note)
		}
	}, Load: func(r persistence.ModuleReader, _ int) (records [][]byte) {
		for n := r.Unsigned(); n > 0 && r.Err() == nil; n-- {
			records = append(records, bytes.Clone(r.Bytes()))
		}
		return records
	}}
}

func (notebook) Install(e *engine.Engine, records [][]byte, mode engine.InstallMode) error {
	if mode == engine.Replace || mode == engine.Restart {
		*notes.Of(e) = nil
	}
	*notes.Of(e) = slices.Concat(*notes.Of(e), records)
	return nil
}

func withNotebook() Option {
	add := func(c *engine.Call) error {
		all := notes.Of(c.Engine)
		if int64(len(*all)) >= mostNotes(c.Config) {
			return engine.Error("ERR the notebook is full")
		}
		*all = append(*all, bytes.Clone(c.Args.Bytes()))
		c.Dirty(1)
		return c.Reply.OK()
	}
	empty := func(c *engine.Call) error {
		*notes.Of(c.Engine) = nil
		c.Dirty(1)
		return c.Reply.OK()
	}
	read := func(c *engine.Call) error {
		return c.Reply.Text("[" + string(bytes.Join(*notes.Of(c.Engine), []byte(" "))) + "]")
	}
	return withModules(engine.Module{
		States: []engine.State{notebook{}}, Settings: func() []config.Parameter { return []config.Parameter{maxNotes} }, Categories: []string{"notebook"},
		Families: []engine.Family{{Group: "module", Category: "notebook", Commands: []engine.Command{
			{Name: "note.add", Arity: 2, Flags: spec.Write, Run: add},
			{Name: "note.clear", Arity: 1, Flags: spec.Write, Run: empty},
			{Name: "note.read", Arity: 1, Flags: spec.ReadOnly, Run: read},
		}}},
	})
}

func TestModuleStateFollowsSnapshotsAndForks(t *testing.T) {
	s := Run(t, withNotebook(), Config("port", "0"))
	says(t, s, "NOTE.ADD a", "OK")
	says(t, s, "TEST SNAPSHOT one", "OK")
	says(t, s, "NOTE.ADD b", "OK")
	fork, err := s.Fork("one")
	if err != nil {
		t.Fatal(err)
	}
	says(t, fork, "NOTE.ADD c", "OK")
	says(t, fork, "NOTE.READ", "[a c]")
	says(t, s, "NOTE.READ", "[a b]")
	says(t, s, "TEST RESTORE one", "OK")
	says(t, s, "NOTE.READ", "[a]")
	says(t, s, "TEST RESET", "OK")
	says(t, s, "NOTE.READ", "[]")
}

func TestModuleStateIsSavedAndLoaded(t *testing.T) {
	for name, settings := range map[string][]Option{
		"RDB":             {Config("save", "3600 1")},
		"AOF":             {Config("appendonly", "yes")},
		"AOF of commands": {Config("appendonly", "yes"), Config("aof-use-rdb-preamble", "no")},
	} {
		t.Run(name, func(t *testing.T) {
			options := withFiles(t, settings...)
			s := Run(t, append([]Option{withNotebook()}, options...)...)
			for _, request := range []string{"NOTE.ADD a", "NOTE.ADD b", "TEST SNAPSHOT two", "NOTE.ADD c", "TEST RESTORE two"} {
				says(t, s, request, "OK")
			}
			for _, rewrite := range []bool{false, true} {
				if rewrite && name != "RDB" {
					says(t, s, "CONFIG SET appendonly no", "OK")
					says(t, s, "CONFIG SET appendonly yes", "OK")
				}
				s.Close()
				s = Run(t, append([]Option{withNotebook()}, options...)...)
				says(t, s, "NOTE.READ", "[a b]")
			}
			s.Close()
			// Without the module, its record in an RDB file is passed over, but its commands cannot be.
			log := filepath.Join(t.TempDir(), "log")
			plain, err := Start(append(options, Config("logfile", log))...)
			if err == nil {
				plain.Close()
			}
			if text, _ := os.ReadFile(log); (err != nil) != (name == "AOF of commands") || !bytes.Contains(bytes.ToLower(text), []byte(`"note`)) {
				t.Errorf("a server without the module gave %v, and logged %s", err, text)
			}
		})
	}
}

func TestModuleStateReachesAReplica(t *testing.T) {
	primary := Run(t, withNotebook())
	says(t, primary, "NOTE.ADD a", "OK")
	host, port, _ := strings.Cut(primary.Addr(), ":")
	replica := Run(t, withNotebook(), Config("replicaof", host, port))
	says(t, primary, "NOTE.ADD b", "OK")
	says(t, primary, "WAIT 1 0", "1")
	says(t, replica, "NOTE.READ", "[a b]")
}

func TestModuleSettingsAndCategories(t *testing.T) {
	file := filepath.Join(t.TempDir(), "redis.conf")
	if err := os.WriteFile(file, []byte("notebook-max-notes 1\nport 0\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := Run(t, withNotebook(), Args(file))
	says(t, s, "NOTE.ADD a", "OK")
	says(t, s, "NOTE.ADD b", "full")
	says(t, s, "CONFIG SET notebook-max-notes 0", "between 1 and 100")
	says(t, s, "CONFIG SET notebook-max-notes 2", "OK")
	says(t, s, "CONFIG GET notebook-*", "[notebook-max-notes 2]")
	says(t, s, "NOTE.ADD b", "OK")
	says(t, s, "CONFIG REWRITE", "OK")
	if text, _ := os.ReadFile(file); !bytes.Contains(text, []byte("notebook-max-notes 2\n")) {
		t.Errorf("the rewritten file is %q", text)
	}
	says(t, s, "ACL CAT notebook", "[note.add note.clear note.read]")
	says(t, s, "ACL SETUSER u +@notebook", "OK")
	says(t, s, "ACL DRYRUN u NOTE.READ", "OK")
	says(t, s, "ACL DRYRUN u DBSIZE", "no permissions")

	plain := Run(t, Config("port", "0"))
	says(t, plain, "NOTE.READ", "unknown command")
	says(t, plain, "ACL CAT notebook", "Unknown category")
	says(t, plain, "CONFIG SET notebook-max-notes 2", "Unknown option")
}

func TestAModuleWithFieldDeadlinesMustExpireThem(t *testing.T) {
	defer func() {
		if cause := recover(); !strings.Contains(fmt.Sprint(cause), "ExpireFields") {
			t.Errorf("registering it gave %v", cause)
		}
	}()
	engine.NewTable(engine.Module{Types: []*persistence.Codec{persistence.HashCodec}})
}
