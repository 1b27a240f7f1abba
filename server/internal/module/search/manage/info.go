package manage

import (
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// status writes a user's text as a simple string, which cannot hold line ends.
func status(c *call, s string) {
	if strings.ContainsAny(s, "\r\n") {
		s = strings.ReplaceAll(strings.ReplaceAll(s, "\r", `\r`), "\n", `\n`)
	}
	c.Reply.Status(s)
}

// A section is a map of FT.INFO that is being written.
type section struct {
	c     *call
	start resp.Mark
	pairs int
}

func begin(c *call) *section { return &section{c: c, start: c.Reply.Mark()} }

// key begins a pair, whose value the caller writes.
func (s *section) key(name string) *resp.Writer {
	s.pairs++
	s.c.Reply.Status(name)
	return s.c.Reply
}

func (s *section) text(name, value string) {
	s.key(name)
	status(s.c, value)
}

func (s *section) optional(name, value string) {
	if value != "" {
		s.text(name, value)
	}
}

func (s *section) list(name string, values []string) {
	s.key(name).Array(len(values))
	for _, value := range values {
		status(s.c, value)
	}
}

func (s *section) megabytes(name string, bytes int) { s.key(name).Double(float64(bytes) / (1 << 20)) }

func (s *section) ratio(name string, a, b int64) {
	s.key(name).Double(float64(float32(a) / float32(b)))
}

func (s *section) nested(name string) *section {
	s.key(name)
	return begin(s.c)
}

func (s *section) end() { s.c.Reply.Enclose(s.start, (*resp.Writer).Map, s.pairs) }

// A flag is a word that is shown if its condition holds.
type flag struct {
	name string
	set  bool
}

func setFlags(flags ...flag) (names []string) {
	for _, f := range flags {
		if f.set {
			names = append(names, f.name)
		}
	}
	return names
}

// FT.INFO index
func info(c *call) error {
	if c.Args.Len() > 1 {
		return c.ArityError()
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	s, out := ix.Schema, begin(c)
	out.text("index_name", s.Name)
	out.list("index_options", setFlags(flag{"NOFREQS", s.NoFreqs}, flag{"NOFIELDS", s.NoFields}, flag{"NOOFFSETS", s.NoOffsets},
		flag{"NOHL", s.NoHighlight}, flag{"MAXTEXTFIELDS", s.Wide}))
	describeDefinition(out.nested("index_definition"), s)
	out.key("attributes").Array(len(s.Fields))
	for _, f := range s.Fields {
		describeField(begin(c), f)
	}
	describeFigures(out, ix)
	describeCursors(out.nested("cursor_stats"), ix)
	if s.StopWords != nil {
		out.key("stopwords_list").Texts(s.StopWords...)
	}
	dialects := out.nested("dialect_stats")
	for i, name := range []string{"dialect_1", "dialect_2", "dialect_3", "dialect_4"} {
		dialects.key(name).Flag(ix.Dialects&(2<<i) != 0)
	}
	dialects.end()
	failures := describeFailures(out, ix.Failures)
	failures.text("background indexing status", "OK")
	failures.end()
	out.key("field statistics").Array(len(s.Fields))
	for _, f := range s.Fields {
		describeFieldFigures(begin(c), ix, f)
	}
	out.end()
	return nil
}

func describeDefinition(out *section, s *schema.Schema) {
	out.text("key_type", s.KeyType())
	out.list("prefixes", s.Prefixes)
	out.optional("filter", s.Filter)
	if s.Language != text.English {
		out.text("default_language", s.Language.String())
	}
	out.optional("language_field", s.LanguageField)
	if s.Score != 0 {
		out.key("default_score").Double(s.Score)
	}
	out.optional("score_field", s.ScoreField)
	out.optional("payload_field", s.PayloadField)
	out.text("indexes_all", strconv.FormatBool(s.IndexAll))
	out.end()
}

func describeField(out *section, f *schema.Field) {
	out.text("identifier", f.Path)
	out.text("attribute", f.Name)
	out.text("type", f.Type.String())
	switch f.Type {
	case schema.Text:
		out.key("WEIGHT").Double(f.Weight)
	case schema.Tag:
		out.text("SEPARATOR", strings.TrimSuffix(string([]byte{f.Separator}), "\x00"))
	case schema.GeoShape:
		out.text("coord_system", f.CoordinateSystem())
	case schema.Vector:
		describeVector(out, f.Vector)
	}
	flags := setFlags(flag{"CASESENSITIVE", f.CaseSensitive}, flag{"SORTABLE", f.Sortable}, flag{"UNF", f.UNF}, flag{"NOSTEM", f.NoStem},
		flag{"NOINDEX", f.NoIndex}, flag{"WITHSUFFIXTRIE", f.WithSuffixTrie}, flag{"INDEXEMPTY", f.IndexEmpty}, flag{"INDEXMISSING", f.IndexMissing})
	if w := out.c.Reply; w.RESP3 {
		out.list("flags", flags)
		out.end()
	} else {
		for _, name := range flags {
			w.Status(name)
		}
		w.Enclose(out.start, (*resp.Writer).Array, 2*out.pairs+len(flags))
	}
}

func describeVector(out *section, p *schema.VectorParams) {
	out.text("algorithm", p.Algorithm.String())
	out.text("data_type", p.Element.String())
	out.key("dim").Int(p.Dim)
	out.text("distance_metric", p.Metric.String())
	switch p.Algorithm {
	case schema.HNSW:
		out.key("M").Int(p.M)
		out.key("ef_construction").Int(p.EFConstruction)
	case schema.Vamana:
		out.key("graph_max_degree").Int(p.M)
		out.key("construction_window_size").Int(p.EFConstruction)
		if out.text("compression", min(p.Compression, schema.Scalar).String()); p.Compression != schema.NoCompression {
			out.key("training_threshold").Int(p.TrainingThreshold)
		}
	}
}

// attachmentSize is the memory that a VECTOR or GEOSHAPE field's own index takes.
func attachmentSize(ix *catalog.Index, f *schema.Field) int {
	if a := ix.Data.Attachment(f); a != nil {
		return a.Size()
	}
	return 0
}

// totalSize is all the memory that an index takes.
func totalSize(ix *catalog.Index, stats *index.Stats) int {
	size := stats.Size() + ix.Overhead()
	for _, f := range ix.Schema.Fields {
		size += attachmentSize(ix, f)
	}
	return size
}

// describeFigures gives our own sizes under Redis's names. Positions lie within the postings, and nothing runs in the background.
func describeFigures(out *section, ix *catalog.Index) {
	stats, attached := ix.Data.Stats(), [schema.GeoShape + 1]int{}
	for _, f := range ix.Schema.Fields {
		attached[f.Type] += attachmentSize(ix, f)
	}
	out.key("num_docs").Int(stats.Docs)
	out.key("max_doc_id").Int64(stats.Added)
	out.key("num_terms").Int(stats.Terms)
	out.key("num_records").Int64(stats.Records)
	out.megabytes("inverted_sz_mb", stats.PostingsSize)
	out.megabytes("vector_index_sz_mb", attached[schema.Vector])
	out.key("total_inverted_index_blocks").Int(stats.Blocks)
	out.megabytes("offset_vectors_sz_mb", 0)
	out.megabytes("doc_table_size_mb", stats.DocsSize)
	out.megabytes("sortable_values_size_mb", stats.SortsSize)
	out.megabytes("key_table_size_mb", stats.KeysSize)
	out.megabytes("tag_overhead_sz_mb", stats.TagsSize)
	out.megabytes("text_overhead_sz_mb", stats.TermsSize)
	out.megabytes("total_index_memory_sz_mb", totalSize(ix, &stats))
	out.megabytes("geoshapes_sz_mb", attached[schema.GeoShape])
	out.ratio("records_per_doc_avg", stats.Records, int64(stats.Docs))
	out.ratio("bytes_per_record_avg", int64(stats.PostingsSize), stats.Records)
	out.ratio("offsets_per_term_avg", 0, stats.Records)
	out.ratio("offset_bits_per_record_avg", 0, 0)
	out.key("hash_indexing_failures").Int64(ix.Failures.Count)
	out.key("total_indexing_time").Double(float64(ix.Scanning) / float64(time.Millisecond))
	out.key("indexing").Int(0)
	out.key("percent_indexed").Double(1)
	out.key("number_of_uses").Int64(ix.Uses)
	out.key("cleaning").Int(0)
	collector := out.nested("gc_stats")
	for _, name := range []string{"bytes_collected", "total_ms_run", "total_cycles"} {
		collector.key(name).Double(0)
	}
	collector.ratio("average_cycle_time_ms", 0, 0)
	for _, name := range []string{"last_run_time_ms", "gc_numeric_trees_missed", "gc_blocks_denied"} {
		collector.key(name).Double(0)
	}
	collector.end()
}

func describeCursors(out *section, ix *catalog.Index) {
	all := 0
	catalog.Of(out.c.Engine).ExpireCursors(out.c)
	for _, other := range catalog.Of(out.c.Engine).Indexes() {
		all += len(other.Cursors)
	}
	out.key("global_idle").Int(all)
	out.key("global_total").Int(all)
	out.key("index_capacity").Int(settings.IndexCursorLimit(out.c.Config))
	out.key("index_total").Int(len(ix.Cursors))
	out.end()
}

// describeFailures leaves its section open.
func describeFailures(in *section, failures catalog.Failures) *section {
	if failures.Count == 0 {
		failures.Last, failures.Key = "N/A", "N/A"
	}
	out := in.nested("Index Errors")
	out.key("indexing failures").Int64(failures.Count)
	out.text("last indexing error", failures.Last)
	out.key("last indexing error key").Text(failures.Key)
	return out
}

func describeFieldFigures(out *section, ix *catalog.Index, f *schema.Field) {
	out.text("identifier", f.Path)
	out.text("attribute", f.Name)
	describeFailures(out, ix.FieldFailures[f]).end()
	if f.Type == schema.Vector {
		out.key("memory").Int(attachmentSize(ix, f))
		for _, name := range []string{"marked_deleted", "direct_hnsw_insertions", "flat_buffer_size"} {
			out.key(name).Int(0)
		}
	}
	out.end()
}
