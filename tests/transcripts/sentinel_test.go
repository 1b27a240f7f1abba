package transcripts

import (
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// watched is a sentinel, the server that starts as its primary, and the one that starts as the replica.
type watched struct {
	stage
	primary, replica stage
}

// sentinelName returns the name that "config sentinel NAME" gives, if that is the section's directive.
func sentinelName(config [][]string) (string, bool) {
	if len(config) == 1 && config[0][0] == "sentinel" {
		return config[0][1], true
	}
	return "", false
}

func startOurSentinel(t *testing.T, name string) stage {
	nodes := server.RunSentinel(t, 1, server.Config("port", "0"), server.MasterName(name)).Nodes()
	return watched{ours{nodes[0]}, ours{nodes[1]}, ours{nodes[2]}}
}

// place picks the server that a connection of that name goes to.
func place(s stage, name string) stage {
	switch w, ok := s.(watched); {
	case ok && strings.HasPrefix(name, "primary"):
		return w.primary
	case ok && strings.HasPrefix(name, "replica"):
		return w.replica
	}
	return s
}

func (w watched) settle(sender *wire.Conn) {
	for _, s := range []stage{w.stage, w.primary, w.replica, w.primary} {
		s.settle(sender)
	}
}
