package engine

// Redis does its periodic work in one timer, the cron. Here each job has a timer of its own, and asks CronPaused.

// PauseCron stops or resumes active expiry, idle timeouts, automatic saves and rewrites, and pings to replicas.
func (e *Engine) PauseCron(paused bool) {
	if paused != e.cronPaused {
		e.cronPaused, e.Expiry.armedFor = paused, 0
		e.Reconfigure() // which has each job plan its next run
	}
}

// CronPaused reports whether DEBUG PAUSE-CRON is in force.
func (e *Engine) CronPaused() bool { return e.cronPaused }
