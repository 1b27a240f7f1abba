package differential

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var (
	commands   = flag.Int("commands", 100_000, "how many commands to draw")
	seed       = flag.Uint64("seed", 1, "which commands to draw")
	first      = flag.Uint64("episode", 0, "the episode to start from; with -commands 1, the only one")
	largeEvery = flag.Int("large", 25, "one episode in so many holds large data; 0 for none")
	families   = flag.String("families", "", "draw only from these groups of COMMAND DOCS, as in list,sorted-set,generic")
	skipped    = flag.String("skip-commands", "", "never draw these, as in sort,object|freq")
	out        = flag.String("out", "", "a folder to write shrunk differences to, as transcripts")
	witnesses  = flag.Int("witnesses", maxWitnesses, "how many more Redis processes to ask about a difference; fewer is quicker, and sets less aside")
	shrinkFor  = flag.Duration("shrink", 20*time.Second, "how long to search for a shorter episode that differs")
)

// commandsOr returns the flag commands if it was given, and otherwise a test's own default.
func commandsOr(n int) int {
	flag.Visit(func(f *flag.Flag) {
		if f.Name == "commands" {
			n = *commands
		}
	})
	return n
}

const (
	// shownPerCommand differences are shrunk and shown for each command.
	shownPerCommand = 2
	// After mutedAfter, a command is no longer drawn, as it would hide the others' differences.
	mutedAfter = 6
)

// A player is a server, as the fuzzer needs it.
type player interface {
	play(e episode) run
	restore(from run) run
	restart()
}

type fuzzer struct {
	t         *testing.T
	ours      player
	redis     *server
	witnesses []*server // more of Redis, each with its own hash seed; started when first needed
	table     []*command
	payloads  []string

	compared          int
	succeeded, failed map[string]int
	differences       map[string]int
	setAside          map[string]int
	forgiven          map[string]int // see release.forgives
}

func startFuzzer(t *testing.T, modules ...string) *fuzzer {
	redis := startServer(t, process.RedisTool(t, "redis-server"), modules)
	return newFuzzer(t, startServer(t, process.Build(t), modules), redis)
}

func newFuzzer(t *testing.T, ours, redis *server) *fuzzer {
	return newFuzzerOf(t, ours, redis, readTable(t, ours.conns[control], redis.conns[control], redis.modules))
}

func newFuzzerOf(t *testing.T, ours, redis *server, table []*command) *fuzzer {
	// Replies are short-lived and the live heap is small, so the collector would take most of the time.
	percent, limit := debug.SetGCPercent(800), debug.SetMemoryLimit(1<<30)
	t.Cleanup(func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	})
	f := &fuzzer{
		t: t, ours: ours, redis: redis, table: table, forgiven: map[string]int{},
		succeeded: map[string]int{}, failed: map[string]int{}, differences: map[string]int{}, setAside: map[string]int{},
	}
	f.payloads = dumpSamples(redis)
	return f
}

func TestSameAsRedis(t *testing.T) { startFuzzer(t).run() }

func (f *fuzzer) run() { f.runFor(*commands) }

func (f *fuzzer) runFor(commands int) {
	t, from := f.t, f.drawable(*families, *skipped)
	start, drawn, episodes, large := time.Now(), 0, 0, 0
	for n := *first; drawn < commands; n++ {
		from = slices.DeleteFunc(from, func(c *command) bool { return f.differences[c.name] >= mutedAfter })
		if len(from) == 0 {
			t.Fatal("no command is left to draw")
		}
		g := f.generator(*seed, n)
		e := g.forRelease(g.readyToSave(g.withCheckpoints(g.episode(from, *largeEvery))))
		if drawn, episodes = drawn+e.calls(), episodes+1; g.large != nil {
			large++
		}
		if f.record(n, e, f.try(e)); n%5000 == 4999 {
			t.Logf("%d commands drawn in %v", drawn, time.Since(start).Round(time.Second))
		}
	}
	f.reportCommands(from)
	t.Logf("seed %d: %d commands of %d kinds in %d episodes, %d of them large, at %.0f a second; %d replies agreed\nepisodes that differ: %v\nepisodes set aside: %v",
		*seed, drawn, len(from), episodes, large, float64(drawn)/time.Since(start).Seconds(), f.compared, f.differences, f.setAside)
}

// drawable returns the commands of some families, or of all, but for those skipped.
func (f *fuzzer) drawable(families, skipped string) []*command {
	return slices.DeleteFunc(slices.Clone(f.table), func(c *command) bool {
		return families != "" && !slices.Contains(strings.Split(families, ","), c.family) ||
			slices.Contains(strings.Split(skipped, ","), c.name)
	})
}

func (f *fuzzer) generator(seed, episode uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, episode)), table: f.table, modules: f.redis.modules, payloads: f.payloads, release: f.redis.version}
}

