package command

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
)

// rates gives INFO's "instantaneous" figures. An idle server has no ticker to sample
// them, so they are the mean since an earlier INFO, or else since the start.
type rates struct {
	older, newer trafficSample
}

type trafficSample struct {
	at                       time.Duration
	commands, received, sent int64
	fromPrimary, toReplicas  int64
}

// traffic is commands a second, and kilobytes a second.
type traffic struct{ commands, in, out, replIn, replOut float64 }

// ratePeriod is the least time that a rate is taken over, once there has been that much.
const ratePeriod = 500 * time.Millisecond

func (r *rates) sample(e *engine.Engine) traffic {
	now := trafficSample{e.Uptime(), e.Stats.Processed, e.Stats.Received.Load(), e.Stats.Sent, e.Stats.ReceivedFromPrimary.Load(), e.Stats.SentToReplicas}
	if r.newer.at < e.Stats.Since {
		r.newer = trafficSample{at: e.Stats.Since}
		r.older = r.newer
	}
	if now.at-r.newer.at >= ratePeriod {
		r.older, r.newer = r.newer, now
	}
	seconds := max(now.at-r.older.at, ratePeriod).Seconds()
	kbps := func(now, before int64) float64 { return float64(now-before) / 1024 / seconds }
	return traffic{
		float64(now.commands-r.older.commands) / seconds, kbps(now.received, r.older.received), kbps(now.sent, r.older.sent),
		kbps(now.fromPrimary, r.older.fromPrimary), kbps(now.toReplicas, r.older.toReplicas),
	}
}

// peek returns a Part to read figures from, without bringing it into use.
func peek[T any](e *engine.Engine) *T {
	if part := engine.FindPart[T](e); part != nil {
		return part
	}
	return new(T)
}

func infoStats(r *infoReport) {
	stats := &r.engine.Stats
	hub, tracker, denied := peek[engine.Broker](r.engine), peek[engine.Tracker](r.engine), peek[engine.Access](r.engine).Log.Denied
	rate := engine.Part[rates](r.engine).sample(r.engine)
	r.count("total_connections_received", stats.Connections)
	r.count("total_commands_processed", stats.Processed)
	r.count("instantaneous_ops_per_sec", int64(rate.commands))
	r.count("total_net_input_bytes", stats.Received.Load())
	r.count("total_net_output_bytes", stats.Sent)
	r.count("total_net_repl_input_bytes", stats.ReceivedFromPrimary.Load())
	r.count("total_net_repl_output_bytes", stats.SentToReplicas)
	r.decimal("instantaneous_input_kbps", rate.in, 2)
	r.decimal("instantaneous_output_kbps", rate.out, 2)
	r.decimal("instantaneous_input_repl_kbps", rate.replIn, 2)
	r.decimal("instantaneous_output_repl_kbps", rate.replOut, 2)
	r.count("rejected_connections", stats.RejectedConnections)
	r.count("sync_full", stats.FullSyncs)
	r.count("sync_partial_ok", stats.PartialSyncs)
	r.count("sync_partial_err", stats.RefusedPartialSyncs)
	r.count("expired_subkeys", stats.ExpiredFields)
	r.count("expired_subkeys_active", stats.ExpiredFieldsActively)
	r.count("expired_keys", stats.Expired)
	r.count("expired_keys_active", stats.ExpiredActively)
	r.line("expired_stale_perc:0.00")
	r.zero("expired_time_cap_reached_count")
	r.count("expire_cycle_cpu_milliseconds", stats.Sweeping.Milliseconds())
	r.count("evicted_keys", stats.Evicted)
	r.count("evicted_clients", stats.EvictedClients)
	r.count("evicted_scripts", stats.EvictedScripts)
	r.zero("total_eviction_exceeded_time", "current_eviction_exceeded_time")
	r.count("keyspace_hits", stats.Hits)
	r.count("keyspace_misses", stats.Misses)
	r.int("pubsub_channels", hub.Len(pubsub.Channel))
	r.int("pubsub_patterns", hub.Len(pubsub.Pattern))
	r.int("pubsubshard_channels", hub.Len(pubsub.Shard))
	r.zero("latest_fork_usec", "total_forks", "migrate_cached_sockets", "slave_expires_tracked_keys", "active_defrag_hits", "active_defrag_misses",
		"active_defrag_key_hits", "active_defrag_key_misses", "total_active_defrag_time", "current_active_defrag_time")
	r.int("tracking_total_keys", tracker.Table.Keys())
	r.int("tracking_total_items", tracker.Table.Items())
	r.int("tracking_total_prefixes", tracker.Broadcasts.Prefixes())
	r.count("unexpected_error_replies", stats.UnexpectedErrors)
	r.count("total_error_replies", stats.ErrorReplies)
	r.zero("dump_payload_sanitizations")
	r.count("total_reads_processed", stats.Batches)
	r.count("total_writes_processed", stats.Writes)
	r.zero("io_threaded_reads_processed", "io_threaded_writes_processed", "io_threaded_total_prefetch_batches", "io_threaded_total_prefetch_entries")
	r.count("client_query_buffer_limit_disconnections", stats.QueryLimitKills)
	r.count("client_output_buffer_limit_disconnections", stats.OutputLimitKills)
	r.zero("reply_buffer_shrinks", "reply_buffer_expands", "eventloop_cycles", "eventloop_duration_sum", "eventloop_duration_cmd_sum",
		"instantaneous_eventloop_cycles_per_sec", "instantaneous_eventloop_duration_usec", "eventloop_cycles_with_clients_processing")
	r.count("total_client_processing_events", stats.Batches)
	r.count("avg_pipeline_length_sum", stats.Batched)
	r.count("avg_pipeline_length_cnt", stats.Batches)
	r.decimal("avg_pipeline_length", ratio(stats.Batched, stats.Batches), 2)
	r.count("slowlog_commands_count", stats.Slow.Count)
	r.decimal("slowlog_commands_time_ms_max", stats.Slow.Longest.Seconds()*1000, 2)
	r.decimal("slowlog_commands_time_ms_sum", stats.Slow.Time.Seconds()*1000, 2)
	r.count("acl_access_denied_auth", denied[acl.BadAuth])
	r.count("acl_access_denied_cmd", denied[acl.BadCommand])
	r.count("acl_access_denied_key", denied[acl.BadKey])
	r.count("acl_access_denied_channel", denied[acl.BadChannel])
	r.count("acl_access_denied_tls_cert", stats.UnknownCertificates)
}

