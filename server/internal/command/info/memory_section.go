package info

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/script"
)

// processMemory is a sample of what is costly to ask the system for.
type processMemory struct {
	resident uint64
	heap     host.Heap
	until    time.Duration
}

var processMemoryLocal = engine.NewLocal[processMemory]()

// sampleProcessMemory is up to a tenth of a second old, as Redis's figures are.
func sampleProcessMemory(e *engine.Engine) (resident uint64, heap host.Heap) {
	m := processMemoryLocal.Of(e)
	if now := e.Uptime(); now >= m.until {
		*m = processMemory{host.Resident(), host.ThisHeap(), now + 100*time.Millisecond}
	}
	return m.resident, m.heap
}

func infoMemory(r *Report) {
	e := r.engine
	u := memory.Measure(e)
	used, peak, dataset, startup := uint64(u.Used), uint64(u.Peak), uint64(u.Data), uint64(memory.Startup)
	resident, heap := sampleProcessMemory(e)

	r.size("used_memory", used)
	r.size("used_memory_rss", resident)
	r.size("used_memory_peak", peak)
	r.Count("used_memory_peak_time", u.PeakTime.Unix())
	r.percent("used_memory_peak_perc", handler.Ratio(used, peak))
	r.bytes("used_memory_overhead", used-dataset)
	r.bytes("used_memory_startup", startup)
	r.bytes("used_memory_dataset", dataset)
	r.percent("used_memory_dataset_perc", handler.Ratio(dataset, used-startup))
	r.bytes("allocator_allocated", heap.Allocated)
	r.bytes("allocator_active", heap.Active)
	r.bytes("allocator_resident", heap.Resident)
	r.Zero("allocator_muzzy")
	r.size("total_system_memory", host.TotalMemory())
	infoScriptMemory(r)
	r.size("maxmemory", e.Config.Maxmemory)
	r.Text("maxmemory_policy", e.Config.MaxmemoryPolicy.String())
	excess := func(ratioName, bytesName string, outer, inner uint64) {
		r.decimal(ratioName, handler.Ratio(outer, inner), 2)
		r.Count(bytesName, int64(outer-inner))
	}
	excess("allocator_frag_ratio", "allocator_frag_bytes", heap.Active, heap.Allocated)
	excess("allocator_rss_ratio", "allocator_rss_bytes", heap.Resident, heap.Active)
	excess("rss_overhead_ratio", "rss_overhead_bytes", resident, heap.Resident)
	excess("mem_fragmentation_ratio", "mem_fragmentation_bytes", resident, heap.Allocated)
	r.Zero("mem_not_counted_for_evict", "mem_replication_backlog", "mem_total_replication_buffers", "mem_replica_full_sync_buffer")
	r.Int("mem_clients_slaves", u.Replicas)
	r.Int("mem_clients_normal", u.Clients)
	r.Zero("mem_clients_normal_shared")
	r.Int("mem_clients_normal_unshared", u.Clients)
	r.Zero("mem_cluster_slot_migration_output_buffer", "mem_cluster_slot_migration_input_buffer",
		"mem_cluster_slot_migration_input_buffer_peak", "mem_cluster_links", "mem_aof_buffer")
	r.Text("mem_allocator", "go")
	r.Zero("mem_overhead_db_hashtable_rehashing", "active_defrag_running", "lazyfree_pending_objects")
	r.Int("lazyfreed_objects", int(r.engine.Stats.LazyFreed))
}

func infoScriptMemory(r *Report) {
	u := script.UsageOf(r.engine)
	evalVM, functionVM := uint64(u.ScriptData), uint64(u.FunctionData)
	scriptBytes, functionBytes := uint64(u.ScriptCode), uint64(u.FunctionCode)
	r.bytes("used_memory_lua", evalVM)
	r.bytes("used_memory_vm_eval", evalVM)
	r.humanSize("used_memory_lua", evalVM)
	r.bytes("used_memory_scripts_eval", scriptBytes)
	r.Int("number_of_cached_scripts", u.Scripts)
	r.Int("number_of_functions", u.Functions)
	r.Int("number_of_libraries", u.Libraries)
	r.bytes("used_memory_vm_functions", functionVM)
	r.size("used_memory_vm_total", evalVM+functionVM)
	r.bytes("used_memory_functions", functionBytes)
	r.size("used_memory_scripts", scriptBytes+functionBytes)
}