// dumpSamples has Redis dump its functions and a small value of each type, for RESTORE to draw from.
func dumpSamples(redis *server) []string {
	g := generator{Rand: rand.New(rand.NewPCG(*seed, 0)), compact: true, streamClock: 1, release: redis.version}
	var e episode
	for _, family := range slices.Sorted(maps.Keys(keysOf)) {
		if moduleNamed(family) == nil && !avoided(family, redis.modules) || slices.Contains(redis.modules, family) {
			e.steps = append(e.steps, step{calls: g.fill(family)})
		}
	}
	e = g.forRelease(e)
	e.crossRestore = true
	dumps := redis.play(e).dumps
	functions := redis.exchange(control, []string{"FUNCTION", "LOAD", libraries[0]}, []string{"FUNCTION", "DUMP"})[1]
	return append([]string{functions.Text}, dumps...)
}

// playBoth plays an episode on our server and on Redis at once.
func (f *fuzzer) playBoth(e episode) (ours, redis run) {
	done := make(chan run)
	go func() {
		defer close(done)
		done <- f.ours.play(e)
	}()
	redis = f.redis.play(e)
	return <-done, redis
}

// crossRestore has each server restore the other's dumps, and compares what they then hold.
func (f *fuzzer) crossRestore(ours, redis run) *difference {
	if len(ours.dumps) == 0 {
		return nil
	}
	d := firstDifference(f.ours.restore(redis), f.redis.restore(ours))
	if d != nil {
		d.at += len(redis.seen)
	}
	return d
}

// try plays an episode once on our server, and judges what it said.
func (f *fuzzer) try(e episode) verdict {
	ours, redis := f.playBoth(e)
	if f.redis.version != "" && redis.lost() && !ours.lost() { // an older release has crashed
		d := firstDifference(ours, redis)
		return verdict{difference: d, redis: redis, setAside: d.want.name == lost}
	}
	v := judge(ours, redis, func(i int) run {
		if i == len(f.witnesses) {
			f.witnesses = append(f.witnesses, startRelease(f.t, f.redis.binary, f.redis.modules, f.redis.version))
		}
		return f.witnesses[i].play(e)
	})
	if v.difference == nil || v.setAside {
		f.countForgiven(ours, v.redis)
		if d := f.crossRestore(ours, v.redis); d != nil {
			v.difference, v.setAside = d, false
		}
	}
	return v
}

// record counts what agreed, and reports the rest.
func (f *fuzzer) record(n uint64, e episode, v verdict) {
	agreed := v.redis.seen
	switch {
	case v.setAside:
		f.setAside[v.want.name]++
		f.t.Logf("episode %d is set aside, as the difference is Redis's own doing: %s", n, v.difference)
	case v.difference != nil:
		agreed = agreed[:min(v.at, len(agreed))]
		f.reportDifference(n, e, v)
	}
	for _, o := range agreed {
		if o.conn == control || strings.HasPrefix(o.name, "(") {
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
}

// reportDifference fails the test. Playing the episode again serves only to shorten it.
func (f *fuzzer) reportDifference(n uint64, e episode, v verdict) {
	f.t.Errorf("episode %d differs (%d of the witnesses disagree with the first Redis) %s", n, v.dissenters, v.difference)
	defer f.ours.restart() // the fault may have left it damaged
	d, name, limit := v.difference, v.want.name, time.Now().Add(*shrinkFor)
	if f.differences[name]++; f.differences[name] > shownPerCommand {
		return
	}
	differs := func(e episode) bool {
		if time.Now().After(limit) {
			return false
		}
		ours, redis := f.playBoth(e)
		smaller := firstDifference(ours, redis)
		if smaller == nil {
			smaller = f.crossRestore(ours, redis)
		}
		if smaller != nil {
			d = smaller
		}
		return smaller != nil
	}
	text := shrink(shortestPrefix(e, differs), differs).transcript(d.want)
	if f.redis.modules != nil {
		text = "config modules " + strings.Join(f.redis.modules, " ") + "\n" + text
	}
	f.t.Logf("shrunk to:\n%.2500s\n%s", text, d)
	if *out != "" {
		file := fmt.Sprintf("%s-%d-%d.txt", strings.ReplaceAll(name, "|", "-"), *seed, n)
		if err := os.WriteFile(filepath.Join(*out, file), []byte(text), 0o644); err != nil {
			f.t.Error(err)
		}
	}
}

func (f *fuzzer) reportCommands(from []*command) {
	if !testing.Verbose() {
		return
	}
	var b strings.Builder
	for _, c := range from {
		fmt.Fprintf(&b, "%-28s %9d %9d\n", c.name, f.succeeded[c.name], f.failed[c.name])
	}
	f.t.Logf("\n%-28s %9s %9s\n%s", "command", "succeeded", "failed", &b)
}
