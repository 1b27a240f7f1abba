package command

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md from the table")

func TestCommandsPageIsCurrent(t *testing.T) {
	const path = "../../../docs/commands.md"
	want := commandsPage(t)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("docs/commands.md is out of date: run go test ./server/internal/command -run CommandsPage -update")
	}
}

const commandsPreface = "# Commands\n\n" +
	"<!-- Generated from the command table by: go test ./server/internal/command -run CommandsPage -update -->\n\n" +
	"Understudy has every command of Redis 8.8, and `TEST`. *Since* is the Redis release that added a command, or for a\n" +
	"[module](modules.md)'s command the module's own. `HELP` subcommands are not listed.\n\n"

// A section of the page holds the commands of one group.
type section struct{ group, title string }

var sections = []section{
	{"test", "Test controls"}, {"generic", "Keys"}, {"string", "Strings"}, {"bitmap", "Bitmaps"}, {"hyperloglog", "HyperLogLogs"},
	{"list", "Lists"}, {"set", "Sets"}, {"hash", "Hashes"}, {"sorted-set", "Sorted sets"}, {"geo", "Geo"}, {"stream", "Streams"},
	{"array", "Arrays"}, {"pubsub", "Publish and subscribe"}, {"transactions", "Transactions"}, {"scripting", "Scripts and functions"},
	{"connection", "Connections"}, {"server", "Server"}, {"cluster", "Cluster"}, {"sentinel", "Sentinel"},
	{"module", "JSON"}, {"search", "Search"}, {"suggestion", "Suggestions"}, {"vectorset", "Vector sets"}, {"timeseries", "Time series"},
	{"bloom", "Bloom filters"}, {"cuckoo", "Cuckoo filters"}, {"cms", "Count-min sketches"}, {"topk", "Top-K"}, {"tdigest", "T-digests"},
}

func commandsPage(t *testing.T) string {
	rows := map[string]string{}
	for _, cmd := range slices.SortedFunc(slices.Values(Table().All), func(a, b *engine.Command) int {
		return cmp.Compare(a.FullName, b.FullName)
	}) {
		if cmd.Run != nil && !strings.HasSuffix(cmd.FullName, "|help") {
			rows[cmd.Group] += commandRow(t, cmd)
		}
	}
	var links, tables []string
	for _, s := range sections {
		links = append(links, fmt.Sprintf("[%s](#%s)", s.title, strings.ReplaceAll(strings.ToLower(s.title), " ", "-")))
		tables = append(tables, fmt.Sprintf("\n## %s\n\n| Command | Since | What it does |\n|---|---|---|\n%s", s.title, rows[s.group]))
		delete(rows, s.group)
	}
	for group := range rows {
		t.Errorf("the group %s has no section", group)
	}
	return commandsPreface + strings.Join(links, " ·\n") + "\n" + strings.Join(tables, "")
}

func commandRow(t *testing.T, cmd *engine.Command) string {
	args, err := spec.ParseSyntax(cmd.Syntax)
	if err != nil {
		t.Fatal(err)
	}
	usage := strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(cmd.FullName, "|", " ")) + " " + choicesOnce(spec.Usage(args)))
	since := strings.TrimSuffix(cmd.Since.String(), ".0")
	if cmd.Flags&engine.Own != 0 {
		since = "ours"
	} else if cmd.Since == 0 {
		since = "-"
	}
	cell := strings.NewReplacer("|", `\|`).Replace
	return fmt.Sprintf("| `%s` | %s | %s |\n", cell(usage), since, cell(cmd.Summary))
}

// choicesOnce shortens "<A | B> [<A | B> ...]" to "<A | B> ...".
func choicesOnce(usage string) string {
	for at := 0; at < len(usage); at++ {
		if !strings.HasPrefix(usage[at:], "> [<") {
			continue
		}
		before, after := usage[:at+1], usage[at+len("> ["):]
		if choices, rest, found := strings.Cut(after, " ...]"); found && strings.HasSuffix(before, choices) {
			usage = before + " ..." + rest
		}
	}
	return usage
}
