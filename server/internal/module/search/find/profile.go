package find

import (
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Profile gathers FT.PROFILE's figures while a query runs. A nil one gathers nothing, and reads no clock.
type Profile struct {
	// Iterators is the plan's, once it has been run.
	Iterators plan.Profile
	Warnings  []string

	limited, clock, threaded bool
	started, lap             time.Time
	parsing, creation        time.Duration
	steps                    []step
}

// A step is what Redis calls a result processor.
type step struct {
	name string
	time time.Duration
	rows int
}

// Lap returns the time since the last lap, or since the command began.
func (pr *Profile) Lap() time.Duration {
	if pr == nil {
		return 0
	}
	last := pr.lap
	pr.lap = time.Now()
	return pr.lap.Sub(last)
}

// now is the time since the command began.
func (pr *Profile) now() time.Duration {
	if pr == nil {
		return 0
	}
	return time.Since(pr.started)
}

// Part returns a profile for a query within this one, which begins now.
func (pr *Profile) Part() *Profile {
	if pr == nil {
		return nil
	}
	now := time.Now()
	return &Profile{limited: pr.limited, clock: pr.clock, threaded: pr.threaded, started: now, lap: now}
}

// Parsed ends the lap in which the arguments and the query were read and planned.
func (pr *Profile) Parsed() {
	if pr != nil {
		pr.parsing = pr.Lap()
	}
}

// Created ends the lap in which the steps were made ready.
func (pr *Profile) Created() {
	if pr != nil {
		pr.creation = pr.Lap()
	}
}

// Step adds one of the steps, which come in order, under Redis's name for it.
func (pr *Profile) Step(name string, took time.Duration, rows int) {
	if pr != nil {
		pr.steps = append(pr.steps, step{name, took, rows})
	}
}

// Loader is the name of a step that reads keys.
const Loader = "Threadsafe-Loader"

// A report is a map whose size is counted as it is written.
type report struct {
	*resp.Writer
	start resp.Mark
	pairs int
	clock bool
}

func (pr *Profile) begin(w *resp.Writer) *report {
	return &report{Writer: w, start: w.Mark(), clock: pr.clock}
}

func (r *report) key(name string) *resp.Writer {
	r.pairs++
	r.Status(name)
	return r.Writer
}

func (r *report) time(name string, d time.Duration) {
	if r.clock {
		r.key(name).Double(milliseconds(d))
	}
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func (r *report) end() { r.Enclose(r.start, (*resp.Writer).Map, r.pairs) }

// WriteShard writes the figures of one query on one shard.
func (pr *Profile) WriteShard(w *resp.Writer) { pr.write(w, true) }

// WriteCoordinator writes the figures of steps that follow the merging of other queries.
func (pr *Profile) WriteCoordinator(w *resp.Writer) { pr.write(w, false) }

func (pr *Profile) write(w *resp.Writer, shard bool) {
	r, total := pr.begin(w), pr.now()
	r.time("Total profile time", total)
	r.time("Parsing time", pr.parsing)
	r.time("Workers queue time", 0)
	r.time("Pipeline creation time", pr.creation)
	if shard {
		if pr.threaded {
			r.time("Total GIL time", total) // a query holds the engine's lock throughout
		}
	}
	if r.key("Warning"); len(pr.Warnings) == 0 {
		WriteStatuses(w, []string{"None"})
	} else {
		WriteStatuses(w, pr.Warnings)
	}
	if shard {
		pr.writeIterator(r.key("Iterators profile"), &pr.Iterators)
	}
	r.key("Result processors profile").Array(len(pr.steps))
	for _, s := range pr.steps {
		r := pr.begin(w)
		switch r.key("Type"); {
		case s.name != Loader:
			w.Status(s.name)
		case pr.threaded:
			w.Status(Loader)
			r.key("GIL-Time").Double(milliseconds(s.time))
		default:
			w.Status("Loader")
		}
		r.time("Time", s.time)
		r.key("Results processed").Int(s.rows)
		r.end()
	}
	r.end()
}

// WriteStatuses writes an array of simple strings, such as warnings.
func WriteStatuses(w *resp.Writer, all []string) {
	w.Array(len(all))
	for _, s := range all {
		w.Status(s)
	}
}

func (pr *Profile) writeIterator(w *resp.Writer, it *plan.Profile) {
	r := pr.begin(w)
	r.key("Type").Status(it.Type)
	if it.Raw {
		r.key(it.Label).Text(it.Detail)
	} else if it.Label != "" {
		writeName(r.key(it.Label), it.Detail)
	}
	r.time("Time", it.Time)
	r.key("Number of reading operations").Int(it.Reads)
	if it.Estimate >= 0 {
		r.key("Estimated number of matches").Int(it.Estimate)
	}
	if it.Mode != "" {
		r.key("Vector search mode").Status(it.Mode)
	}
	switch {
	case it.OneChild:
		pr.writeIterator(r.key("Child iterator"), &it.Children[0])
	case it.Expansion && pr.limited:
		r.key("Child iterators").Status("The number of iterators in the union is " + strconv.Itoa(len(it.Children)))
	case len(it.Children) > 0:
		r.key("Child iterators").Array(len(it.Children))
		for i := range it.Children {
			pr.writeIterator(w, &it.Children[i])
		}
	}
	r.end()
}

// writeName writes a simple string if it can be one.
func writeName(w *resp.Writer, s string) {
	if strings.ContainsAny(s, "\r\n") {
		w.Text(s)
	} else {
		w.Status(s)
	}
}
