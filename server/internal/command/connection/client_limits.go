package connection

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
)

const errProtectedMode engine.Error = "DENIED Redis is running in protected mode because protected mode is enabled and no password is set for the default user. " +
	"In this mode connections are only accepted from the loopback interface. " +
	"If you want to connect from external computers to Redis you may adopt one of the following solutions: " +
	"1) Just disable protected mode sending the command 'CONFIG SET protected-mode no' from the loopback interface by connecting to Redis from the same host the server is running, " +
	"however MAKE SURE Redis is not publicly accessible from internet if you do so. Use CONFIG REWRITE to make this change permanent. " +
	"2) Alternatively you can just disable the protected mode by editing the Redis configuration file, and setting the protected mode option to 'no', and then restarting the server. " +
	"3) If you started the server manually just for testing, restart it with the '--protected-mode no' option. " +
	"4) Set up an authentication password for the default user. " +
	"NOTE: You only need to do one of the above things in order for the server to start accepting connections from the outside."

// clientLimits enforces maxclients, protected-mode, timeout and maxmemory-clients.
type clientLimits struct {
	engine *engine.Engine
	sweep  *engine.Timer // pending only while there are clients and a limit that time can break
}

// sweepPeriod is the least time between two looks at every client.
const sweepPeriod = 250 * time.Millisecond

func setUpClientLimits(e *engine.Engine) {
	l := &clientLimits{engine: e}
	engine.SetHook(&e.Hooks.Connected, "limits", l.admit)
	engine.SetHook(&e.Hooks.Reconfigured, "limits", l.arm)
}

func (l *clientLimits) admit(cl *engine.Client) {
	e := l.engine
	var refusal engine.Error
	switch {
	case cl.Flags&(engine.Hidden|engine.MustObey) != 0:
		return
	case e.Stats.Clients > e.Config.MaxClients:
		refusal = "ERR max number of clients reached"
	case e.Config.ProtectedMode && !cl.Local() && acl.Of(e).Default().NoPassword():
		refusal = errProtectedMode
	default:
		l.arm()
		return
	}
	e.Stats.Connections--
	e.Stats.RejectedConnections++
	cl.Out().Error(string(refusal))
	cl.Quit()
}

func (l *clientLimits) arm() {
	e := l.engine
	if (e.Config.Timeout > 0 || l.memoryLimit() > 0) && e.Stats.Clients > 0 && !l.sweep.Pending() {
		l.sweep = e.After(sweepPeriod, func() {
			l.closeIdle()
			l.evict()
			l.arm()
		})
	}
}

// closeIdle spares the clients that have reason to be silent.
func (l *clientLimits) closeIdle() {
	e := l.engine
	if e.Config.Timeout == 0 || e.CronPaused() {
		return
	}
	for _, cl := range e.Clients() {
		if e.Clock.Uptime()-cl.LastActive > e.Config.Timeout.Duration() && typeOfClient(cl) == 0 &&
			cl.Flags&engine.Monitoring == 0 && !cl.Blocked() && !cl.Postponed() {
			e.Log.Verbosef("Closing idle client id=%d", cl.ID)
			cl.Kill()
		}
	}
}

// memoryLimit is maxmemory-clients in bytes, or 0 for none.
func (l *clientLimits) memoryLimit() int {
	const least = 128 << 10 // so that no setting locks everybody out
	limit := float64(l.engine.Config.MaxmemoryClients)
	if limit < 0 {
		limit *= -float64(l.engine.Config.Maxmemory) / 100
	}
	if limit == 0 {
		return 0
	}
	return int(min(max(limit, least), math.MaxInt/2))
}

// evict closes the largest clients until the rest fit in maxmemory-clients.
func (l *clientLimits) evict() {
	e, limit := l.engine, l.memoryLimit()
	if limit == 0 {
		return
	}
	type usage struct {
		client *engine.Client
		bytes  int
	}
	var usages []usage
	total := 0
	for _, cl := range e.Clients() {
		if cl.Flags&(engine.NoEvict|engine.Replica|engine.MustObey) == 0 {
			usages = append(usages, usage{cl, memory.OfClient(cl)})
			total += usages[len(usages)-1].bytes
		}
	}
	slices.SortStableFunc(usages, func(a, b usage) int { return cmp.Compare(b.bytes, a.bytes) })
	for ; total > limit; usages = usages[1:] {
		e.Log.Noticef("Evicting client id=%d, which takes %d bytes", usages[0].client.ID, usages[0].bytes)
		e.Stats.EvictedClients++
		usages[0].client.Kill()
		total -= usages[0].bytes
	}
}
