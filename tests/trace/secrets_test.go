package trace

import (
	"crypto/sha256"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// Each password has "hunter" in it. The server's own is hunter2.
var spills = []string{
	"AUTH hunter2", "AUTH default hunter3", "AUTH a b hunter3", "HELLO 3 AUTH default hunter2", "HELLO 2 AUTH hunter3", "HELLO 2 hunter3",
	"CONFIG SET masterauth hunter3", "CONFIG SET requirepas hunter3", "CONFIG SET maxmemory 0 masterauth hunter3 x", "CONFIG requirepass hunter3",
	"CONFIG GET requirepass", "CONFIG GET maxmemory MASTERAUTH", "CONFIG GET req*", "CONFIG GET *",
	"ACL SETUSER u on >hunter3", "ACL SETUSER u hunter3", "ACL SETUSR u >hunter3", "ACL GETUSER default", "ACL LIST",
	"ACL DRYRUN default AUTH hunter3", "COMMAND GETKEYS MIGRATE h 1 k 0 1 AUTH hunter3",
	"MIGRATE 127.0.0.1 1 absent 0 1 AUTH hunter3", "MIGRATE 127.0.0.1 1 absent 0 1 AUTH2 u hunter3", "MIGRATE hunter3",
	"AUHT hunter3", "helo 3 auth u hunter3", "CONFG SET requirepass hunter3", `"AUTH hunter3"`, "LOGIN hunter2", `"LOGIN hunter2"`, "hunter2",
	"SENTINEL SET mymaster auth-pass hunter3", "SENTINEL CONFIG SET sentinel-pass hunter3", "SENTINEL CONFIG GET *",
	`EVAL "return redis.call('AUTH', ARGV[1])" 0 hunter3`, `EVAL "redis.pcall('AUHT', 'hunter3') return 'hunter3'" 0`,
	`EVAL "return redis.call('MIGRATE', '127.0.0.1', 1, 'absent', 0, 1, 'AUTH', ARGV[1])" 0 hunter3`,
}

func TestPasswordsNeverEnter(t *testing.T) {
	ways := map[string][]string{
		"plain":     {"%s"},
		"exec":      {"MULTI", "%s", "EXEC"},
		"discarded": {"MULTI", "%s", "DISCARD"},
		"refused":   {"RESET", "%s", "AUTH hunter2"},
		"struck":    {"TEST FAULT ERROR LOADING COUNT 1", "%s", "TEST FAULT CLEAR"},
		"slow":      {"CONFIG SET slowlog-log-slower-than 0", "%s", "SLOWLOG GET 1", "ACL LOG"},
	}
	options := []server.Option{server.Record(), server.Config("requirepass", "hunter2")}
	for name, s := range map[string]*server.Server{
		"server":   server.Run(t, options...),
		"6.2":      server.Run(t, append(options, server.Config("redis-version", "6.2"))...),
		"cluster":  server.RunCluster(t, 1, 1, options...).Nodes()[0],
		"sentinel": server.RunSentinel(t, 0, options...).Nodes()[0],
	} {
		c := dial(t, s)
		c.do("AUTH hunter2")
		for way, steps := range ways {
			for _, spill := range spills {
				if runs := name != "sentinel" && (way == "plain" || way == "exec" || way == "slow"); !runs && strings.HasPrefix(spill, "EVAL") {
					continue // nothing tells what a script that has not run would do with its arguments
				}
				for _, step := range steps {
					c.do(strings.Replace(step, "%s", spill, 1))
				}
				all := string(s.Trace()) + c.do("TEST LOG").String()
				if len(s.Commands()) == 0 || strings.Contains(all, "hunter") || strings.Contains(all, fmt.Sprintf("%x", sha256.Sum256([]byte("hunter2")))) {
					t.Errorf("%s, %s, %s:\n%s", name, way, spill, strings.Join(lines(t, s), "\n"))
				}
				c.do("TEST LOG CLEAR")
			}
		}
	}
}

func TestAMigrationThatReachesItsTargetHidesThePassword(t *testing.T) {
	s, target := server.Run(t, server.Record()), server.Run(t, server.Record(), server.Config("requirepass", "hunter2"))
	host, port, err := net.SplitHostPort(target.Addr())
	require.NoError(t, err)
	c, migrate := dial(t, s), "MIGRATE "+host+" "+port+" k 0 5000 "
	c.do("SET k v")
	c.do(migrate + "AUTH hunter3")
	c.do(migrate + "AUTH2 default hunter2")
	expectLines(t, s, "client 1 SET k v -> OK", "client 1 MIGRATE"+strings.Repeat(" (redacted)", 7)+" -> (error) ERR",
		"client 1 "+migrate+"AUTH2 (redacted) (redacted) -> OK")
	equal(t, target.Commands()[0].String(), `AUTH (redacted) -> "WRONGPASS"`)
	equal(t, strings.Contains(string(target.Trace()), "hunter"), false)
}

func TestWhatIsNoPasswordStays(t *testing.T) {
	s := server.Run(t, server.Record())
	dial(t, s).send("ACL GENPASS", "CONFIG GET maxmemory", "MULTI", "CONFIG GET requirepass", "EXEC", "MULTI", "PING", "EXEC", "AUHT x")
	expectLines(t, s, "client 1 ACL GENPASS -> (redacted)", `client 1 CONFIG GET maxmemory -> ["maxmemory", "0"]`,
		"client 1 MULTI -> OK", "client 1 (multi) CONFIG GET requirepass -> (redacted)", "client 1 EXEC -> (redacted)",
		"client 1 MULTI -> OK", "client 1 (multi) PING -> PONG", "client 1 EXEC -> [PONG]", "client 1 AUHT (redacted) -> (error) ERR unknown command")
}
