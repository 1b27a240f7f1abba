package adapt

import (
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
		{"psync save shutdown sync", lacked(spec.NoMulti)},
		{"info", refuses(func(args [][]byte) error {
			if len(args) > 2 {
				return engine.ErrSyntax
			}
			return nil
		})},
		{"object|encoding", reshapes(func(_ *call, r *reply) {
			if r.is("listpack") {
				*r = bulk("ziplist")
			}
		})},
		{"xautoclaim", reshapes(func(_ *call, r *reply) { r.elems = r.elems[:2] })},
		{"xinfo|groups", lackedFields("*", "entries-read lag")},
		{"xinfo|stream", lackedFields("groups/*", "entries-read lag")},
		{"xinfo|stream", lackedFields("", "max-deleted-entry-id entries-added recorded-first-entry-id")},
		{"cluster|slots", reshapes(withoutNodeMetadata)},
		{"acl|getuser", reshapes(userWithoutSelectors)},
	}...)
}

// before627 is from the release notes of 6.2.7, and was recorded from 6.2.6.
func before627() []rule {
	return []rule{{"lpop rpop", reshapes(func(_ *call, r *reply) {
		if r.Kind == '_' {
			*r = null()
		} else if r.Kind == '*' && len(r.elems) == 0 {
			r.Token = resp.Token{Kind: '_', Int: -1}
		}
	})}}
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
	for _, kind := range [][2]string{{"keys", "~*"}, {"channels", "&*"}, {"commands", "+@all"}} {
		if r.field(kind[0]).is(kind[1]) {
			all = append(all, bulk("all"+kind[0]))
		}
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
