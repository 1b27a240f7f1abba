//go:build linux

package main

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	understudy "github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestSweepTimesEveryCommand(t *testing.T) {
	timed, skipped := map[string]bool{}, []string(nil)
	for _, g := range readGroups(commandsFile) {
		skipped = append(skipped, g.skipped...)
		for _, line := range g.lines {
			for command := range strings.SplitSeq(strings.ToLower(line), " ; ") {
				words := append(strings.Fields(command), "")
				timed[words[0]], timed[words[0]+"|"+words[1]] = true, true
			}
		}
	}
	var check func(rows []wire.Value)
	check = func(rows []wire.Value) {
		for _, row := range rows {
			name, flags, subcommands := strings.ToLower(row.Elems[0].Text), row.Elems[2].Strings(), row.Elems[9].Elems
			excused := slices.ContainsFunc(skipped, func(pattern string) bool {
				matched, _ := path.Match(pattern, name)
				return matched
			})
			if check(subcommands); len(subcommands) == 0 && !timed[name] && !excused && !slices.Contains(flags, "admin") {
				t.Errorf("commands.txt has no line for %s", name)
			}
		}
	}
	check(wire.Dial(t, understudy.Run(t).Addr()).Must(t, "COMMAND").Elems)
}

// A line that drained or swelled its data would time something else, and spoil the lines after it.
func TestSweepLinesRunAndKeepTheirData(t *testing.T) {
	const size = 10
	s := understudy.Run(t)
	observer, c := wire.Dial(t, s.Addr()), &client{ReadWriteCloser: wire.Dial(t, s.Addr()).Conn}
	counters := map[string]string{"list": "LLEN", "set": "SCARD", "hash": "HLEN", "zset": "ZCARD", "stream": "XLEN", "array": "ARCOUNT"}
	lengths := func() map[string]int64 {
		all := map[string]int64{}
		for _, key := range observer.Must(t, "KEYS", "*").Strings() {
			if counter := counters[observer.Must(t, "TYPE", key).Text]; counter != "" && !strings.HasPrefix(key, "tmp") {
				all[key] = int64(observer.Must(t, counter, key).Int())
			}
		}
		return all
	}
	buf := make([]byte, 1<<16)
	for _, g := range readGroups(commandsFile) {
		w, err := g.load(size, []*client{c}, observer)
		if err != nil {
			t.Fatalf("%s: %v", g.name, err)
		}
		before := lengths()
		for _, line := range g.lines {
			cycle := w.cycle(expand(line, size), 3, 1)
			if err := c.exchange(cycle.batches[0], cycle.commands, buf); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			if after := lengths(); !maps.Equal(before, after) {
				t.Fatalf("%s changes the lengths from %v to %v", line, before, after)
			}
		}
	}
}

func TestExpand(t *testing.T) {
	got := strings.Fields(expand("ZADD z <$n/5 # m#> $n*3 {rand:$n} $ >", 10))
	if want := strings.Fields("ZADD z 0 m0 1 m1 30 {rand:10} $ >"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
