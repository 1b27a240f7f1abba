package server

import (
	"os"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// An Option configures a server as it starts. Later options override earlier ones.
type Option func(*settings) error

type settings struct {
	table    *engine.Table
	config   *config.Config
	onFlush  func()
	onSaving func()
	fixture  string
	parent   *Server
	seed     *control.Seed
	group    *control.Group
	origin   *origin // of a group that is a fork
	// succession is for a member of a group that keeps files.
	succession *storage.Succession
	sentinel   sentinelSettings
	// join, if set, runs with the engine's lock before the server listens.
	join func(*Server)
}

// Config sets any directive of redis.conf, such as Config("requirepass", "secret").
// Config("port", "0") opens no socket, which leaves [Server.Dial] and [Server.Do].
func Config(directive string, values ...string) Option {
	return func(s *settings) error { return s.config.Apply(directive, values...) }
}

// Args sets directives as redis-server's command line would: [redis.conf] [--directive value ...].
func Args(args ...string) Option {
	return func(s *settings) error { return s.config.ApplyArgs(args, os.Stdin) }
}
