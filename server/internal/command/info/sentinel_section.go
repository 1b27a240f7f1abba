package info

import (
	"github.com/understudy-db/understudy/server/internal/sentinel"
)

func sentinelInfoSections() []infoSection {
	return []infoSection{
		{title: "Server", write: infoServer},
		{title: "Clients", write: infoClients},
		{title: "Stats", write: infoStats},
		{title: "CPU", write: infoCPU},
		{title: "Sentinel", write: infoSentinel},
	}
}

func infoSentinel(r *Report) {
	m, status := sentinel.Of(r.engine), "ok"
	if m.Primary.Failed && m.Quorum == 1 {
		status = "odown"
	} else if m.Primary.Failed {
		status = "sdown"
	}
	r.Int("sentinel_masters", 1)
	r.Zero("sentinel_tilt")
	r.Int("sentinel_tilt_since_seconds", -1)
	r.Zero("sentinel_total_tilt", "sentinel_running_scripts", "sentinel_scripts_queue_length", "sentinel_simulate_failure_flags")
	r.linef("master0:name=%s,status=%s,address=%s,slaves=%d,sentinels=1", m.Name, status, m.Primary.Address, len(m.Replicas()))
}
