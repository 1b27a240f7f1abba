package info

import (
	"fmt"
	"runtime/debug"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var memoryCommands = engine.Family{Group: "server", Setup: memory.Setup, Commands: []engine.Command{
	{Name: "memory", Arity: -2, Since: 4_00_00, Summary: "Reports on the memory that this server counts.", Subcommands: []engine.Command{
		{Name: "doctor", Arity: 2, Since: 4_00_00, Run: memoryDoctor,
			Tips:    "nondeterministic_output request_policy:all_shards response_policy:special",
			Summary: "Says in a sentence what takes the memory."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 4_00_00, Run: handler.Help,
			Summary: "Lists these subcommands."},
		{Name: "malloc-stats", Arity: 2, Since: 4_00_00, Run: memoryMallocStats,
			Tips:    "nondeterministic_output request_policy:all_shards response_policy:special",
			Summary: "Says that there is no allocator to report on."},
		{Name: "purge", Arity: 2, Since: 4_00_00, Run: memoryPurge,
			Tips: "request_policy:all_shards response_policy:all_succeeded", Summary: "Has Go collect the process's garbage, and give free memory back to the system."},
		{Name: "stats", Arity: 2, Since: 4_00_00, Run: memoryStats,
			Tips:    "nondeterministic_output request_policy:all_shards response_policy:special",
			Summary: "Breaks the counted memory down."},
		{Name: "usage", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Since: 4_00_00, Run: memoryUsage,
			Syntax: "key [SAMPLES=count:int]", Summary: "Tells how many bytes a key and its value take."},
	}},
}}

// MEMORY USAGE key [SAMPLES count]. Sizes are kept up to date, so nothing needs sampling.
func memoryUsage(c *call) error {
	key := c.Args.Key()
	for c.Args.Option("SAMPLES", 1) {
		if c.Args.Int() < 0 {
			c.Args.Fail(engine.ErrSyntax)
		}
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	var e entry
	if c.DB.Find(&e, key); !e.Found() {
		return c.Reply.Null()
	}
	return c.Reply.Int(e.Size())
}

// MEMORY DOCTOR
func memoryDoctor(c *call) error {
	u := memory.Measure(c.Engine)
	return c.Reply.Verbatim("txt", fmt.Appendf(nil, "This server uses %d bytes, %d of them for data. Clients take %d more, and replicas %d. Its peak was %d.\n",
		u.Used, u.Dataset, u.Clients, u.Replicas, u.Peak))
}

// MEMORY MALLOC-STATS
func memoryMallocStats(c *call) error {
	return c.Reply.Verbatim("txt", []byte("Stats not supported for the current allocator"))
}

// MEMORY PURGE
func memoryPurge(c *call) error {
	debug.FreeOSMemory()
	processMemoryLocal.Of(c.Engine).until = 0
	return c.Reply.OK()
}

// MEMORY STATS. It has all of Redis's fields, with the figures of INFO.
func memoryStats(c *call) error {
	u, m := memory.Measure(c.Engine), handler.BeginFields(c)
	name := m.Name
	zeros := func(names ...string) {
		for _, zero := range names {
			name(zero).Int(0)
		}
	}
	name("peak.allocated").Int(u.Peak)
	name("total.allocated").Int(u.Used)
	name("startup.allocated").Int(memory.Startup)
	name("replication.backlog").Int(replication.Of(c.Engine).BacklogMemory())
	zeros("replica.fullsync.buffer")
	name("clients.slaves").Int(u.Replicas)
	name("clients.normal").Int(u.Clients)
	name("clients.normal.shared").Int(u.Lent)
	name("clients.normal.unshared").Int(u.Clients - u.Lent)
	zeros("cluster.links")
	name("aof.buffer").Int(aofBuffer(c.Engine))
	scripts := script.UsageOf(c.Engine)
	name("lua.caches").Int(scripts.ScriptCode)
	name("functions.caches").Int(scripts.FunctionCode)
	name("script.VMs").Int(scripts.ScriptData + scripts.FunctionData)
	keys, slots := 0, 0
	for i, db := range c.Engine.Data.All() {
		keys, slots = keys+db.Len(), slots+db.Overhead()
		name("db." + strconv.Itoa(i))
		tables := handler.BeginFields(c)
		tables.Name("overhead.hashtable.main").Int(db.Overhead())
		tables.Name("overhead.hashtable.expires").Int(0)
		tables.End()
	}
	name("overhead.db.hashtable.lut").Int(slots)
	zeros("overhead.db.hashtable.rehashing")
	name("overhead.total").Int(u.Used - u.Dataset)
	zeros("db.dict.rehashing.count")
	name("keys.count").Int(keys)
	name("keys.bytes-per-key").Int(min(keys, 1) * (u.Used - memory.Startup) / max(keys, 1))
	name("dataset.bytes").Int(u.Dataset)
	name("dataset.percentage").Double(100 * float64(u.Dataset) / float64(max(u.Used-memory.Startup, 1)))
	name("peak.percentage").Double(100 * float64(u.Used) / float64(u.Peak))
	resident, heap := sampleProcessMemory(c.Engine)
	name("allocator.allocated").Int64(int64(heap.Allocated))
	name("allocator.active").Int64(int64(heap.Active))
	name("allocator.resident").Int64(int64(heap.Resident))
	zeros("allocator.muzzy")
	for _, x := range excesses(resident, heap) {
		name(x.ratioName).Double(handler.Ratio(x.outer, x.inner))
		name(x.bytesName).Int64(int64(x.outer - x.inner))
	}
	return m.End()
}
