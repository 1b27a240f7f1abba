package info

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

// rates gives INFO's "instantaneous" figures. An idle server has no ticker to sample
// them, so they are the mean since an earlier INFO, or else since the start.
type rates struct {
	older, newer trafficSample
}

var ratesLocal = engine.NewLocal[rates]()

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
	now := trafficSample{e.Clock.Uptime(), e.Stats.Processed, e.Stats.Received.Load(), e.Stats.Sent, e.Stats.ReceivedFromPrimary.Load(), e.Stats.SentToReplicas}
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

func infoStats(r *Report) {
	stats := &r.engine.Stats
	hub, tracker := cmp.Or(pubsub.Peek(r.engine), new(pubsub.Broker)), cmp.Or(tracking.Peek(r.engine), new(tracking.Tracker))
	rate := ratesLocal.Of(r.engine).sample(r.engine)
	r.Count("total_connections_received", stats.Connections)
	r.Count("total_commands_processed", stats.Processed)
	r.Count("instantaneous_ops_per_sec", int64(rate.commands))
	r.Count("total_net_input_bytes", stats.Received.Load())
	r.Count("total_net_output_bytes", stats.Sent)
	r.Count("total_net_repl_input_bytes", stats.ReceivedFromPrimary.Load())
	r.Count("total_net_repl_output_bytes", stats.SentToReplicas)
	r.decimal("instantaneous_input_kbps", rate.in, 2)
	r.decimal("instantaneous_output_kbps", rate.out, 2)
	r.decimal("instantaneous_input_repl_kbps", rate.replIn, 2)
	r.decimal("instantaneous_output_repl_kbps", rate.replOut, 2)
	r.Count("rejected_connections", stats.RejectedConnections)
	r.Count("sync_full", stats.FullSyncs)
	r.Count("sync_partial_ok", stats.PartialSyncs)
	r.Count("sync_partial_err", stats.RefusedPartialSyncs)
	r.Count("expired_subkeys", stats.ExpiredFields)
	r.Count("expired_subkeys_active", stats.ExpiredFieldsActively)
	r.Count("expired_keys", stats.Expired)
	r.Count("expired_keys_active", stats.ExpiredActively)
	r.line("expired_stale_perc:0.00")
	r.Zero("expired_time_cap_reached_count")
	r.Count("expire_cycle_cpu_milliseconds", stats.Sweeping.Milliseconds())
	r.Count("evicted_keys", stats.Evicted)
	r.Count("evicted_clients", stats.EvictedClients)
	r.Count("evicted_scripts", stats.EvictedScripts)
	r.Zero("total_eviction_exceeded_time", "current_eviction_exceeded_time")
	r.Count("keyspace_hits", stats.Hits)
	r.Count("keyspace_misses", stats.Misses)
	r.Int("pubsub_channels", hub.Len(pubsub.Channel))
	r.Int("pubsub_patterns", hub.Len(pubsub.Pattern))
	r.Int("pubsubshard_channels", hub.Len(pubsub.Shard))
	r.Zero("latest_fork_usec", "total_forks", "migrate_cached_sockets", "slave_expires_tracked_keys", "active_defrag_hits", "active_defrag_misses",
		"active_defrag_key_hits", "active_defrag_key_misses", "total_active_defrag_time", "current_active_defrag_time")
	r.Int("tracking_total_keys", tracker.Table.Keys())
	r.Int("tracking_total_items", tracker.Table.Items())
	r.Int("tracking_total_prefixes", tracker.Broadcasts.Prefixes())
	r.Count("unexpected_error_replies", stats.UnexpectedErrors)
	r.Count("total_error_replies", stats.ErrorReplies)
	r.Zero("dump_payload_sanitizations")
	r.Count("total_reads_processed", stats.Batches)
	r.Count("total_writes_processed", stats.Writes)
	r.Zero("io_threaded_reads_processed", "io_threaded_writes_processed", "io_threaded_total_prefetch_batches", "io_threaded_total_prefetch_entries")
	r.Count("client_query_buffer_limit_disconnections", stats.QueryLimitKills)
	r.Count("client_output_buffer_limit_disconnections", stats.OutputLimitKills)
	r.Zero("reply_buffer_shrinks", "reply_buffer_expands", "eventloop_cycles", "eventloop_duration_sum", "eventloop_duration_cmd_sum",
		"instantaneous_eventloop_cycles_per_sec", "instantaneous_eventloop_duration_usec", "eventloop_cycles_with_clients_processing")
	r.Count("total_client_processing_events", stats.Batches)
	r.Count("avg_pipeline_length_sum", stats.Batched)
	r.Count("avg_pipeline_length_cnt", stats.Batches)
	r.decimal("avg_pipeline_length", handler.Ratio(stats.Batched, stats.Batches), 2)
	r.Count("slowlog_commands_count", stats.Slow.Count)
	r.decimal("slowlog_commands_time_ms_max", stats.Slow.Longest.Seconds()*1000, 2)
	r.decimal("slowlog_commands_time_ms_sum", stats.Slow.Time.Seconds()*1000, 2)
	r.Count("acl_access_denied_auth", acl.Denied(r.engine, acl.BadAuth))
	r.Count("acl_access_denied_cmd", acl.Denied(r.engine, acl.BadCommand))
	r.Count("acl_access_denied_key", acl.Denied(r.engine, acl.BadKey))
	r.Count("acl_access_denied_channel", acl.Denied(r.engine, acl.BadChannel))
	r.Count("acl_access_denied_tls_cert", stats.UnknownCertificates)
}

func infoCommandstats(r *Report) {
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
			cmd.FullName, stats.Calls, micros, handler.Ratio(micros, stats.Calls), stats.Rejected, stats.Failed, slow)
	}
}

func infoErrorstats(r *Report) {
	// A script chooses its error's code, which must not pass for INFO's own punctuation.
	safe := strings.NewReplacer("#", "_", ":", "_", "\r", "_", "\n", "_")
	counts := r.engine.Stats.Errors
	for _, code := range slices.Sorted(maps.Keys(counts)) {
		r.linef("errorstat_%s:count=%d", safe.Replace(code), counts[code])
	}
}

func infoLatencystats(r *Report) {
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

func infoKeyspace(r *Report) {
	for i, db := range r.engine.Data.All() {
		expiring, meanDeadline := db.Expiring()
		r.linef("db%d:keys=%d,expires=%d,avg_ttl=%d,subexpiry=%d",
			i, db.Len(), expiring, max(0, meanDeadline-r.engine.Clock.Time().UnixMilli()), db.ExpiringHashes())
	}
}

func infoKeysizes(r *Report) {
	for i, db := range r.engine.Data.All() {
		for of, histogram := range db.Lengths {
			var bins []string
			for class, keys := range histogram {
				if keys > 0 {
					bins = append(bins, fmt.Sprintf("%s=%d", leastLength(class), keys))
				}
			}
			if bins != nil && of.Histogram != "" {
				r.linef("db%d_distrib_%s:%s", i, of.Histogram, strings.Join(bins, ","))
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
