//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"time"

	understudy "github.com/understudy-db/understudy/server"
	_ "github.com/understudy-db/understudy/server/search"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

// The sweep's contestants: the first two servers over TCP, and one in this process.
const (
	ours = iota
	theirs
	inProcess
	contestants
)

// fasterGrowth is how many times more than the peer's our cost must rise, from the large size to ten times it, to be flagged.
const fasterGrowth = 2

// A timing is what one line costs at one size.
type timing struct {
	group, line string
	size        int                        // 0 in a group that has no sizes
	cpu         [contestants]time.Duration // the server's for each run of the line; in process, the client's too
	rate        [contestants]float64
	grows       bool
}

func (t timing) ratio(contestant int) float64 {
	return float64(t.cpu[theirs]) / float64(t.cpu[contestant])
}

func (t timing) rateRatio() float64 { return t.rate[ours] / t.rate[theirs] }

// slower allows that the binary's CPU time includes its looking for the rest of a long request.
func (t timing) slower() bool { return min(max(t.ratio(ours), t.rateRatio()), t.ratio(inProcess)) < 1 }

func (t timing) verdict() string {
	switch {
	case t.slower() && t.grows:
		return "slower, grows faster"
	case t.slower():
		return "slower"
	case t.grows:
		return "grows faster"
	case t.ratio(ours) < 1:
		return "more CPU"
	}
	return ""
}

type sweeper struct {
	clients   [contestants]*client
	pids      [contestants]int
	reference *wire.Conn
	buf       []byte
}

// missing names a command of the group that the peer lacks, or is "".
func (s *sweeper) missing(g *group) string {
	for _, line := range g.lines {
		name, _, _ := strings.Cut(line, " ")
		if info, err := s.reference.Do("COMMAND", "INFO", name); err == nil && len(info.Elems) == 1 && info.Elems[0].Elems == nil {
			return name
		}
	}
	return ""
}

// sweep times the lines of commands.txt.
func sweep(specs []string, page *markdown) error {
	servers, err := startAll(specs[:inProcess])
	if err != nil {
		return err
	}
	defer stopAll(servers)
	embedded, err := understudy.Start()
	if err != nil {
		return err
	}
	defer embedded.Close()
	if *profilePath != "" {
		file, err := os.Create(*profilePath)
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	s := sweeper{buf: make([]byte, 1<<18)}
	for i, server := range servers {
		if s.clients[i], err = dial(server.port); err != nil {
			return err
		}
		s.pids[i] = server.cmd.Process.Pid
	}
	direct, err := embedded.Dial(context.Background(), "", "")
	if err != nil {
		return err
	}
	s.clients[inProcess], s.pids[inProcess] = &client{ReadWriteCloser: direct}, os.Getpid()
	reference, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(servers[theirs].port))
	if err != nil {
		return err
	}
	s.reference = wire.NewConn(reference)

	wanted, peer := regexp.MustCompile(*only), servers[theirs].name
	fmt.Printf("%6s %9s %9s %9s %7s %7s %12s %12s\n", "size", "CPU: ours", "Dial", peer, "ratio", "Dial", "rate: ours", peer)
	page.head("Group", "Lines", "Small", "Large", "Ten times large", "In process, all sizes")
	var all []timing
	for _, g := range readGroups(commandsFile) {
		if !wanted.MatchString(g.name) {
			g.lines = slices.DeleteFunc(g.lines, func(line string) bool { return !wanted.MatchString(line) })
		}
		if len(g.lines) == 0 {
			continue
		}
		if missing := s.missing(g); missing != "" {
			fmt.Printf("%s: left out, as %s has no %s; REDIS_MODULES gives it modules\n", g.name, peer, missing)
			continue
		}
		bySize, err := s.timeGroup(g)
		if err != nil {
			return fmt.Errorf("%s: %w", g.name, err)
		}
		cells := []string{strconv.Itoa(len(g.lines)), "", "", "", times(meanRatio(slices.Concat(bySize...), inProcess))}
		for i, timings := range bySize {
			cells[1+i] = times(meanRatio(timings, ours))
		}
		page.row(g.name, cells...)
		for line := range g.lines {
			for _, timings := range bySize {
				t := timings[line]
				all = append(all, t)
				fmt.Printf("%6d %9s %9s %9s %7s %7s %10.0f/s %10.0f/s  %s: %s  %s\n", t.size, brief(t.cpu[ours]), brief(t.cpu[inProcess]), brief(t.cpu[theirs]),
					times(t.ratio(ours)), times(t.ratio(inProcess)), t.rate[ours], t.rate[theirs], g.name, t.line, t.verdict())
			}
		}
	}
	if len(all) == 0 {
		return errors.New("no line matches")
	}
	tabulateFlagged(page, peer, all)
	return nil
}

func meanRatio(timings []timing, contestant int) float64 {
	var ratios []float64
	for _, t := range timings {
		ratios = append(ratios, t.ratio(contestant))
	}
	return geometricMean(ratios)
}

