package differential

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// TestOlderReleases fuzzes --redis-version against each release that tests/older-peers has installed.
func TestOlderReleases(t *testing.T) {
	process.ReleaseServer(t, "6.2")
	ours := process.Build(t)
	// Older releases say little or nothing of their grammar.
	table := readTable(t, startServer(t, ours, nil).conns[control], process.Redis(t).Dial(t), nil)
	for _, series := range []string{"6.2", "7.0", "7.2", "7.4", "8.0", "8.6"} {
		t.Run(series, func(t *testing.T) {
			r := release(process.Release(t, series).Dial(t).Must(t, "HELLO").Get("version").Text)
			has := slices.DeleteFunc(slices.Clone(table), func(c *command) bool { return r.before(c.since) })
			f := newFuzzerOf(t, startRelease(t, ours, nil, r), startRelease(t, process.ReleaseServer(t, series), nil, r), has)
			f.runFor(commandsOr(10_000))
			f.reportForgiven()
		})
	}
}

// A release is an older Redis, such as "7.2.11", or empty for the latest.
type release string

// before reports whether r is older than a version. No part of one has more than two digits.
func (r release) before(version string) bool {
	order := func(version string) (n int) {
		for _, part := range strings.Split(version+".0.0", ".")[:3] {
			digits, _ := strconv.Atoi(part)
			n = 100*n + digits
		}
		return n
	}
	return r != "" && version != "" && order(string(r)) < order(version)
}

func (r release) flags(binary string) (flags []string) {
	isRedis := strings.HasSuffix(binary, "-server")
	if r != "" && !isRedis {
		flags = []string{"--redis-version", string(r)}
	}
	if isRedis && r.before("7.0") {
		return flags
	}
	return append(flags, "--enable-debug-command", "local")
}

// eventClasses leaves out an older release's misses, which follow how often it looks a key up.
func (r release) eventClasses() string {
	switch {
	case r == "":
		return "EAnmoc"
	case r.before("7.0"):
		return "EA"
	case r.before("8.2"):
		return "EAn"
	}
	return "EAnoc"
}

func (r release) thresholds() [][3]string {
	return slices.DeleteFunc(slices.Clone(thresholds), func(t [3]string) bool { return r.before("7.2") && strings.HasPrefix(t[0], "set-max-listpack") })
}

// keepsOrder reports whether a command gives a small collection in the order that it was built.
func (r release) keepsOrder(name string) bool {
	return !r.before("7.2") || name != "smembers" && name != "sscan"
}

var particulars = regexp.MustCompile(`'[^']*'|\b[0-9a-f]{40}\b|f_\w+|-?\d+`)

// countForgiven counts what forgives has let pass in two runs that agree.
func (f *fuzzer) countForgiven(ours, redis run) {
	for i, o := range ours.seen {
		got, want := []wire.Value{o.reply}, []wire.Value{redis.seen[i].reply}
		if o.conn == listener {
			got, want = heard(o.version.normal(o, got[0])), heard(o.version.normal(o, want[0]))
		}
		for j, a := range got {
			if b := want[j]; a.Text != b.Text && o.version.forgives(o.name, a, b) {
				f.forgiven[particulars.ReplaceAllString(fmt.Sprintf("%s: %.150s | %.150s", o.name, a.Text, b.Text), "_")]++
			}
		}
	}
}

func (f *fuzzer) reportForgiven() {
	var b strings.Builder
	total := 0
	for _, pair := range slices.Sorted(maps.Keys(f.forgiven)) {
		total += f.forgiven[pair]
		fmt.Fprintf(&b, "%6d %s\n", f.forgiven[pair], pair)
	}
	f.t.Logf("forgiven, ours and then Redis's:\n%s%d of %d replies were forgiven", &b, total, f.compared)
}
