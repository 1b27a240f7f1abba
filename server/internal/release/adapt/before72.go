package adapt

import (
	"math"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func before72() []rule {
	return []rule{
		{"blmove blpop brpop brpoplpush bzpopmax bzpopmin wait", had(spec.NoScript)},
		{"cluster|shards cluster|slots", lacked(spec.Loading)},
		{"command|getkeys command|getkeysandflags", hadArity(-4)},
		{"lset", around(wholeIndex)},
		{"xreadgroup", around(unblocksByCause)},
		{"zscan", respellsScores(1 << 62)},
		{"xinfo|consumers", lackedFields("*", "inactive")},
		{"xinfo|stream", lackedFields("groups/*/consumers/*", "active-time")},
		{"acl|log", lackedFields("*", "entry-id timestamp-created timestamp-last-updated")},
		{"acl|getuser", reshapes(func(_ *call, r *reply) {
			r.each("flags", func(flags *reply) { flags.keep(func(flag reply) bool { return !flag.is("sanitize-payload") }) })
		})},
		{"acl|dryrun", reshapes(func(c *call, r *reply) {
			if reason, refused := strings.CutPrefix(string(r.Text), "User "+string(c.Args.All()[2])); refused {
				*r = bulk("This user" + reason)
			}
		})},
		{"acl|list", reshapes(func(_ *call, r *reply) {
			r.each("*", func(user *reply) {
				user.editText(func(rules string) string { return strings.Replace(rules, " sanitize-payload ", " ", 1) })
			})
		})},
		{"object|encoding", reshapes(func(c *call, r *reply) {
			if r.is("listpack") && peek(c, c.Args.All()[2]).Type() == list.Type {
				*r = bulk("quicklist")
			}
		})},
		{"@sorted-set @scripting memory|stats", spells(release.SeventeenDigits)},
	}
}

// setUp keeps sets out of listpacks, in which members would come in the order that they were added.
func setUp(e *engine.Engine) {
	if !release.SetListpacks.In(e.Config.RedisVersion) {
		engine.SetHook(&e.Hooks.Reconfigured, "release", func() { e.Env.SetMaxListpackEntries = 0 })
	}
}

// wholeIndex refuses an index of more than 32 bits, which later releases cut short.
func wholeIndex(c *call, run handler) error {
	if index, _ := intArg(c, 2); index != int64(int32(index)) {
		if e := peek(c, c.Args.All()[1]); e.Found() && e.Type() == list.Type {
			return engine.Error("ERR index out of range")
		}
	}
	return run(c)
}

const errStreamGone engine.Error = "UNBLOCKED the stream key no longer exists"

// unblocksByCause tells a blocked reader whether it was its stream that went, or only its group.
func unblocksByCause(c *call, run handler) error {
	err := run(c)
	if err == nil || c.Blocked || c.Origin&engine.Retry == 0 {
		return err
	}
	for _, key := range c.Command.Keys.Append(nil, c.Args.All()) {
		if e := peek(c, c.Args.All()[key.Pos]); !e.Found() || e.Type() != stream.Type {
			return errStreamGone
		}
	}
	return engine.Error("NOGROUP the consumer group this client was blocked on no longer exists")
}

// respellsScores edits ZSCAN's reply, whose scores are strings in either protocol.
// In a listpack, a whole score up to largest was stored as an integer, and so shown as one.
func respellsScores(largest float64) change {
	return reshapes(func(c *call, r *reply) {
		page := r.elems[1].elems
		packed := len(page) > 0 && peek(c, c.Args.All()[1]).Encoding() == "listpack"
		for i := 1; i < len(page); i += 2 {
			if score, _ := strconv.ParseFloat(string(page[i].Text), 64); !packed || score != math.Trunc(score) || math.Abs(score) > largest {
				page[i].Text = release.SeventeenDigits(nil, score)
			}
		}
	})
}
