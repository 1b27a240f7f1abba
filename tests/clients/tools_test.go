package clients

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/require"
)

func testRedisCLI(t *testing.T, s *process.Server) {
	cli, dir, c := process.RedisTool(t, "redis-cli"), t.TempDir(), s.Dial(t)
	script, rdb := filepath.Join(dir, "script.lua"), filepath.Join(dir, "dump.rdb")
	require.NoError(t, os.WriteFile(script, []byte("return redis.call('GET', KEYS[1]) .. ARGV[1]"), 0o600))
	c.Must(t, "SET", "greeting", "hello")
	c.Must(t, "RPUSH", "queue", "a", "b", "c")
	c.Must(t, "HSET", "user", "name", "ada")

	// Each mode must print the wanted line. Some then go on for ever, so they are stopped there.
	for _, mode := range []struct{ name, args, input, want string }{
		{"command", "--no-raw LRANGE queue 0 -1", "", `3) "c"`},
		{"resp3", "-3 --no-raw HGETALL user", "", `1# "name" => "ada"`},
		{"json", "--json HGETALL user", "", `{"name":"ada"}`},
		{"csv", "--csv LRANGE queue 0 -1", "", `"a","b","c"`},
		{"repeat", "-n 2 -r 3 INCR n", "", "3"},
		{"stdin", "-x APPEND piped", "12345", "5"},
		{"lines", "", "MULTI\nECHO inside\nEXEC\n", "inside"},
		{"pipe", "--pipe", strings.Repeat("INCR mass\r\n", 10000), "errors: 0, replies: 10000"},
		{"eval", "--eval " + script + " greeting , !", "", "hello!"},
		{"scan", "--scan --pattern gr*", "", "greeting"},
		{"bigkeys", "--bigkeys", "", `"queue" has 3 items`},
		{"memkeys", "--memkeys", "", `Biggest   hash found "user"`},
		{"keystats", "--keystats", "", `list       "queue"`},
		{"stat", "--stat -i 0.01", "", "connections"},
		{"latency", "--latency --csv -i 0.1", "", ","},
		{"help", "HELP GET", "", "GET"},
		{"subscribe", "SUBSCRIBE news", "", "news"},
		{"monitor", "MONITOR", "", "OK"},
		{"replica", "--replica", "", "Logging commands from master"},
	} {
		t.Run(mode.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			cmd := exec.CommandContext(ctx, cli, append([]string{"-p", s.Port}, strings.Fields(mode.args)...)...)
			out := of(cmd.StdoutPipe()).must(t)
			cmd.Stdin, cmd.Stderr = strings.NewReader(mode.input), cmd.Stdout
			require.NoError(t, cmd.Start())
			defer func() { cancel(); _ = cmd.Wait() }()
			var printed []string
			for lines := bufio.NewScanner(out); lines.Scan(); printed = append(printed, lines.Text()) {
				if strings.Contains(lines.Text(), mode.want) {
					return
				}
			}
			t.Errorf("no %q in:\n%s", mode.want, strings.Join(printed, "\n"))
		})
	}
	t.Run("rdb", func(t *testing.T) {
		run(t, s, cli, "-p", s.Port, "--rdb", rdb)
		of(process.Redis(t, "--dir", dir).Dial(t).Must(t, "GET", "greeting").Text, nil).is(t, "hello")
	})
}

// testRedisBenchmark runs the default tests. The tool stops at the first error reply.
func testRedisBenchmark(t *testing.T, s *process.Server) {
	for _, flags := range []string{"-P 1", "-P 16 -r 1000 -3"} {
		args := append([]string{"-p", s.Port, "-n", "1600", "--csv"}, strings.Fields(flags)...)
		out := run(t, s, process.RedisTool(t, "redis-benchmark"), args...)
		if strings.Contains(out, "WARNING") || !strings.Contains(out, `"XADD"`) {
			t.Errorf("redis-benchmark %s:\n%s", flags, out)
		}
	}
}
