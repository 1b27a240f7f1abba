package scripting

import (
	"errors"
	"strings"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// FUNCTION DUMP
func functionDump(c *call) error {
	return c.Reply.Bulk(persistence.DumpFunctions(storage.Settings(c.Engine), script.Functions{}.Records(c.Engine)))
}

// FUNCTION RESTORE serialized-value [FLUSH | APPEND | REPLACE]
func functionRestore(c *call) error {
	payload, policy := c.Args.Bytes(), script.Append
	switch {
	case c.Args.Len() > 1:
		return c.SubcommandError()
	case c.Args.Flag("FLUSH"):
		policy = script.Flush
	case c.Args.Flag("REPLACE"):
		policy = script.Replace
	case c.Args.More() && !c.Args.Flag("APPEND"):
		return engine.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	sources, err := persistence.RestoreFunctions(payload, c)
	switch {
	case errors.Is(err, persistence.ErrPayloadSeal):
		return handler.ErrPayloadSeal
	case errors.Is(err, engine.ErrOverBudget):
		return engine.ErrOverBudget
	case errors.Is(err, persistence.ErrNotFunctions):
		return engine.Error("ERR given type is not a function")
	case err != nil:
		return engine.Error("ERR Failed loading library payload")
	}
	if _, err := script.Of(c.Engine).Install(sources, policy); err != nil {
		if text := err.Error(); policy == script.Append && strings.HasPrefix(text, "ERR Library '") {
			return engine.Error(strings.ReplaceAll(text, "'", "")) // only FUNCTION LOAD quotes the name
		}
		return err
	}
	c.Dirty(1)
	return c.Reply.OK()
}
