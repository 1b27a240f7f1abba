package aggregate

// A cursor has its query's matches from the start, by key, and runs the steps as it is read. So it skips documents
// that have gone meanwhile, shows those that have changed as they now are, and does not find new ones.

import (
	"bytes"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// maxCursorMemory bounds the bytes that one server's cursors hold.
const maxCursorMemory = 1 << 30

func cloneArguments(args words.Cursor) words.Cursor {
	own := make(words.Cursor, len(args))
	for i, arg := range args {
		own[i] = bytes.Clone(arg)
	}
	return own
}

func (a *aggregation) runWithCursor(c *engine.Call, ix *catalog.Index, args words.Cursor) error {
	defer scratches.Of(c.Engine).release()
	if err := a.parse(c, cloneArguments(args)); err != nil {
		return err
	}
	if err := a.prepare(c, ix, nil); err != nil {
		return err
	}
	cursor, err := a.openCursor(c, ix, resp.Size(args))
	if err != nil {
		return err
	}
	return a.Read(c, cursor, 0)
}

// openCursor keeps an aggregation, whose arguments take some bytes.
func (a *aggregation) openCursor(c *engine.Call, ix *catalog.Index, bytes int) (*catalog.Cursor, error) {
	k := catalog.Of(c.Engine)
	k.ExpireCursors(c)
	if limit := settings.IndexCursorLimit(c.Config); len(ix.Cursors) >= limit {
		return nil, failure.LimitOver.Errorf("INDEX_CURSOR_LIMIT of %d has been reached for an index", limit)
	}
	if err := a.rows.Hold(bytes); err != nil {
		return nil, err
	} else if k.CursorMemory() > maxCursorMemory {
		return nil, errCursorMemory()
	} else if err := c.Reserve(a.rows.Held()); err != nil {
		return nil, err
	}
	if most := settings.CursorMaxIdle(c.Config); a.maxIdle == 0 || a.maxIdle > most {
		a.maxIdle = most
	}
	cursor := k.OpenCursor(c, ix, a)
	a.rest(c, cursor)
	return cursor, nil
}

func errCursorMemory() error {
	return failure.LimitOver.Errorf("Cursors hold more than %d bytes", maxCursorMemory)
}

// rest leaves a cursor idle.
func (a *aggregation) rest(c *engine.Call, cursor *catalog.Cursor) {
	a.Plan.Budget = nil
	a.source.call, cursor.Size, cursor.Deadline = nil, a.rows.Held(), c.Now+min(int64(a.maxIdle), math.MaxInt64-c.Now)
}

// openCursors replies with a cursor for each of FT.HYBRID's queries, whose rows are loaded and not merged.
func (h *hybrid) openCursors(c *engine.Call, best [2][]candidate, bytes int) error {
	w, ix := c.Reply, h.source.index
	var opened []*catalog.Cursor
	w.Map(3)
	for side, candidates := range best {
		a := &aggregation{request: request{Options: h.Options, steps: h.steps, cursorOptions: h.cursorOptions}}
		s, p := &a.source, &a.rows
		*s = source{rows: p, lasting: true, listed: true, scoreColumn: -1, termsColumn: -1}
		s.attach(c, ix, &a.Options)
		*p = pipeline.Pipeline{Schema: ix.Schema, Source: s, Reserve: s.reserve, MultiValue: h.MultiValue()}
		s.columns, a.WithoutCount = []int{p.GiveAs(h.names[side], "score")}, false
		p.Exhaust("")
		size := bytes
		for _, m := range candidates {
			key := string(ix.Data.Key(m.doc))
			s.matches = append(s.matches, match{doc: m.doc, key: key, values: []expr.Value{expr.Number(m.score)}})
			size += matchSize + expr.ValueSize + len(key)
		}
		var cursor *catalog.Cursor
		err := p.BuildLoads(&a.steps)
		if err == nil {
			cursor, err = a.openCursor(c, ix, size)
		}
		if err != nil {
			for _, cursor := range opened {
				cursor.Close()
			}
			return err
		}
		opened = append(opened, cursor)
		w.Status(queryNames[side])
		w.Int64(cursor.ID)
	}
	w.Status("warnings")
	find.WriteStatuses(w, h.warnings)
	return nil
}

// Read replies with a cursor's next rows. A count other than 0 replaces its own.
func (a *aggregation) Read(c *engine.Call, cursor *catalog.Cursor, count int) error {
	if count != 0 {
		a.count = count
	}
	a.source.attach(c, cursor.Index, &a.Options)
	a.rows.Random, a.rows.Total = c.Env.Rand, 0
	c.Reply.Array(2)
	ended, err := a.reply(c, a.count)
	if a.rest(c, cursor); !ended && catalog.Of(c.Engine).CursorMemory() > maxCursorMemory {
		ended, err = true, errCursorMemory()
	}
	if !ended {
		return c.Reply.Int64(cursor.ID)
	}
	if cursor.Close(); err != nil {
		return err
	}
	return c.Reply.Int(0)
}

// cursorArguments reads an index and an id. As in Redis, the cursor need not be that index's.
func cursorArguments(c *engine.Call) (id int64, err error) {
	if c.Args.Len() < 2 {
		return 0, c.ArityError()
	}
	if _, err := catalog.Lookup(c, c.Args.Bytes()); err != nil {
		return 0, err
	}
	id, ok := datatypes.ParseInt(c.Args.Bytes())
	if !ok {
		return 0, failure.Error("Bad cursor ID")
	}
	return id, nil
}

// FT.CURSOR READ index cursor [COUNT count]
func cursorRead(c *engine.Call) error {
	id, err := cursorArguments(c)
	if err != nil {
		return err
	}
	var count int64
	if args := c.Args.Rest(); len(args) >= 2 {
		var ok bool
		if !words.Is(args[0], "COUNT") {
			return failure.Error("Unknown argument `" + string(words.CString(args[0])) + "`")
		} else if count, ok = datatypes.ParseInt(args[1]); !ok {
			return failure.Error("Bad value for COUNT: `" + string(words.CString(args[1])) + "`")
		}
	}
	cursor, err := catalog.FindCursor(c, id)
	if err != nil {
		return err
	} else if cursor == nil {
		return failure.Error("Cursor not found, id: " + strconv.FormatInt(id, 10))
	}
	if err := cursor.Index.Ready(c); err != nil {
		return err
	}
	defer scratches.Of(c.Engine).release()
	return cursor.Rows.Read(c, cursor, int(count&math.MaxUint32))
}

// FT.CURSOR DEL index cursor
func cursorDel(c *engine.Call) error {
	id, err := cursorArguments(c)
	if err != nil {
		return err
	}
	cursor, err := catalog.FindCursor(c, id)
	if err != nil {
		return err
	} else if cursor == nil {
		return failure.Error("Cursor does not exist")
	}
	cursor.Close()
	return c.Reply.OK()
}

// FT.CURSOR GC index cursor
func cursorGC(c *engine.Call) error {
	if c.Args.Len() < 2 {
		return c.ArityError()
	}
	if _, err := catalog.Lookup(c, c.Args.Bytes()); err != nil {
		return err
	}
	catalog.Of(c.Engine).ExpireCursors(c)
	return c.Reply.Int(0) // those that Redis's own timer has not yet closed
}
