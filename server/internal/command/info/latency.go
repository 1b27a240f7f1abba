package info

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const tipLatencyReport = "nondeterministic_output request_policy:all_nodes response_policy:special"

var latencyCommands = engine.Family{Group: "server", Setup: watchLatency, Commands: []engine.Command{
	{Name: "latency", Arity: -2, Since: 2_08_13, Summary: "Reports on latency.", Subcommands: []engine.Command{
		{Name: "latest", Arity: 2, Flags: handler.Administrative, Since: 2_08_13, Run: latencyLatest, Tips: tipLatencyReport,
			Summary: "Gives the last and the worst spike of each event."},
		{Name: "history", Arity: 3, Flags: handler.Administrative, Since: 2_08_13, Run: latencyHistory, Tips: tipLatencyReport,
			Syntax: "event", Summary: "Gives the recent spikes of an event."},
		{Name: "graph", Arity: 3, Flags: handler.Administrative, Since: 2_08_13, Run: latencyGraph, Tips: tipLatencyReport,
			Syntax: "event", Summary: "Draws the recent spikes of an event."},
		{Name: "doctor", Arity: 2, Flags: handler.Administrative, Since: 2_08_13, Run: latencyDoctor, Tips: tipLatencyReport,
			Summary: "Sums up the spikes in words."},
		{Name: "reset", Arity: -2, Flags: handler.Administrative, Since: 2_08_13, Run: latencyReset,
			Tips: "request_policy:all_nodes response_policy:agg_sum", Syntax: "[event...]",
			Summary: "Forgets the spikes of these events, or of all."},
		{Name: "histogram", Arity: -2, Flags: handler.Administrative, Since: 7_00_00, Run: latencyHistogram, Tips: tipLatencyReport,
			Syntax: "[command...]", Summary: "Counts the calls of commands by how long they took."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 2_08_13, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// latencyEvents holds the spikes that reached latency-monitor-threshold.
type latencyEvents struct {
	byName map[string]*spikes
}

var latencyEventsLocal = engine.NewLocal[latencyEvents]()

// Refresh is for engine.Engine.Refresh.
func (l *latencyEvents) Refresh(*engine.Engine) { *l = latencyEvents{} }

// spikes is one event's history: the worst of each second, for the last maxSpikes seconds that had one.
type spikes struct {
	recent []spike
	worst  int64
}

type spike struct{ second, millis int64 }

const maxSpikes = 160

func watchLatency(e *engine.Engine) {
	engine.SetHook(&e.Hooks.Slow, "latency", sampleCommand)
	engine.SetHook(&e.Hooks.Swept, "latency", func(e *engine.Engine, took time.Duration) { SampleLatency(e, "expire-cycle", took) })
}

func sampleCommand(c *call, took time.Duration) {
	if c.Command.Flags&spec.Fast != 0 {
		SampleLatency(c.Engine, "fast-command", took)
	} else {
		SampleLatency(c.Engine, "command", took)
	}
}

// SampleLatency records that something kept clients waiting, if it did so for long enough.
func SampleLatency(e *engine.Engine, event string, took time.Duration) {
	if threshold := e.Config.LatencyMonitorThreshold; threshold == 0 || took < threshold.Duration() {
		return
	}
	events := latencyEventsLocal.Of(e)
	if events.byName == nil {
		events.byName = map[string]*spikes{}
	}
	if events.byName[event] == nil {
		events.byName[event] = new(spikes)
	}
	s, sample := events.byName[event], spike{e.Clock.Time().Unix(), took.Milliseconds()}
	s.worst = max(s.worst, sample.millis)
	if last := len(s.recent) - 1; last >= 0 && s.recent[last].second == sample.second {
		s.recent[last].millis = max(s.recent[last].millis, sample.millis)
	} else {
		s.recent = append(s.recent[max(0, len(s.recent)+1-maxSpikes):], sample)
	}
}

func spikesByEvent(c *call) map[string]*spikes { return latencyEventsLocal.Of(c.Engine).byName }

// LATENCY LATEST
func latencyLatest(c *call) error {
	events := spikesByEvent(c)
	c.Reply.Array(len(events))
	for _, name := range slices.Sorted(maps.Keys(events)) {
		s := events[name]
		last := s.recent[len(s.recent)-1]
		c.Reply.Array(4)
		c.Reply.Text(name)
		c.Reply.Int64(last.second)
		c.Reply.Int64(last.millis)
		c.Reply.Int64(s.worst)
	}
	return nil
}

// LATENCY HISTORY event
func latencyHistory(c *call) error {
	s := spikesByEvent(c)[c.Args.Text()]
	if s == nil {
		return c.Reply.Array(0)
	}
	c.Reply.Array(len(s.recent))
	for _, sample := range s.recent {
		c.Reply.Array(2)
		c.Reply.Int64(sample.second)
		c.Reply.Int64(sample.millis)
	}
	return nil
}

// LATENCY RESET [event ...]
func latencyReset(c *call) error {
	events := spikesByEvent(c)
	before := len(events)
	if !c.Args.More() {
		clear(events)
	}
	for c.Args.More() {
		delete(events, c.Args.Text())
	}
	return c.Reply.Int(before - len(events))
}

// LATENCY GRAPH event
func latencyGraph(c *call) error {
	const width, height, marks = 80, 4, "_o#"
	name := c.Args.Text()
	s := spikesByEvent(c)[name]
	if s == nil {
		return engine.Errorf("ERR No samples available for event '%s'", name)
	}
	low, high := int64(math.MaxInt64), int64(0)
	for _, sample := range s.recent {
		low, high = min(low, sample.millis), max(high, sample.millis)
	}
	text := fmt.Appendf(nil, "%s - high %d ms, low %d ms (all time high %d ms)\n%s\n", name, high, low, s.worst, bytes.Repeat([]byte("-"), width))
	for samples := range slices.Chunk(s.recent, width) {
		// Each sample is a column: its bar, a gap, and its age written downwards.
		columns, rows := make([][]byte, len(samples)), 0
		for i, sample := range samples {
			level := min(int((sample.millis-low)*int64(height*len(marks))/max(high-low, 1)), height*len(marks)-1)
			bar := append([]byte{marks[level%len(marks)]}, bytes.Repeat([]byte("|"), level/len(marks))...)
			columns[i] = fmt.Appendf(nil, "%*s %s", height, bar, roughAge(c.Engine.Clock.Time().Unix()-sample.second))
			rows = max(rows, len(columns[i]))
		}
		for row := range rows {
			for _, column := range columns {
				if text = append(text, ' '); row < len(column) {
					text[len(text)-1] = column[row]
				}
			}
			text = append(text, '\n')
		}
	}
	return c.Reply.Verbatim("txt", text)
}

func roughAge(seconds int64) string {
	switch {
	case seconds < 60:
		return strconv.FormatInt(seconds, 10) + "s"
	case seconds < 3600:
		return strconv.FormatInt(seconds/60, 10) + "m"
	case seconds < 86400:
		return strconv.FormatInt(seconds/3600, 10) + "h"
	}
	return strconv.FormatInt(seconds/86400, 10) + "d"
}

// LATENCY DOCTOR
func latencyDoctor(c *call) error {
	events := spikesByEvent(c)
	switch {
	case len(events) == 0 && c.Config.LatencyMonitorThreshold == 0:
		return c.Reply.Verbatim("txt", []byte("Latency monitoring is disabled. Turn it on with CONFIG SET latency-monitor-threshold <milliseconds>.\n"))
	case len(events) == 0:
		return c.Reply.Verbatim("txt", []byte("No latency spike has been seen.\n"))
	}
	var text []byte
	for i, name := range slices.Sorted(maps.Keys(events)) {
		s, sum := events[name], int64(0)
		for _, sample := range s.recent {
			sum += sample.millis
		}
		text = fmt.Appendf(text, "%d. %s: %d latency spikes, of %d ms on average. The worst ever took %d ms.\n",
			i+1, name, len(s.recent), sum/int64(len(s.recent)), s.worst)
	}
	return c.Reply.Verbatim("txt", append(text, "\nSLOWLOG GET shows which commands were slow.\n"...))
}

// LATENCY HISTOGRAM [command ...]
func latencyHistogram(c *call) error {
	commands := c.Engine.Commands.All
	if c.Args.More() {
		commands = nil
	}
	for _, name := range c.Args.Rest() {
		cmd := c.Engine.Commands.Find(string(name))
		if cmd == nil {
			continue
		}
		commands = append(commands, cmd)
		for i := range cmd.Subcommands {
			commands = append(commands, &cmd.Subcommands[i])
		}
	}
	start, count := c.Reply.Mark(), 0
	for _, cmd := range commands {
		if stats, calls := timedCalls(c.Engine, cmd); calls > 0 {
			count++
			c.Reply.Text(cmd.FullName)
			m := handler.BeginFields(c)
			m.Name("calls").Int64(calls)
			replyCumulative(m.Name("histogram_usec"), stats)
			m.End()
		}
	}
	return c.Reply.Enclose(start, (*resp.Writer).Map, count)
}

// timedCalls returns a command's figures and how many of its calls they have a duration for.
func timedCalls(e *engine.Engine, cmd *engine.Command) (stats *engine.CommandStats, calls int64) {
	if stats = e.Stats.Find(cmd); !e.Config.LatencyTracking || stats == nil {
		return nil, 0
	}
	for _, n := range &stats.Latencies {
		calls += int64(n)
	}
	return stats, calls
}

// replyCumulative maps doubling bounds, from 1024 ns on, to the calls within each. Bounds that add none are left out.
func replyCumulative(reply *resp.Writer, stats *engine.CommandStats) {
	start, bounds := reply.Mark(), 0
	var calls, shown int64
	limit := 1024 * time.Nanosecond
	for bucket, n := range &stats.Latencies {
		calls += int64(n)
		if engine.LatencyBound(bucket)+1 < limit && bucket < len(stats.Latencies)-1 {
			continue
		}
		if calls > shown {
			reply.Int64(limit.Microseconds())
			reply.Int64(calls)
			shown = calls
			bounds++
		}
		limit *= 2
	}
	reply.Enclose(start, (*resp.Writer).Map, bounds)
}

// latencyPercentile is the duration that p percent of a command's timed calls stayed within.
func latencyPercentile(stats *engine.CommandStats, calls int64, p float64) time.Duration {
	rank, bucket := max(1, int64(math.Round(float64(calls)*p/100))), 0
	for ; rank > int64(stats.Latencies[bucket]); bucket++ {
		rank -= int64(stats.Latencies[bucket])
	}
	return engine.LatencyBound(bucket)
}
