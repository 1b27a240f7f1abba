package cluster

import "github.com/understudy-db/understudy/server/internal/engine"

// Spans reports whether a call's server is in a cluster of several shards, so that a query of all keys must Gather.
func Spans(c *engine.Call) bool {
	return c.Config.ClusterEnabled && len(Of(c.Engine).Topology.Layout().Shards) > 1
}

// Gather is returned by a handler that needs something of every shard, and needs CanBlock. While the client waits,
// visit runs for each shard in turn, under the lock of its primary and no other, and is given that server's own call.
// Then finish writes the reply, under this node's lock. missed counts the shards with slots whose primary was down.
//
// visit must not use the request's arguments. What it takes from a shard must be a copy, or frozen by Entry.Share.
func Gather(c *engine.Call, visit func(*engine.Call), finish func(c *engine.Call, missed int) error) error {
	e, client, layout := c.Engine, c.Client, Of(c.Engine).Topology.Layout()
	command, latest := c.Command, gatherings.Of(client)
	*latest++
	this, missed, gathered := *latest, 0, false
	e.Go(func() {
		for i, shard := range layout.Shards {
			primary := shard.Primary
			reached := !layout.Down(primary) && primary.e.Do(func() {
				defer primary.e.Data.Release()
				visit(primary.e.System(0))
			})
			if !reached && len(layout.RangesOf(i)) > 0 {
				missed++
			}
		}
		e.Do(func() {
			// CLIENT UNBLOCK may have ended the wait, and the client begun another.
			if gathered = true; *latest == this && client.LastCommand == command {
				client.Unblock(nil)
			}
		})
	})
	return c.Suspend(0, func(c *engine.Call) error {
		if !gathered {
			return engine.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
		}
		return finish(c, missed)
	})
}

// gatherings counts a client's.
var gatherings = engine.NewClientLocal[int]()
