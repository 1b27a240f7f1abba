package replication

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A node is a server of either kind.
type node struct {
	t    *testing.T
	port string
	conn *wire.Conn
}

type starter func(t *testing.T, flags ...string) *node

func at(t *testing.T, addr string) *node {
	_, port, _ := net.SplitHostPort(addr)
	return &node{t, port, wire.Dial(t, addr)}
}

func ours(t *testing.T, flags ...string) *node {
	return at(t, server.Run(t, server.Config("enable-debug-command", "yes"), server.Args(flags...)).Addr())
}

func redis(t *testing.T, flags ...string) *node {
	return at(t, process.Redis(t, append(flags, "--enable-debug-command", "yes", "--repl-diskless-sync-delay", "0")...).Addr)
}

// do returns the reply to a line, or its error, as the transcripts show it.
func (n *node) do(line string) string {
	n.t.Helper()
	reply, err := n.conn.Do(strings.Fields(line)...)
	if err != nil {
		n.t.Fatalf("%s: %v", line, err)
	}
	return reply.String()
}

func (n *node) is(line, want string) {
	n.t.Helper()
	if got := n.do(line); !strings.Contains(got, want) {
		n.t.Fatalf("%s gave %s, want %s", line, got, want)
	}
}

func (n *node) becomes(line, want string) {
	n.t.Helper()
	for limit := time.Now().Add(20 * time.Second); !strings.Contains(n.do(line), want) && time.Now().Before(limit); {
		time.Sleep(2 * time.Millisecond)
	}
	n.is(line, want)
}

func (n *node) follow(primary *node) {
	n.t.Helper()
	n.is("REPLICAOF 127.0.0.1 "+primary.port, "OK")
	n.becomes("INFO replication", "master_link_status:up")
	primary.becomes("INFO replication", "port="+n.port+",state=online")
}

func (n *node) field(name string) string {
	return regexp.MustCompile(name + `:\w+`).FindString(n.conn.Must(n.t, "INFO").Text)
}

// eachPair runs a test for our server on either side of a link, and on both.
func eachPair(t *testing.T, test func(t *testing.T, first, second starter)) {
	t.Parallel()
	for name, pair := range map[string][2]starter{"ours": {ours, ours}, "Redis follows": {ours, redis}, "Redis leads": {redis, ours}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, pair[0], pair[1])
		})
	}
}

func TestSnapshotThenStream(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		primary, replica := first(t, "--rdbcompression", "no"), second(t)
		primary.do("DEBUG POPULATE 6000 key 1000") // more than one window of the transfer
		primary.conn.Must(t, "FUNCTION", "LOAD", "#!lua name=l\nredis.register_function{function_name='f',callback=function() return 7 end,flags={'no-writes'}}")
		replica.do("SET mine 1")
		replica.follow(primary)
		for _, line := range []string{"SELECT 3", "MULTI", "INCR n", "SET brief v PX 50", "EXEC"} {
			primary.do(line)
		}
		primary.is("WAIT 1 0", "1")
		replica.is("DBSIZE", "6000")
		replica.is("FCALL f 0", "7")
		replica.do("SELECT 3")
		replica.is("GET n", `"1"`)
		replica.becomes("DBSIZE", "1")
		replica.is("INCR n", "READONLY")
	})
}

func TestResumesWithinTheBacklog(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		primary, replica := first(t, "--repl-backlog-size", "16kb"), second(t)
		replica.follow(primary)
		primary.do("SELECT 5")
		replica.do("SELECT 5")
		for i, size := range []int{10_000, 10_000, 10_000, 100_000} {
			primary.do("INCR n")
			primary.is("WAIT 1 0", "1")
			for _, line := range []string{"MULTI", "CLIENT KILL TYPE replica", fmt.Sprint("SET k ", strings.Repeat("x", size+i)), "EXEC"} {
				primary.do(line)
			}
			replica.becomes("STRLEN k", fmt.Sprint(size+i))
		}
		replica.is("GET n", `"4"`)
		primary.is("INFO stats", `sync_full:2\r\nsync_partial_ok:3`)
	})
}

func TestFailoverSwapsRoles(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		old, next := first(t), second(t)
		next.follow(old)
		old.do("SET k 1")
		old.is("FAILOVER TO 127.0.0.1 "+next.port, "OK")
		old.is("INCR k", "READONLY")
		next.becomes("ROLE", "master")
		next.is("INCR k", "2")
		old.becomes("GET k", `"2"`)
		next.is("INFO stats", `sync_full:0\r\nsync_partial_ok:1`)
	})
}

func TestPasswords(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		primary, replica := first(t), second(t, "--masterauth", "wrong", "--masteruser", "follower")
		primary.do("ACL SETUSER follower on >secret +psync +replconf +ping")
		primary.do("CONFIG SET requirepass other")
		replica.do("REPLICAOF 127.0.0.1 " + primary.port)
		primary.becomes("ACL LOG", "follower")
		replica.is("INFO replication", "master_link_status:down")
		replica.do("CONFIG SET masterauth secret")
		replica.follow(primary)
	})
}

