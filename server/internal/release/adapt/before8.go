package adapt

import (
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func before88() []rule {
	return []rule{
		{"subscribe psubscribe ssubscribe", lacked(spec.DenyOOM)},
		{`cluster|count-failure-reports cluster|info cluster|keyslot cluster|links cluster|myid cluster|myshardid cluster|nodes
			cluster|replicas cluster|slaves`, lacked(spec.Loading)},
		{"xinfo|stream", lackedFields("groups/*", "nacked-count")},
	}
}

func before86() []rule {
	return []rule{
		{"xinfo|stream", lackedFields("", "idmp-duration idmp-maxsize pids-tracked iids-tracked iids-added iids-duplicates")},
	}
}

func before82() []rule {
	return []rule{{"object|encoding", reshapes(func(c *call, r *reply) {
		const embeddable = 44 // whatever the length of its key
		if r.is("raw") {
			if it := peek(c, c.Args.All()[2]).Item(); it.Form != keyspace.Edited && len(it.Bytes) <= embeddable {
				*r = bulk("embstr")
			}
		}
	})}}
}

func before80() []rule {
	return []rule{
		{"@geo", spells(release.SeventeenPlaces)},
		{"hexpire hexpireat hpexpire hpexpireat", had(spec.DenyOOM)},
	}
}
