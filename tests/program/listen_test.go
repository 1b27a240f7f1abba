package program

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// expect checks that a command's reply, as a transcript shows it, contains want.
func expect(t *testing.T, c *wire.Conn, want string, args ...string) {
	t.Helper()
	if got, err := c.Do(args...); err != nil || !strings.Contains(got.String(), want) {
		t.Errorf("%q: got %v, %v; want %s", args, got, err, want)
	}
}

// takePort returns a loopback port that is in use until the test ends.
func takePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return wire.Port(l.Addr().String())
}

// socketPath is shorter than t.TempDir, which can be too long for a socket.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func TestUnixSocket(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its sockets have no permissions")
	}
	path := socketPath(t)
	left, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	require.NoError(t, err)
	left.SetUnlinkOnClose(false)
	require.NoError(t, left.Close())

	s := server.Run(t, server.Config("port", "0"), server.Config("unixsocket", path), server.Config("unixsocketperm", "640"))
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
	conn, err := net.Dial("unix", path)
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	c := wire.NewConn(conn)
	expect(t, c, " flags=U ", "CLIENT", "INFO")
	expect(t, c, " addr="+path+":0 ", "CLIENT", "INFO")
	s.Close()

	// The socket has gone, and a file of another kind is not taken for one.
	require.NoError(t, os.WriteFile(path, []byte("precious"), 0o600))
	if s, err := server.Start(server.Config("unixsocket", path)); err == nil {
		s.Close()
		t.Error("started in place of a file")
	}
}

func TestOneFreePortOnBothFamilies(t *testing.T) {
	l, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip("there is no IPv6 loopback")
	}
	require.NoError(t, l.Close())
	port := wire.Port(server.Run(t, server.Config("bind", "127.0.0.1", "::1")).Addr())
	for _, addr := range []string{"127.0.0.1:" + port, "[::1]:" + port} {
		expect(t, wire.Dial(t, addr), " laddr="+addr+" ", "CLIENT", "INFO")
	}
}

func TestConfigSetMovesTheListener(t *testing.T) {
	s := server.Run(t)
	first := s.Addr()
	c := wire.Dial(t, first)

	expect(t, c, "(possibly related to argument 'port') - Unable to listen on this port", "CONFIG", "SET", "hz", "20", "port", takePort(t))
	expect(t, c, "Failed to bind to specified addresses", "CONFIG", "SET", "bind", "127.0.0.1 127.0.0.1")
	expect(t, wire.Dial(t, first), `["hz", "10", "port", "`+wire.Port(first)+`"]`, "CONFIG", "GET", "hz", "port")

	port := process.FreePort(t)
	c.Must(t, "CONFIG", "SET", "port", port)
	expect(t, wire.Dial(t, s.Addr()), "tcp_port:"+port, "INFO")
	expect(t, c, "PONG", "PING")
	l, err := net.Listen("tcp", first)
	require.NoError(t, err)
	require.NoError(t, l.Close())
}

func TestRewriteOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "redis.conf")
	require.NoError(t, os.WriteFile(file, []byte("port auto\nsave ''\nrename-command flushall wipe\n"), 0o600))
	start := func(args ...string) *wire.Conn {
		program, err := server.ParseArgs(args, nil)
		require.NoError(t, err)
		return wire.Dial(t, server.Run(t, program.Option).Addr())
	}
	c := start(file, "--dir", dir, "--logfile", "log")
	c.Must(t, "CONFIG", "SET", "maxmemory", "1gb", "requirepass", "a b")
	c.Must(t, "ACL", "SETUSER", "bob", "on", ">secret", `~it's"*`, "(~b* +get)")
	users := c.Must(t, "ACL", "LIST")
	c.Must(t, "CONFIG", "REWRITE")

	c = start(file)
	expect(t, c, "NOAUTH", "PING")
	c.Must(t, "AUTH", "a b")
	expect(t, c, users.String(), "ACL", "LIST")
	expect(t, c, "1073741824", "CONFIG", "GET", "maxmemory")
	expect(t, c, "OK", "WIPE")
}

func TestAReplicaDialsFromBindSourceAddr(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("there is no second loopback address")
	}
	require.NoError(t, l.Close())
	primary := server.Run(t)
	replica := server.Run(t, server.Config("bind-source-addr", "127.0.0.2"), server.Config("replicaof", "127.0.0.1", wire.Port(primary.Addr())))
	require.NoError(t, replica.CatchUp(t.Context()))
	expect(t, wire.Dial(t, primary.Addr()), " addr=127.0.0.2:", "CLIENT", "LIST", "TYPE", "replica")
}