func TestWaitAOFCountsReplicas(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		primary, replica := first(t), second(t, "--dir", t.TempDir())
		replica.follow(primary)
		primary.do("SET k v")
		primary.is("WAITAOF 0 1 100", "[0, 0]")
		replica.do("CONFIG SET appendonly yes")
		primary.is("WAITAOF 0 1 0", "[0, 1]")
	})
}

func TestChainSurvivesAPromotion(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		top, middle, last := first(t), second(t), first(t)
		middle.follow(top)
		for _, n := range []*node{top, middle, last} {
			n.do("SELECT 2")
		}
		top.do("INCR n")
		top.is("WAIT 1 0", "1")
		last.follow(middle)
		top.do("INCR n") // with no SELECT before it in the stream
		last.becomes("GET n", `"2"`)
		middle.do("REPLICAOF NO ONE")
		middle.do("INCR n")
		last.becomes("GET n", `"3"`)
		last.is("INFO replication", middle.field("master_replid"))
		middle.is("INFO stats", `sync_full:1\r\nsync_partial_ok:1`)
	})
}

func TestRestartedReplicaResumes(t *testing.T) {
	eachPair(t, func(t *testing.T, first, second starter) {
		primary := first(t)
		flags := []string{"--dir", t.TempDir(), "--replicaof", "127.0.0.1", primary.port}
		replica := second(t, flags...)
		replica.follow(primary)
		primary.do("SELECT 1")
		primary.do("INCR n")
		primary.is("WAIT 1 0", "1")
		_, _ = replica.conn.Do("SHUTDOWN", "SAVE") // it has no reply
		primary.do("INCR n")
		replica = second(t, flags...)
		replica.do("SELECT 1")
		replica.becomes("GET n", `"2"`)
		primary.is("INFO stats", `sync_full:1\r\nsync_partial_ok:1`)
	})
}

func TestHeldReplica(t *testing.T) {
	primary, replica := ours(t, "--min-replicas-to-write", "1"), ours(t)
	primary.is("SET k old", "NOREPLICAS")
	replica.follow(primary)
	for _, holder := range []*node{replica, primary} {
		primary.is("SET k old", "OK")
		primary.is("WAIT 1 0", "1")
		holder.is("TEST REPLICATION HOLD", "OK")
		primary.do("SET k new")
		primary.is("WAIT 1 20", "0")
		at(t, "127.0.0.1:"+primary.port).is("WAIT 1 0", "1") // that client has written nothing
		replica.is("GET k", "old")

		primary.is("FAILOVER TIMEOUT 20", "OK")
		primary.is("SET after 1", "OK")
		primary.is("FAILOVER", "OK")
		primary.is("INFO replication", "waiting-for-sync")
		primary.is("REPLICAOF NO ONE", "while failing over")
		primary.is("FAILOVER ABORT", "OK")

		holder.is("TEST REPLICATION RELEASE", "OK")
		primary.is("WAIT 1 0", "1")
		replica.is("GET k", "new")
	}
}

func TestRedisCLISavesASnapshot(t *testing.T) {
	primary, dir := ours(t), t.TempDir()
	primary.do("HSET user name ada")
	out, err := exec.Command(process.RedisTool(t, "redis-cli"), "-p", primary.port, "--rdb", filepath.Join(dir, "dump.rdb")).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	redis(t, "--dir", dir).is("HGET user name", "ada")
	primary.is("INFO replication", "repl_backlog_active:0")
}

// A primary that misbehaves must cost the replica neither its data nor its settings.
func TestBadPrimaries(t *testing.T) {
	full := "+FULLRESYNC " + strings.Repeat("a", 40) + " 0\r\n"
	empty := full + "$18\r\nREDIS0009\xff" + strings.Repeat("\x00", 8)
	for name, test := range map[string]struct{ answer, line, want string }{
		"nonsense":         {"+MAYBE\r\n", "GET k", "kept"},
		"unasked resume":   {"+CONTINUE\r\n*2\r\n$3\r\nDEL\r\n$1\r\nk\r\n", "GET k", "kept"},
		"endless line":     {strings.Repeat("x", 1<<16), "GET k", "kept"},
		"torn snapshot":    {full + "$100\r\nREDIS0009\x00\x01a", "GET k", "kept"},
		"torn transaction": {empty + "SET a 1\r\nMULTI\r\nINCR a\r\n", "GET a", `"1"`},
		"no such database": {empty + "SELECT 99\r\nSET a 1\r\n", "DBSIZE", "0"},
		"settings":         {empty + "CONFIG SET maxmemory 1\r\n", "CONFIG GET maxmemory", `"0"`},
	} {
		t.Run(name, func(t *testing.T) {
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = listener.Close() }()
			replica := ours(t)
			replica.do("SET k kept")
			replica.do("REPLICAOF " + strings.Replace(listener.Addr().String(), ":", " ", 1))
			for _, answer := range []string{"+OK\r\n" + test.answer, ""} { // it comes back only when it is done with the first
				conn, err := listener.Accept()
				if err != nil {
					t.Fatal(err)
				}
				defer func() { _ = conn.Close() }()
				_, _ = conn.Write([]byte(answer)) // it may hang up part of the way
				_ = conn.(*net.TCPConn).CloseWrite()
			}
			replica.is(test.line, test.want)
		})
	}
}
