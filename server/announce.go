package server

import (
	"fmt"
	"os"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/logging"
)

// openLog returns nil for an embedded server that has no logfile.
func openLog(cfg *config.Config) (log *logging.Logger, err error) {
	switch {
	case cfg.LogFile != "":
		if log, err = logging.Open(cfg.Path(cfg.LogFile), cfg.LogLevel); err != nil {
			return nil, err
		}
	case cfg.Standalone:
		log = logging.New(os.Stdout, cfg.LogLevel)
	default:
		return nil, nil
	}
	log.Noticef("Understudy %s is starting: Redis version=%s, bits=%d, pid=%d, just started",
		host.ThisBuild().Version, cfg.RedisVersion, strconv.IntSize, os.Getpid())
	return log, nil
}

// announce writes the pidfile and the lines that harnesses wait for. It needs the engine's lock.
func (s *Server) announce() {
	cfg, log := s.engine.Config, s.engine.Log
	if cfg.PidFile != "" {
		// As in Redis, a server runs on without one: stock files name folders that only root can write to.
		s.pidFile = cfg.Path(cfg.PidFile)
		if err := os.WriteFile(s.pidFile, fmt.Appendln(nil, os.Getpid()), 0o644); err != nil {
			log.Warningf("Failed to write PID file: %v", err)
			s.pidFile = ""
		}
	}
	if log == nil {
		return
	}
	if warning := cfg.Warning(); warning != "" {
		log.Warningf("WARNING: %s", warning)
	}
	log.Noticef("Running mode=%s, port=%d.", s.engine.Mode(), s.sockets.addr.Load().Port)
	log.Noticef("Server initialized")
	if len(s.sockets.plain) > 0 {
		log.Noticef("Ready to accept connections tcp")
	}
	if len(s.sockets.unix) > 0 {
		log.Noticef("Ready to accept connections unix")
	}
	if len(s.sockets.secure) > 0 {
		log.Noticef("Ready to accept connections tls")
	}
	s.announced = true
}

// logWarning tells a test of the settings that have no effect, once for all the servers that share them.
func (s *Server) logWarning(t TB) {
	if s.parent != nil || s.group != nil && s.group.members[0] != s {
		return
	}
	var warning string
	if s.engine.Do(func() { warning = s.engine.Config.Warning() }); warning != "" {
		t.Logf("understudy: %s", warning)
	}
}

// signOff undoes announce, once all else has closed.
func (s *Server) signOff() {
	if s.pidFile != "" {
		if err := os.Remove(s.pidFile); err != nil {
			s.engine.Log.Warningf("Failed to remove PID file: %v", err)
		}
	}
	if s.announced {
		s.engine.Log.Warningf("Redis is now ready to exit, bye bye...")
	}
	close(s.done)
}
