package control

import "github.com/understudy-db/understudy/server/internal/engine"

// Inherit gives a new primary the data that its predecessor's Reset and Restore go back to, since
// what it recorded as a replica may have been stale. It takes each one's lock itself.
func Inherit(old, next *engine.Engine) {
	var start *Snapshot
	var snapshots map[string]*Snapshot
	old.Inspect(func(bool) { start, snapshots = Of(old).start.snapshot, Of(old).snapshots })
	next.Inspect(func(bool) { Of(next).start.snapshot, Of(next).snapshots = start, snapshots })
}
