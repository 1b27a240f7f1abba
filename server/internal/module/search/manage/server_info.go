package manage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// ServerInfo gives search's sections of INFO. It leaves out Redis's threads, collector and counts of queries.
func ServerInfo(c *call) []engine.InfoSection {
	indexes := catalog.Of(c.Engine).Indexes()
	catalog.Of(c.Engine).ExpireCursors(c)
	var (
		docs, cursors, memory, vectors int
		failures, mostFailures         int64
		dialects                       uint8
		sizes                          []int
	)
	for _, ix := range indexes {
		if ix.Ready(c) != nil {
			continue
		}
		stats := ix.Data.Stats()
		size := totalSize(ix, &stats)
		docs, cursors, memory, sizes = docs+stats.Docs, cursors+len(ix.Cursors), memory+size, append(sizes, size)
		failures, mostFailures, dialects = failures+ix.Failures.Count, max(mostFailures, ix.Failures.Count), dialects|ix.Dialects
		for _, f := range ix.Schema.Fields {
			if f.Type == schema.Vector {
				vectors += attachmentSize(ix, f)
			}
		}
	}
	all := []engine.InfoSection{
		infoSection("version", "version:%s redis_version:%[1]s", spec.Latest),
		infoSection("indexes", "number_of_indexes:%d total_num_docs_in_indexes:%d", len(indexes), docs),
	}
	all[0].Lines[1] += " - oss"
	if len(indexes) > 0 || settings.InfoOnZeroIndexes(c.Config) {
		if sizes == nil {
			sizes = []int{0}
		}
		all = append(all,
			infoSection("memory", "used_memory_indexes:%d smallest_memory_index:%d largest_memory_index:%d", memory, slices.Min(sizes), slices.Max(sizes)),
			infoSection("vector_index", "used_memory_vector_index:%d", vectors),
			infoSection("cursors", "global_idle_user:%d global_total_user:%[1]d", cursors),
			infoSection("warnings_and_errors", "errors_indexing_failures:%d errors_for_index_with_max_failures:%d", failures, mostFailures),
			infoSection("dialect_statistics", "dialect_1:%d dialect_2:%d dialect_3:%d dialect_4:%d", dialects>>1&1, dialects>>2&1, dialects>>3&1, dialects>>4&1))
	}
	return append(all, engine.InfoSection{Title: "runtime_configurations", Lines: settings.Info(c.Config)})
}

// infoSection formats lines, which have spaces between them.
func infoSection(title, format string, values ...any) engine.InfoSection {
	return engine.InfoSection{Title: title, Lines: strings.Fields(fmt.Sprintf(format, values...))}
}
