package engine

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// pauses are the reasons, such as CLIENT PAUSE and a failover, for which clients wait.
type pauses struct {
	mode    PauseMode
	reasons map[string]pause
}

type pause struct {
	mode  PauseMode
	until time.Duration
	timer *Timer
}

// A PauseMode is how much a pause holds up.
type PauseMode uint8

// The modes, from the mildest.
const (
	NotPaused PauseMode = iota
	PauseWrites
	PauseAll
)

// Pause postpones commands, expiry and eviction until Unpause, or for d. Pausing
// again for one reason keeps the stricter mode and the later end.
func (e *Engine) Pause(reason string, mode PauseMode, d time.Duration) {
	old := e.pauses.reasons[reason]
	old.timer.Stop()
	if e.pauses.reasons == nil {
		e.pauses.reasons = map[string]pause{}
	}
	p := pause{mode: max(mode, old.mode), until: max(old.until, e.uptime+min(d, maxMillis*time.Millisecond))}
	p.timer = e.After(p.until-e.uptime, func() { e.Unpause(reason) })
	e.pauses.reasons[reason] = p
	e.pauses.mode = max(e.pauses.mode, p.mode)
}

// Unpause ends the pause for one reason.
func (e *Engine) Unpause(reason string) {
	e.pauses.reasons[reason].timer.Stop()
	delete(e.pauses.reasons, reason)
	e.pauses.mode = NotPaused
	for _, p := range e.pauses.reasons {
		e.pauses.mode = max(e.pauses.mode, p.mode)
	}
	e.resumePostponed()
}

// ClientPause is the reason that CLIENT PAUSE gives.
const ClientPause = "client"

// PausedFor reports whether a pause for that reason is in force.
func (e *Engine) PausedFor(reason string) bool { return e.pauses.reasons[reason].mode != NotPaused }

// Paused is the strictest pause in force.
func (e *Engine) Paused() PauseMode { return e.pauses.mode }

func (c *Call) paused() bool {
	if c.Client.Flags&Replica != 0 || c.Origin&Retry != 0 || c.Command.Flags&Own != 0 {
		return false
	}
	mode := NotPaused
	for reason, p := range c.Engine.pauses.reasons {
		// Go callers pass CLIENT PAUSE. Any other pause is there so that no acknowledged write is lost.
		if reason != ClientPause || c.Client.Flags&Hidden == 0 {
			mode = max(mode, p.mode)
		}
	}
	return mode == PauseAll || mode == PauseWrites && c.Flags()&(spec.Write|spec.MayReplicate) != 0
}
