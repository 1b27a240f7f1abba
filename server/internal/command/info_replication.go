package command

import "strings"

func infoReplication(r *infoReport) {
	r.text("role", "master")
	r.zero("connected_slaves")
	r.text("master_failover_state", "no-failover")
	r.text("master_replid", runID(r.engine))
	r.text("master_replid2", strings.Repeat("0", 40))
	r.zero("master_repl_offset")
	r.int("second_repl_offset", -1)
	r.zero("repl_backlog_active")
	r.count("repl_backlog_size", r.engine.Config.ReplBacklogSize)
	r.zero("repl_backlog_first_byte_offset repl_backlog_histlen")
}
