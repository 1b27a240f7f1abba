package differential

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var (
	commands = flag.Int("commands", 100_000, "how many commands to draw")
	seed     = flag.Uint64("seed", 1, "which commands to draw")
	families = flag.String("families", "", "draw only from these groups of COMMAND DOCS, as in list,sorted-set,generic")
	skipped  = flag.String("skip-commands", "", "never draw these, as in sort,object|freq")
	out      = flag.String("out", "", "a folder to write shrunk differences to, as transcripts")
)

const (
	// shownPerCommand differences are shrunk and shown for each command.
	shownPerCommand = 2
	// After mutedAfter, a command is no longer drawn, as it would hide the others' differences.
	mutedAfter = 6
)

type fuzzer struct {
	t           *testing.T
	ours, redis *server
	witnesses   []*server // more of Redis, to tell what it leaves unspecified

	compared          int
	succeeded, failed map[string]int
	differences       map[string]int
	unspecified       map[string]int
}

func TestSameAsRedis(t *testing.T) {
	redis, ours := process.RedisTool(t, "redis-server"), process.Build(t)
	f := &fuzzer{
		t: t, ours: startServer(t, ours), redis: startServer(t, redis),
		succeeded: map[string]int{}, failed: map[string]int{}, differences: map[string]int{}, unspecified: map[string]int{},
	}
	for range 9 {
		f.witnesses = append(f.witnesses, startServer(t, redis))
	}
	table := readTable(t, f.ours.conns[control], f.redis.conns[control])
	from := slices.DeleteFunc(slices.Clone(table), func(c *command) bool {
		return *families != "" && !slices.Contains(strings.Split(*families, ","), c.family) ||
			slices.Contains(strings.Split(*skipped, ","), c.name)
	})
	canRestore := slices.ContainsFunc(from, func(c *command) bool { return c.name == "restore" })
	payloads := f.payloads(from)
	for n, drawn := uint64(0), 0; drawn < *commands; n++ {
		from = slices.DeleteFunc(from, func(c *command) bool { return f.differences[c.name] >= mutedAfter })
		if len(from) == 0 {
			t.Fatal("no command is left to draw")
		}
		g := generator{Rand: rand.New(rand.NewPCG(*seed, n)), table: table, payloads: payloads}
		e := g.episode(from)
		e.crossRestore = e.crossRestore && canRestore
		for _, s := range e.steps {
			drawn += len(s.calls)
		}
		if f.run(e); n%5000 == 4999 {
			t.Logf("%d commands drawn", drawn)
		}
	}
	f.report(from)
}

// payloads has Redis dump a small value of each type, for RESTORE to draw from.
func (f *fuzzer) payloads(from []*command) []string {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, 0)), compact: true, streamClock: 1}
	e := episode{crossRestore: true}
	for _, family := range slices.Sorted(maps.Keys(keysOf)) {
		if slices.ContainsFunc(from, func(c *command) bool { return c.family == family }) {
			e.steps = append(e.steps, step{calls: g.fill(family)})
		}
	}
	f.redis.play(e)
	functions := f.redis.exchange(control, []string{"FUNCTION", "LOAD", libraries[0]}, []string{"FUNCTION", "DUMP"})[1]
	return append([]string{functions.Text}, f.redis.dumps...)
}

// A difference is the first point at which two servers' observations part.
type difference struct {
	at        int
	got, want observation
	restored  bool // it showed in data that each server restored from the other's dumps
}

// compare plays an episode on a server and on Redis, and also returns Redis's observations.
func (f *fuzzer) compare(s *server, e episode) (*difference, []observation) {
	done := make(chan []observation)
	go func() {
		defer close(done)
		done <- s.play(e)
	}()
	want := f.redis.play(e)
	got := <-done
	if i := firstDifference(got, want, e.compact); i >= 0 {
		return &difference{at: i, got: got[i], want: want[i]}, want
	}
	if e.crossRestore {
		ourDumps, theirDumps := s.dumps, f.redis.dumps
		ours, theirs := s.restore(theirDumps), f.redis.restore(ourDumps)
		if i := firstDifference(ours, theirs, false); i >= 0 {
			return &difference{at: len(want) + i, got: ours[i], want: theirs[i], restored: true}, want
		}
	}
	return nil, want
}

