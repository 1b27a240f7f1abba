package admin

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const moduleLoading = spec.Admin | spec.NoScript | spec.NoAsyncLoading | spec.Protected | engine.External

var moduleCommands = engine.Family{Group: "server", Setup: watchForModuleCommands, Commands: []engine.Command{
	{Name: "module", Arity: -2, Since: 4_00_00, Summary: "Lists modules, which are chosen when the server starts.", Subcommands: []engine.Command{
		{Name: "list", Arity: 2, Flags: spec.Admin | spec.NoScript, Since: 4_00_00, Run: handler.ReplyModules,
			Tips: "nondeterministic_output_order", Summary: "Lists the modules that the server has."},
		{Name: "load", Arity: -3, Flags: moduleLoading, Since: 4_00_00, Run: moduleLoad,
			Syntax: "path [arg...]", Summary: "Fails, as modules are chosen at the start."},
		{Name: "loadex", Arity: -3, Flags: moduleLoading, Since: 7_00_00, Run: moduleLoad,
			Syntax: "path [CONFIG=configs(name value)...!] [ARGS=args...]", Summary: "Fails, as modules are chosen at the start."},
		{Name: "unload", Arity: 3, Flags: moduleLoading, Since: 4_00_00, Run: moduleUnload,
			Syntax: "name", Summary: "Fails, as no bundled module can be unloaded."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale, Since: 5_00_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// MODULE LOAD path [arg ...]
// MODULE LOADEX path [CONFIG name value ...] [ARGS arg ...]
func moduleLoad(c *call) error {
	c.Engine.Log.Warningf("MODULE LOAD failed: only the bundled modules are supported, which the modules directive chooses at the start")
	return engine.Error("ERR Error loading the extension. Please check the server logs.")
}

// MODULE UNLOAD name
func moduleUnload(c *call) error {
	name := c.Args.Bytes()
	for _, module := range c.Engine.Served.Modules() {
		if !engine.EqualFold(name, module.Listed) {
			continue
		}
		if module.File == "" {
			return engine.Error("ERR Error unloading module: the module can't be unloaded")
		}
		return engine.Error("ERR Error unloading module: the module exports one or more module-side data types, can't unload")
	}
	return engine.Error("ERR Error unloading module: no such module with that name")
}

// absentModules remembers the modules whose absence has been logged.
type absentModules struct{ logged []string }

var absentModulesLocal = engine.NewLocal[absentModules]()

func watchForModuleCommands(e *engine.Engine) {
	if e.Config.LacksSearch {
		e.Log.Warningf("The search module is not loaded: %s", config.SearchImport)
	}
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
	all := c.Engine.Commands.All
	i := slices.IndexFunc(all, func(cmd *engine.Command) bool {
		return !c.Engine.Commands.Has(cmd.Module) && engine.EqualFold(name, cmd.FullName)
	})
	module, remedy := "search", config.SearchImport
	if i >= 0 {
		module, remedy = all[i].Module.Name, "see the modules directive"
	} else if !strings.HasPrefix(name, "FT.") || slices.ContainsFunc(all, func(cmd *engine.Command) bool { return cmd.Name == "ft.search" }) {
		return
	}
	if absent := absentModulesLocal.Of(c.Engine); !slices.Contains(absent.logged, module) {
		absent.logged = append(absent.logged, module)
		c.Engine.Log.Warningf("%s is a command of Redis's %s module, which this server was started without; %s", name, module, remedy)
	}
}
