//go:build linux

// Race runs RESP servers side by side and prints how the first compares with the
// best of the rest. Linux only; all traffic is loopback.
//
//	race -f workloads.txt 'ours=understudy --port {port}' 'redis=redis-server --port {port}'
//
// With -measure it takes, instead of the workloads of a file:
//
//	commands  the cost of every command in commands.txt, beside the second server
//	churn     resident memory while keys come and expire, and after FLUSHALL
//	growth    latency while the keyspace grows
//	queues    the server's CPU time under each -client, a program that runs jobs
//
// Servers take turns within each round, so a noisy machine slows them alike.
// Two figures are given for speed: commands a second, and commands per second of
// the server's own CPU time, which stays meaningful when the client is the limit.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"time"
)

var (
	measure     = flag.String("measure", "workloads", "workloads, commands, churn, growth or queues")
	file        = flag.String("f", "workloads.txt", "workload file")
	only        = flag.String("only", "", "run the workloads, the clients, or the groups and lines of commands.txt, that match this pattern")
	rounds      = flag.Int("rounds", 5, "turns for each server; the median counts")
	window      = flag.Duration("time", 400*time.Millisecond, "length of one turn; commands get a hundredth of it, and churn 50 times")
	pin         = flag.Bool("pin", true, "servers on CPU 0, the load on CPU 1")
	wantMean    = flag.Float64("mean", 0, "fail if the geometric mean of the workloads' ratios is below this")
	wantEach    = flag.Float64("each", 0, "fail if any workload's ratio is below this")
	smallSize   = flag.Int("small", 10, "the small size for commands")
	largeSize   = flag.Int("large", 5000, "the large size for commands, which also run at ten times this")
	finalKeys   = flag.Int("keys", 10_000_000, "the number of keys that growth ends at")
	jobs        = flag.Int("jobs", 10_000, "the number of jobs for queues")
	together    = flag.Int("together", 1, "for queues, how many copies of a client run at once, each with a server of its own")
	tablePath   = flag.String("table", "", "also write the results to this file, as Markdown")
	profilePath = flag.String("profile", "", "write a CPU profile of the in-process server of commands to this file")
	chartPath   = flag.String("chart", "", "draw the workloads' ratios in this file, as SVG")

	clients []string
)

func main() {
	log.SetFlags(0)
	flag.Func("client", "for queues, NAME=COMMAND of a program that runs JOBS jobs on the server at PORT; may be repeated", func(spec string) error {
		clients = append(clients, spec)
		return nil
	})
	flag.Parse()
	run := map[string]func(specs []string, page *markdown) error{
		"workloads": raceWorkloads, "commands": sweep, "churn": churn, "growth": growth, "queues": queues,
	}[*measure]
	if flag.NArg() < 2 || run == nil {
		log.Fatal("usage: race [flags] NAME='COMMAND with {port}' NAME='COMMAND with {port}'...")
	}
	if *pin {
		pinSelf(1)
	}
	var page markdown
	err := run(flag.Args(), &page)
	if *tablePath != "" && page.Len() > 0 {
		err = errors.Join(err, os.WriteFile(*tablePath, page.Bytes(), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}
