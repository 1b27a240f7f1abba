package engine

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/spec"
)

// Pauses are the reasons, such as CLIENT PAUSE and a failover, for which clients wait.
type Pauses struct {
	engine  *Engine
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

// Begin postpones commands, expiry and eviction until End, or for d. Pausing
// again for one reason keeps the stricter mode and the later end.
func (ps *Pauses) Begin(reason string, mode PauseMode, d time.Duration) {
	e := ps.engine
	old := ps.reasons[reason]
	old.timer.Stop()
	if ps.reasons == nil {
		ps.reasons = map[string]pause{}
	}
	p := pause{mode: max(mode, old.mode), until: max(old.until, e.Clock.uptime+min(d, maxMillis*time.Millisecond))}
	p.timer = e.After(p.until-e.Clock.uptime, func() { ps.End(reason) })
	ps.reasons[reason] = p
	ps.mode = max(ps.mode, p.mode)
}

// End ends the pause for one reason.
func (ps *Pauses) End(reason string) {
	ps.reasons[reason].timer.Stop()
	delete(ps.reasons, reason)
	ps.mode = NotPaused
	for _, p := range ps.reasons {
		ps.mode = max(ps.mode, p.mode)
	}
	ps.engine.resumePostponed()
}

// ClientPause is the reason that CLIENT PAUSE gives.
const ClientPause = "client"

// Has reports whether a pause for that reason is in force.
func (ps *Pauses) Has(reason string) bool { return ps.reasons[reason].mode != NotPaused }

// Mode is the strictest pause in force.
func (ps *Pauses) Mode() PauseMode { return ps.mode }

func (c *Call) paused() bool {
	if c.Client.Flags&Replica != 0 || c.Origin&Retry != 0 || c.Command.Flags&Own != 0 {
		return false
	}
	mode := NotPaused
	for reason, p := range c.Engine.Pauses.reasons {
		// Go callers pass CLIENT PAUSE. Any other pause is there so that no acknowledged write is lost.
		if reason != ClientPause || c.Client.Flags&Hidden == 0 {
			mode = max(mode, p.mode)
		}
	}
	return mode == PauseAll || mode == PauseWrites && c.Flags()&(spec.Write|spec.MayReplicate) != 0
}
