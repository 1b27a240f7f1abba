package info

import (
	"fmt"
	"time"

	"github.com/understudy-db/understudy/server/internal/replication"
)

func infoReplication(r *Report) {
	s := replication.Of(r.engine).StatusFor(r.tls)
	if s.Link == nil {
		r.Text("role", "master")
	} else {
		infoLink(r, s.Link, s.Offset)
	}
	r.Int("connected_slaves", len(s.Replicas))
	if s.GoodReplicas >= 0 {
		r.Int("min_slaves_good_slaves", s.GoodReplicas)
	}
	for i, replica := range s.Replicas {
		state := "send_bulk"
		if replica.Online {
			state = "online"
		}
		r.Text(fmt.Sprint("slave", i), fmt.Sprintf("ip=%s,port=%d,state=%s,offset=%d,lag=%d,io-thread=0",
			replica.Address.Host, replica.Address.Port, state, replica.Offset, replica.Lag/time.Second))
	}
	r.Text("master_failover_state", s.Failover)
	r.Text("master_replid", s.ID)
	r.Text("master_replid2", s.FormerID)
	r.Count("master_repl_offset", s.Offset)
	r.Count("second_repl_offset", s.FormerEnd)
	r.flag("repl_backlog_active", s.Backlog >= 0)
	r.Count("repl_backlog_size", r.engine.Config.ReplBacklogSize)
	if s.Backlog < 0 {
		r.Zero("repl_backlog_first_byte_offset", "repl_backlog_histlen")
		return
	}
	r.Count("repl_backlog_first_byte_offset", s.Offset-int64(s.Backlog)+1)
	r.Int("repl_backlog_histlen", s.Backlog)
}

func infoLink(r *Report, link *replication.LinkStatus, offset int64) {
	cfg := r.engine.Config
	status := "down"
	if link.Up {
		status = "up"
	}
	r.Text("role", "slave")
	r.Text("master_host", link.Primary.Host)
	r.Int("master_port", link.Primary.Port)
	r.Text("master_link_status", status)
	r.seconds("master_last_io_seconds_ago", link.Silent, link.Up)
	r.flag("master_sync_in_progress", link.State == "sync")
	r.Count("slave_read_repl_offset", offset)
	r.Count("slave_repl_offset", offset)
	r.Zero("replica_full_sync_buffer_size", "replica_full_sync_buffer_peak")
	r.Int("master_current_sync_attempts", link.Attempts)
	r.Int("master_total_sync_attempts", link.TotalAttempts)
	r.seconds("master_link_"+status+"_since_seconds", link.Since, link.WasUp)
	if link.Up {
		r.Zero("master_client_io_thread")
	}
	r.seconds("total_disconnect_time_sec", link.TotalDown, true)
	r.Int("slave_priority", cfg.ReplicaPriority)
	r.flag("slave_read_only", cfg.ReplicaReadOnly)
	r.flag("replica_announced", cfg.ReplicaAnnounced)
}
