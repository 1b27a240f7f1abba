package catalog

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// renew starts a temporary index's time again. An alarm that was set for the old deadline finds nothing due, and is set anew.
func (ix *Index) renew(now int64) { ix.deadline = now + ix.Schema.Timeout }

func (k *Catalog) scheduleTimeouts() {
	soonest, ring := int64(math.MaxInt64), (func(*engine.Call))(nil)
	for _, ix := range k.indexes {
		if ix.Schema.Temporary && ix.deadline < soonest {
			soonest, ring = ix.deadline, k.dropIdle
		}
	}
	k.engine.Expiry.SetOther(soonest, ring)
}

// dropIdle drops the temporary indexes whose time is up, with their documents.
func (k *Catalog) dropIdle(c *engine.Call) {
	for _, ix := range slices.Clone(k.indexes) {
		if ix.Schema.Temporary && ix.deadline < c.Cutoff() && k.Drop(c, ix, true) != nil {
			ix.deadline = c.Now + retryMillis
		}
	}
	k.scheduleTimeouts()
}

// retryMillis is the wait before another try at an index whose documents there was no memory to list.
const retryMillis = 1000
