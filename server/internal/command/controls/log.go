package controls

import (
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var logRows = []engine.Command{
	{Name: "log", Arity: -2, Flags: testFlags, Run: testLog, Syntax: "[action<on(ON [limit:int])|OFF|CLEAR>]",
		Summary: "Records the commands that clients send, refused ones too. Alone, gives them, oldest first."},
}

// TEST LOG [ON [limit] | OFF | CLEAR]
func testLog(c *call) error {
	log, limit := &control.Of(c.Engine).Log, control.DefaultLogLimit
	switch {
	case !c.Args.More():
		return replyLog(c, log.Entries())
	case c.Args.Len() == 1 && c.Args.Flag("CLEAR"):
		log.Clear()
		return c.Reply.OK()
	case c.Args.Flag("OFF"):
		limit = 0
	case !c.Args.Flag("ON"):
		return c.SubcommandError()
	case c.Args.More():
		limit = c.Args.IntIn(1, control.MaxLogLimit, "")
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	log.Record(limit)
	return c.Reply.OK()
}

func replyLog(c *call, entries []control.Entry) error {
	c.Reply.Array(len(entries))
	for _, entry := range entries {
		m := handler.BeginFields(c)
		m.Name("args").Texts(entry.Args...)
		m.Name("error").BulkOrNull([]byte(entry.Error), entry.Error != "")
		m.Name("client").Int64(entry.Client)
		m.Name("name").Text(entry.Name)
		m.Name("db").Int(entry.DB)
		m.Name("script").Flag(entry.Script)
		m.End()
	}
	return nil
}
