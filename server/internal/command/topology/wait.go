package topology

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

var waitCommands = engine.Family{Group: "generic", Commands: []engine.Command{
	{Name: "wait", Arity: 3, Flags: spec.Blocking, ACL: spec.ACLConnection, Since: 3_00_00, Run: wait,
		Tips: "request_policy:all_shards response_policy:agg_min", Syntax: "numreplicas:int timeout:int",
		Summary: "Waits until replicas have applied this client's writes."},
	{Name: "waitaof", Arity: 4, Flags: spec.Blocking, ACL: spec.ACLConnection, Since: 7_02_00, Run: waitaof,
		Tips: "request_policy:all_shards response_policy:agg_min", Syntax: "numlocal:int numreplicas:int timeout:int",
		Summary: "Waits until the writes so far are synced to append-only files."},
}}

// WAIT numreplicas timeout
func wait(c *call) error {
	if c.Engine.IsReplica {
		return engine.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is configured " +
			"to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	wanted, timeout := c.Args.Int(), c.Args.Millis()
	if err := c.Args.Err(); err != nil {
		return err
	}
	node, client := replication.Of(c.Engine), c.Client
	if n := node.Applied(client); n >= wanted || !c.CanBlock() {
		return c.Reply.Int(n)
	}
	node.Await(client, func() bool { return node.Applied(client) >= wanted })
	return c.Suspend(timeout, func(c *call) error { return c.Reply.Int(node.Applied(client)) })
}

// WAITAOF numlocal numreplicas timeout
func waitaof(c *call) error {
	local := c.Args.IntIn(0, 1, "")
	replicas, timeout := c.Args.IntIn(0, math.MaxInt, engine.ErrNotPositive), c.Args.Millis()
	if err := c.Args.Err(); err != nil {
		return err
	} else if c.Engine.IsReplica {
		return engine.Error("ERR WAITAOF cannot be used with replica instances. Please also note that writes to replicas are just local and are not propagated.")
	} else if local > 0 && !c.Config.AppendOnly {
		return storage.ErrNoAOF
	}
	synced, acknowledged := storage.Of(c.Engine).Synced(c), replication.Of(c.Engine).Synced(c.Client)
	if (synced || local == 0) && acknowledged >= replicas || !c.CanBlock() {
		return replySynced(c, synced, acknowledged)
	}
	return awaitSynced(c, synced, local, replicas, timeout)
}

func replySynced(c *call, local bool, replicas int) error {
	c.Reply.Array(2)
	c.Reply.Flag(local)
	return c.Reply.Int(replicas)
}

func awaitSynced(c *call, synced bool, local, replicas int, timeout engine.Timeout) error {
	node, client, forget := replication.Of(c.Engine), c.Client, func() {}
	enough := func() bool { return (synced || local == 0) && node.Synced(client) >= replicas }
	if !synced && c.Config.AppendOnly {
		forget = storage.Of(c.Engine).AwaitSync(client, func() {
			if synced = true; enough() {
				client.Unblock(nil)
			}
		})
	}
	if replicas > 0 {
		node.Await(client, enough)
	}
	return c.Suspend(timeout, func(c *call) error {
		forget()
		return replySynced(c, synced, node.Synced(client))
	})
}
