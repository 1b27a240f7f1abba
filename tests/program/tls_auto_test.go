//go:build unix

package program

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func pingTrusting(t *testing.T, addr, file string) {
	t.Helper()
	authority, err := os.ReadFile(file)
	require.NoError(t, err)
	conf := &tls.Config{RootCAs: x509.NewCertPool()}
	conf.RootCAs.AppendCertsFromPEM(authority)
	conn, err := tls.Dial("tcp", addr, conf)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	expect(t, wire.NewConn(conn), "PONG", "PING")
}

func TestTLSPortAuto(t *testing.T) {
	binary := process.Build(t)
	t.Run("a person", func(t *testing.T) {
		s := process.Start(t, binary, "--tls-port", "auto")
		var advice []string
		require.Eventually(t, "the advice", func() bool {
			advice = regexp.MustCompile(`redis-cli -h (\S+) -p (\d+) --tls --cacert (.+)\n`).FindStringSubmatch(s.Log())
			return advice != nil
		})
		pingTrusting(t, advice[1]+":"+advice[2], advice[3])
		require.NoError(t, s.Signal(os.Interrupt))
		if s.Wait(); exists(advice[3]) {
			t.Error("the file is left")
		}
	})
	for _, subcommand := range []string{"run", "cluster", "sentinel"} {
		t.Run(subcommand, func(t *testing.T) {
			l := launch(t, binary, t.TempDir(), subcommand, "--print-env", "yes", "--port", "0", "--tls-port", "auto")
			env := l.env(t)
			if !strings.HasPrefix(env["REDIS_URL"], "rediss://") || env["REDIS_TLS_PORT"] != env["REDIS_PORT"] {
				t.Errorf("it printed %v", env)
			}
			pingTrusting(t, address(env), env["REDIS_TLS_CA_FILE"])
			if l.end(t); exists(env["REDIS_TLS_CA_FILE"]) {
				t.Error("the file is left")
			}
		})
	}
}
