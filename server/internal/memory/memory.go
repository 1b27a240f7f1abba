// Package memory counts the bytes of one server, and keeps them within maxmemory.
// The count is our own: a unauthenticated in another's process cannot ask the runtime.
package memory

import (
	"time"
	"unsafe"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Startup is what a server takes before it has a key.
const Startup = int(unsafe.Sizeof(engine.Engine{}) + unsafe.Sizeof(config.Config{}))

// Used is the bytes that maxmemory limits. Clients have a limit of their own, maxmemory-clients.
func Used(e *engine.Engine) int { return Startup + e.Data.Size() }

// OfClient is the bytes that a client takes, with its buffers.
func OfClient(cl *engine.Client) int {
	return int(unsafe.Sizeof(*cl)) + len(cl.Name) + len(cl.LibName) + len(cl.LibVersion) +
		cl.Pending() + cl.Queued().Size() + cl.Buffered()
}

// Usage is a server's bytes by purpose.
type Usage struct {
	Used, Data, Clients, Replicas int
	// Peak is the most that Measure has found used, and PeakTime when.
	Peak     int
	PeakTime time.Time
}

var usageLocal = engine.NewLocal[Usage]()

// Measure adds up the server's bytes, in O(clients).
func Measure(e *engine.Engine) Usage {
	u := usageLocal.Of(e)
	u.Used, u.Data, u.Clients, u.Replicas = Used(e), e.Data.Size(), 0, 0
	for _, cl := range e.Clients() {
		if cl.Flags&engine.Replica != 0 {
			u.Replicas += OfClient(cl)
		} else {
			u.Clients += OfClient(cl)
		}
	}
	if u.Used > u.Peak {
		u.Peak, u.PeakTime = u.Used, e.Time()
	}
	return *u
}
