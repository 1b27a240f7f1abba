//go:build linux

// Race runs RESP servers side by side on the same workloads and prints how the
// first compares with the best of the rest. Linux only; all traffic is loopback.
//
//	race -f workloads.txt 'ours=understudy --port {port}' 'redis=redis-server --port {port}'
//
// Servers take turns within each round, so a noisy machine slows them alike.
// Two figures are given for speed: commands a second, and commands per second of
// the server's own CPU time, which stays meaningful when the client is the limit.
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	file     = flag.String("f", "workloads.txt", "workload file")
	only     = flag.String("only", "", "run the workloads whose names match this pattern")
	rounds   = flag.Int("rounds", 5, "turns for each server; the median counts")
	window   = flag.Duration("time", 400*time.Millisecond, "length of one turn")
	pin      = flag.Bool("pin", true, "servers on CPU 0, the load on CPU 1")
	wantMean = flag.Float64("mean", 0, "fail if the geometric mean of the ratios is below this")
	wantEach = flag.Float64("each", 0, "fail if any ratio is below this")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if flag.NArg() < 2 {
		log.Fatal("usage: race [flags] NAME='COMMAND with {port}' NAME='COMMAND with {port}'...")
	}
	workloads, err := readWorkloads(*file)
	if err != nil {
		log.Fatal(err)
	}
	if *pin {
		pinSelf(1)
	}
	wanted := regexp.MustCompile(*only)
	var logSum, count float64
	worst, worstName := math.Inf(1), ""
	for _, w := range workloads {
		if !wanted.MatchString(w.name) {
			continue
		}
		ratio, err := compare(w, flag.Args())
		if err != nil {
			log.Fatalf("%s: %v", w.name, err)
		}
		logSum += math.Log(ratio)
		count++
		if ratio < worst {
			worst, worstName = ratio, w.name
		}
	}
	if count == 0 {
		log.Fatal("no workload matches")
	}
	mean := math.Exp(logSum / count)
	fmt.Printf("geometric mean %.2fx over %.0f workloads, worst %.2fx (%s)\n", mean, count, worst, worstName)
	if mean < *wantMean || worst < *wantEach {
		os.Exit(1)
	}
}

// compare prints one row and returns the first server's lead over the best other.
func compare(w *workload, specs []string) (float64, error) {
	var servers []*server
	defer func() {
		for _, s := range servers {
			s.stop()
		}
	}()
	grown := make([]float64, len(specs))
	for i, spec := range specs {
		s, err := start(spec, *pin)
		if err != nil {
			return 0, err
		}
		servers = append(servers, s)
		before := s.residentBytes()
		if err := fill(s.port, w); err != nil {
			return 0, fmt.Errorf("%s: %w", s.name, err)
		}
		grown[i] = float64(s.residentBytes() - before)
	}
	var row strings.Builder
	fmt.Fprintf(&row, "%-22s", w.name)
	if len(w.run) == 0 {
		for i, s := range servers {
			fmt.Fprintf(&row, " %s %6.1f MB", s.name, grown[i]/1e6)
		}
		ratio := slices.Min(grown[1:]) / grown[0]
		fmt.Printf("%s  => %.2fx\n", &row, ratio)
		return ratio, nil
	}

	batches := w.batches()
	rates, perCPU := make([][]float64, len(servers)), make([][]float64, len(servers))
	for range *rounds {
		for i, s := range servers {
			cpu := s.cpuTime()
			done, took, err := drive(s.port, w, batches, *window)
			if err != nil {
				return 0, fmt.Errorf("%s: %w", s.name, err)
			}
			rates[i] = append(rates[i], float64(done)/took.Seconds())
			perCPU[i] = append(perCPU[i], float64(done)/(s.cpuTime()-cpu).Seconds())
			if err := settle(s.port); err != nil {
				return 0, fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	for i, s := range servers {
		fmt.Fprintf(&row, " %s %8.0f/s", s.name, median(rates[i]))
	}
	ratio := lead(rates)
	fmt.Printf("%s  => %.2fx (per CPU second %.2fx)\n", &row, ratio, lead(perCPU))
	return ratio, nil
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
