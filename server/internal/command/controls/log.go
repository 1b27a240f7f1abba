package controls

import (
	"math"

	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/trace"
	"github.com/understudy-db/understudy/server/internal/trace/report"
)

var logRows = []engine.Command{
	{Name: "log", Arity: -2, Flags: testFlags, Run: testLog, Syntax: "[action<on(ON [limit:int])|OFF|CLEAR|text(TEXT [count:int])>]",
		Summary: "Records what happens. Alone, gives the commands that clients sent, oldest first. TEXT gives the last events, a line each."},
	{Name: "trace", Arity: -2, Flags: testFlags, Run: testTrace, Syntax: "[title]",
		Summary: "Gives the log and the data as one HTML page, to save and open in a browser."},
}

// TEST LOG [ON [limit] | OFF | CLEAR | TEXT [count]]
func testLog(c *call) error {
	var log *report.Log
	read := func(s control.Scope) error {
		log = report.Read(s)
		return nil
	}
	switch {
	case !c.Args.More():
		return ask(c, read, func(c *call) error { return replyLog(c, log) })
	case c.Args.Flag("TEXT"):
		count := math.MaxInt
		if c.Args.More() {
			count = c.Args.Count()
		}
		return ask(c, read, func(c *call) error { return replyLines(c, log, count) })
	case c.Args.Flag("CLEAR"):
		return changeLog(c, (*trace.Recorder).Clear)
	case c.Args.Flag("OFF"):
		return changeLog(c, func(r *trace.Recorder) { r.Record(0) })
	case c.Args.Flag("ON"):
		limit := config.DefaultLogLimit
		if c.Args.More() {
			limit = c.Args.IntIn(1, config.MaxLogLimit, "")
		}
		return changeLog(c, func(r *trace.Recorder) { r.Record(limit) })
	}
	return c.SubcommandError()
}

func changeLog(c *call, change func(*trace.Recorder)) error {
	if namedPort(c) != 0 && control.Of(c.Engine).Group != nil {
		return engine.Error("ERR the nodes share one log: turn it on or off, or clear it, without NODE")
	}
	return steer(c, func(s control.Scope) error {
		return s.Each(func(p *control.Panel) error {
			change(&p.Log)
			return nil
		})
	})
}

func replyLog(c *call, log *report.Log) error {
	commands := log.Commands()
	c.Reply.Array(len(commands))
	for _, e := range commands {
		m, reply := handler.BeginFields(c), report.Reply(e)
		m.Name("args").Texts(e.Args...)
		m.Name("error").BulkOrNull([]byte(e.Error()), e.Error() != "")
		m.Name("client").Int64(e.Client)
		m.Name("name").Text(e.Name)
		m.Name("db").Int(e.DB)
		m.Name("script").Flag(e.Flags&trace.InScript != 0)
		m.Name("reply").BulkOrNull([]byte(reply), reply != "")
		m.Name("time").Int64(e.Clock)
		if port := log.Port(e.Node); port != 0 {
			m.Name("port").Int(port)
		}
		m.End()
	}
	return nil
}

// replyLines uses simple strings, which redis-cli prints without quotes.
func replyLines(c *call, log *report.Log, count int) error {
	if len(log.Events) == 0 && !log.Recording {
		return engine.Error("ERR the log is off; TEST LOG ON or the directive test-log turns it on")
	}
	lines := log.Lines(count)
	c.Reply.Array(len(lines))
	for _, line := range lines {
		c.Reply.Status(line)
	}
	return nil
}

// TEST TRACE [title]
func testTrace(c *call) error {
	title := handler.OptionalText(c, "")
	var page []byte
	return ask(c, func(s control.Scope) error {
		page = report.Page(s, report.Read(s), title)
		return nil
	}, func(c *call) error { return c.Reply.Bulk(page) })
}
