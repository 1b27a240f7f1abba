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
	Used              int
	Dataset           int // the part of Used that keys and values take, without the tables that find them
	Clients, Replicas int
	Lent              int // the part of Clients that is replies sent from where they lie in the data
	Peak              int // of Used
	PeakTime          time.Time
}

// Measure adds up the server's bytes, in O(clients).
func Measure(e *engine.Engine) Usage {
	u := Usage{Used: Used(e)}
	for _, db := range e.Data.All() {
		u.Dataset += db.Size() - db.Overhead()
	}
	for _, cl := range e.Clients() {
		if cl.Flags&engine.Replica != 0 {
			u.Replicas += OfClient(cl)
		} else {
			u.Clients, u.Lent = u.Clients+OfClient(cl), u.Lent+cl.Lent()
		}
	}
	u.Peak, u.PeakTime = e.Budget.Peak()
	u.Peak += Startup
	return u
}
