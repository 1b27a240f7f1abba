package engine

import "time"

// peak is the most that the data has taken at the end of a turn.
type peak struct {
	size    int
	micros  int64 // when, on the data clock
	changes int64 // Stats.Changes at the last look
}

// watchPeak looks after each turn that changed something, or less often if adding up the databases would cost more than the changes did.
func (e *Engine) watchPeak() {
	if e.Stats.Changes-e.peak.changes > int64(e.Data.Count()/32) {
		e.notePeak()
	}
}

func (e *Engine) notePeak() {
	e.peak.changes = e.Stats.Changes
	if size := e.Data.Size(); size > e.peak.size || e.peak.micros == 0 {
		e.peak.size, e.peak.micros = size, e.micros
	}
}

// Peak is the most bytes that the data has taken, and when.
func (e *Engine) Peak() (size int, at time.Time) {
	e.notePeak()
	return e.peak.size, time.UnixMicro(e.peak.micros)
}
