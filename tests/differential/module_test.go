package differential

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

var chosenModules = flag.String("modules", "", "test only these modules, together, as in json,bloom; by default, each alone")

// A module says how to draw the commands of one of Redis's bundled modules, whose COMMAND DOCS are too loose to draw from.
// Its commands are one family, which bears its name.
type module struct {
	name   string // in our modules directive
	listed string // in MODULE LIST
	keys   []string
	// draw gives a command's arguments, which may then be spoiled. g.key(name) draws a key, and g.large is set if the data may be large.
	draw func(g *generator, c *command) []string
	// tame, if set, replaces arguments, spoiled or not, that would crash Redis, race the clock or meet a known difference.
	tame func(g *generator, c *command, args []string)
	// fill gives a key some content, and much of it if g.large is set.
	fill func(g *generator, key string) []call
	// readers are as the core's, for the module's types.
	readers map[string][]call
	// normal, if set, takes out of a reply to one of its commands what Redis does not promise.
	normal  func(o observation, v wire.Value) wire.Value
	undrawn []string
	// beforeSaving, if set, goes before each checkpoint and DUMP, for values that Redis changes when it saves them.
	beforeSaving []call
	// changesOnLoad says that a value may come back from a file as another. Redis's stand-in for a snapshot is a file.
	changesOnLoad bool
	// notAfterLoading is a command that may crash the real module on a value from a file or a dump.
	notAfterLoading string
	// avoids is a family of the core whose keys crash the real module. Its episodes have none.
	avoids string
	// omits, if set, picks commands that an episode must not draw.
	omits func(g *generator, c *command) bool
}

// modules is filled in init, since their functions lead back to it.
var modules []*module

func init() {
	modules = []*module{
		// One line for each module.
		bloomModule,
		jsonModule,
		timeseriesModule,
		vectorsetModule,
	}
	for _, m := range modules {
		keysOf[m.name], undrawn = m.keys, append(undrawn, m.undrawn...)
		for typeName, calls := range m.readers {
			readers[typeName] = calls
		}
	}
}

// moduleNamed returns the module of that name, ours or Redis's, or nil.
func moduleNamed(name string) *module {
	if i := slices.IndexFunc(modules, func(m *module) bool { return m.name == name || m.listed == name }); i >= 0 {
		return modules[i]
	}
	return nil
}

// avoided reports whether one of the loaded modules avoids a family.
func avoided(family string, loaded []string) bool {
	return slices.ContainsFunc(loaded, func(name string) bool { return moduleNamed(name).avoids == family })
}

// omitted reports whether one of an episode's modules omits a command.
func (g *generator) omitted(c *command) bool {
	return slices.ContainsFunc(g.modules, func(name string) bool { return moduleNamed(name).omits != nil && moduleNamed(name).omits(g, c) })
}

// withEachModule runs a test with each module, or with those of the flag.
func withEachModule(t *testing.T, test func(t *testing.T, names []string)) {
	if *chosenModules != "" {
		test(t, strings.Split(*chosenModules, ","))
		return
	}
	for _, m := range modules {
		t.Run(m.name, func(t *testing.T) { test(t, []string{m.name}) })
	}
}

func TestModulesMatchRedis(t *testing.T) {
	withEachModule(t, func(t *testing.T, names []string) { startFuzzer(t, names...).run() })
}

func TestModulesReplicate(t *testing.T) { withEachModule(t, testReplicas) }
