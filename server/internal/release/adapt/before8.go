package adapt

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// The rules for modules are from release notes, since no older module was at hand to run.

func before88() []rule {
	return []rule{
		{"subscribe psubscribe ssubscribe", lacked(spec.DenyOOM)},
		{`cluster|count-failure-reports cluster|info cluster|keyslot cluster|links cluster|myid cluster|myshardid cluster|nodes
			cluster|replicas cluster|slaves`, lacked(spec.Loading)},
		{"xinfo|stream", lackedFields("groups/*", "nacked-count")},
		{"json.set", lackedWords(func(args [][]byte, i int) bool { return i > 3 && engine.EqualFold(args[i], "FPHA") })},
		{aggregating, lackedAggregators(func(name []byte) bool { return bytes.ContainsRune(name, ',') })},
	}
}

func before86() []rule {
	return []rule{
		{"xinfo|stream", lackedFields("", "idmp-duration idmp-maxsize pids-tracked iids-tracked iids-added iids-duplicates")},
		{aggregating, lackedAggregators(func(name []byte) bool {
			return engine.EqualFold(name, "COUNTNAN") || engine.EqualFold(name, "COUNTALL")
		})},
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

const aggregating = "ts.range ts.revrange ts.mrange ts.mrevrange ts.createrule"

func lackedAggregators(lacked func(name []byte) bool) change {
	return lackedWords(func(args [][]byte, i int) bool {
		return i > 3 && engine.EqualFold(args[i-1], "AGGREGATION") && lacked(args[i])
	})
}

// lackedWords shows a handler nonsense in place of the first argument that is lacked, so that it fails as for any word that it does not know.
func lackedWords(lacked func(args [][]byte, i int) bool) change {
	return around(func(c *call, run handler) error {
		args := c.Args.All()
		for i, word := range args {
			if lacked(args, i) {
				args[i] = []byte("?")
				err := run(c)
				args[i] = word
				return err
			}
		}
		return run(c)
	})
}