// differs returns the episode's difference if it shows twice and Redis is of one mind up to there.
func (f *fuzzer) differs(e episode) *difference {
	d, _ := f.compare(f.ours, e)
	if d == nil {
		return nil
	}
	for _, witness := range f.witnesses {
		if other, _ := f.compare(witness, e); other != nil && other.at <= d.at {
			return nil
		}
	}
	d, _ = f.compare(f.ours, e)
	return d
}

func (f *fuzzer) run(e episode) {
	d, seen := f.compare(f.ours, e)
	if last := seen[len(seen)-1]; last.name == lost {
		f.unspecified[lost]++
		f.t.Logf("Redis itself died or hung: %.600s", last.reply)
		return
	}
	if d != nil {
		seen = seen[:min(d.at, len(seen))]
	}
	for _, o := range seen {
		if o.conn == control || o.name == "(messages)" {
			continue
		}
		f.compared++
		if o.conn == listener && len(o.reply.Elems) > 0 {
			o.reply = o.reply.Elems[len(o.reply.Elems)-1]
		}
		if o.reply.Kind == wire.Error {
			f.failed[o.name]++
		} else {
			f.succeeded[o.name]++
		}
	}
	if d != nil {
		f.examine(e, d)
	}
}

func (f *fuzzer) examine(e episode, first *difference) {
	d := f.differs(e)
	if d == nil {
		if f.unspecified[first.want.name]++; f.unspecified[first.want.name] == 1 {
			f.t.Logf("Redis varies too, or it did not happen again: %s", first)
		}
		return
	}
	differs := func(e episode) bool {
		smaller := f.differs(e)
		if smaller != nil {
			d = smaller
		}
		return smaller != nil
	}
	e = shortestPrefix(e, differs)
	name := e.steps[len(e.steps)-1].calls[0].name
	if d.want.conn <= worker2 && d.want.name != "exec" {
		name = d.want.name
	}
	if f.differences[name]++; f.differences[name] > shownPerCommand {
		return
	}
	text := shrink(e, differs).transcript(d.want)
	f.t.Errorf("%s differs:\n%.2500s%s", name, text, d)
	if *out != "" {
		file := fmt.Sprintf("%s-%d.txt", strings.ReplaceAll(name, "|", "-"), f.differences[name])
		if err := os.WriteFile(filepath.Join(*out, file), []byte(text), 0o644); err != nil {
			f.t.Error(err)
		}
	}
}

func (d *difference) String() string {
	got, want := d.got.reply.String(), d.want.reply.String()
	same := 0
	for same < min(len(got), len(want)) && got[same] == want[same] {
		same++
	}
	if same > 200 {
		got, want = "..."+got[same-150:], "..."+want[same-150:]
	}
	where := ""
	if d.restored {
		where = ", after each restored the other's dumps"
	}
	return fmt.Sprintf("at %s> %.200s%s\n ours: %.900s\nRedis: %.400s", roleNames[d.want.conn], spell(d.want.args), where, got, want)
}

func (f *fuzzer) report(from []*command) {
	var b strings.Builder
	for _, c := range from {
		fmt.Fprintf(&b, "%-28s %9d %9d\n", c.name, f.succeeded[c.name], f.failed[c.name])
	}
	if testing.Verbose() {
		f.t.Logf("\n%-28s %9s %9s\n%s", "command", "succeeded", "failed", &b)
	}
	f.t.Logf("seed %d: %d replies to %d commands agreed\nepisodes that differ: %v\nepisodes in which Redis varies too: %v",
		*seed, f.compared, len(from), f.differences, f.unspecified)
}
