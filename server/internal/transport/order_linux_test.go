package transport

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A caller is a client's end of a connection.
type caller struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func startTransport(t *testing.T) *Transport {
	e := engine.New(command.Table(), config.Default(), nil)
	transport := New(e)
	t.Cleanup(func() { e.Close(); transport.Close() })
	return transport
}

// connect uses a pair of Unix sockets, on which bytes can be read as soon as they are written.
func connect(t *testing.T, transport *Transport, driver string) caller {
	var ends [2]net.Conn
	var err error
	switch driver {
	case "memory", "pipe":
		ends[0], err = drivers[strings.Replace(driver, "pipe", "stream", 1)](transport)
	default:
		var fds [2]int
		fds, err = unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		for i := 0; err == nil && i < len(ends); i++ {
			file := os.NewFile(uintptr(fds[i]), "socket")
			ends[i], err = net.FileConn(file)
			_ = file.Close()
		}
	}
	switch {
	case err != nil:
		t.Fatal(err)
	case driver == "stream":
		transport.startStream(ends[1])
	case driver == "socket":
		transport.Adopt(ends[1])
	}
	t.Cleanup(func() { _ = ends[0].Close() })
	_ = ends[0].SetDeadline(time.Now().Add(time.Minute))
	return caller{ends[0], t, bufio.NewReader(ends[0])}
}

func (c caller) send(lines string) {
	if _, err := io.WriteString(c, lines+"\n"); err != nil {
		c.t.Error(err)
	}
}

// do sends inline commands, and reads until they have all been answered.
func (c caller) do(lines string) {
	c.send(lines + "\nPING done")
	for line, err := "", error(nil); line != "done\r\n"; {
		if line, err = c.in.ReadString('\n'); err != nil {
			c.t.Errorf("%.80q: %v", lines, err)
			return
		}
	}
}

func (c caller) hasUnread() bool {
	raw, _ := c.Conn.(syscall.Conn).SyscallConn()
	n := 0
	_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetInt(int(fd), unix.TIOCINQ) })
	return n > 0
}

func TestOthersHearBeforeTheReply(t *testing.T) {
	const tracking = "HELLO 3\nCLIENT TRACKING ON"
	cases := map[string]struct{ setup, each, cause string }{
		"flush":     {tracking, "", "FLUSHALL"},
		"write":     {tracking, "GET k", "SET k v"},
		"broadcast": {tracking + " BCAST", "", "SET k v"},
		"script":    {tracking, "GET k", "EVAL redis.call(ARGV[1],ARGV[2],1) 0 SET k"},
		"overrun":   {"CONFIG SET busy-reply-threshold 1\nSUBSCRIBE c", "", `EVAL "for i = 1, 3e5 do end redis.call('publish', 'c', 'm')" 0`},
		"message":   {"SUBSCRIBE c", "", "PUBLISH c m"},
		"event":     {"CONFIG SET notify-keyspace-events KA\nSUBSCRIBE __keyspace@0__:k", "", "SET k v"},
		"waiter":    {"", "", "RPUSH l x"},
	}
	for name, test := range cases {
		for _, pair := range [][2]string{
			{"socket", "socket"}, {"stream", "socket"}, {"memory", "socket"}, {"session", "socket"},
			{"socket", "stream"}, {"stream", "stream"}, {"memory", "stream"}, {"session", "stream"},
		} {
			t.Run(name+"/"+pair[0]+" to "+pair[1], func(t *testing.T) {
				transport := startTransport(t)
				e, other := transport.engine, connect(t, transport, pair[1])
				session := e.NewSession(0)
				var reader resp.Reader
				reader.Push([]byte(test.cause + "\n"))
				requests, _ := reader.Next(resp.Limits{Bulk: 1 << 20, Query: 1 << 20})
				cause := func() { _, _, _ = session.Do(requests[0]) }
				if pair[0] != "session" {
					author := connect(t, transport, pair[0])
					cause = func() { author.do(test.cause) }
				}
				other.do(test.setup)
				for try := range 10 {
					if other.do(test.each); name == "waiter" {
						other.send("BLPOP l 0")
						for waiters := 0; waiters == 0; time.Sleep(50 * time.Microsecond) {
							e.Do(func() { waiters = e.Waiters().Len() })
						}
					}
					if cause(); !other.hasUnread() {
						t.Fatalf("in try %d the reply came first", try)
					}
				}
			})
		}
	}
}

func TestNoReplyWaitsForAClientThatDoesNotRead(t *testing.T) {
	for _, driver := range []string{"socket", "stream", "pipe", "memory"} {
		t.Run(driver, func(t *testing.T) {
			transport := startTransport(t)
			connect(t, transport, driver).do("SUBSCRIBE c")
			for _, from := range []string{"socket", "stream", "memory"} {
				author := connect(t, transport, from)
				for range 30 {
					author.do("PUBLISH c " + strings.Repeat("x", 60_000))
				}
			}
		})
	}
}

func TestClientsThatHearFromEachOtherAreAllAnswered(t *testing.T) {
	transport, done := startTransport(t), make(chan struct{})
	all := []string{"socket", "socket", "stream", "stream", "memory"}
	for _, driver := range all {
		c := connect(t, transport, driver)
		c.do("HELLO 3\nSUBSCRIBE c")
		go func() {
			for i := 0; i < 300 && !t.Failed(); i++ {
				c.send("PUBLISH c a")
				c.do("PUBLISH c b")
			}
			c.send("PUBLISH c c\nQUIT")
			if rest, err := io.ReadAll(c.in); err != nil || !bytes.Contains(rest, []byte("+OK\r\n")) {
				t.Errorf("QUIT was not answered (%v)", err)
			}
			done <- struct{}{}
		}()
	}
	for range all {
		<-done
	}
}

// A pool looks at an idle connection before it uses it. If the end came late, the request after a failover would fail.
func TestKilledClientSeesTheEndAtOnce(t *testing.T) {
	for _, driver := range []string{"socket", "stream"} {
		transport := startTransport(t)
		for try := range 20 {
			victim := connect(t, transport, driver)
			victim.do("")
			raw, _ := victim.Conn.(syscall.Conn).SyscallConn()
			transport.engine.Do(func() {
				for _, cl := range transport.engine.Clients() {
					cl.Kill()
				}
				_ = raw.Control(func(fd uintptr) {
					if n, err := unix.Read(int(fd), make([]byte, 1)); n != 0 || err != nil {
						t.Errorf("%s, try %d: read %d, %v", driver, try, n, err)
					}
				})
			})
		}
	}
}
