package server

import (
	"cmp"
	"context"
	"time"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

func (g *group) scope() control.Scope { return control.Scope{Group: &g.control} }

// ResetTo is [Server.ResetTo] on every node.
func (g *group) ResetTo(name string) error {
	return g.everywhere(func(p *control.Panel) error { return p.ResetTo(name, nil) })
}

// Inject is [Server.Inject] for all the nodes together: the fault's Count and Rate are the group's.
// It spares sentinels, unless its Command is SENTINEL or one of its subcommands.
func (g *group) Inject(f Fault) error { return inject(g.scope(), f) }

// Intercept is [Server.Intercept] on every node. It spares sentinels as Inject does.
func (g *group) Intercept(command string, f func(*Request)) (remove func()) {
	return intercept(g.scope(), g.members, command, f)
}

// Faults is [Server.Faults] for the group's faults and each node's own.
func (g *group) Faults() []FaultStatus { return faults(g.scope()) }

// UnusedFaults is [Server.UnusedFaults] for the group's faults and each node's own.
func (g *group) UnusedFaults() []string { return g.scope().TakeUnused() }

// ClearFaults is [Server.ClearFaults] on every node.
func (g *group) ClearFaults() error { return clearFaults(g.scope()) }

// Outage is [Server.Outage] on every node but the sentinels.
func (g *group) Outage() error { return g.scope().Outage(0, nil) }

// Restart is [Server.Restart] on every node but the sentinels.
func (g *group) Restart(keepData bool) error { return g.scope().Restart(keepData, nil) }

// AwaitBlocked is [Server.AwaitBlocked] for the clients of all nodes together.
func (g *group) AwaitBlocked(key string, n int, timeout time.Duration) error {
	return await(g.scope(), control.Condition{Name: key, Clients: n}, timeout)
}

// AwaitSubscribed is [Server.AwaitSubscribed] for the clients of all nodes together.
func (g *group) AwaitSubscribed(channel string, n int, timeout time.Duration) error {
	return await(g.scope(), control.Condition{Subscribed: true, Name: channel, Clients: n}, timeout)
}

// Show is [Server.Show] for each primary in turn.
func (g *group) Show(pattern string) string { return show(g.scope(), pattern) }

// Unsupported is [Server.Unsupported] for all the nodes.
func (g *group) Unsupported() []string { return g.scope().Unsupported() }

// HoldReplication is [Server.HoldReplication] on every replica. It fails if there is none.
func (g *group) HoldReplication() error { return g.scope().HoldReplication() }

// ReleaseReplication is [Server.ReleaseReplication] on every node.
func (g *group) ReleaseReplication() error { return g.scope().ReleaseReplication() }

// CatchUp is [Server.CatchUp] on every node.
func (g *group) CatchUp(ctx context.Context) (err error) {
	for _, s := range g.members {
		if failure := s.CatchUp(ctx); failure != engine.ErrClosed {
			err = cmp.Or(err, failure)
		}
	}
	return err
}
