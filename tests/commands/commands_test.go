package commands

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var record = flag.Bool("record", false, "rewrite the recording from real Redis")

const recording = "testdata/redis-8.8.tsv"

var columns = []string{"since", "group", "arity", "flags", "key range", "categories", "tips", "key specs", "doc flags", "arguments"}

func TestRowsMatchRedis(t *testing.T) {
	want := recorded(t)
	got := describeAll(t, wire.Dial(t, server.Run(t).Addr()))
	for _, name := range slices.Sorted(maps.Keys(want)) {
		for i := range got[name] {
			documentation := slices.Contains([]string{"since", "doc flags", "arguments"}, columns[i])
			if documentation && strings.Contains(want[name][slices.Index(columns, "flags")], "module") {
				continue // many of the modules' commands have none in Redis
			}
			if got[name][i] != want[name][i] {
				t.Errorf("%s has %s\n\t%s, but Redis has\n\t%s", name, columns[i], got[name][i], want[name][i])
			}
		}
	}
	for name := range got {
		if parent, _, _ := strings.Cut(name, "|"); want[name] == nil && parent != "test" {
			t.Errorf("%s is not a command of Redis", name)
		}
	}
}

func TestEveryCommandIsServed(t *testing.T) {
	missing := recorded(t)
	for _, name := range wire.Dial(t, server.Run(t).Addr()).Must(t, "COMMAND", "LIST").Strings() {
		delete(missing, name)
	}
	if len(missing) > 0 {
		t.Errorf("Redis also has %v", slices.Sorted(maps.Keys(missing)))
	}
}

func recorded(t *testing.T) map[string][]string {
	if *record {
		var text strings.Builder
		rows := describeAll(t, process.Redis(t, process.LoadModules(t, "json", "bloom", "timeseries", "search")...).Dial(t))
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			fmt.Fprintf(&text, "%s\t%s\n", name, strings.Join(rows[name], "\t"))
		}
		if err := os.WriteFile(recording, []byte(text.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(recording)
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		rows[fields[0]] = fields[1:]
	}
	return rows
}

// describeAll gives the columns of each command and subcommand.
func describeAll(t *testing.T, conn *wire.Conn) map[string][]string {
	conn.Must(t, "HELLO", "3")
	rows := map[string][]string{}
	var add func(infos, docs wire.Value)
	add = func(infos, docs wire.Value) {
		for _, info := range infos.Elems {
			f, doc := info.Elems, docs.Get(info.Elems[0].Text)
			rows[f[0].Text] = []string{
				doc.Get("since").Text, doc.Get("group").Text, f[1].Text, spell(f[2]), f[3].Text + " " + f[4].Text + " " + f[5].Text,
				spell(f[6]), spell(f[7]), spell(f[8]), spell(doc.Get("doc_flags")), spell(doc.Get("arguments")),
			}
			if f[0].Text != "_FT.DEBUG" { // which we refuse whole
				add(f[9], doc.Get("subcommands"))
			}
		}
	}
	add(conn.Must(t, "COMMAND"), conn.Must(t, "COMMAND", "DOCS"))
	return rows
}

// spell writes a reply compactly, with only the values of its maps. It leaves out prose; the
// versions of options, of which we date more than Redis does; and which spec a pattern feeds.
func spell(v wire.Value) string {
	if !v.Kind.IsAggregate() {
		return v.Text
	}
	var parts []string
	for i, elem := range v.Elems {
		if v.Kind == wire.Map {
			name := v.Elems[i&^1].Text
			if i%2 == 0 || slices.Contains([]string{"notes", "summary", "since", "deprecated_since"}, name) ||
				name == "key_spec_index" && v.Get("type").Text == "pattern" || name == "display_text" && elem.Text == v.Get("name").Text {
				continue
			}
		}
		parts = append(parts, spell(elem))
	}
	return "(" + strings.Join(parts, " ") + ")"
}
