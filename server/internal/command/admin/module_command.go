package admin

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const moduleLoading = spec.Admin | spec.NoScript | spec.NoAsyncLoading | spec.Protected | engine.External

var moduleCommands = engine.Family{Group: "server", Setup: watchForModuleCommands, Commands: []engine.Command{
	{Name: "module", Arity: -2, Since: 4_00_00, Summary: "Manages modules, of which this server can load none.", Subcommands: []engine.Command{
		{Name: "list", Arity: 2, Flags: spec.Admin | spec.NoScript, Since: 4_00_00, Run: moduleList,
			Tips: "nondeterministic_output_order", Summary: "Lists the loaded modules: none."},
		{Name: "load", Arity: -3, Flags: moduleLoading, Since: 4_00_00, Run: moduleLoad,
			Syntax: "path [arg...]", Summary: "Fails, as modules are not supported."},
		{Name: "loadex", Arity: -3, Flags: moduleLoading, Since: 7_00_00, Run: moduleLoad,
			Syntax: "path [CONFIG=configs(name value)...!] [ARGS=args...]", Summary: "Fails, as modules are not supported."},
		{Name: "unload", Arity: 3, Flags: moduleLoading, Since: 4_00_00, Run: moduleUnload,
			Syntax: "name", Summary: "Fails, as no module is loaded."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 5_00_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// MODULE LIST
func moduleList(c *call) error { return c.Reply.Array(0) }

// MODULE LOAD path [arg ...]
// MODULE LOADEX path [CONFIG name value ...] [ARGS arg ...]
func moduleLoad(c *call) error {
	c.Engine.Log.Warningf("MODULE LOAD failed: modules are not supported")
	return engine.Error("ERR Error loading the extension. Please check the server logs.")
}

// MODULE UNLOAD name
func moduleUnload(*call) error {
	return engine.Error("ERR Error unloading module: no such module with that name")
}

// absentModules remembers the modules whose absence has been logged.
type absentModules struct{ logged []string }

var absentModulesLocal = engine.NewLocal[absentModules]()

func watchForModuleCommands(e *engine.Engine) {
	if e.Log != nil {
		engine.SetHook(&e.Hooks.Refused, "modules", explainAbsentModule)
	}
}

// explainAbsentModule logs, once a module, why a command that Redis 8 has is unknown here.
func explainAbsentModule(c *call, _ error) {
	if c.Command != nil {
		return
	}
	name := strings.ToUpper(string(engine.Quote(c.Args.All()[0], 32)))
	absent := absentModulesLocal.Of(c.Engine)
	if module := moduleOf(name); module != "" && !slices.Contains(absent.logged, module) {
		absent.logged = append(absent.logged, module)
		c.Engine.Log.Warningf("%s is a command of Redis's %s module, which Understudy does not support", name, module)
	}
}

func moduleOf(command string) string {
	if prefix, _, dotted := strings.Cut(command, "."); dotted {
		command = prefix + "."
	}
	switch command {
	case "JSON.":
		return "JSON"
	case "FT.":
		return "search"
	case "TS.":
		return "time series"
	case "BF.", "CF.", "CMS.", "TOPK.", "TDIGEST.":
		return "probabilistic"
	case "VADD", "VCARD", "VDIM", "VEMB", "VGETATTR", "VINFO", "VISMEMBER", "VLINKS", "VRANDMEMBER", "VRANGE", "VREM", "VSETATTR", "VSIM":
		return "vector set"
	}
	return ""
}
