package engine

import "time"

// peak is the most that the data has taken at the end of a turn.
type peak struct {
	size    int
	micros  int64 // when, on the data clock
	changes int64 // Stats.Changes at the last look
}

// watchPeak looks after each turn that changed something, or less often if adding up the databases would cost more than the changes did.
func (b *Budget) watchPeak() {
	if b.engine.Stats.Changes-b.peak.changes > int64(b.engine.Data.Count()/32) {
		b.notePeak()
	}
}

func (b *Budget) notePeak() {
	e := b.engine
	b.peak.changes = e.Stats.Changes
	if size := e.Data.Size(); size > b.peak.size || b.peak.micros == 0 {
		b.peak.size, b.peak.micros = size, e.Clock.micros
	}
}

// Peak is the most bytes that the data has taken, and when.
func (b *Budget) Peak() (size int, at time.Time) {
	b.notePeak()
	return b.peak.size, time.UnixMicro(b.peak.micros)
}
