// Package topology has the commands of replication, clusters and sentinels.
package topology

import (
	"github.com/understudy-db/understudy/server/internal/engine"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Families: []engine.Family{clusterCommands, trimCommands, replicationCommands, sentinelCommands, waitCommands},
}

type call = engine.Call
