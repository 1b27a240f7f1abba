// Package inside lets the public packages that stand on a server.Server reach its parts, which its users cannot.
package inside

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/transport"
)

// A Door is embedded in a server, and adds nothing to its API.
type Door struct {
	engine    *engine.Engine
	transport *transport.Transport
}

// NewDoor leads to these parts.
func NewDoor(e *engine.Engine, t *transport.Transport) Door { return Door{e, t} }

func (d Door) self() Door { return d }

// Of returns the parts of a server.
func Of(server interface{ self() Door }) (*engine.Engine, *transport.Transport) {
	d := server.self()
	return d.engine, d.transport
}
