package server

import (
	"github.com/understudy-db/understudy/server/internal/config"
)

// An Option configures a server as it starts. Later options override earlier ones.
type Option func(*settings) error

type settings struct {
	config  *config.Config
	fixture string
}

// Config sets any directive of redis.conf, such as Config("requirepass", "secret").
// Config("port", "0") opens no socket, which leaves [Server.Dial] and [Server.Do].
func Config(directive string, values ...string) Option {
	return func(s *settings) error { return s.config.Apply(directive, values...) }
}
