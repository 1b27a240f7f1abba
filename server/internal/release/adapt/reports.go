package adapt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// The reports on the server gain fields with every release, so each has one rule and a table of when they came.

func reports() []rule {
	return []rule{
		{"info cluster|info", reshapes(func(c *call, r *reply) { r.editText(func(text string) string { return olderInfo(c, text) }) })},
		{"client|info client|list", reshapes(olderClients)},
		{"acl|log", reshapes(func(c *call, r *reply) { r.each("*/client-info", func(line *reply) { olderClients(c, line) }) })},
		{"memory|stats", reshapes(func(c *call, r *reply) { r.drop(later(c, memoryFields)...) })},
		{"module|list", reshapes(olderModules)},
		{"hello", reshapes(func(c *call, r *reply) { r.each("modules", func(list *reply) { olderModules(c, list) }) })},
	}
}

// A gain is the names that a release added to a report.
type gain struct {
	since spec.Version
	names string
}

var clientFields = []gain{
	{7_00_00, "ssub multi-mem rbs rbp resp"},
	{7_02_00, "lib-name lib-ver"},
	{7_04_00, "watch"},
	{8_00_00, "io-thread"},
	{8_02_00, "tot-net-in tot-net-out tot-cmds"},
	{8_08_00, "omem-shared omem-unshared read-events avg-pipeline-len-sum avg-pipeline-len-cnt"},
}

var memoryFields = []gain{
	{7_00_00, "cluster.links functions.caches"},
	{7_04_00, "overhead.db.hashtable.lut overhead.db.hashtable.rehashing db.dict.rehashing.count allocator.muzzy"},
	{8_00_00, "replica.fullsync.buffer script.VMs"},
	{8_08_00, "clients.normal.shared clients.normal.unshared"},
}

// infoFields has sections by their titles, and a star for the rest of a name.
var infoFields = []gain{
	{7_00_00, `Latencystats monotonic_clock used_memory_vm_* used_memory_scripts_eval number_of_functions number_of_libraries
		used_memory_functions mem_total_replication_buffers mem_cluster_links async_loading current_cow_peak rdb_saves
		rdb_last_load_keys_* aof_rewrites aof_rewrites_consecutive_failures total_net_repl_* instantaneous_input_repl_kbps
		instantaneous_output_repl_kbps evicted_clients total_eviction_exceeded_time current_eviction_exceeded_time pubsubshard_channels
		total_active_defrag_time current_active_defrag_time reply_buffer_* total_cluster_links_buffer_limit_exceeded`},
	{7_02_00, `listener* total_blocking_keys* eventloop_* instantaneous_eventloop_* acl_access_denied_*`},
	{7_04_00, `pubsub_clients watching_clients total_watched_keys allocator_muzzy mem_overhead_db_hashtable_rehashing expired_subkeys
		evicted_scripts client_query_buffer_limit_disconnections client_output_buffer_limit_disconnections subexpiry`},
	{8_00_00, `Threads Keysizes mem_replica_full_sync_buffer`},
	{8_02_00, `used_memory_peak_time`},
	{8_04_00, `mem_cluster_slot_migration_* cluster_slot_migration_*`},
	{8_06_00, `Hotkeys rdb_saves_consecutive_failures expired_subkeys_active expired_keys_active io_threaded_total_prefetch_*
		acl_access_denied_tls_cert`},
	{8_08_00, `active_clients mem_clients_normal_* eventloop_cycles_with_clients_processing total_client_processing_events
		avg_pipeline_length* slowlog_commands_*`},
}

// later lists the names that came after the server's release.
func later(c *call, gains []gain) (names []string) {
	for _, g := range gains {
		if c.Engine.Served.Version() < g.since {
			names = slices.AppendSeq(names, strings.FieldsSeq(g.names))
		}
	}
	return names
}

func olderInfo(c *call, text string) string {
	absent := later(c, infoFields)
	lacks := func(name string) bool {
		return slices.ContainsFunc(absent, func(word string) bool { return matches(word, name) })
	}
	var sections []string
	for section := range strings.SplitSeq(strings.TrimSuffix(text, "\r\n"), "\r\n\r\n") {
		var kept strings.Builder
		for line := range strings.SplitSeq(section, "\r\n") {
			name, _, _ := strings.Cut(line, ":")
			if title, ok := strings.CutPrefix(line, "# "); ok && lacks(title) {
				break
			} else if line == "" || lacks(name) {
				continue
			}
			switch {
			case strings.HasPrefix(name, "db") && lacks("subexpiry"):
				line, _, _ = strings.Cut(line, ",subexpiry=")
			case name == "module":
				line = strings.Replace(line, fmt.Sprintf(",ver=%d,", spec.Latest), fmt.Sprintf(",ver=%d,", moduleVersion(c)), 1)
			}
			kept.WriteString(line + "\r\n")
		}
		if kept.Len() > 0 {
			sections = append(sections, kept.String())
		}
	}
	return strings.Join(sections, "\r\n")
}

// olderClients edits lines of CLIENT LIST, in which no value has a space.
func olderClients(c *call, r *reply) {
	absent := later(c, clientFields)
	r.editText(func(text string) string {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			var kept []string
			for field := range strings.SplitSeq(line, " ") {
				name, _, _ := strings.Cut(field, "=")
				if name == "cmd" && c.Lacks(release.SubcommandRows) {
					field, _, _ = strings.Cut(field, "|")
				}
				if !slices.Contains(absent, name) {
					kept = append(kept, field)
				}
			}
			lines[i] = strings.Join(kept, " ")
		}
		return strings.Join(lines, "\n")
	})
}

// moduleVersion is that of the modules that are numbered after the release that bundles them.
func moduleVersion(c *call) spec.Version {
	if c.Lacks(release.Modules) {
		return spec.Latest
	}
	return c.Engine.Served.Version().Series()
}

func olderModules(c *call, list *reply) {
	list.each("*/ver", func(version *reply) {
		if version.Int == int64(spec.Latest) {
			version.Int = int64(moduleVersion(c))
		}
	})
}
