package info

import (
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/host"
	"github.com/understudy-db/understudy/server/internal/memory"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/storage"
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
	if now := e.Clock.Uptime(); now >= m.until {
		*m = processMemory{host.Resident(), host.ThisHeap(), now + 100*time.Millisecond}
	}
	return m.resident, m.heap
}

// An excess is one measure of the process's memory beside a smaller one, with its names in INFO and in MEMORY STATS.
type excess struct {
	infoName, ratioName, bytesName string
	outer, inner                   uint64
}

func excesses(resident uint64, heap host.Heap) [4]excess {
	return [...]excess{
		{"allocator_frag", "allocator-fragmentation.ratio", "allocator-fragmentation.bytes", heap.Active, heap.Allocated},
		{"allocator_rss", "allocator-rss.ratio", "allocator-rss.bytes", heap.Resident, heap.Active},
		{"rss_overhead", "rss-overhead.ratio", "rss-overhead.bytes", resident, heap.Resident},
		{"mem_fragmentation", "fragmentation", "fragmentation.bytes", resident, heap.Allocated},
	}
}

func aofBuffer(e *engine.Engine) int {
	if log := storage.Of(e).Status().Log; log != nil {
		return log.Buffered
	}
	return 0
}

func infoMemory(r *Report) {
	e := r.engine
	u := memory.Measure(e)
	used, peak, dataset, startup := uint64(u.Used), uint64(u.Peak), uint64(u.Dataset), uint64(memory.Startup)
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
	for _, x := range excesses(resident, heap) {
		r.decimal(x.infoName+"_ratio", handler.Ratio(x.outer, x.inner), 2)
		r.Count(x.infoName+"_bytes", int64(x.outer-x.inner))
	}
	backlog := replication.Of(e).BacklogMemory()
	r.Zero("mem_not_counted_for_evict")
	r.Int("mem_replication_backlog", backlog)
	r.Int("mem_total_replication_buffers", backlog+u.Replicas)
	r.Zero("mem_replica_full_sync_buffer")
	r.Int("mem_clients_slaves", u.Replicas)
	r.Int("mem_clients_normal", u.Clients)
	r.Int("mem_clients_normal_shared", u.Lent)
	r.Int("mem_clients_normal_unshared", u.Clients-u.Lent)
	r.Zero("mem_cluster_slot_migration_output_buffer", "mem_cluster_slot_migration_input_buffer",
		"mem_cluster_slot_migration_input_buffer_peak", "mem_cluster_links")
	r.Int("mem_aof_buffer", aofBuffer(e))
	r.Text("mem_allocator", "go")
	r.Zero("mem_overhead_db_hashtable_rehashing", "active_defrag_running", "lazyfree_pending_objects", "lazyfreed_objects")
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
