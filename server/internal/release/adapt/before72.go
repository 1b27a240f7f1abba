package adapt

import (
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func before72() []rule {
	return []rule{
		{"blmove blpop brpop brpoplpush bzpopmax bzpopmin wait", had(spec.NoScript)},
		{"cluster|shards cluster|slots", lacked(spec.Loading)},
		{"command|getkeys command|getkeysandflags", func(row *engine.Command) { row.Arity = -4 }},
		{"zscan", reshapes(respellScores)},
		{"xinfo|consumers", lackedFields("*", "inactive")},
		{"xinfo|stream", lackedFields("groups/*/consumers/*", "active-time")},
		{"acl|log", lackedFields("*", "entry-id timestamp-created timestamp-last-updated")},
		{"acl|getuser", reshapes(func(_ *call, r *reply) {
			r.each("flags", func(flags *reply) { flags.keep(func(flag reply) bool { return !flag.is("sanitize-payload") }) })
		})},
		{"acl|list", reshapes(func(_ *call, r *reply) {
			r.each("*", func(user *reply) {
				user.editText(func(rules string) string { return strings.Replace(rules, " sanitize-payload ", " ", 1) })
			})
		})},
		{"object|encoding", reshapes(func(c *call, r *reply) {
			var e keyspace.Entry
			if c.DB.Find(&e, c.Args.All()[2]); r.is("listpack") && e.Type() == list.Type {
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

// respellScores edits ZSCAN's reply, whose scores are strings in either protocol.
func respellScores(_ *call, r *reply) {
	page := r.elems[1].elems
	for i := 1; i < len(page); i += 2 {
		score, _ := strconv.ParseFloat(string(page[i].Text), 64)
		page[i].Text = release.SeventeenDigits(nil, score)
	}
}