func infoCommandstats(r *infoReport) {
	for _, cmd := range r.engine.Commands.All {
		stats := r.engine.Stats.Find(cmd)
		if stats == nil || stats.Calls+stats.Rejected+stats.Failed == 0 {
			continue
		}
		var slow string
		if stats.Slow.Count > 0 {
			slow = fmt.Sprintf(",slowlog_count=%d,slowlog_time_ms_sum=%.2f,slowlog_time_ms_max=%.2f",
				stats.Slow.Count, stats.Slow.Time.Seconds()*1000, stats.Slow.Longest.Seconds()*1000)
		}
		micros := stats.Time.Microseconds()
		r.linef("cmdstat_%s:calls=%d,usec=%d,usec_per_call=%.2f,rejected_calls=%d,failed_calls=%d%s",
			cmd.FullName, stats.Calls, micros, ratio(micros, stats.Calls), stats.Rejected, stats.Failed, slow)
	}
}

func infoErrorstats(r *infoReport) {
	// A script chooses its error's code, which must not pass for INFO's own punctuation.
	safe := strings.NewReplacer("#", "_", ":", "_", "\r", "_", "\n", "_")
	counts := r.engine.Stats.Errors
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.linef("errorstat_%s:count=%d", safe.Replace(code), counts[code])
	}
}

func infoLatencystats(r *infoReport) {
	for _, cmd := range r.engine.Commands.All {
		stats, calls := timedCalls(r.engine, cmd)
		if calls == 0 {
			continue
		}
		var figures []string
		for _, p := range r.engine.Config.LatencyTrackingInfoPercentiles {
			figures = append(figures, fmt.Sprintf("p%s=%.3f", config.FormatPercentile(p), float64(latencyPercentile(stats, calls, p))/1000))
		}
		r.linef("latency_percentiles_usec_%s:%s", cmd.FullName, strings.Join(figures, ","))
	}
}

func infoKeyspace(r *infoReport) {
	for i, db := range r.engine.Data.All() {
		expiring, meanDeadline := db.Expiring()
		r.linef("db%d:keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d",
			i, db.Len(), expiring, max(0, meanDeadline-r.engine.Time().UnixMilli()), db.ExpiringHashes())
	}
}

func infoKeysizes(r *infoReport) {
	for i, db := range r.engine.Data.All() {
		for _, histogram := range [...]struct {
			kind datatypes.Kind
			name string
		}{
			{datatypes.KindString, "strings_sizes"}, {datatypes.KindList, "lists_items"}, {datatypes.KindSet, "sets_items"},
			{datatypes.KindSortedSet, "zsets_items"}, {datatypes.KindHash, "hashes_items"},
		} {
			var bins []string
			for class, keys := range db.Lengths()[histogram.kind] {
				if keys > 0 {
					bins = append(bins, fmt.Sprintf("%s=%d", leastLength(class), keys))
				}
			}
			if bins != nil {
				r.linef("db%d_distrib_%s:%s", i, histogram.name, strings.Join(bins, ","))
			}
		}
	}
}

// leastLength spells the least length that takes so many bits, such as 4K for 13.
func leastLength(bits int) string {
	if bits == 0 {
		return "0"
	}
	return fmt.Sprintf("%d%s", 1<<((bits-1)%10), [...]string{"", "K", "M", "G"}[(bits-1)/10])
}
