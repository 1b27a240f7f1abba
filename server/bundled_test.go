package server

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// withDice gives a server one more bundled module. It must be the first option.
func withDice() Option {
	sides, sidesOf := config.Integer("dice-sides", 6, 2, 100)
	roll := func(c *engine.Call) error { return c.Reply.Int64(sidesOf(c.Config)) }
	return withModules(engine.Module{
		Bundled:  &config.Module{Name: "dice", Listed: "ReDice", Version: 7, File: "redice.so", Options: "handle-io-errors"},
		Types:    []*persistence.Codec{persistence.NewModuleCodec(tallyType, "tally-toy", 0, saveTally, loadTally)},
		Settings: func() []config.Parameter { return []config.Parameter{sides.Argument("SIDES")} }, Categories: []string{"dice"},
		Families: []engine.Family{{Group: "module", Category: "dice", Commands: []engine.Command{
			{Name: "DICE.SIDES", Arity: 1, Flags: spec.ReadOnly | spec.Fast, Since: 8_00_00, Run: roll},
			{Name: "dice.add", Arity: 3, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW), Run: tallyAdd},
		}}},
	})
}

func TestWhichModulesAServerHas(t *testing.T) {
	for line, has := range map[string]bool{
		"--port 0":                                   true,
		"--redis-version 8.0":                        true,
		"--modules dice":                             true,
		"--modules REDICE,":                          true,
		"--redis-version 7.4 --modules dice":         true,
		"--modules none --loadmodule /any/redice.so": true,
		`--redis-version 7.0 --loadmodule C:\m\libReDice.dylib`: true,
		"--modules none":                false,
		"--redis-version 7.4":           false,
		"--modules dice --modules none": false,
	} {
		t.Run(line, func(t *testing.T) {
			s := Run(t, withDice(), Args(strings.Fields(line)...))
			for _, c := range [][3]string{
				{"dice.sides", "6", "unknown command"},
				{"COMMAND INFO dice.sides", "[[DICE.SIDES 1 [readonly module fast] 0 0 0 [@dice] []", "[<nil>]"},
				{"ACL SETUSER u +dice.sides", "OK", "Unknown command"},
				{"ACL CAT dice", "[DICE.SIDES dice.add]", "Unknown category"},
				{"CONFIG GET dice-*", "[dice-sides 6]", "[] "},
				{"CONFIG SET dice-sides 6", "OK", "Unknown option"},
			} {
				if has {
					says(t, s, c[0], c[1])
				} else {
					says(t, s, c[0], c[2])
				}
			}
			for _, request := range [][]any{{"MODULE", "LIST"}, {"HELLO"}, {"INFO", "modules"}} {
				if text := fmt.Sprint(s.Do(request...)); strings.Contains(text, "ReDice") != has {
					t.Errorf("%s gave %s", request, text)
				}
			}
		})
	}
}

func TestAnOlderReleaseLacksAModulesLaterCommands(t *testing.T) {
	s := Run(t, Config("redis-version", "8.0"), Config("port", "0"))
	says(t, s, "VCARD k", "0")
	says(t, s, "VRANGE k - +", "unknown command")
}

func TestLoadmoduleSetsArgumentsAndSurvivesARewrite(t *testing.T) {
	file := filepath.Join(t.TempDir(), "redis.conf")
	text := "modules none\nloadmodule /usr/lib/redis/modules/redice.so sides 20\nenable-module-command yes\nport 0\n"
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s := Run(t, withDice(), Args(file))
	says(t, s, "DICE.SIDES", "20")
	says(t, s, "MODULE LIST", "[[name ReDice ver 7 path /usr/lib/redis/modules/redice.so args [sides 20]]]")
	says(t, s, "MODULE UNLOAD redice", "exports one or more module-side data types")
	says(t, s, "COMMAND LIST FILTERBY MODULE redice", "[DICE.SIDES dice.add]")
	says(t, s, "CONFIG SET dice-sides 6", "OK")
	says(t, s, "CONFIG REWRITE", "OK")
	says(t, Run(t, withDice(), Args(file)), "DICE.SIDES", "6")
}

func TestBadModuleDirectivesAreExplained(t *testing.T) {
	for line, want := range map[string]string{
		"--modules dice,cards":                          "argument must be none, or some of the following",
		"--loadmodule cards.so":                         "apart from those that Redis 8 bundles",
		"--loadmodule redice.so --loadmodule redice.so": "loaded twice",
		"--loadmodule redice.so FACES 3":                "FACES: the module has no such argument",
		"--loadmodule redice.so SIDES 1":                "SIDES: argument must be between 2 and 100",
		"--loadmodule redice.so SIDES":                  "wrong number of arguments",
	} {
		if _, err := Start(withDice(), Args(strings.Fields(line)...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func TestAnAbsentModulesKeysAreRefusedByName(t *testing.T) {
	options := append([]Option{withDice()}, withFiles(t)...)
	s := Run(t, options...)
	says(t, s, "DICE.ADD k 3", "1")
	says(t, s, "SAVE", "OK")
	s.Close()
	if _, err := Start(append(options, Config("modules", "none"))...); err == nil || !strings.Contains(err.Error(), `"tally-toy"`) {
		t.Errorf("starting without the module gave %v", err)
	}
}

func TestTheLogSaysWhyAModulesCommandIsUnknown(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	s := Run(t, withDice(), Config("modules", "none"), Config("logfile", log), Config("port", "0"))
	says(t, s, "dice.sides", "unknown command")
	says(t, s, "DICE.ADD k 1", "unknown command")
	if text, _ := os.ReadFile(log); strings.Count(string(text), "dice module, which this server was started without") != 1 {
		t.Errorf("the log is %s", text)
	}
}
