// Package connection has the commands about connections: logins and ACLs, clients, transactions, pub/sub, tracking and MONITOR.
package connection

import (
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{aclCommands, authCommands, clientCommands, connectionCommands, monitorCommands, pubsubCommands, trackingCommands, transactionCommands},
}

type call = engine.Call
