package info

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var slowlogCommands = engine.Family{Group: "server", Setup: func(e *engine.Engine) { engine.SetHook(&e.Hooks.Slow, "slowlog", logSlow) }, Commands: []engine.Command{
	{Name: "slowlog", Arity: -2, Since: 2_02_12, Summary: "Reads the log of slow commands.", Subcommands: []engine.Command{
		{Name: "get", Arity: -2, Flags: spec.Admin | spec.Loading | spec.Stale, Since: 2_02_12, Run: slowlogGet,
			Tips: "request_policy:all_nodes nondeterministic_output", Syntax: "[count:int]",
			Summary: "Gives the newest entries: ten, or count, or all for -1."},
		{Name: "len", Arity: 2, Flags: spec.Admin | spec.Loading | spec.Stale, Since: 2_02_12, Run: slowlogLen,
			Tips: "request_policy:all_nodes response_policy:agg_sum nondeterministic_output", Summary: "Counts the entries."},
		{Name: "reset", Arity: 2, Flags: spec.Admin | spec.Loading | spec.Stale, Since: 2_02_12, Run: slowlogReset,
			Tips: handler.TipAllNodes, Summary: "Removes every entry."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 6_02_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

type slowlog struct {
	entries []slowEntry // oldest first
	nextID  int64
}

var slowlogLocal = engine.NewLocal[slowlog]()

// Refresh is for engine.Engine.Refresh.
func (s *slowlog) Refresh(*engine.Engine) { *s = slowlog{} }

type slowEntry struct {
	id, at        int64
	took          time.Duration
	args          []string
	address, name string
}

func logSlow(c *call, took time.Duration) {
	e, cfg := c.Engine, c.Config
	if cfg.SlowlogLogSlowerThan < 0 || took < cfg.SlowlogLogSlowerThan.Duration() || c.Command.Flags&spec.SkipSlowlog != 0 {
		return
	}
	e.Stats.Slow.Add(took)
	e.Stats.Of(c.Command).Slow.Add(took)
	log := slowlogLocal.Of(e)
	address, _ := clientinfo.Addresses(c.Client)
	log.entries = append(log.entries, slowEntry{
		id: log.nextID, at: e.Clock.Time().Unix(), took: took, address: address, name: c.Client.Name,
		args: abridge(c.Shown(), cfg.SlowlogEntryMaxArgc, cfg.SlowlogEntryMaxStringLen),
	})
	log.nextID++
	if excess := len(log.entries) - cfg.SlowlogMaxLen; excess > 0 {
		clear(log.entries[:excess])
		log.entries = log.entries[excess:]
	}
}

// abridge copies a request, saying how much it left out.
func abridge(args [][]byte, maxArgs, maxLen int) []string {
	kept := make([]string, min(len(args), maxArgs))
	for i, arg := range args[:len(kept)] {
		switch {
		case i == maxArgs-1 && len(args) > maxArgs:
			kept[i] = fmt.Sprintf("... (%d more arguments)", len(args)-i)
		case len(arg) > maxLen:
			kept[i] = fmt.Sprintf("%s... (%d more bytes)", arg[:maxLen], len(arg)-maxLen)
		default:
			kept[i] = string(arg)
		}
	}
	return kept
}

// SLOWLOG GET [count]
func slowlogGet(c *call) error {
	if c.Args.Len() > 1 {
		return c.SubcommandError()
	}
	count := 10
	if c.Args.More() {
		count = c.Args.IntIn(-1, math.MaxInt, "ERR count should be greater than or equal to -1")
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	entries := slowlogLocal.Of(c.Engine).entries
	if 0 <= count && count < len(entries) {
		entries = entries[len(entries)-count:]
	}
	c.Reply.Array(len(entries))
	for _, entry := range slices.Backward(entries) {
		c.Reply.Array(6)
		c.Reply.Int64(entry.id)
		c.Reply.Int64(entry.at)
		c.Reply.Int64(entry.took.Microseconds())
		c.Reply.Texts(entry.args...)
		c.Reply.Text(entry.address)
		c.Reply.Text(entry.name)
	}
	return nil
}

// SLOWLOG LEN
func slowlogLen(c *call) error { return c.Reply.Int(len(slowlogLocal.Of(c.Engine).entries)) }

// SLOWLOG RESET
func slowlogReset(c *call) error {
	slowlogLocal.Of(c.Engine).entries = nil
	return c.Reply.OK()
}
