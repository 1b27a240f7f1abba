package search

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

type handler = func(*engine.Call) error

// clustered makes some of the families' commands reach every shard of a cluster: those that read an index's
// documents, and the writes that name no key, which change definitions.
func clustered(families []engine.Family) []engine.Family {
	for _, family := range families {
		for i := range family.Commands {
			switch row := &family.Commands[i]; row.Name {
			case "FT.SEARCH", "FT.AGGREGATE", "FT.HYBRID", "FT.PROFILE", "FT.INFO", "FT.TAGVALS", "FT.SPELLCHECK", "FT.MGET":
				row.Run = inCluster(row.Run, query)
			case "FT.CURSOR":
				read := &row.Subcommands[slices.IndexFunc(row.Subcommands, func(sub engine.Command) bool { return sub.Name == "READ" })]
				read.Run = inCluster(read.Run, resume)
			default:
				if row.Flags&spec.Write != 0 && row.Keys == nil {
					row.Run = inCluster(row.Run, broadcast)
				}
			}
		}
	}
	return families
}

func inCluster(local handler, spanning func(*engine.Call, handler) error) handler {
	return func(c *engine.Call) error {
		switch {
		case !cluster.Spans(c) || c.Client.Flags&engine.MustObey != 0 || !c.Args.More():
			return local(c)
		case !c.CanBlock():
			return failure.Error("Cannot perform `" + string(c.Args.All()[0]) + "`: Cannot block")
		}
		return spanning(c, local)
	}
}

// query runs a handler here, on the documents of all shards.
func query(c *engine.Call, run handler) error { return across(c, slices.Clone(c.Args.All()[1]), run) }

// resume is query for FT.CURSOR READ, whose cursor need not be of the index that it names.
func resume(c *engine.Call, run handler) error {
	if args := c.Args.All(); len(args) > 3 {
		id, _ := datatypes.ParseInt(args[3])
		if cursor, _ := catalog.FindCursor(c, id); cursor != nil {
			return across(c, []byte(cursor.Index.Schema.Name), run)
		}
	}
	return run(c) // which says what is wrong
}

func across(c *engine.Call, name []byte, run handler) error {
	if _, err := catalog.Lookup(c, name); err != nil {
		return cmp.Or(run(c), err) // the handler may have an error of its own first
	}
	var parts []catalog.Part
	var failed error
	return cluster.Gather(c, func(shard *engine.Call) {
		part, err := catalog.PartOf(shard, name)
		parts, failed = append(parts, part), cmp.Or(failed, err)
	}, func(c *engine.Call, missed int) error {
		if missed > 0 {
			return failure.Error("Could not send query to cluster")
		} else if failed != nil {
			return failed
		}
		defer c.Engine.Data.Release()
		return catalog.Across(c, name, parts, run)
	})
}

// broadcast runs a handler here and then on every other shard that is up. As in Redis, an error on one stops no other, and is the reply.
func broadcast(c *engine.Call, run handler) error {
	here, out, reply := c.Engine, c.Reply, &resp.Writer{Tape: new(resp.Tape)}
	var request [][]byte
	for _, arg := range c.Args.All() {
		request = append(request, slices.Clone(arg))
	}
	c.Reply = reply
	defer func() { c.Reply = out }()
	failed := run(c)
	// The other shards check no permissions, so a refusal here is final for a user who is kept from some keys.
	if failed != nil && !acl.MayReadPrefix(c, "") {
		return failed
	}
	return cluster.Gather(c, func(shard *engine.Call) {
		if shard.Engine != here {
			client := shard.Engine.NewClient(nil, engine.Hidden|engine.MustObey)
			defer client.Kill()
			failed = cmp.Or(failed, client.Apply(request))
		}
	}, func(c *engine.Call, _ int) error {
		if failed != nil {
			return failed
		} else if first := reply.Tape.Tokens[0]; first.Kind == ':' { // each of these commands gives a count or OK
			return c.Reply.Int64(first.Int)
		}
		return c.Reply.OK()
	})
}
