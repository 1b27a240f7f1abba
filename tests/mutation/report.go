package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
)

const harmlessFile = "tests/mutation/harmless.txt"

// goal is the percentage of the faults that change behaviour which the tests must catch.
const goal = 90

// What becomes of a fault.
const (
	caught   = "caught"
	survived = "SURVIVED"
	harmless = "harmless"
)

type report struct {
	mu      sync.Mutex
	out     io.Writer
	reasons map[string]string // why a fault changes no behaviour, by its name
	counts  map[string]int
}

// newReport reads harmlessFile: the names of faults, and under each run of them an indented reason.
func newReport(out io.Writer) (*report, error) {
	text, err := os.ReadFile(harmlessFile)
	r := &report{out: out, reasons: map[string]string{}, counts: map[string]int{}}
	var names []string
	for line := range strings.Lines(string(text)) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || line[0] == '#':
		case line[0] == '\t':
			for _, name := range names {
				r.reasons[name] = trimmed
			}
			names = nil
		default:
			names = append(names, trimmed)
		}
	}
	return r, err
}

func heading(fate string, f fault) string { return fmt.Sprintf("%-8s %s\n", fate, f.Name) }

func (r *report) add(f fault, v verdict) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fate, detail := survived, fmt.Sprintf("%d tests passed of the %d that reach it", v.passed, v.reaching)
	switch reason := r.reasons[f.Name]; {
	case v.catcher != nil:
		fate, detail = caught, fmt.Sprintf("%v %s", v.catcher, v.how)
		if reason != "" {
			detail += ", though it is listed as harmless"
		}
	case reason != "":
		fate, detail = harmless, reason
	}
	r.counts[fate]++
	_, _ = fmt.Fprintf(r.out, "%s\tline %d: %s\n", heading(fate, f), f.Line, detail)
}

func (r *report) finish() error {
	harmful := r.counts[caught] + r.counts[survived]
	_, err := fmt.Fprintf(r.out, "\n%d faults: %d caught, %d survived, %d harmless. Caught %.1f%% of those not listed as harmless.\n",
		harmful+r.counts[harmless], r.counts[caught], r.counts[survived], r.counts[harmless], 100*float64(r.counts[caught])/float64(max(harmful, 1)))
	if 100*r.counts[caught] < goal*harmful {
		return fmt.Errorf("under %d%%: write tests for the survivors, or say in %s why they change no behaviour", goal, harmlessFile)
	}
	return err
}
