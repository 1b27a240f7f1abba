package commands

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// TestOlderReleasesLackTheSame compares what each release lacks of 8.8's commands, parameters and the fields
// of its reports. The transcripts named versions-* have the options, the errors and the other replies.
func TestOlderReleasesLackTheSame(t *testing.T) {
	latest := wire.Dial(t, server.Run(t, server.Config("modules", "none")).Addr())
	parameters := slices.Collect(maps.Keys(settings(t, latest)))
	fields := reportFields(t, latest)
	unserved := append(lacking(t, latest, "8.8", parameters, fields), "field:understudy_version", "field:go_version") // the modules' commands
	for _, version := range recordedReleases {
		t.Run(version, func(t *testing.T) {
			want := recordedLines(t, "lacking-in-", version, func(redis *wire.Conn) []string { return lacking(t, redis, version, parameters, fields) })
			conn := wire.Dial(t, server.Run(t, server.Config("redis-version", version)).Addr())
			got := lacking(t, conn, version, parameters, fields)
			for _, name := range slices.Concat(got, want) {
				if here, there := slices.Contains(got, name), slices.Contains(want, name); here != there && !slices.Contains(unserved, name) {
					t.Errorf("%s is lacking here: %v, and in Redis: %v", name, here, there)
				}
			}
		})
	}
}

// TestOlderReleasesHaveTheSameRows compares the seven elements that begin a row of COMMAND, which cluster clients route by.
// Only the rows that differ from 8.8's are recorded.
func TestOlderReleasesHaveTheSameRows(t *testing.T) {
	latest := briefRows(t, wire.Dial(t, server.Run(t, server.Config("modules", "none")).Addr()))
	changed := func(conn *wire.Conn) (lines []string) {
		for name, row := range briefRows(t, conn) {
			if latest[name] != "" && latest[name] != row {
				lines = append(lines, row)
			}
		}
		slices.Sort(lines)
		return lines
	}
	for _, version := range recordedReleases {
		t.Run(version, func(t *testing.T) {
			want := recordedLines(t, "rows-in-", version, changed)
			got := changed(wire.Dial(t, server.Run(t, server.Config("redis-version", version)).Addr()))
			for _, row := range slices.Concat(got, want) {
				if here, there := slices.Contains(got, row), slices.Contains(want, row); here != there {
					t.Errorf("%s is here: %v, and in Redis: %v", row, here, there)
				}
			}
		})
	}
}

func TestTheNamedReleaseIsReported(t *testing.T) {
	for _, c := range []struct {
		named, reported string
		module          int64 // the version of JSON, or 0 if there is none
		has, lacks      string
	}{
		{"6.2.14", "6.2.14", 0, "getdel", "lmpop"},
		{"7.2", "7.2.0", 0, "waitaof", "hexpire"},
		{"7.2.4", "7.2.4", 0, "waitaof", "hexpire"},
		{"8.2.1", "8.2.1", 80200, "xdelex", "delex"},
		{"8.4", "8.4.0", 80400, "delex", "hotkeys"},
		{"8.6", "8.6.0", 80600, "hotkeys", "increx"},
		{"8.8.1", "8.8.1", 80800, "increx", "nosuch"},
	} {
		conn := wire.Dial(t, server.Run(t, server.Config("redis-version", c.named)).Addr())
		hello, module := conn.Must(t, "HELLO", "3"), int64(0)
		for _, m := range hello.Get("modules").Elems {
			if m.Get("name").Text == "ReJSON" {
				module = m.Get("ver").Int()
			}
		}
		if hello.Get("version").Text != c.reported || module != c.module {
			t.Errorf("%s: HELLO says %v", c.named, hello)
		}
		if info := conn.Must(t, "INFO", "server"); info.Kind != wire.Verbatim || !strings.Contains(info.Text, "\nredis_version:"+c.reported+"\r") {
			t.Errorf("%s: INFO says %v", c.named, info)
		}
		if rows := conn.Must(t, "COMMAND", "INFO", c.has, c.lacks).Elems; rows[0].Kind != wire.Array || rows[1].Kind != wire.Null {
			t.Errorf("%s: COMMAND INFO says %v", c.named, rows)
		}
	}
}

// No older module was run for this, so it holds only that the request fails before the release whose notes announce it.
func TestAModulesLaterOptionsAreRefused(t *testing.T) {
	for _, c := range []struct{ lacks, has, request string }{
		{"8.6", "8.8", "JSON.SET j $ [1.5] FPHA FP16"},
		{"8.6", "8.8", "TS.RANGE t - + AGGREGATION min,max 10"},
		{"8.4", "8.6", "TS.RANGE t - + AGGREGATION countall 10"},
	} {
		for _, version := range []string{c.lacks, c.has} {
			conn := wire.Dial(t, server.Run(t, server.Config("redis-version", version)).Addr())
			conn.Must(t, "TS.ADD", "t", "1", "1")
			if reply, err := conn.Do(strings.Fields(c.request)...); err != nil || (reply.Kind == wire.Error) != (version == c.lacks) {
				t.Errorf("%s on %s: %v, %v", c.request, version, reply, err)
			}
		}
	}
}

