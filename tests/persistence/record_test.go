package persistence

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var recordRelease = flag.String("record-release", "", "have the binary write a new folder of testdata, named for this version")

func TestRecordRelease(t *testing.T) {
	if *recordRelease == "" {
		t.Skip("it needs -record-release")
	}
	dir, err := filepath.Abs(filepath.Join("testdata", *recordRelease))
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(dir, 0o755)) // which refuses to record a release twice
	r := recorder{t, process.Build(t), dir}
	r.snapshots()
	r.log("yes")
	r.log("no")
	r.group("cluster", "--shards", "2", "--replicas", "1", "--appendonly", "yes")
	r.group("sentinel", "--save", "3600 1")
	r.settings()
}

type recorder struct {
	t           *testing.T
	binary, dir string
}

func (r recorder) in(name string) string { return filepath.Join(r.dir, name) }

func (r recorder) writeJSON(name string, v any) {
	text, err := json.MarshalIndent(v, "", "")
	require.NoError(r.t, err)
	require.NoError(r.t, os.WriteFile(r.in(name+".json"), append(text, '\n'), 0o644))
}

func (r recorder) start(flags ...string) (*process.Server, *wire.Conn) {
	s := process.Start(r.t, r.binary, append(flags, "--list-max-listpack-size", "30", "--stream-node-max-entries", "3")...)
	return s, s.Dial(r.t)
}

func (r recorder) stop(s *process.Server) {
	require.NoError(r.t, s.Signal(syscall.SIGTERM))
	if s.Wait() != 0 {
		r.t.Fatal(s.Log())
	}
}

// fill adds what needs an RDB version: a database of the script that the peers' files were made with, and more.
func (r recorder) fill(c *wire.Conn, version string) {
	script := string(mustRead(r.t, filepath.Join("..", "..", "persistence", "testdata", "fill.txt")))
	parts := regexp.MustCompile(`SELECT \d\n`).Split(strings.ReplaceAll(script, " ttl:", " fields:"), -1)
	script = map[string]string{
		"11": parts[0] + "PFADD hll a b c\nGEOADD geo 13.361389 38.115556 Palermo\nSETBIT bits 99 1",
		"12": "SELECT 1\n" + parts[1],
		"13": "SELECT 1\nXADD produced 4102444800000-1 a 1\nXCFGSET produced IDMP-MAXSIZE 7\nXIDMPRECORD produced producer message 4102444800000-1",
		"14": "SELECT 2\n" + parts[2],
	}[version]
	for line := range strings.Lines(script) {
		_, err := fmt.Fprintf(c, "%s\r\n", strings.TrimSpace(line))
		require.NoError(r.t, err)
		if reply, err := c.Receive(); err != nil || reply.Kind == wire.Error {
			r.t.Fatalf("%s: %v, %v", line, reply, err)
		}
	}
}

func (r recorder) snapshots() {
	t := r.t
	s, c := r.start()
	for _, version := range rdbVersions {
		r.fill(c, version)
		r.writeJSON("rdb-"+version, contents(t, c, unstored...))
		c.Must(t, "SAVE")
		require.NoError(t, os.WriteFile(r.in("rdb-"+version+".rdb"), mustRead(t, filepath.Join(s.Dir, "dump.rdb")), 0o644))
	}
	all := dumps{Functions: []byte(c.Must(t, "FUNCTION", "DUMP").Text)}
	for i := range databases {
		db := strconv.Itoa(i)
		c.Must(t, "SELECT", db)
		for _, key := range c.Must(t, "KEYS", "*").Sorted(1).Strings() {
			deadline := max(c.Must(t, "PEXPIRETIME", key).Int(), 0)
			all.Keys = append(all.Keys, payload{db, key, fmt.Sprint(deadline), []byte(c.Must(t, "DUMP", key).Text)})
		}
	}
	r.writeJSON("dumps", all)
}

// log puts every type into the base with one form of it, and into the increment with the other.
func (r recorder) log(preamble string) {
	t, name := r.t, "aof-preamble-"+preamble
	s, c := r.start("--dir", r.dir, "--appendonly", "yes", "--appenddirname", name, "--aof-use-rdb-preamble", preamble)
	rewrite := func() {
		c.Must(t, "BGREWRITEAOF")
		settle(t, c)
	}
	c.Must(t, "RPUSH", "queue", "a", "b", "c")
	rewrite()
	for _, version := range rdbVersions {
		r.fill(c, version)
	}
	if preamble == "no" {
		rewrite()
	}
	c.Must(t, "SELECT", "0")
	c.Must(t, "EVAL", "redis.call('RPUSH', 'done', redis.call('LPOP', 'queue'))", "0")
	r.writeJSON(name, contents(t, c, unlogged...))
	r.stop(s)
}

func (r recorder) group(kind string, flags ...string) {
	require.NoError(r.t, os.Mkdir(r.in(kind), 0o755))
	s := process.Start(r.t, r.binary, append([]string{kind, "--port", "auto", "--dir", r.in(kind)}, flags...)...)
	for _, primary := range regexp.MustCompile(`Listening on (\S+): primary`).FindAllStringSubmatch(s.Log(), -1) {
		c := wire.Dial(r.t, primary[1])
		for _, key := range groupKeys {
			_, err := c.Do("SET", key, key) // another shard's gets MOVED
			require.NoError(r.t, err)
		}
		c.Must(r.t, "WAIT", "1", "0")
	}
	r.stop(s)
}

func (r recorder) settings() {
	t, file := r.t, r.in("redis.conf")
	require.NoError(t, os.WriteFile(file, []byte("# A comment.\ndatabases 4\nseed 7\nrename-command flushall wipe\n"), 0o644))
	c := process.Start(t, r.binary, file, "--dir", "/").Dial(t) // with no save points, and so as to name no folder of this machine
	for _, setting := range changedSettings {
		c.Must(t, "CONFIG", "SET", setting[0], setting[1])
	}
	c.Must(t, "ACL", "SETUSER", "bob", "on", ">secret", `~it's"*`, "&news", "+@read", "-keys", "(%W~b* +set)")
	c.Must(t, "CONFIG", "REWRITE")
	r.writeJSON("redis.conf", settingsOf(t, c))
}
