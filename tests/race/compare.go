//go:build linux

package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
)

// An outcome is one workload's figures.
type outcome struct {
	name    string
	figures []string // one for each server
	ratio   float64  // the first server's lead over the best other
	perCPU  float64  // the same for each second of the server's CPU; 0 for memory
}

// family is the part of the name before its first hyphen.
func (o outcome) family() string {
	family, _, _ := strings.Cut(o.name, "-")
	return family
}

func raceWorkloads(specs []string, page *markdown) error {
	workloads, err := readWorkloads(*file)
	if err != nil {
		return err
	}
	wanted := regexp.MustCompile(*only)
	var all []outcome
	for _, w := range workloads {
		if !wanted.MatchString(w.name) {
			continue
		}
		o, err := compare(w, specs)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		o.print(names(specs))
		all = append(all, o)
	}
	if len(all) == 0 {
		return errors.New("no workload matches")
	}
	tabulateOutcomes(page, names(specs), all)
	if *chartPath != "" {
		if err := os.WriteFile(*chartPath, chart(all), 0o644); err != nil {
			return err
		}
	}
	ratios := ratiosOf(all)
	mean, worst := geometricMean(ratios), slices.Min(ratios)
	fmt.Printf("geometric mean %.2fx over %d workloads, worst %.2fx (%s)\n", mean, len(all), worst, all[slices.Index(ratios, worst)].name)
	return checkTargets(ratios)
}

func checkTargets(ratios []float64) error {
	if geometricMean(ratios) < *wantMean || slices.Min(ratios) < *wantEach {
		return errors.New("below the target")
	}
	return nil
}

func (o outcome) print(servers []string) {
	fmt.Printf("%-22s", o.name)
	for i, name := range servers {
		fmt.Printf(" %s %11s", name, o.figures[i])
	}
	if fmt.Printf("  => %.2fx", o.ratio); o.perCPU > 0 {
		fmt.Printf(" (per CPU second %.2fx)", o.perCPU)
	}
	fmt.Println()
}

func tabulateOutcomes(page *markdown, servers []string, all []outcome) {
	page.head("Workload", slices.Concat(servers, []string{"Ratio", "Per CPU second"})...)
	for _, family := range families(all) {
		for _, o := range family {
			page.row(o.name, slices.Concat(o.figures, []string{times(o.ratio), times(o.perCPU)})...)
		}
		mean := "**" + times(geometricMean(ratiosOf(family))) + "**"
		page.row("**"+family[0].family()+", geometric mean**", append(make([]string, len(servers)), mean, "")...)
	}
}

// families cuts the outcomes into runs of one family.
func families(all []outcome) (runs [][]outcome) {
	for i, o := range all {
		if i == 0 || o.family() != all[i-1].family() {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], o)
	}
	return runs
}

func ratiosOf(all []outcome) (ratios []float64) {
	for _, o := range all {
		ratios = append(ratios, o.ratio)
	}
	return ratios
}

// compare runs one workload on fresh servers.
func compare(w *workload, specs []string) (outcome, error) {
	servers, err := startAll(specs)
	if err != nil {
		return outcome{}, err
	}
	defer stopAll(servers)
	if len(w.run) == 0 {
		return compareMemory(w, servers)
	}
	return compareSpeed(w, servers)
}

func compareMemory(w *workload, servers []*server) (outcome, error) {
	o, grown := outcome{name: w.name}, make([]float64, len(servers))
	for i, s := range servers {
		before := s.residentBytes()
		if err := fill(s.port, w); err != nil {
			return o, fmt.Errorf("%s: %w", s.name, err)
		}
		idle, err := connect(s.port, w.clients)
		grown[i] = float64(s.residentBytes() - before)
		if hangUp(idle); err != nil {
			return o, fmt.Errorf("%s: %w", s.name, err)
		}
		o.figures = append(o.figures, megabytes(grown[i]))
	}
	o.ratio = slices.Min(grown[1:]) / grown[0]
	return o, nil
}

func compareSpeed(w *workload, servers []*server) (outcome, error) {
	o := outcome{name: w.name}
	for _, s := range servers {
		if err := fill(s.port, w); err != nil {
			return o, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	batches := w.batches()
	rates, perCPU := make([][]float64, len(servers)), make([][]float64, len(servers))
	for range *rounds {
		for i, s := range servers {
			t, err := drive(s, w, batches, *window)
			if err == nil {
				err = settle(s.port)
			}
			if err != nil {
				return o, fmt.Errorf("%s: %w", s.name, err)
			}
			rates[i] = append(rates[i], float64(t.done)/t.took.Seconds())
			perCPU[i] = append(perCPU[i], float64(t.done)/t.cpu.Seconds())
		}
	}
	for _, series := range rates {
		o.figures = append(o.figures, grouped(median(series))+"/s")
	}
	o.ratio, o.perCPU = lead(rates), lead(perCPU)
	return o, nil
}

// lead is the median, round by round, of the first series over the strongest other.
func lead(series [][]float64) float64 {
	least := math.Inf(1)
	for _, other := range series[1:] {
		ratios := make([]float64, len(other))
		for round := range other {
			ratios[round] = series[0][round] / other[round]
		}
		least = min(least, median(ratios))
	}
	return least
}

func median(xs []float64) float64 { return slices.Sorted(slices.Values(xs))[len(xs)/2] }

func geometricMean(xs []float64) float64 {
	var sum float64
	for _, x := range xs {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(xs)))
}