func tabulateFlagged(page *markdown, peer string, all []timing) {
	flagged := slices.DeleteFunc(slices.Clone(all), func(t timing) bool { return t.verdict() == "" })
	summary := fmt.Sprintf("Over all %d timings the geometric mean is %s over TCP and %s in process, and %d are flagged.",
		len(all), times(meanRatio(all, ours)), times(meanRatio(all, inProcess)), len(flagged))
	fmt.Println(summary)
	if page.paragraph("%s", summary); len(flagged) == 0 {
		return
	}
	page.paragraph("<details><summary>The flagged lines, each at its worst size</summary>")
	page.head("Line", "Size", "CPU time in "+peer, "Over TCP", "Its rate", "In process", "Flag")
	slices.SortStableFunc(flagged, func(a, b timing) int { return cmp.Compare(a.ratio(ours), b.ratio(ours)) })
	shown := map[[2]string]bool{}
	for _, t := range flagged {
		if key := [2]string{t.group, t.line}; !shown[key] {
			shown[key] = true
			page.row(t.group+": `"+t.line+"`", strconv.Itoa(t.size), brief(t.cpu[theirs]), times(t.ratio(ours)), times(t.rateRatio()), times(t.ratio(inProcess)), t.verdict())
		}
	}
	page.paragraph("</details>")
}

// timeGroup gives, for each size, a timing of each line.
func (s *sweeper) timeGroup(g *group) (bySize [][]timing, err error) {
	sizes := []int{0}
	if g.sized() {
		sizes = []int{*smallSize, *largeSize, 10 * *largeSize}
	}
	for step, size := range sizes {
		w, err := g.load(size, s.clients[:], s.reference)
		if err != nil {
			return nil, err
		}
		timings := make([]timing, len(g.lines))
		for i, line := range g.lines {
			// Short turns are noisy, so a flag has to survive longer ones.
			for _, length := range []time.Duration{*window / 100, *window / 20} {
				if timings[i], err = s.timeLine(w, line, size, length); err != nil {
					return nil, fmt.Errorf("%s, at size %d: %w", line, size, err)
				}
				t := &timings[i]
				t.grows = step == 2 && bySize[1][i].ratio(ours) > fasterGrowth*t.ratio(ours) && bySize[1][i].ratio(inProcess) > fasterGrowth*t.ratio(inProcess)
				if t.verdict() == "" {
					break
				}
			}
		}
		bySize = append(bySize, timings)
	}
	return bySize, nil
}

// fitCycle warms the servers with ever deeper pipelines, and returns the deepest that fits in a turn.
// Waking a server costs as much as a hundred GETs, so a shallow one would time only the kernel.
func (s *sweeper) fitCycle(w *workload, text string, length time.Duration) (cycle, error) {
	const deepest, step, distinctBatches = 512, 8, 4
	for depth := 1; ; depth *= step {
		c, slowest := w.cycle(text, depth, 1), time.Nanosecond
		for contestant := range contestants {
			trial, err := s.turn(contestant, c, 0)
			if err != nil {
				return c, err
			}
			slowest = max(slowest, trial.cpu)
		}
		if fits := max(int(length/slowest), 1); fits < step || depth*step >= deepest {
			return w.cycle(text, min(c.repeats*fits, deepest), distinctBatches), nil
		}
	}
}

func (s *sweeper) timeLine(w *workload, line string, size int, length time.Duration) (timing, error) {
	t := timing{group: w.name, line: line, size: size}
	c, err := s.fitCycle(w, expand(line, size), length)
	if err != nil {
		return t, err
	}
	var cpu, rates [contestants][]float64
	for range *rounds {
		for contestant := range contestants {
			turn, err := s.turn(contestant, c, length)
			if err != nil {
				return t, err
			}
			cpu[contestant] = append(cpu[contestant], float64(turn.cpu)/float64(turn.done))
			rates[contestant] = append(rates[contestant], float64(turn.done)/turn.took.Seconds())
		}
	}
	for contestant := range contestants {
		t.cpu[contestant], t.rate[contestant] = time.Duration(median(cpu[contestant])), median(rates[contestant])
	}
	return t, nil
}

// turn sends pipelines, one at least, until the time is up. It counts whole lines.
func (s *sweeper) turn(contestant int, c cycle, length time.Duration) (t turn, err error) {
	client, pid := s.clients[contestant], s.pids[contestant]
	cpu, began := cpuTime(pid), time.Now()
	for err == nil && (t.done == 0 || t.took < length) {
		client.cursor++
		err = client.exchange(c.batches[client.cursor%len(c.batches)], c.commands, s.buf)
		t.done, t.took = t.done+c.repeats, time.Since(began)
	}
	// The clock of a process that is still running lags by up to a scheduler tick.
	if pid != os.Getpid() {
		awaitIdle(pid)
	}
	t.cpu = cpuTime(pid) - cpu
	return t, err
}
