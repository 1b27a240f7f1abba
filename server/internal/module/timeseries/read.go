package timeseries

import (
	"math"

	"slices"
	"strings"

	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var readCommands = []engine.Command{
	{Name: "ts.get", Arity: -2, Flags: spec.ReadOnly | engine.Quick, ACL: spec.ACLRead | spec.ACLFast, Keys: spec.KeyAt(1, spec.RO), Run: get,
		Syntax: "key [LATEST]", Summary: "Gives the last sample of a time series."},
	{Name: "ts.range", Arity: -4, Flags: spec.ReadOnly, ACL: spec.ACLRead, Keys: spec.KeyAt(1, spec.RO), Run: forwardRange,
		Syntax: "key " + filtersSyntax + aggregationSyntax, Summary: "Gives the samples between two times, or their aggregates."},
	{Name: "ts.revrange", Arity: -4, Flags: spec.ReadOnly, ACL: spec.ACLRead, Keys: spec.KeyAt(1, spec.RO), Run: reverseRange,
		Syntax: "key " + filtersSyntax + aggregationSyntax, Summary: "Gives the samples between two times, or their aggregates, latest first."},
	{Name: "ts.info", Arity: -2, Flags: spec.ReadOnly | engine.Obeyed, ACL: spec.ACLRead | spec.ACLFast, Keys: spec.KeyAt(1, spec.RO), Run: info,
		Syntax: "key [DEBUG]", Summary: "Describes a time series."},
}

// viewOf returns a series, and if latest is set the bucket that its source has open. The user must be able to read that too.
// As in Redis, the source is not looked up for a query that ends at or before the last sample.
func viewOf(c *call, s *series, latest bool, to uint64) timeseries.View {
	v := timeseries.View{Series: s}
	if latest && to > s.Last().Time && s.HasSource && acl.MayUseKey(c, nocopy.Bytes(s.Source), spec.Access) {
		if source := sourceOf(c, s, engine.ToRead); source != nil {
			v.Latest, v.HasLatest = source.Rules[source.RuleTo(s.Name)].Latest()
		}
	}
	return v
}

// TS.GET key [LATEST]
func get(c *call) error {
	r := request(c.Args.All())
	if len(r) > 3 {
		return r.arityError()
	}
	s, err := look(c, r[1], engine.ToRead)
	if err != nil {
		return err
	} else if len(r) == 3 && !is(r[2], "LATEST") {
		return engine.Error("ERR TSDB: wrong 3rd argument")
	}
	writeLast(c.Reply, viewOf(c, s, len(r) == 3, math.MaxUint64))
	return nil
}

// TS.RANGE key from to [option ...]
func forwardRange(c *call) error { return readRange(c, false) }

// TS.REVRANGE key from to [option ...]
func reverseRange(c *call) error { return readRange(c, true) }

func readRange(c *call, reverse bool) error {
	key, q := c.Args.Key(), &workspaceOf(c).query
	if !acl.MayUseKey(c, key, spec.Access) {
		return errMayNotRead
	}
	s, err := look(c, key, engine.ToRead)
	if err != nil {
		return err
	}
	if err := q.parse(c.Args.All(), 2, reverse); err != nil {
		return err
	}
	return replyRange(c, viewOf(c, s, q.latest, q.To), q)
}

// TS.INFO key [DEBUG]
func info(c *call) error {
	r := request(c.Args.All())
	if len(r) > 3 {
		return r.arityError()
	}
	c.SignalModified(r[1]) // Redis opens the key for writing
	s, err := look(c, r[1], engine.ToWrite)
	if err != nil {
		return err
	}
	if hasDeadLinks(c, s) {
		if c.Engine.IsReplica && c.Client.Flags&engine.MustObey == 0 { // only its primary may change it
			shown := *s
			s, shown.Rules = &shown, slices.Clone(s.Rules)
		} else {
			s, _ = edit(c, r[1])
			propagateDeadLinks(c, r[1], s)
		}
		dropDeadLinks(c, s)
	}
	w, debug, fields := c.Reply, r.find("DEBUG") != absent, 14
	if debug {
		fields += 2
	}
	count, first := workspaceOf(c).reader.Retained(s)
	w.Map(fields)
	field(w, "totalSamples").Int(count)
	field(w, "memoryUsage").Int(chunkedSize(s))
	field(w, "firstTimestamp").Int64(int64(first))
	field(w, "lastTimestamp").Int64(int64(s.Last().Time))
	field(w, "retentionTime").Int64(int64(s.Retention))
	field(w, "chunkCount").Int(s.ChunkCount())
	field(w, "chunkSize").Int(s.ChunkSize)
	field(w, "chunkType").Status(encodingName(s.Uncompressed))
	if field(w, "duplicatePolicy"); s.Duplicates == timeseries.NoPolicy {
		w.Null()
	} else {
		w.Status(s.Duplicates.String())
	}
	writeLabels(field(w, "labels"), s.Labels)
	field(w, "sourceKey").BulkOrNull(nocopy.Bytes(s.Source), s.HasSource)
	writeRules(field(w, "rules"), s.Rules)
	field(w, "ignoreMaxTimeDiff").Int64(int64(s.IgnoreTime))
	field(w, "ignoreMaxValDiff").Double(s.IgnoreValue)
	if debug {
		field(w, "keySelfName").Text(s.Name)
		writeChunks(field(w, "Chunks"), s)
	}
	return nil
}

// chunkedSize is what the series takes in Redis's chunks, so that ENCODING and CHUNK_SIZE show in it as they do there.
func chunkedSize(s *series) int {
	size := len(s.Name) + len(s.Labels)
	for chunk := range s.Chunks {
		size += chunk.Size
	}
	return size
}

func field(w *resp.Writer, name string) *resp.Writer {
	w.Status(name)
	return w
}

func writeRules(w *resp.Writer, rules []timeseries.Rule) {
	beginNamed(w, len(rules))
	for i := range rules {
		rule := &rules[i]
		beginEntry(w, rule.Destination, 3)
		w.Int64(int64(rule.Duration))
		w.Status(strings.ToUpper(rule.Aggregator.String()))
		w.Int64(int64(rule.Alignment))
	}
}

func writeChunks(w *resp.Writer, s *series) {
	w.Array(s.ChunkCount())
	for chunk := range s.Chunks {
		first, last, perSample := int64(-1), int64(-1), float32(0)
		if chunk.Count > 0 {
			first, last, perSample = int64(chunk.First), int64(chunk.Last), float32(chunk.Size)/float32(chunk.Count)
		}
		w.Map(5)
		field(w, "startTimestamp").Int64(first)
		field(w, "endTimestamp").Int64(last)
		field(w, "samples").Int(chunk.Count)
		field(w, "size").Int(chunk.Size)
		field(w, "bytesPerSample").Double(float64(perSample))
	}
}
