package adapt

import (
	"errors"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func before70() []rule {
	return append(subcommandsHadNoRows(), []rule{
		{"asking readonly readwrite select wait", inCategories(spec.ACLKeyspace, spec.ACLConnection)},
		{"role", inCategories(0, spec.ACLAdmin)},
		{"echo readonly readwrite", lacked(spec.Loading | spec.Stale)},
		{"eval evalsha", lacked(spec.NoMandatoryKeys | spec.Stale)},
		{"ping", had(spec.Stale)},
		{"reset", lacked(spec.NoAuth)},
		{"script|exists", hadArity(-2)},
		{"client|caching", hadArity(-3)},
		{"pfdebug", hadArity(-3)},
		{"info", around(oneSection)},
		{"xgroup|create", around(oneOption)},
		{"readwrite", around(okOutsideCluster)},
		{"zpopmin zpopmax", around(popsNothingFirst)},
		{"xreadgroup", around(outlastsItsStream)},
		{"object|encoding", reshapes(func(_ *call, r *reply) {
			if r.is("listpack") {
				*r = bulk("ziplist")
			}
		})},
		{"config|get", reshapes(func(_ *call, r *reply) {
			for i := 0; i < len(r.elems); i += 2 {
				r.elems[i].editText(strings.ToLower)
			}
		})},
		{"zscan", respellsScores(1 << 52)},
		{"xautoclaim", reshapes(func(_ *call, r *reply) { r.elems = r.elems[:2] })},
		{"xinfo|groups", lackedFields("*", "entries-read lag")},
		{"xinfo|stream", lackedFields("groups/*", "entries-read lag")},
		{"xinfo|stream", lackedFields("", "max-deleted-entry-id entries-added recorded-first-entry-id")},
		{"cluster|slots", reshapes(withoutNodeMetadata)},
		{"acl|getuser", reshapes(userWithoutSelectors)},
	}...)
}

// before627 is what the notes of 6.2.7 say that it changed. It was recorded from 6.2.6.
func before627() []rule {
	return []rule{
		{"lpop rpop", reshapes(func(_ *call, r *reply) {
			if r.Kind == '_' {
				*r = null()
			}
		})},
		{"lpop rpop", around(func(c *call, run handler) error {
			if count, ok := intArg(c, 2); ok && count == 0 && len(c.Args.All()) == 3 {
				return c.Reply.NullArray()
			}
			return run(c)
		})},
	}
}

func oneSection(c *call, run handler) error {
	if c.Args.Len() > 1 {
		return engine.ErrSyntax
	}
	return run(c)
}

func oneOption(c *call, run handler) error {
	if c.Args.Len() > 4 { // key group id MKSTREAM
		return c.SubcommandError()
	}
	return run(c)
}

func okOutsideCluster(c *call, run handler) error {
	if !c.Config.ClusterEnabled {
		return c.Reply.OK()
	}
	return run(c)
}

// popsNothingFirst answers a count that is not positive without looking at the key.
func popsNothingFirst(c *call, run handler) error {
	if count, ok := intArg(c, 2); ok && count <= 0 && len(c.Args.All()) == 3 {
		return c.Reply.Array(0)
	}
	return run(c)
}

// outlastsItsStream leaves a reader blocked when its stream is deleted.
func outlastsItsStream(c *call, run handler) error {
	err := run(c)
	if errors.Is(err, errStreamGone) {
		return c.Block(engine.Wait{}) // a retry keeps the terms of its first wait
	}
	return err
}

// withoutNodeMetadata leaves each node of CLUSTER SLOTS its address, port and ID.
func withoutNodeMetadata(_ *call, r *reply) {
	r.each("*/*", func(node *reply) { node.elems = node.elems[:min(len(node.elems), 3)] })
}

// userWithoutSelectors gives ACL GETUSER's patterns as arrays, and a flag for each kind of thing that the user has all of.
func userWithoutSelectors(_ *call, r *reply) {
	if r.Kind == '_' {
		return
	}
	r.drop("selectors")
	var all []reply
	if r.field("keys").is("~*") {
		all = append(all, bulk("allkeys"))
	}
	if r.field("channels").is("&*") {
		all = append(all, bulk("allchannels"))
	}
	if rules := string(r.field("commands").Text); strings.HasPrefix(rules, "+@all") && !strings.Contains(rules, " -") {
		all = append(all, bulk("allcommands"))
	}
	flags := r.field("flags")
	flags.elems = slices.Insert(flags.elems, 1, all...)
	for _, name := range []string{"keys", "channels"} {
		patterns := reply{Token: resp.Token{Kind: '*'}}
		for rule := range strings.SplitSeq(string(r.field(name).Text), " ") {
			if rule != "" {
				patterns.elems = append(patterns.elems, bulk(rule[len("~"):]))
			}
		}
		*r.field(name) = patterns
	}
}