// An AOF is written in 8.8's commands, so an older release must take from it what it would refuse a client.
func TestAnOlderReleaseLoadsAnAOF(t *testing.T) {
	dir := t.TempDir()
	run := func(version string, requests ...string) (last wire.Value) {
		s := server.Run(t, server.Config("redis-version", version), server.Config("dir", dir), server.Config("appendonly", "yes"))
		defer s.Close()
		conn := wire.Dial(t, s.Addr())
		for _, request := range requests {
			last = conn.Must(t, strings.Fields(request)...)
		}
		return last
	}
	run("8.8", "XADD x 1-1 f v", "XSETID x 2-1 ENTRIESADDED 5", "XGROUP CREATE x g 0")
	run("6.2", "XREADGROUP GROUP g c STREAMS x >", "XDEL x 1-1", "XCLAIM x g d 0 1-1")
	if got := run("6.2", "XPENDING x g").String(); got != `[1, "1-1", "1-1", [["d", "1"]]]` {
		t.Errorf("pending: %s", got)
	}
	if got := run("6.2", "XINFO STREAM x").Get("last-generated-id").Text; got != "2-1" {
		t.Errorf("last ID: %s", got)
	}
}

// Redis 6.2 queues a subcommand with too many arguments, and refuses it when it runs.
func TestABadSubcommandKeepsItsPasswordOutOfTheLog(t *testing.T) {
	conn := wire.Dial(t, server.Run(t, server.Config("redis-version", "6.2")).Addr())
	for _, request := range []string{"TEST LOG ON", "MULTI", "CONFIG SET requirepass hunter2 extra", "EXEC"} {
		conn.Must(t, strings.Fields(request)...)
	}
	if log := conn.Must(t, "TEST", "LOG").String(); strings.Contains(log, "hunter2") || !strings.Contains(log, "CONFIG") {
		t.Error(log)
	}
}

// recordedReleases are those that tests/older-peers installs.
var recordedReleases = []string{"6.2.6", "7.0.12", "7.2.11", "7.4.7", "8.0.2", "8.6.2"}

// recordedLines returns what ask has said of a real release, and with -record asks again.
func recordedLines(t *testing.T, prefix, version string, ask func(*wire.Conn) []string) []string {
	path := "testdata/" + prefix + version[:len("6.2")] + ".txt"
	if *record {
		if err := os.WriteFile(path, []byte(strings.Join(ask(process.Release(t, version).Dial(t)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func briefRows(t *testing.T, conn *wire.Conn) map[string]string {
	rows := map[string]string{}
	for all := conn.Must(t, "COMMAND").Elems; len(all) > 0; all = all[1:] {
		row := all[0].Elems
		if rows[row[0].Text] = spell(wire.Value{Kind: wire.Array, Elems: row[:7]}); len(row) > 9 {
			all = append(all, row[9].Elems...)
		}
	}
	return rows
}

// reportFields lists the sections and fields of INFO, and the fields of MEMORY STATS.
func reportFields(t *testing.T, conn *wire.Conn) (names []string) {
	for line := range strings.Lines(conn.Must(t, "INFO", "everything").Text) {
		name, _, _ := strings.Cut(strings.TrimSpace(line), ":")
		// These lines depend on what has been run.
		if name != "" && !strings.HasPrefix(name, "cmdstat_") && !strings.HasPrefix(name, "latency_percentiles_") {
			names = append(names, name)
		}
	}
	for pair := range slices.Chunk(conn.Must(t, "MEMORY", "STATS").Strings(), 2) {
		names = append(names, pair[0])
	}
	return names
}

func settings(t *testing.T, conn *wire.Conn) map[string]string {
	all := map[string]string{}
	for pair := range slices.Chunk(conn.Must(t, "CONFIG", "GET", "*").Strings(), 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

func lacking(t *testing.T, conn *wire.Conn, version string, parameters, fields []string) (names []string) {
	text, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		name, _, _ := strings.Cut(line, "\t")
		// COMMAND in 6.2 tells neither of subcommands nor of QUIT.
		if unlisted := strings.Contains(name, "|") || name == "quit"; unlisted && strings.HasPrefix(version, "6.2") {
			continue
		}
		if conn.Must(t, "COMMAND", "INFO", name).Elems[0].Kind != wire.Array {
			names = append(names, name)
		}
	}
	reported := reportFields(t, conn)
	for _, name := range fields {
		if !slices.Contains(reported, name) {
			names = append(names, "field:"+name)
		}
	}
	has := settings(t, conn)
	for _, name := range slices.Sorted(slices.Values(parameters)) {
		if _, ok := has[name]; !ok {
			names = append(names, "parameter:"+name)
		}
	}
	return names
}
