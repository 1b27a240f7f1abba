package logging

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestLinesAndLevels(t *testing.T) {
	var out strings.Builder
	l := New(&out, Notice)
	l.Verbosef("dropped")
	l.Noticef("port %d", 7)
	l.SetLevel(Debug)
	l.SetRole(Replica)
	l.Logf(Debug, "a")
	l.Warningf("b")
	l.SetLevel(Nothing)
	l.Warningf("dropped")
	(*Logger)(nil).Warningf("dropped")
	const stamp = ` \d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d\.\d{3} `
	want := `^\d+:M` + stamp + `\* port 7\n\d+:S` + stamp + `\. a\n\d+:S` + stamp + `# b\n$`
	if !regexp.MustCompile(want).MatchString(out.String()) {
		t.Errorf("got %q", out.String())
	}
}

func TestTextCannotForgeALine(t *testing.T) {
	var out strings.Builder
	New(&out, Notice).Noticef("%s", "é\r\n1:M \x1b[2J\u2028\xff")
	if want := ` * é\r\n1:M \x1b[2J\u2028\xff` + "\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q", out.String())
	}
}

func TestFileSurvivesRotation(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	l, err := Open(path, Notice)
	if err != nil {
		t.Fatal(err)
	}
	l.Noticef("old")
	if err := os.Rename(path, path+".1"); err != nil {
		t.Fatal(err)
	}
	l.Noticef("new")
	if got, _ := os.ReadFile(path); strings.Count(string(got), "\n") != 1 || !strings.HasSuffix(string(got), "new\n") {
		t.Errorf("got %q", got)
	}
	if _, err := Open(filepath.Join(path, "x"), Notice); err == nil {
		t.Error("opened a log beneath a file")
	}
}
