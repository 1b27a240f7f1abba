package keys

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var objectCommands = engine.Family{Group: "generic", ACL: spec.ACLKeyspace, Commands: []engine.Command{
	{Name: "object", Arity: -2, Since: 2_02_03, Summary: "Looks at how a key is held.", Subcommands: []engine.Command{
		{Name: "encoding", Arity: 3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Since: 2_02_03, Run: inspect(objectEncoding),
			Tips: "nondeterministic_output", Syntax: "key", Summary: "Names the encoding that Redis would hold the value in."},
		{Name: "freq", Arity: 3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Since: 4_00_00, Run: inspect(objectFreq),
			Tips: "nondeterministic_output", Syntax: "key", Summary: "Gives the key's logarithmic access counter, under an LFU policy."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 6_02_00, Run: handler.Help,
			Summary: "Lists these subcommands."},
		{Name: "idletime", Arity: 3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Since: 2_02_03, Run: inspect(objectIdletime),
			Tips: "nondeterministic_output", Syntax: "key", Summary: "Tells how many seconds ago the key was last used."},
		{Name: "refcount", Arity: 3, Flags: spec.ReadOnly, Keys: spec.KeyAt(2, spec.RO), Since: 2_02_03, Run: inspect(objectRefcount),
			Tips: "nondeterministic_output", Syntax: "key", Summary: "Counts the references to the value."},
	}},
}}

const policySwitchNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

// inspect makes a subcommand that replies null for a missing key, and does not count as a use.
func inspect(reply func(*call, *entry) error) func(*call) error {
	return func(c *call) error {
		var e entry
		if c.Find(&e, c.Args.Key(), engine.ToInspect); !e.Found() {
			return c.Reply.Null()
		}
		return reply(c, &e)
	}
}

// OBJECT ENCODING key
func objectEncoding(c *call, e *entry) error { return c.Reply.Text(e.Encoding()) }

// OBJECT FREQ key
func objectFreq(c *call, e *entry) error {
	if !c.Engine.Stamps.CountsFrequency() {
		return engine.Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked." + policySwitchNote)
	}
	return c.Reply.Int(int(c.Engine.Stamps.Frequency(e.Stamp())))
}

// OBJECT IDLETIME key
func objectIdletime(c *call, e *entry) error {
	if c.Engine.Stamps.CountsFrequency() {
		return engine.Error("ERR An LFU maxmemory policy is selected, idle time not tracked." + policySwitchNote)
	}
	return c.Reply.Int(int(c.Engine.Stamps.Idle(e.Stamp()) / time.Second))
}

// OBJECT REFCOUNT key. Redis 8.8 shares no value between keys, not even small integers.
func objectRefcount(c *call, _ *entry) error { return c.Reply.Int(1) }
