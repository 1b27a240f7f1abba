package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// A Program is what redis-server's command line asks for: a server, and what
// only the owner of the process can do for it. Tests have no need of one.
type Program struct {
	// Option replaces all settings with the command line's, on top of the defaults. From [ParseArgs] those are
	// redis-server's: port 6379 of loopback, dump.rdb with save points, and a log on standard output.
	Option Option

	Daemonize   bool // go into the background
	Supervised  bool // tell systemd when the server is ready, if systemd is listening
	PortAuto    bool // the port is not known until the server has started
	TLSPortAuto bool // nor is the TLS port

	// Warning names the settings that are not supported, if there are any. A server that has a log writes it there.
	Warning string
}

// ParseArgs reads redis-server's arguments, less the program's name, and the files that they name. It reads
// stdin only for the argument "-". The environment variable UNDERSTUDY_DEFAULTS may name a file that comes
// before them all, and the options in REDIS_ARGS come before those in args.
func ParseArgs(args []string, stdin io.Reader) (Program, error) {
	cfg := command.Table().Settings.Standalone()
	if err := applyWithEnvironment(cfg, args, stdin); err != nil {
		return Program{}, err
	}
	if cfg.Daemonize && cfg.PidFile == "" {
		cfg.PidFile = "/var/run/redis.pid"
	}
	return programOf(cfg), nil
}

// ParseGroupArgs is [ParseArgs] for a cluster or a Sentinel set-up. The defaults are those of [Start], but for the first port.
func ParseGroupArgs(port string, args []string, stdin io.Reader) (Program, error) {
	cfg := command.Table().Settings.Default()
	err := errors.Join(cfg.Apply("port", port), applyWithEnvironment(cfg, args, stdin))
	return programOf(cfg), err
}

// ParseThrowawayArgs is [ParseArgs] for servers that last for one test run. The defaults are those of [Start], with
// free ports and nothing on disk, and only the command line can change that: not a file, nor the environment.
func ParseThrowawayArgs(args []string, stdin io.Reader) (Program, error) {
	cfg := command.Table().Settings.Default()
	err := cfg.ApplyThrowawayArgs(args, stdin)
	return programOf(cfg), err
}

func applyWithEnvironment(cfg *config.Config, args []string, stdin io.Reader) error {
	args, err := withOptions(args, os.Getenv("REDIS_ARGS"))
	if err != nil {
		return err
	}
	if path := os.Getenv("UNDERSTUDY_DEFAULTS"); path != "" {
		if err := cfg.Apply("include", path); err != nil {
			return fmt.Errorf("UNDERSTUDY_DEFAULTS: %w", err)
		}
	}
	return cfg.ApplyArgs(args, stdin)
}

func programOf(cfg *config.Config) Program {
	return Program{
		Option: func(s *settings) error {
			s.config = cfg.Clone()
			return nil
		},
		Daemonize:   cfg.Daemonize,
		Supervised:  cfg.Supervised != config.SupervisedNo,
		PortAuto:    cfg.PortAuto,
		TLSPortAuto: cfg.TLS.PortAuto,
		Warning:     cfg.Warning(),
	}
}

// Tuning is an option that tells the owner of the process when to adjust the runtime. flushed follows the
// dropping of a database's keys, and saving precedes file work in the background. Both must return at once.
func (Program) Tuning(flushed, saving func()) Option {
	return func(s *settings) error {
		s.onFlush, s.onSaving = flushed, saving
		return nil
	}
}

// withOptions puts the words of line where the options in args begin.
func withOptions(args []string, line string) ([]string, error) {
	words, ok := resp.SplitLine([]byte(line))
	if !ok || len(words) > 0 && !bytes.HasPrefix(words[0], []byte("--")) {
		return nil, errors.New("REDIS_ARGS must be options such as --maxmemory 1gb, with every quote closed")
	}
	at := 0
	if len(args) > 0 && !strings.HasPrefix(args[0], "--") {
		at = 1 // a file, or "-"
	}
	all := slices.Clone(args[:at])
	for _, word := range words {
		all = append(all, string(word))
	}
	return append(all, args[at:]...), nil
}

// Version describes this build in the shape of redis-server --version.
func Version() string {
	b, modified := host.ThisBuild(), 0
	if b.Modified {
		modified = 1
	}
	return fmt.Sprintf("Redis server v=%s sha=%s:%d malloc=go bits=%d build=%s understudy=%s",
		spec.Latest, b.Commit, modified, strconv.IntSize, host.BuildID(), b.Version)
}

// Shutdown does what a signal does to redis-server: it waits for replicas that lag, saves as the settings
// say, and begins to close the server. If saving fails, or a client aborts the wait, the server carries on.
func (s *Server) Shutdown(signal os.Signal) (err error) {
	e, waiting, outcome := s.engine, false, make(chan error, 1)
	e.Do(func() {
		err = errors.New("internal error while shutting down") // unless Shutdown returns
		name, flags := "SIGTERM", e.Config.ShutdownOnSigterm
		if signal == os.Interrupt {
			name, flags = "SIGINT", e.Config.ShutdownOnSigint
		}
		e.Log.Warningf("Received %s scheduling shutdown...", name)
		waiting, err = replication.Shutdown(e, flags, func(err error) { outcome <- err })
	})
	if !waiting {
		return err
	}
	select {
	case err = <-outcome:
		return err
	case <-s.done:
		return s.Err()
	}
}

// Done is closed once the server has closed, as it also does when a client sends SHUTDOWN.
func (s *Server) Done() <-chan struct{} { return s.done }

// Err is why a server that has closed could not store its data as its settings ask, or nil.
// Close and SHUTDOWN FORCE go ahead regardless.
func (s *Server) Err() (err error) {
	s.engine.Inspect(func(bool) { err = storage.Of(s.engine).Unsaved() })
	return err
}

// renameCommands applies the rename-command lines. It needs the engine's lock.
func renameCommands(e *engine.Engine) error {
	for _, r := range e.Config.RenameCommands {
		cmd := e.Served.Lookup([]byte(r.From))
		if cmd == nil {
			return fmt.Errorf("%s: 'rename-command %q': No such command in rename-command", r.Where, r.From)
		}
		if e.Served.Alias(r.From, nil); r.To == "" {
			continue
		}
		if e.Served.Lookup([]byte(r.To)) != nil {
			return fmt.Errorf("%s: 'rename-command %q': Target command name already exists", r.Where, r.From)
		}
		e.Served.Alias(r.To, cmd)
	}
	return nil
}
