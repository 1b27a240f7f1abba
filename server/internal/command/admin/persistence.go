package admin

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

var persistenceCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "save", Arity: 1, Flags: handler.SavingFlags | spec.NoMulti, Since: 1_00_00, Run: save,
		Summary: "Writes the RDB file while every client waits."},
	{Name: "bgsave", Arity: -1, Flags: handler.SavingFlags, Since: 1_00_00, Run: bgsave,
		Syntax: "[SCHEDULE@3.2.2]", Summary: "Writes the RDB file while clients carry on."},
	{Name: "bgrewriteaof", Arity: 1, Flags: handler.SavingFlags, Since: 1_00_00, Run: bgrewriteaof,
		Summary: "Replaces the append-only file with a shorter one while clients carry on."},
	{Name: "lastsave", Arity: 1, Flags: spec.Loading | spec.Stale | spec.Fast, ACL: spec.ACLAdmin | spec.ACLDangerous, Since: 1_00_00, Run: lastsave,
		Tips: "nondeterministic_output", Summary: "Tells when the RDB file was last written."},
	{Name: "shutdown", Arity: -1, Flags: spec.Sentinel | spec.Admin | spec.NoScript | spec.Loading | spec.Stale | spec.NoMulti | spec.AllowBusy | engine.External, Since: 1_00_00, Run: shutdown,
		Syntax: "[save-selector<NOSAVE|SAVE>] [NOW@7.0] [FORCE@7.0] [ABORT@7.0]", Summary: "Saves the data if there are save points, and stops the server."},
}}

// SAVE
func save(c *call) error {
	store := storage.Of(c.Engine)
	if store.Saving() {
		return storage.ErrSaving
	} else if store.Save() != nil {
		return engine.Error("ERR")
	}
	return c.Reply.OK()
}

// BGSAVE [SCHEDULE]
func bgsave(c *call) error {
	store, inExec := storage.Of(c.Engine), c.Origin&engine.InExec != 0
	mayWait := c.Args.Flag("SCHEDULE") || inExec
	switch err := c.Args.Done(); {
	case err != nil:
		return err
	case store.Saving():
		return storage.ErrSaving
	case store.Rewriting() && !mayWait:
		return engine.Error("ERR Another child process is active (AOF?): can't BGSAVE right now. Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible.")
	}
	if store.ScheduleSave(); store.Rewriting() || inExec {
		return c.Reply.Status("Background saving scheduled")
	}
	return c.Reply.Status("Background saving started")
}

// BGREWRITEAOF
func bgrewriteaof(c *call) error {
	switch store := storage.Of(c.Engine); {
	case store.Rewriting():
		return engine.Error("ERR Background append only file rewriting already in progress")
	case store.Saving() || c.Origin&engine.InExec != 0:
		store.ScheduleRewrite()
		return c.Reply.Status("Background append only file rewriting scheduled")
	case store.BeginRewrite() != nil:
		return engine.Error("ERR Can't execute an AOF background rewriting. Please check the server logs for more information.")
	}
	return c.Reply.Status("Background append only file rewriting started")
}

// LASTSAVE
func lastsave(c *call) error { return c.Reply.Int64(storage.Of(c.Engine).LastSave()) }

// SHUTDOWN [NOSAVE | SAVE] [NOW] [FORCE] [ABORT]
func shutdown(c *call) error {
	const both = config.ShutdownSave | config.ShutdownNoSave
	var flags config.ShutdownFlags
	abort := false
	for c.Args.More() {
		switch {
		case c.Args.Flag("SAVE"):
			flags |= config.ShutdownSave
		case c.Args.Flag("NOSAVE"):
			flags |= config.ShutdownNoSave
		case c.Args.Flag("NOW"):
			flags |= config.ShutdownNow
		case c.Args.Flag("FORCE"):
			flags |= config.ShutdownForce
		case c.Args.Flag("ABORT"):
			abort = true
		default:
			return engine.ErrSyntax
		}
	}
	switch e := c.Engine; {
	case abort && flags != 0 || flags&both == both:
		return engine.ErrSyntax
	case abort && replication.Of(e).AbortShutdown():
		return c.Reply.OK()
	case abort:
		return engine.Error("ERR No shutdown in progress.")
	case e.Script.Busy() != nil && flags&config.ShutdownNoSave == 0:
		return e.Script.Busy()
	}
	c.Engine.Log.Noticef("User requested shutdown...")
	const failed engine.Error = "ERR Errors trying to SHUTDOWN. Check logs."
	client, suspended := c.Client, false
	waiting, err := replication.Shutdown(c.Engine, flags, func(err error) {
		if suspended && err != nil {
			client.Unblock(nil)
		}
	})
	if suspended = waiting && c.CanBlock(); suspended { // success has no reply
		return c.Suspend(0, func(*call) error { suspended = false; return failed })
	} else if err != nil {
		return failed
	}
	c.Client.Quit()
	return nil
}

// DEBUG RELOAD [MERGE] [NOFLUSH] [NOSAVE]
func debugReload(c *call) error {
	var o storage.ReloadOptions
	for c.Args.More() {
		switch {
		case c.Args.Flag("MERGE"):
			o.Merge = true
		case c.Args.Flag("NOFLUSH"):
			o.NoFlush = true
		case c.Args.Flag("NOSAVE"):
			o.NoSave = true
		default:
			return engine.Error("ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.")
		}
	}
	return handler.ReplyOK(c, storage.Of(c.Engine).Reload(o))
}

// DEBUG LOADAOF
func debugLoadAOF(c *call) error {
	return handler.ReplyOK(c, storage.Of(c.Engine).ReloadAOF())
}
