package persistence

import (
	"bytes"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func fixture(t *testing.T, peer string) []byte {
	t.Helper()
	return mustRead(t, filepath.Join("..", "..", "persistence", "testdata", peer+".rdb"))
}

func mustRead(t *testing.T, path string) []byte {
	t.Helper()
	b, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// folderWith returns a new folder, and the path of its one file.
func folderWith(t *testing.T, name string, data []byte) (dir, path string) {
	t.Helper()
	dir = t.TempDir()
	path = filepath.Join(dir, name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return dir, path
}

func TestLoadNeverWritesToItsFixture(t *testing.T) {
	for _, peer := range []string{"redis-6.2", "redis-7.2", "redis-7.4", "redis-8.8", "valkey-9.1"} {
		data := fixture(t, peer)
		dir, path := folderWith(t, "dump.rdb", data)
		s, c := embedded(t, server.Load(path), server.Config("dir", dir), server.Config("save", "1 1"))
		c.Expect(t, "HGET hash:small a", `"two"`)
		c.Expect(t, "PEXPIRETIME hash:small", "(integer) 4102444800001")
		if peer != "redis-6.2" {
			c.Expect(t, "FCALL one 0", "(integer) 1")
		}
		c.Expect(t, "FLUSHALL", "OK")
		c.Expect(t, "SAVE", "(error) ERR")
		if s.Close(); !bytes.Equal(mustRead(t, path), data) {
			t.Errorf("%s: the fixture changed", peer)
		}
	}
}

func TestEmbeddedServerTouchesNoDisk(t *testing.T) {
	dir, _ := folderWith(t, "dump.rdb", []byte("not for reading"))
	t.Chdir(dir)
	s, c := embedded(t, server.Config("enable-debug-command", "yes"))
	for _, command := range []string{"SET a 1", "SAVE", "BGSAVE", "BGREWRITEAOF", "SET a 2", "DEBUG RELOAD NOSAVE"} {
		c.Must(t, strings.Fields(command)...)
		settle(t, c)
	}
	c.Expect(t, "GET a", `"1"`)
	s.Close()
	if names, _ := filepath.Glob("*"); len(names) != 1 || string(mustRead(t, "dump.rdb")) != "not for reading" {
		t.Errorf("the folder now holds %v", names)
	}
}

func TestDamageStopsTheStartAndIsLeftAlone(t *testing.T) {
	good := fixture(t, "redis-8.8")
	set := wire.AppendCommand(nil, "SET", "a", "1")
	for _, c := range []struct {
		name string
		data []byte
		want string
	}{
		{"dump.rdb", good[:500], "dump.rdb: offset "},
		{"dump.rdb", bytes.Replace(good, []byte("hello"), []byte("jello"), 1), "wrong checksum"},
		{"dump.rdb", nil, "offset 0: unexpected EOF"},
		{"dump.rdb", []byte("REDIS0099"), "version 99"},
		{"dump.rdb", []byte("REDIS0011\xfe\x10\x00\x01k\x01v"), "database 16, but the databases setting is 16"},
		{"dump.rdb", []byte("REDIS0011\x00\x01k\x01v\x00\x01k\x01v"), `offset 19: key "k": it is there twice`},
		{"dump.rdb", []byte("REDIS0011\x07\x01k\x81\x45\xe2\x52\x38\xdf\x91\x2c\x03"), `module type "ReJSON-RL"`},
		{"appendonly.aof", wire.AppendCommand(set, "JSON.SET", "a"), `appendonly.aof: offset 27: "JSON.SET" is not a command`},
		{"appendonly.aof", wire.AppendCommand(nil, "SELECT", "16"), "DB index is out of range"},
		{"appendonly.aof", append([]byte("junk"), set...), "offset 0: expected '*'"},
	} {
		dir, path := folderWith(t, c.name, c.data)
		s, err := server.Start(server.Config("dir", dir), server.Config("save", "1 1"), server.Config("appendonly", "yes"), server.Config("modules", "none"))
		if err == nil {
			s.Close()
		}
		names, _ := os.ReadDir(dir)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(names) != 1 || !bytes.Equal(mustRead(t, path), c.data) {
			t.Errorf("got %v, leaving %v; want %s", err, names, c.want)
		}
	}
}

func TestSingleTornFileIsCutLoggedAndAdopted(t *testing.T) {
	data := wire.AppendCommand(fixture(t, "redis-6.2"), "SET", "string", "later")
	data = wire.AppendCommand(wire.AppendCommand(data, "MULTI"), "SET", "string", "torn")
	dir, _ := folderWith(t, "appendonly.aof", data)
	options := []server.Option{server.Config("dir", dir), server.Config("appendonly", "yes"), server.Config("logfile", filepath.Join(dir, "log"))}
	for _, want := range []string{`"later"`, `"later!"`} {
		s, c := embedded(t, options...)
		c.Expect(t, "GET string", want)
		c.Expect(t, "ZCARD zset:small", "(integer) 7")
		c.Must(t, "APPEND", "string", "!")
		s.Close()
	}
	if log := string(mustRead(t, filepath.Join(dir, "log"))); strings.Count(log, "truncated at offset") != 1 {
		t.Errorf("the log says:\n%s", log)
	}
}

func TestTurningOnTheLogKeepsTheDump(t *testing.T) {
	dir, path := folderWith(t, "dump.rdb", fixture(t, "redis-7.2"))
	for range 2 {
		s, c := embedded(t, server.Config("dir", dir), server.Config("appendonly", "yes"))
		c.Expect(t, "GET string", `"hello"`)
		s.Close()
		_ = os.Remove(path) // the second start must do without it
	}
}

func TestServerThatCannotListenLeavesFilesAlone(t *testing.T) {
	first, _ := embedded(t)
	dir, path := folderWith(t, "appendonly.aof", []byte("*1\r\n"))
	_, err := server.Start(server.Config("dir", dir), server.Config("appendonly", "yes"), server.Config("save", "1 1"), server.Config("port", wire.Port(first.Addr())))
	if names, _ := os.ReadDir(dir); err == nil || len(names) != 1 || len(mustRead(t, path)) != 4 {
		t.Errorf("got %v, leaving %v", err, names)
	}
}

func TestMigrateDeletesOnlyWhatArrived(t *testing.T) {
	target, there := embedded(t, server.Config("requirepass", "secret"))
	_, here := embedded(t)
	there.Must(t, "AUTH", "secret")
	there.Must(t, "SET", "b", "theirs")
	here.Must(t, "MSET", "a", "1", "b", "2", "c", "3")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close() //nolint:errcheck // nothing was sent
	_, silentPort, _ := net.SplitHostPort(silent.Addr().String())

	const refused = "(error) ERR Target instance replied with error: "
	to := "MIGRATE 127.0.0.1 " + wire.Port(target.Addr())
	here.Expect(t, "MIGRATE 127.0.0.1 "+process.FreePort(t)+" a 0 9000", "(error) IOERR error or timeout writing to target instance")
	here.Expect(t, "MIGRATE 127.0.0.1 "+silentPort+" a 0 50", "(error) IOERR error or timeout reading to target instance")
	here.Expect(t, to+" a 0 9000", refused+"NOAUTH Authentication required.")
	here.Expect(t, to+" a 99 9000 AUTH secret", refused+"ERR DB index is out of range")
	there.Expect(t, "DBSIZE", "(integer) 1")
	reply, _ := here.Do("MIGRATE", "127.0.0.1", wire.Port(target.Addr()), "", "0", "9000", "AUTH2", "default", "secret", "KEYS", "a", "b", "missing", "c")
	if reply.String() != refused+"BUSYKEY Target key name already exists." {
		t.Errorf("got %v", reply)
	}
	here.Expect(t, "KEYS *", `["b"]`)
	here.Expect(t, to+" b 0 9000 COPY REPLACE AUTH secret", "OK")
	here.Expect(t, "KEYS *", `["b"]`)
	there.Expect(t, "MGET a b c", `["1", "2", "3"]`)
}
