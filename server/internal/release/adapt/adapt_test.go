package adapt_test

import (
	"slices"
	"testing"

	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release/adapt"
	"github.com/understudy-db/understudy/server/internal/spec"
)

func TestEveryRuleNamesARow(t *testing.T) {
	for _, word := range adapt.Words() {
		if !slices.ContainsFunc(command.Table().All, func(row *engine.Command) bool { return adapt.Names(word, row) }) {
			t.Errorf("%q names no row", word)
		}
	}
}

func TestOnlyAnOlderReleaseGetsRowsOfItsOwn(t *testing.T) {
	blpop := func(v spec.Version) *engine.Command {
		cfg := config.Default()
		cfg.RedisVersion = v
		return command.Table().For(cfg).For(cfg).Find("blpop") // the second time is for a fork
	}
	older, shared := blpop(7_00_00), command.Table().Find("blpop")
	if older.Flags&spec.NoScript == 0 || shared.Flags&spec.NoScript != 0 {
		t.Errorf("7.0 has the flags %v, and the latest %v", older.Flags.Names(), shared.Flags.Names())
	}
	if blpop(spec.Latest) != shared || blpop(7_00_00) != older {
		t.Error("rows were copied that could have been shared")
	}
}
