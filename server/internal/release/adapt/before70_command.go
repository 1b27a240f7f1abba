package adapt

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Before 7.0 a subcommand had no row. Its container's flags and categories held for it, and COMMAND said less.

// A container is the row that a command with subcommands had.
type container struct {
	name       string
	flags      string // as COMMAND showed them
	categories spec.Category
	key        int64 // its position, or 0
}

const administrative = spec.ACLAdmin | spec.ACLDangerous

var containers = []container{
	{"acl", "admin noscript loading stale", administrative, 0},
	{"client", "admin noscript random loading stale", administrative | spec.ACLConnection, 0},
	{"cluster", "admin random stale", administrative, 0},
	{"command", "random loading stale", spec.ACLConnection, 0},
	{"config", "admin noscript loading stale", administrative, 0},
	{"latency", "admin noscript loading stale", administrative, 0},
	{"memory", "readonly random movablekeys", spec.ACLRead, 0},
	{"module", "admin noscript", administrative, 0},
	{"object", "readonly random", spec.ACLKeyspace | spec.ACLRead, 2},
	{"pubsub", "pubsub random loading stale", spec.ACLPubSub, 0},
	{"script", "noscript may_replicate", spec.ACLScripting, 0},
	{"slowlog", "admin random loading stale", administrative, 0},
	{"xgroup", "write denyoom", spec.ACLWrite | spec.ACLStream, 2},
	{"xinfo", "readonly random", spec.ACLRead | spec.ACLStream, 2},
}

// shownFlags are all that COMMAND had, in its order.
const shownFlags = "write readonly denyoom module admin pubsub noscript random sort_for_script loading stale skip_monitor " +
	"skip_slowlog asking fast no_auth may_replicate movablekeys"

// withFlag names the plain commands that showed a flag which is now gone or hidden.
func withFlag(flag string) string {
	switch flag {
	case "random":
		return "dump hgetall hrandfield hscan info lastsave migrate pttl randomkey scan spop srandmember sscan time ttl " +
			"xack xadd xautoclaim xclaim xpending xtrim zrandmember zscan"
	case "sort_for_script":
		return "hkeys hvals keys sdiff sinter smembers sunion"
	case "may_replicate":
		return "eval evalsha pfcount publish"
	}
	return ""
}

func subcommandsHadNoRows() []rule {
	rules := []rule{
		{"command command|info", reshapes(sevenElementRows)},
		{"command|count", reshapes(func(_ *call, r *reply) { r.Int-- })}, // for QUIT
		{"acl|cat", reshapes(func(_ *call, r *reply) { r.keep(func(name reply) bool { return isListed(string(name.Text)) }) })},
		{"*", refusesWhenRun},
	}
	for _, k := range containers {
		rules = append(rules, rule{k.name + " " + k.name + "|*", func(row *engine.Command) {
			if row.ACL = k.categories | spec.ACLSlow; strings.Contains(k.flags, "noscript") {
				row.Flags |= spec.NoScript
			}
		}})
	}
	return rules
}

// refusesWhenRun gives a container the handler for a bad subcommand that a transaction has queued or a script has called.
func refusesWhenRun(row *engine.Command) {
	if row.Subcommands == nil {
		return
	}
	for _, sub := range row.Subcommands {
		row.Flags |= sub.Flags & engine.Secret // the request may still hold a password
	}
	alone := row.Run
	row.Run = func(c *call) error {
		if len(c.Args.All()) > 1 {
			return c.SubcommandError()
		}
		return alone(c)
	}
}

func isListed(name string) bool { return name != "quit" && !strings.Contains(name, "|") }

// sevenElementRows edits the reply of COMMAND or COMMAND INFO.
func sevenElementRows(c *call, r *reply) {
	r.each("*", func(row *reply) {
		if row.Kind == '_' || !isListed(string(row.elems[0].Text)) {
			*row = null()
			return
		}
		row.elems = row.elems[:7]
		name, flags := string(row.elems[0].Text), &row.elems[2]
		has := func(flag string) bool {
			return slices.ContainsFunc(flags.elems, func(f reply) bool { return f.is(flag) }) || slices.Contains(strings.Fields(withFlag(flag)), name)
		}
		if i := slices.IndexFunc(containers, func(k container) bool { return k.name == name }); i >= 0 {
			k := containers[i]
			has = func(flag string) bool { return slices.Contains(strings.Fields(k.flags), flag) }
			row.elems[3].Int, row.elems[4].Int, row.elems[5].Int = k.key, k.key, min(k.key, 1)
		}
		var shown []reply
		for flag := range strings.FieldsSeq(shownFlags) {
			if has(flag) {
				shown = append(shown, status(flag))
			}
		}
		flags.elems = shown
	})
	if len(c.Args.All()) <= 2 { // all of them, not some by name
		r.keep(func(row reply) bool { return row.Kind != '_' })
	}
}
