//go:build unix

package starting

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
)

// Both start or neither does, and then the first directive has the same value in both.
func TestArgumentsMeanTheSame(t *testing.T) {
	redis, binary := process.RedisTool(t, "redis-server"), process.Build(t)
	for _, line := range []string{ // with | between arguments
		`--save|""`, `--save|''`, `--save|`, `--save`, `--save|--appendonly|no`, `--save ""`, `--save ''`, `--save| `,
		`--save|60|1`, `--save|60 1`, `--save|60  1`, `--save| 60 1 `, `--save|"60" '1'`, `--save 60|1`,
		`--save|60 1|--save|5 5`, `--save|60 1|--save|""`, `--save|""|--save|60 1`, `--save|no`, `--save||`,
		`--bind|""`, `--bind|`, `--bind|"127.0.0.1"`, `--bind|127.0.0.1 ::1`, `--bind|127.0.0.1|-::1`, `--bind 127.0.0.1`, `--bind|localhost`,
		`--appendonly yes`, `--appendonly|YES`, `--APPENDONLY|yes`, `--appendonly|"yes"`, `--appendonly "yes"`, `--appendonly`,
		`--appendonly=yes`, `--appendonly|true`, `--appendonly|yes|`, `--appendonly yes --hz 5`, `--appendonly yes|--hz 5`,
		`--masterauth|`, `--masterauth|""`, `--masterauth ""`, `--masterauth`, `--masterauth|--hz`, `--masterauth|--hz|5`,
		`--masterauth|a b`, `--masterauth|#a`, `--masterauth|-a`, `--masterauth|é\n`, `--masterauth 'a b'`,
		`--notify-keyspace-events|`, `--notify-keyspace-events|""`, `--notify-keyspace-events|KEA`, `--notify-keyspace-events "Ex"`,
		`--maxmemory|100M`, `--maxmemory|1Gb`, `--maxmemory|1.5gb`, `--maxmemory|`, `--maxmemory|100 mb`, `--hz|+5`, `--hz|05`, `--hz|0`,
		`--client-output-buffer-limit|pubsub 0 0 0`, `--client-output-buffer-limit|slave|1mb|1mb|1`, `--client-output-buffer-limit|"pubsub" 1 1 1`,
		`--replicaof|no|one`, `--replicaof|NO ONE`, `--slaveof no one`,
		`--latency-tracking-info-percentiles|""`, `--shutdown-on-sigterm|"nosave" now`, `--oom-score-adj-values|1 2  3`,
		`--syslog-enabled|yes|--syslog-ident|test`, `--supervised|upstart|--supervised|no`, `--supervised|auto`, `--supervised|systemd`,
		`--unixsocketperm|777`, `--unixsocketperm|0700`, `--loglevel|VERBOSE`, `--dbfilename|`, `--cluster-config-file|a/b.conf`,
		`--hz|5|--rename-command|FLUSHALL|`, `--hz|5|--rename-command FLUSHALL ""`, `--hz|5|--rename-command|FLUSHALL ""`,
		`--hz|5|--user|ann|on|>a|~*|+@all`, `--hz|5|--user ann on >a ~* +@all`, `--hz|5|--user|ann on >a`, `--hz|5|--user|ann|(~a|+get)`,
		`--hz|5|--io-threads-do-reads|yes`, `--hz|5|--list-max-ziplist-entries|5`, `--hz|5|--include|/dev/null`, `--hz|5|--no-such|1`,
	} {
		t.Run(line, func(t *testing.T) {
			args := strings.Split(line, "|")
			outcome := func(binary string) (string, string) {
				c, log := start(t, binary, "", args...)
				if c == nil {
					return "no start", log
				}
				return c.Must(t, "CONFIG", "GET", strings.ToLower(strings.Fields(args[0][2:])[0])).String(), log
			}
			want, theirs := outcome(redis)
			if got, ours := outcome(binary); got != want {
				t.Errorf("got %s, want %s\n%s\n%s", got, want, ours, theirs)
			}
		})
	}
}

func TestWhatIsLackingIsSaid(t *testing.T) {
	binary := process.Build(t)
	lacking := []string{"--syslog-enabled", "yes", "--oom-score-adj", "yes", "--dual-channel-replication-enabled", "yes"}
	const warning = "no effect: 'dual-channel-replication-enabled yes', 'oom-score-adj yes', 'syslog-enabled yes'\n"
	if _, log := mustStart(t, binary, "", lacking...); strings.Count(log, warning) != 1 {
		t.Error(log)
	}
	out, err := exec.Command(binary, append(append([]string{"cluster"}, lacking...), "--", "true")...).CombinedOutput()
	if err != nil || strings.Count(string(out), warning) != 1 {
		t.Errorf("a cluster: %v, %s", err, out)
	}
	if c, log := start(t, binary, writeFile(t, "dir /missing\nsentinel monitor m 127.0.0.1 1 1"), "--sentinel"); c != nil || !strings.Contains(log, "use 'understudy sentinel'") {
		t.Error(log)
	}
}

func TestEncryptedKeys(t *testing.T) {
	openssl, binary, dir := process.RedisTool(t, "openssl"), process.Build(t), t.TempDir()
	run := func(line string) {
		cmd := exec.Command(openssl, strings.Fields(line)...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("openssl %s: %v\n%s", line, err, out)
		}
	}
	run("req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout plain -out cert")
	for how, want := range map[string]string{
		"pkey":                             "",
		"pkey -aes128":                     "",
		"pkey -aes256":                     "",
		"pkey -des3":                       "",
		"rsa -traditional -aes256":         "",
		"pkcs8 -topk8 -v2prf hmacWithSHA1": "",
		"pkcs8 -topk8 -scrypt":             "encrypted in a way that is not supported",
	} {
		run(how + " -in plain -out key -passout pass:secret")
		args := []string{"--tls-port", "auto", "--tls-auth-clients", "no", "--tls-ciphers", "HIGH",
			"--tls-cert-file", filepath.Join(dir, "cert"), "--tls-key-file", filepath.Join(dir, "key")}
		if c, log := start(t, binary, "", append(args, "--tls-key-file-pass", "secret")...); (c != nil) != (want == "") || !strings.Contains(log, want) {
			t.Errorf("%s: %s", how, log)
		}
		if c, log := start(t, binary, "", append(args, "--tls-key-file-pass", "other")...); c != nil && how != "pkey" {
			t.Errorf("%s, with the wrong password: %s", how, log)
		}
	}
}
