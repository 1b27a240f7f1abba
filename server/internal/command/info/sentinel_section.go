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
	s := sentinel.Of(r.engine)
	m := s.Monitor
	m.Inspect(func() {
		r.Int("sentinel_masters", len(s.Names()))
		r.Zero("sentinel_tilt")
		r.Int("sentinel_tilt_since_seconds", -1)
		r.Zero("sentinel_total_tilt", "sentinel_running_scripts", "sentinel_scripts_queue_length", "sentinel_simulate_failure_flags")
		status := "ok"
		if !m.AgreedAt.IsZero() {
			status = "odown"
		} else if m.Primary.Failed() {
			status = "sdown"
		}
		for _, name := range s.Names() {
			r.linef("master0:name=%s,status=%s,address=%s,slaves=%d,sentinels=%d",
				name, status, m.Primary.At(r.tls), len(m.Replicas()), 1+len(s.Others()))
		}
	})
}
