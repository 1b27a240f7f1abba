package program

import (
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func TestReplicationOverTLS(t *testing.T) {
	own, stranger, port := newCredential(t, "server"), newCredential(t, "stranger"), process.FreePort(t)
	shown := server.Args("--port", "0", "--tls-cert-file", own.file, "--tls-key-file", own.file, "--tls-ca-cert-file", own.file)
	_, err := server.Run(t, shown, server.Config("tls-port", port)).Do("SET", "k", "v")
	require.NoError(t, err)
	follows := server.Args("--tls-replication", "yes", "--replicaof", "localhost", port) // which the certificate does not name

	replica := server.Run(t, shown, follows)
	require.NoError(t, replica.CatchUp(t.Context()))
	if got, err := replica.Do("GET", "k"); got != "v" {
		t.Errorf("the replica has %v, %v", got, err)
	}
	wary := server.Run(t, shown, follows, server.Config("tls-ca-cert-file", stranger.file))
	if err := wary.CatchUp(t.Context()); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("following an unknown primary gave %v", err)
	}
}
