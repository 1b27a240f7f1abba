package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	seed      = flag.Uint64("seed", 1, "chooses the faults")
	count     = flag.Int("faults", 200, "how many to plant; 0 for all")
	in        = flag.String("in", "", "plant only faults whose description matches this `pattern`")
	again     = flag.String("again", "", "plant the survivors in this `report` of an earlier run")
	only      = flag.String("tests", "", "run only the tests of folders that match this `pattern`")
	patience  = flag.Duration("patience", 12*time.Second, "a fault has survived once tests that cost this much have passed")
	jobs      = flag.Int("jobs", 2, "how many tests run at a time")
	reachOnly = flag.Bool("reach", false, "only list the faults that no test reaches")
	confined  = flag.String("confined", "", "the `plan` to carry out; the command passes this to itself")
)

// A plan is what the process that builds hands to the confined one that runs the tests.
type plan struct {
	Work    string // a temporary folder
	Faults  []fault
	Folders []string // the packages whose tests were built
}

func (p *plan) server() string  { return filepath.Join(p.Work, "understudy") }
func (p *plan) scratch() string { return filepath.Join(p.Work, "t") }

func (p *plan) binary(folder string) string {
	return filepath.Join(p.Work, strings.ReplaceAll(folder, "/", "-")+".test")
}

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	run := prepare
	if *confined != "" {
		run = carryOut
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// prepare draws the faults and builds with them, and then starts this command again in confinement.
func prepare() error {
	where, err := regexp.Compile(*in)
	if err != nil {
		return err
	}
	folders, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if _, err := os.Stat(harmlessFile); err != nil {
		return fmt.Errorf("run this from the root of the repository: %w", err)
	}
	faults, err := possibleFaults()
	if err != nil {
		return err
	}
	faults = slices.DeleteFunc(faults, func(f fault) bool { return !where.MatchString(f.Name) })
	if *again != "" {
		report, err := os.ReadFile(*again)
		if err != nil {
			return err
		}
		faults = slices.DeleteFunc(faults, func(f fault) bool { return !bytes.Contains(report, []byte(heading(survived, f))) })
	}
	if len(faults) == 0 {
		return errors.New("no fault matches")
	}
	p := plan{Faults: draw(faults, *seed, *count)}
	log.Printf("building with %d of %d possible faults, seed %d", len(p.Faults), len(faults), *seed)
	if p.Work, err = os.MkdirTemp("", "mu"); err != nil { // short, since tests put Unix sockets under it
		return err
	}
	defer func() { _ = os.RemoveAll(p.Work) }()
	if err := p.build(folders); err != nil {
		return err
	}
	path := filepath.Join(p.Work, "plan.json")
	if err := errors.Join(writeJSON(path, p), os.Mkdir(p.scratch(), 0o755)); err != nil {
		return err
	}
	return runConfined(append([]string{"-confined", path}, os.Args[1:]...))
}

// draw keeps the n faults whose names hash lowest with the seed. That is a uniform choice,
// and one that an edit elsewhere in the code leaves nearly the same.
func draw(faults []fault, seed uint64, n int) []fault {
	if n <= 0 || n >= len(faults) {
		return faults
	}
	rank := func(f fault) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed, " ", f.Name))) }
	var ranks []string
	for _, f := range faults {
		ranks = append(ranks, rank(f))
	}
	slices.Sort(ranks)
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return rank(f) >= ranks[n] })
}

func carryOut() error {
	text, err := os.ReadFile(*confined)
	if err != nil {
		return err
	}
	var p plan
	if err := json.Unmarshal(text, &p); err != nil {
		return err
	}
	if err := confine(p.scratch()); err != nil {
		return fmt.Errorf("confining the tests: %w", err)
	}
	r, err := newReport(os.Stdout)
	if err != nil {
		return err
	}
	tests, err := p.cleanPass()
	if err != nil {
		return err
	}
	if *reachOnly {
		for i, f := range p.Faults {
			if len(p.reaching(i+1, tests)) == 0 {
				r.add(f, verdict{})
			}
		}
		return nil
	}
	log.Print("trying the faults")
	err = inParallel(len(p.Faults), func(i int) error {
		v, err := try(p.run, i+1, p.reaching(i+1, tests))
		if err == nil {
			r.add(p.Faults[i], v)
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.finish()
}
