package control

// A Past is the data that Reset and Restore go back to.
type Past struct {
	start     *Snapshot
	snapshots map[string]*Snapshot
}

// Past returns the server's.
func (p *Panel) Past() Past { return Past{p.start.snapshot, p.snapshots} }

// Inherit gives a new primary its predecessor's past, since what it recorded as a replica may have been stale.
func (p *Panel) Inherit(past Past) { p.start.snapshot, p.snapshots = past.start, past.snapshots }
