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

func TestRowsAreComplete(t *testing.T) {
	for _, cmd := range Table().All {
		if _, err := spec.ParseSyntax(cmd.Syntax); err != nil {
			t.Errorf("%s: %v", cmd.FullName, err)
		}
		if cmd.Summary == "" || cmd.Group == "" || cmd.Arity == 0 {
			t.Errorf("%s lacks a summary, a group or an arity", cmd.FullName)
		}
		if cmd.Run == nil && (cmd.Subcommands == nil || cmd.Accepts(1)) {
			t.Errorf("%s has no handler", cmd.FullName)
		}
		if Table().Find(cmd.FullName) != cmd {
			t.Errorf("%s is declared twice", cmd.FullName)
		}
	}
}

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
	"Every command that Understudy knows. *Since* is the Redis release that added it, or for a [module](modules.md)'s command\n" +
	"the module's own. `COMMAND INFO` gives flags, key positions and ACL categories as Redis 8.8 does, less\n" +
	"the prose `notes` of key specs. `COMMAND DOCS` has summaries of our own, and no `complexity`, `history` or details of deprecation.\n\n" +
	"This page is generated from the command table by `go test ./server/internal/command -run CommandsPage -update`.\n"

func commandsPage(t *testing.T) string {
	rows := slices.SortedFunc(slices.Values(Table().All), func(a, b *engine.Command) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.FullName, b.FullName))
	})
	page, group := []byte(commandsPreface), ""
	for _, cmd := range rows {
		if cmd.Run == nil {
			continue
		}
		if cmd.Group != group {
			group = cmd.Group
			page = fmt.Appendf(page, "\n## %s\n\n| Command | Since | What it does |\n|---|---|---|\n", group)
		}
		args, err := spec.ParseSyntax(cmd.Syntax)
		if err != nil {
			t.Fatal(err)
		}
		usage := strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(cmd.FullName, "|", " ")) + " " + spec.Usage(args))
		since := strings.TrimSuffix(cmd.Since.String(), ".0")
		if cmd.Flags&engine.Own != 0 {
			since = "ours"
		}
		cell := strings.NewReplacer("|", `\|`).Replace
		page = fmt.Appendf(page, "| `%s` | %s | %s |\n", cell(usage), since, cell(cmd.Summary))
	}
	return string(page)
}
