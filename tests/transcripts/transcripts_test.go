package transcripts

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "rewrite the replies in the chosen transcripts from real Redis")

// mostDifferences is how many are shown for one run: later ones tend to follow from earlier.
const mostDifferences = 15

func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts found: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			tr, err := parse(string(text))
			if err != nil {
				t.Fatalf("%s:%v", path, err)
			}
			if *record {
				tr.record(t, path)
			} else {
				tr.replay(t, path)
			}
		})
	}
}

// record rewrites the file from real Redis, and checks that Redis agrees with the result.
func (tr *transcript) record(t *testing.T, path string) {
	for i, protocol := range tr.protocols {
		tr.play(t, startRedis, protocol, func(s *step, lines []string) {
			if i > 0 && s.marks.match(lines, s.replies[2]) {
				delete(s.replies, protocol)
			} else if i > 0 && len(lines) == 0 {
				s.replies[protocol] = []string{nothing}
			} else if !s.marks.match(lines, s.replies[protocol]) { // a near enough number stays
				s.replies[protocol] = lines
			}
		})
	}
	if err := os.WriteFile(path, []byte(tr.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	written, err := parse(tr.String())
	if err != nil {
		t.Fatalf("%s:%v", path, err)
	}
	for _, protocol := range tr.protocols {
		written.check(t, path, startRedis, protocol)
	}
	if t.Failed() {
		t.Log("Redis itself varies on these lines: mark them, or leave more time")
	}
}

// nothing stands for no lines at all, where RESP2 had some and RESP3 has none.
const nothing = "(nothing)"

func (tr *transcript) check(t *testing.T, path string, start starter, protocol int) {
	differences := 0
	tr.play(t, start, protocol, func(s *step, got []string) {
		want := s.expected(protocol)
		if len(want) == 1 && want[0] == nothing {
			want = nil
		}
		if s.marks.match(got, want) {
			return
		}
		if differences++; differences <= mostDifferences {
			t.Errorf("%s:%d (RESP%d): %.300s\n got: %s\nwant: %s", path, s.line, protocol, s.source,
				strings.Join(got, "\n      "), strings.Join(want, "\n      "))
		}
	})
	if differences > mostDifferences {
		t.Errorf("%s (RESP%d): %d more differences", path, protocol, differences-mostDifferences)
	}
}
