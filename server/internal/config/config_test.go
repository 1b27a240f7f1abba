package config

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// values returns every parameter as CONFIG GET would give it.
func values(c *Config) map[string]string {
	all := make(map[string]string)
	for _, p := range parameters().all().rows {
		all[p.name] = p.get(c)
	}
	return all
}

func TestDefaults(t *testing.T) {
	c := Default()
	if !c.PortAuto || c.Persistent() || c.Standalone || c.Databases != 16 || c.MaxmemoryPolicy != NoEviction {
		t.Errorf("embedded defaults: %+v", c)
	}
	c = (Table{}).Standalone()
	if c.PortAuto || c.Port != 6379 || !c.Persistent() || len(c.Save) != 3 || !c.ProtectedMode ||
		!slices.Equal(c.Bind, []string{"127.0.0.1", "-::1"}) {
		t.Errorf("standalone defaults: %+v", c)
	}
}

func TestEachParameterIsDeclaredOnceAndAcceptsItsDefault(t *testing.T) {
	seen := make(map[string]bool)
	for _, p := range parameters().all().rows {
		if seen[p.name] || p.alias != "" && seen[p.alias] {
			t.Errorf("%s is declared twice", p.name)
		}
		seen[p.name], seen[p.alias] = true, true
		if p.initial != "" {
			if err := p.assign(Default(), p.initial); err != nil {
				t.Errorf("%s refuses its default: %v", p.name, err)
			}
		}
		c := (Table{}).Standalone()
		before := p.get(c)
		if err := p.assign(c, before); err != nil || p.get(c) != before {
			t.Errorf("setting %s to its own value %q gives %q, %v", p.name, before, p.get(c), err)
		}
	}
}

func TestWithLeavesTheOriginalAlone(t *testing.T) {
	c, err := Default().With([]Setting{{"lookahead", "3"}, {"save", "1 2"}}, true)
	if err != nil {
		t.Fatal(err)
	}
	next, err := c.With([]Setting{{"LOOKAHEAD", "4"}, {"save", "3 4"}, {"slave-priority", "7"}}, true)
	if err != nil {
		t.Fatal(err)
	}
	if got := values(next); got["lookahead"] != "4" || got["save"] != "3 4" || next.ReplicaPriority != 7 {
		t.Errorf("the copy has %v", got)
	}
	if got := values(c); got["lookahead"] != "3" || got["save"] != "1 2" || c.ReplicaPriority != 100 {
		t.Errorf("the original has %v", got)
	}
}

func TestAHugeListIsRefused(t *testing.T) {
	huge := Setting{"latency-tracking-info-percentiles", strings.Repeat("1 ", maxListSize) + "1"}
	if _, err := Default().With([]Setting{huge}, true); err == nil || !strings.Contains(err.Error(), "64 KB") {
		t.Errorf("got %v", err)
	}
}

func TestProtectedSettings(t *testing.T) {
	for _, test := range []struct {
		access         Access
		local, allowed bool
	}{{AccessNo, true, false}, {AccessLocal, false, false}, {AccessLocal, true, true}, {AccessYes, false, true}} {
		c := Default()
		c.EnableProtectedConfigs = test.access
		for _, s := range []Setting{{"dir", t.TempDir()}, {"dbfilename", "x.rdb"}} {
			if _, err := c.With([]Setting{s}, test.local); (err == nil) != test.allowed {
				t.Errorf("%+v, %s: %v", test, s.Name, err)
			}
		}
	}
}

func TestOurParametersAreReadableOnlyByName(t *testing.T) {
	c := Default()
	names := slices.Collect(Default().Names())
	for name, value := range map[string]string{
		"seed": "42", "shuffle": "yes", "redis-version": "7.2", "enable-test-command": "yes", "lua-memory-limit": "2000000",
	} {
		if err := c.Apply(name, value); err != nil {
			t.Fatal(err)
		}
		if got, _ := c.Get(name); got != value || slices.Contains(names, name) {
			t.Errorf("%s is %q; listed: %v", name, got, slices.Contains(names, name))
		}
	}
	if !c.SeedGiven || c.Seed != 42 || c.RedisVersion != 7_02_00 {
		t.Errorf("got %+v", c)
	}
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	for _, line := range []string{"loadmodule x.so", "sentinel", "databases 2000000"} {
		words := strings.Fields(line)
		if err := Default().Apply(words[0], words[1:]...); err == nil || !strings.Contains(err.Error(), "not supported") {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestWhatIsLackingGetsOneWarning(t *testing.T) {
	for _, line := range []string{
		"syslog-enabled yes", "supervised upstart", "oom-score-adj yes", "socket-mark-id 1", "cluster-slot-stats-enabled cpu",
		"locale-collate en_US.UTF-8", "key-load-delay 5", "import-mode yes", "shutdown-on-sigterm save safe", "maxmemory-samples 100",
	} {
		if got := load(t, line+"\n"+line, "-").Warning(); strings.Count(got, "'"+line+"'") != 1 {
			t.Errorf("%s: the warning is %q", line, got)
		}
	}
	quiet := "syslog-enabled yes\nsyslog-enabled no\nmptcp yes\nmptcp no\nsupervised upstart\nsupervised no\nlocale-collate C\nio-threads 4\nprimaryauth secret"
	if got := load(t, quiet, "-").Warning(); got != "" {
		t.Errorf("the warning is %q", got)
	}
	for _, s := range []Setting{{"oom-score-adj", "yes"}, {"locale-collate", "en_US.UTF-8"}, {"import-mode", "no"}, {"primaryauth", "x"}} {
		if _, err := Default().With([]Setting{s}, true); err == nil {
			t.Errorf("CONFIG SET takes %v", s)
		}
	}
}

func TestTheManualListsWhatHasNoEffect(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range parameters().all().rows {
		if p.traits&inert != 0 && !strings.Contains(string(manual), "`"+p.name+"`") {
			t.Errorf("%s is missing", p.name)
		}
	}
}

func TestStoredParametersNeedNoDefaultSet(t *testing.T) {
	for _, p := range storedParameters() {
		if p.traits&inert == 0 {
			t.Errorf("%s belongs with the effective parameters, whose defaults are set", p.name)
		}
	}
}

func TestPersistent(t *testing.T) {
	for _, s := range []Setting{{"dir", t.TempDir()}, {"dbfilename", "x.rdb"}, {"save", "1 1"}, {"appendonly", "yes"}} {
		if c := Default(); c.Apply(s.Name, s.Value) != nil || !c.Persistent() {
			t.Errorf("%s does not make a server persistent", s.Name)
		}
	}
}

func TestLongDurationsDoNotWrap(t *testing.T) {
	if got := Millis(math.MaxInt64).Duration(); got != math.MaxInt64 {
		t.Errorf("got %v", got)
	}
	if got := Seconds(90).Duration(); got != 90*time.Second {
		t.Errorf("got %v", got)
	}
}

func BenchmarkDefault(b *testing.B) {
	for b.Loop() {
		Default()
	}
}
