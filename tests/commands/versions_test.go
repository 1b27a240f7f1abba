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

// TestOlderReleasesLackTheSame compares what each release lacks of 8.8's commands and
// parameters. The transcripts named versions-* have the options and the errors.
func TestOlderReleasesLackTheSame(t *testing.T) {
	latest := wire.Dial(t, server.Run(t, server.Config("modules", "none")).Addr())
	parameters := slices.Collect(maps.Keys(settings(t, latest)))
	unserved := lacking(t, latest, "8.8", parameters) // the modules' commands
	for _, version := range []string{"6.2", "7.0", "7.2", "7.4", "8.0"} {
		t.Run(version, func(t *testing.T) {
			path := "testdata/lacking-in-" + version + ".txt"
			if *record {
				text := strings.Join(lacking(t, process.Release(t, version).Dial(t), version, parameters), "\n")
				if err := os.WriteFile(path, []byte(text+"\n"), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			conn := wire.Dial(t, server.Run(t, server.Config("redis-version", version)).Addr())
			got, want := lacking(t, conn, version, parameters), strings.Fields(string(text))
			for _, name := range slices.Concat(got, want) {
				if here, there := slices.Contains(got, name), slices.Contains(want, name); here != there && !slices.Contains(unserved, name) {
					t.Errorf("%s is lacking here: %v, and in Redis: %v", name, here, there)
				}
			}
			if said := conn.Must(t, "HELLO").Get("version").Text; said != version+".0" {
				t.Errorf("HELLO says %s", said)
			}
			if info := conn.Must(t, "INFO", "server").Text; !strings.Contains(info, "\nredis_version:"+version+".0\r") {
				t.Errorf("INFO says %s", info)
			}
		})
	}
}

func settings(t *testing.T, conn *wire.Conn) map[string]string {
	all := map[string]string{}
	for pair := range slices.Chunk(conn.Must(t, "CONFIG", "GET", "*").Strings(), 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

func lacking(t *testing.T, conn *wire.Conn, version string, parameters []string) (names []string) {
	text, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		name, _, _ := strings.Cut(line, "\t")
		// COMMAND in 6.2 tells neither of subcommands nor of QUIT.
		if unlisted := strings.Contains(name, "|") || name == "quit"; unlisted && version == "6.2" {
			continue
		}
		if conn.Must(t, "COMMAND", "INFO", name).Elems[0].Kind != wire.Array {
			names = append(names, name)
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
