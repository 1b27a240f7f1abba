//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A bill is what one run of a client program took, in seconds: of the server's CPU, and on the clock.
type bill struct{ user, system, elapsed float64 }

// queues runs each client program against each server, and compares the servers' CPU time.
func queues(specs []string, page *markdown) error {
	page.head("Queue", "Server", "User", "System", "Kernel's share", "Elapsed", "Ratio of CPU", "Of user CPU")
	wanted := regexp.MustCompile(*only)
	var ratios []float64
	for _, client := range clients {
		name, command, _ := strings.Cut(client, "=")
		if !wanted.MatchString(name) {
			continue
		}
		bills := make([][]bill, len(specs))
		for range *rounds {
			for i, spec := range specs {
				b, err := runJobs(spec, strings.Fields(command))
				if err != nil {
					return fmt.Errorf("%s on %s: %w", name, names(specs)[i], err)
				}
				bills[i] = append(bills[i], b)
			}
		}
		ratios = append(ratios, tabulateBills(page, name, names(specs), bills))
	}
	if len(ratios) == 0 {
		return errors.New("no client matches")
	}
	page.row("**Geometric mean**", "", "", "", "", "", "**"+times(geometricMean(ratios))+"**", "")
	fmt.Print(page)
	return checkTargets(ratios)
}

// tabulateBills adds a row for each server, and returns the first one's lead in CPU time.
func tabulateBills(page *markdown, client string, servers []string, bills [][]bill) (ratio float64) {
	series := func(figure func(bill) float64) [][]float64 {
		all := make([][]float64, len(bills))
		for i := range bills {
			for _, b := range bills[i] {
				all[i] = append(all[i], figure(b))
			}
		}
		return all
	}
	user, system := series(func(b bill) float64 { return b.user }), series(func(b bill) float64 { return b.system })
	elapsed := series(func(b bill) float64 { return b.elapsed })
	ratio = lead(series(func(b bill) float64 { return 1 / (b.user + b.system) }))
	leads := []string{times(ratio), times(lead(series(func(b bill) float64 { return 1 / b.user })))}
	for i, server := range servers {
		u, s := median(user[i]), median(system[i])
		page.row(client, slices.Concat([]string{
			server, grouped(1000*u) + " ms", grouped(1000*s) + " ms", fmt.Sprintf("%.0f%%", 100*s/(u+s)), fmt.Sprintf("%.2f s", median(elapsed[i])),
		}, leads)...)
		client, leads = "", []string{"", ""}
	}
	return ratio
}

// runJobs runs -together copies of a client program at once, each with a new server. The bill is their mean.
func runJobs(spec string, argv []string) (mean bill, err error) {
	servers, err := startAll(slices.Repeat([]string{spec}, *together))
	if err != nil {
		return mean, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute+time.Duration(*jobs)*100*time.Millisecond)
	defer cancel()
	errs, elapsed := make([]error, len(servers)), make([]time.Duration, len(servers))
	var running sync.WaitGroup
	for i, s := range servers {
		running.Go(func() {
			cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
			cmd.Env = append(os.Environ(), "PORT="+strconv.Itoa(s.port), "JOBS="+strconv.Itoa(*jobs))
			cmd.Stderr = os.Stderr
			began := time.Now()
			errs[i] = cmd.Run()
			elapsed[i] = time.Since(began)
		})
	}
	running.Wait()
	stopAll(servers)
	for i, s := range servers {
		n := float64(len(servers))
		mean.user += s.cmd.ProcessState.UserTime().Seconds() / n
		mean.system += s.cmd.ProcessState.SystemTime().Seconds() / n
		mean.elapsed += elapsed[i].Seconds() / n
	}
	return mean, errors.Join(errs...)
}
