package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/understudy-db/understudy/tests/mutation/planted"
)

// A test is a top-level test or one transcript, run in a process of its own.
type test struct {
	folder, name string
	limits       limits
	cost         time.Duration // in the clean pass
	reached      []byte        // by the fault's number
}

func (t *test) String() string { return t.folder + " " + t.name }

// limits stop a process. Load does not stretch processor time, so that limit can be the tight one.
type limits struct{ processor, wall time.Duration }

// cleanLimits set aside a test that is too slow to be worth running for each fault.
var cleanLimits = limits{processor: 15 * time.Second, wall: 2 * time.Minute}

type outcome struct {
	passed          bool
	stopped         bool // by a limit
	processor, wall time.Duration
	reached         []byte
}

// run runs a test with one fault turned on, or with none if id is 0.
func (p *plan) run(t *test, id int) (outcome, error) {
	dir, err := os.MkdirTemp(p.scratch(), "")
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	reached := filepath.Join(dir, "reached")
	if err := os.WriteFile(reached, make([]byte, len(p.Faults)+1), 0o666); err != nil {
		return outcome{}, err
	}
	cmd := exec.Command(p.binary(t.folder), "-test.failfast", "-test.run=^"+strings.ReplaceAll(regexp.QuoteMeta(t.name), "/", "$/^")+"$")
	cmd.Dir = t.folder
	cmd.Env = append(cmd.Environ(), "TMPDIR="+dir, "UNDERSTUDY_BINARY="+p.server(),
		fmt.Sprint(planted.FaultVariable, "=", id), planted.ReachedVariable+"="+reached)
	o, err := runLimited(cmd, t.limits)
	if err == nil && id == 0 {
		o.reached, err = os.ReadFile(reached)
	}
	return o, err
}

func (p *plan) tests() ([]*test, error) {
	var tests []*test
	for _, folder := range p.Folders {
		cmd := exec.Command(p.binary(folder), "-test.list=^(Test|Example|Fuzz)")
		cmd.Dir = folder
		out, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("listing the tests of %s: %w", folder, err)
		}
		for name := range strings.FieldsSeq(string(out)) {
			names := []string{name}
			if name == "TestTranscripts" {
				if names, err = filepath.Glob(folder + "/testdata/*.txt"); err != nil {
					return nil, err
				}
				for i, file := range names {
					names[i] = name + "/" + strings.TrimSuffix(filepath.Base(file), ".txt")
				}
			}
			for _, name := range names {
				tests = append(tests, &test{folder: folder, name: name, limits: cleanLimits})
			}
		}
	}
	return tests, nil
}

// cleanPass runs every test without a fault, and returns those that pass, cheapest first.
func (p *plan) cleanPass() ([]*test, error) {
	tests, err := p.tests()
	if err != nil {
		return nil, err
	}
	log.Printf("running %d tests without a fault", len(tests))
	err = inParallel(len(tests), func(i int) error {
		t := tests[i]
		o, err := p.run(t, 0)
		if err != nil {
			return err
		}
		if !o.passed {
			log.Printf("set aside, since it %s without a fault: %v", o.failure(), t)
			return nil
		}
		t.reached = o.reached
		t.cost = o.processor + o.wall/20 // waiting is cheap, and mostly tells of the machine's load
		t.limits = limits{processor: 2*time.Second + 4*o.processor, wall: 10*time.Second + 5*o.wall}
		if o.processor > 2*time.Second {
			log.Printf("%.1f s of processor time: %v", o.processor.Seconds(), t)
		}
		return nil
	})
	tests = slices.DeleteFunc(tests, func(t *test) bool { return t.reached == nil })
	slices.SortFunc(tests, func(a, b *test) int { return cmp.Compare(a.cost, b.cost) })
	return tests, err
}

func (o outcome) failure() string {
	if o.stopped {
		return "runs too long"
	}
	return "fails"
}

// reaching returns the tests in which a fault changes a value, likeliest for their cost first.
func (p *plan) reaching(id int, tests []*test) []*test {
	file, _, _ := strings.Cut(p.Faults[id-1].Name, ":")
	weight := func(t *test) time.Duration {
		if t.folder == path.Dir(file) {
			return t.cost / 10
		}
		return t.cost
	}
	tests = slices.DeleteFunc(slices.Clone(tests), func(t *test) bool { return t.reached[id] == 0 })
	slices.SortStableFunc(tests, func(a, b *test) int { return cmp.Compare(weight(a), weight(b)) })
	return tests
}

// A verdict is what became of one fault.
type verdict struct {
	catcher          *test // nil if it survived
	how              string
	passed, reaching int // counts of tests
}

// try runs tests against a fault until one catches it: it fails, passes without the fault, and fails again.
func try(run func(*test, int) (outcome, error), id int, tests []*test) (verdict, error) {
	v := verdict{reaching: len(tests)}
	var spent time.Duration
next:
	for _, t := range tests {
		if spent > *patience {
			break
		}
		spent += t.cost
		var o outcome
		for step, fault := range []int{id, 0, id} {
			var err error
			if o, err = run(t, fault); err != nil {
				return v, err
			}
			if o.passed == (fault == 0) {
				continue
			}
			if step == 0 {
				v.passed++
			} else {
				log.Printf("not counted, since it did not fail with the fault alone and each time: %v", t)
			}
			continue next
		}
		v.catcher, v.how = t, o.failure()
		break
	}
	return v, nil
}

// inParallel calls do for each number below n, -jobs at a time.
func inParallel(n int, do func(int) error) error {
	var next atomic.Int64
	var workers sync.WaitGroup
	errs := make([]error, max(*jobs, 1))
	for w := range errs {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && errs[w] == nil; i = int(next.Add(1)) - 1 {
				errs[w] = do(i)
			}
		})
	}
	workers.Wait()
	return errors.Join(errs...)
}
