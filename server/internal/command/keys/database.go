package keys

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var databaseCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "dbsize", Arity: 1, Flags: spec.ReadOnly | spec.Fast, ACL: spec.ACLKeyspace, Since: 1_00_00, Run: dbsize,
		Tips: "request_policy:all_shards response_policy:agg_sum", Summary: "Counts the keys of this database."},
	{Name: "flushdb", Arity: -1, Flags: spec.Write, ACL: spec.ACLKeyspace | spec.ACLDangerous, Since: 1_00_00, Run: flushdb,
		Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "[flush-type<ASYNC@4.0|SYNC@6.2>]",
		Summary: "Removes every key of this database."},
	{Name: "flushall", Arity: -1, Flags: spec.Write, ACL: spec.ACLKeyspace | spec.ACLDangerous, Since: 1_00_00, Run: flushall,
		Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "[flush-type<ASYNC@4.0|SYNC@6.2>]",
		Summary: "Removes every key of every database."},
	{Name: "swapdb", Arity: 3, Flags: spec.Write | spec.Fast, ACL: spec.ACLKeyspace | spec.ACLDangerous, Since: 4_00_00, Run: swapdb,
		Syntax: "index1:int index2:int", Summary: "Exchanges the keys of two databases."},
}}

// DBSIZE
func dbsize(c *call) error { return c.Reply.Int(c.DB.Len()) }

// FLUSHDB [ASYNC | SYNC]
func flushdb(c *call) error { return flush(c, c.Index) }

// FLUSHALL [ASYNC | SYNC]
func flushall(c *call) error { return flush(c, engine.AllDatabases) }

func flush(c *call, db int) error {
	handler.TakeFlushMode(c)
	if err := c.Args.Done(); err != nil {
		return err
	}
	c.Flush(db)
	return c.Reply.OK()
}

// SWAPDB index1 index2
func swapdb(c *call) error {
	if c.Config.ClusterEnabled {
		return engine.Error("ERR SWAPDB is not allowed in cluster mode")
	}
	a := c.Args.IntIn(math.MinInt32, math.MaxInt32, "ERR invalid first DB index")
	b := c.Args.IntIn(math.MinInt32, math.MaxInt32, "ERR invalid second DB index")
	if min(a, b) < 0 || max(a, b) >= c.Config.Databases {
		c.Args.Fail(engine.ErrNoSuchDB)
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	c.Swap(a, b)
	return c.Reply.OK()
}
