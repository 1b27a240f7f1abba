package sentinel

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestEachClientIsToldPortsOfItsOwnKind(t *testing.T) {
	s := server.RunSentinel(t, 1, server.TLS(), server.Config("port", "auto"))
	type kind struct {
		port   func(*server.Server) string
		dial   func(*server.Server) *wire.Conn
		events *wire.Conn
	}
	kinds := []*kind{
		{
			port: func(node *server.Server) string { return wire.Port(node.Addr()) },
			dial: func(node *server.Server) *wire.Conn { return wire.Dial(t, node.Addr()) },
		},
		{
			port: func(node *server.Server) string { return wire.Port(node.TLSAddr()) },
			dial: func(node *server.Server) *wire.Conn {
				conn, err := tls.Dial("tcp", node.TLSAddr(), s.TLSConfig())
				require.NoError(t, err)
				t.Cleanup(func() { _ = conn.Close() })
				return wire.NewConn(conn)
			},
		},
	}
	sentinels, primary, replica := s.Sentinels(), s.Primary(), s.Replicas()[0]
	for _, k := range kinds {
		for _, question := range []struct {
			asked   *server.Server
			line    string
			want    string
			subject *server.Server
		}{
			{sentinels[1], "SENTINEL GET-MASTER-ADDR-BY-NAME mymaster", `"PORT"`, primary},
			{sentinels[1], "SENTINEL MASTERS", `"port", "PORT"`, primary},
			{sentinels[1], "SENTINEL REPLICAS mymaster", `"127.0.0.1:PORT", "ip", "127.0.0.1", "port", "PORT"`, replica},
			{sentinels[1], "SENTINEL REPLICAS mymaster", `"master-port", "PORT"`, primary},
			{sentinels[1], "INFO sentinel", ":PORT,", primary},
			{primary, "INFO replication", "port=PORT,", replica},
			{primary, "ROLE", `"PORT"`, replica},
			{replica, "INFO replication", "master_port:PORT", primary},
			{replica, "ROLE", " PORT,", primary},
		} {
			got := k.dial(question.asked).Must(t, strings.Fields(question.line)...).String()
			if want := strings.ReplaceAll(question.want, "PORT", k.port(question.subject)); !strings.Contains(got, want) {
				t.Errorf("%s lacks %s: %s", question.line, want, got)
			}
		}
		k.events = k.dial(sentinels[1])
		if got := listed(t, k.events, "SENTINELS", "port"); !slices.Equal(got, []string{k.port(sentinels[0]), k.port(sentinels[2])}) {
			t.Errorf("the other sentinels are at %v", got)
		}
		k.events.Must(t, "SUBSCRIBE", "+switch-master")
		k.events.Must(t, "SUBSCRIBE", "+slave")
	}
	require.NoError(t, s.Failover())
	for _, k := range kinds {
		hears(t, k.events, "+switch-master", "mymaster 127.0.0.1 "+k.port(primary)+" 127.0.0.1 "+k.port(replica))
		hears(t, k.events, "+slave", k.port(primary)+" @ mymaster 127.0.0.1 "+k.port(replica))
	}
}
