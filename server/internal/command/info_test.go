package command

import (
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// figure finds a field of INFO, CLIENT INFO or MEMORY STATS.
func figure(t *testing.T, reply, name string) float64 {
	t.Helper()
	match := regexp.MustCompile(`\s` + regexp.QuoteMeta(name) + `(?:[:=]|\r\n(?::|\$\d+\r\n))([-\d.e+]+)`).FindStringSubmatch(reply)
	if match == nil {
		t.Fatalf("%s is not in %.300q", name, reply)
	}
	n, _ := strconv.ParseFloat(match[1], 64)
	return n
}

func asker(e *engine.Engine) func(string) string {
	cl := e.Connect(stillPeer{local: true}, 0)
	return func(requests string) string {
		replies, _ := converse(cl, requests)
		return replies
	}
}

func TestMemoryStatsAgreesWithInfo(t *testing.T) {
	e := startBare(t)
	ask := asker(e)
	converse(e.Connect(stillPeer{local: true}, 0), "PSYNC ? -1")
	ask("SET k " + strings.Repeat("x", 50_000))
	both := ask("MULTI\nMEMORY STATS\nINFO\nEXEC")
	for stat, field := range map[string]string{
		"replication.backlog": "mem_replication_backlog", "dataset.bytes": "used_memory_dataset", "overhead.total": "used_memory_overhead",
		"allocator.allocated": "allocator_allocated", "allocator.resident": "allocator_resident",
		"fragmentation.bytes": "mem_fragmentation_bytes", "allocator-rss.bytes": "allocator_rss_bytes",
	} {
		if a, b := figure(t, both, stat), figure(t, both, field); a != b || a == 0 {
			t.Errorf("%s is %v, and %s is %v", stat, a, field, b)
		}
	}
	if a, b := figure(t, both, "fragmentation"), figure(t, both, "mem_fragmentation_ratio"); a < b-0.01 || a > b+0.01 {
		t.Errorf("fragmentation is %v, and in INFO %v", a, b)
	}
	if n := figure(t, both, "mem_replication_backlog"); n < 50_000 {
		t.Errorf("the backlog takes %v bytes", n)
	}
}

func TestInfoTellsWhatHappened(t *testing.T) {
	cfg := config.Default()
	cfg.Supervised = config.SupervisedSystemd
	e := engine.New(Table(), cfg, nil)
	defer e.Close()
	ask := asker(e)
	ask("SETRANGE k 1000000 x")
	if lent := figure(t, ask("GET k\nCLIENT INFO")[1_000_000:], "omem-shared"); lent < 999_000 {
		t.Errorf("omem-shared is %v behind a lent reply", lent)
	}
	ask("FLUSHALL ASYNC")
	e.Do(func() { e.Stats.SentToReplicas, e.Stats.Sweeping = 1<<20, 7*time.Millisecond })
	info := ask("INFO\nCLIENT INFO")
	for name, want := range map[string]float64{"lazyfreed_objects": 0, "used_cpu_user_main_thread": 0, "fd": -1, "expire_cycle_cpu_milliseconds": 7} {
		if got := figure(t, info, name); got != want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	if peak := figure(t, info, "used_memory_peak"); peak < 1_000_000 {
		t.Errorf("the peak, which no INFO saw, is %v", peak)
	}
	if figure(t, info, "instantaneous_output_repl_kbps") == 0 {
		t.Error("the rate of replication is zero")
	}
	if !strings.Contains(info, "process_supervised:no") {
		t.Error("an embedded server says that it is supervised")
	}
}

func TestLazyFreeSettingsChooseUnlink(t *testing.T) {
	for setting, unlinked := range map[string]string{"expire": "EXPIRE GETEX", "server-del": "SET SPOP", "user-del": ""} {
		b := newCommandBench(t)
		b.do("CONFIG SET lazyfree-lazy-" + setting + " yes")
		for _, request := range []string{"EXPIRE k -1", "GETEX k PXAT 1", "SET k v PXAT 1", "GETDEL k", "SPOP s 5"} {
			want := "DEL "
			if words := strings.Fields(request); strings.Contains(unlinked, words[0]) {
				want = "UNLINK "
			}
			b.do("SET k v")
			b.do("SADD s a")
			b.checkEffects([][2]string{{request, want + strings.Fields(request)[1]}})
		}
	}
}

func TestConfigSetRefusesWhatWeWouldNotDo(t *testing.T) {
	ask := asker(startBare(t))
	for _, line := range []string{"propagation-error-behavior panic", "key-load-delay 50", "aof-disable-auto-gc yes"} {
		if reply := ask("CONFIG SET " + line); !strings.Contains(reply, "not supported") {
			t.Errorf("%s gave %q", line, reply)
		}
		// A file that has it still starts the server, which then takes the value that it has.
		name, value, _ := strings.Cut(line, " ")
		cfg := config.Default()
		if err := cfg.Apply(name, value); err != nil {
			t.Error(err)
		}
		if _, err := cfg.With([]config.Setting{{Name: name, Value: value}}, true); err != nil {
			t.Error(err)
		}
	}
}
