package timeseries

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Redis's shards find each other only once they are told to. Ours need no telling.
var clusterCommands = []engine.Command{
	{Name: "timeseries.REFRESHCLUSTER", Arity: -1, Flags: spec.ReadOnly | spec.NoScript, Run: func(c *call) error { return c.Reply.OK() },
		Summary: "Succeeds, since queries by label always know the cluster's shards."},
	{Name: "timeseries.CLUSTERSET", Arity: -1, Flags: spec.ReadOnly | spec.NoScript, Run: clusterset,
		Summary: "Fails, since only Redis Enterprise describes a cluster so."},
}

// timeseries.CLUSTERSET
func clusterset(*call) error { return engine.Error("Could not parse cluster set arguments") }

// A selection is the series that a filter picks, from every shard.
type selection struct {
	matchers []timeseries.Matcher
	reads    bool // the query shows more than the keys' names
	latest   bool
	to       uint64  // where the query ends
	groupBy  *string // the label without which a series is left out of the reply, if any
	views    []timeseries.View
}

// then gathers the series, and has reply write them, in the order of their keys. In a cluster it returns before
// that, so neither may refer to the request's bytes.
func (s *selection) then(c *call, reply func(*call, []timeseries.View) error) error {
	if !cluster.Spans(c) {
		s.gather(c, false)
		return s.finish(c, reply)
	}
	if !c.CanBlock() {
		return engine.Error("Can not run multi sharded command inside a multi exec, lua, or when blocking is not allowed")
	}
	return cluster.Gather(c, func(shard *call) { s.gather(shard, true) }, func(c *call, missed int) error {
		if missed > 0 {
			return engine.Error("A multi-keys command failed because at least one shard did not reply within the given timeframe.")
		}
		// A key that was on its way between two shards may have been seen in both.
		slices.SortStableFunc(s.views, func(a, b timeseries.View) int { return strings.Compare(a.Name, b.Name) })
		s.views = slices.CompactFunc(s.views, func(a, b timeseries.View) bool { return a.Name == b.Name })
		return s.finish(c, reply)
	})
}

// gather adds the series of one server. If they are to be read without its lock, it freezes them.
func (s *selection) gather(c *call, freeze bool) {
	mode := engine.Quietly
	if s.reads {
		mode = engine.ToRead
	}
	keys := workspaceOf(c).labels.of(c).Find(nil, s.matchers)
	s.views = slices.Grow(s.views, len(keys))
	for _, key := range keys {
		var entry keyspace.Entry
		if find(c, &entry, nocopy.Bytes(key), mode) != nil {
			continue // it has expired
		}
		found, latest := entry.Value().(*series), s.latest
		if latest && s.groupBy != nil { // looking for the source can be seen, as a keymiss
			_, latest = found.Labels.Get(*s.groupBy)
		}
		if s.views = append(s.views, viewOf(c, found, latest, s.to)); freeze {
			entry.Share()
		}
	}
}

func (s *selection) finish(c *call, reply func(*call, []timeseries.View) error) error {
	for i := 0; s.reads && i < len(s.views); i++ {
		v := &s.views[i]
		if !acl.MayUseKey(c, nocopy.Bytes(v.Name), spec.Access) {
			return engine.Error("NOPERM TSDB: current user doesn't have read permission to one or more keys that match the specified filter")
		}
		v.HasLatest = v.HasLatest && acl.MayUseKey(c, nocopy.Bytes(v.Source), spec.Access)
	}
	return reply(c, s.views)
}
