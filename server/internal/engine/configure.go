package engine

import (
	"github.com/understudy-db/understudy/server/internal/config"
)

// Configure applies the settings of one CONFIG SET, all of them or none. local tells whether the client is.
func (e *Engine) Configure(settings []config.Setting, local bool) error {
	next, err := e.Config.With(settings, local)
	if err != nil {
		return err
	}
	if e.Relisten != nil {
		if err := e.Relisten(next, settings); err != nil {
			return err
		}
	}
	previous := *e.Config
	if e.adopt(next); e.Config.AppendOnly == next.AppendOnly {
		return nil
	}
	// Storage has turned appendonly off again, because it could not start the log.
	if e.Relisten != nil {
		_ = e.Relisten(&previous, settings) // the error below is the one to report
	}
	e.adopt(&previous)
	return Error("ERR CONFIG SET failed (possibly related to argument 'appendonly') - Unable to turn on AOF. Check server logs.")
}

func (e *Engine) adopt(cfg *config.Config) {
	*e.Config = *cfg
	e.Log.SetLevel(cfg.LogLevel)
	e.Reconfigure()
}

// ResetStats clears the counters of INFO.
func (e *Engine) ResetStats() {
	e.Stats.Reset()
	e.Stats.Since = e.Clock.uptime
	for _, local := range e.locals {
		if l, ok := local.(interface{ ResetStats() }); ok {
			l.ResetStats()
		}
	}
}
