package aggregate

import (
	"cmp"
	"errors"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/find"
	"github.com/understudy-db/understudy/server/internal/module/search/pipeline"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// reply writes up to most rows, and reports whether they have run out. A step that fails after the first row only
// ends the rows, as in Redis, which has by then begun its reply. Under search-on-timeout fail it has not.
func (a *aggregation) reply(c *engine.Call, most int) (ended bool, err error) {
	w, p := c.Reply, &a.rows
	most = min(most, a.steps.MaxLimit)
	p.Allow(most, a.Plan.Timeout)
	strict := settings.FailOnTimeout(c.Config)
	if w.RESP3 {
		a.BeginResults(w)
	}
	start, rows, elements, total := w.Mark(), 0, 0, 0
	if most == 0 {
		_, err = p.Next()
		total = p.Total
	}
	for ; rows < most && !w.Overflowed; rows++ {
		var r *pipeline.Row
		if r, err = p.Next(); rows == 0 || strict {
			total = p.Total
		}
		if rows == 0 && !strict && p.Fault() != nil {
			return true, p.Fault()
		}
		if ended = r == nil; ended {
			break
		}
		elements += a.writeRow(w, r)
	}
	switch timedOut := errors.Is(err, pipeline.ErrTimeout); {
	case strict && p.Fault() != nil:
		return true, p.Fault()
	case err == nil || timedOut && !strict || p.Fault() != nil:
	case timedOut || !p.Failed():
		return true, err
	default:
		if err = failure.NoReason; strict {
			w.Rewind(start)
			rows, elements = 0, 0
		}
	}
	if err := cmp.Or(a.source.keys.Err(), a.warn(c, err)); err != nil {
		return true, err
	}
	if !w.RESP3 {
		w.Enclose(start, (*resp.Writer).Int, a.shown(total))
		return ended, w.Enclose(start, (*resp.Writer).Array, 1+elements)
	}
	w.Enclose(start, (*resp.Writer).Array, rows)
	find.EndResults(w, a.shown(p.Total), a.warnings)
	return ended, nil
}

// warn gathers a reply's warnings, given what ended its rows.
func (a *aggregation) warn(c *engine.Call, fault error) (err error) {
	if errors.Is(fault, pipeline.ErrTimeout) {
		a.source.plan.TimedOut, fault = true, nil
	}
	if a.warnings, err = find.Warnings(c, a.source.plan); fault != nil {
		a.warnings = append([]string{fault.Error()}, a.warnings...)
	}
	return err
}

// shown is the total that a reply shows.
func (a *aggregation) shown(total int) int {
	if !a.WithoutCount {
		return int(uint32(total)) // a FILTER can take a cursor's below zero
	}
	offset, limit := a.steps.Page()
	if name, size := a.steps.FirstSort(); size > 0 {
		// Redis takes only that many documents from a numeric field's index.
		if f := a.rows.Schema.Field(name); f != nil && f.Type == schema.Numeric {
			total = min(total, size)
		}
	}
	return min(max(total-offset, 0), limit)
}

// writeRow returns how many elements a row has in RESP2.
func (a *aggregation) writeRow(w *resp.Writer, r *pipeline.Row) (parts int) {
	start := w.Mark()
	part := func(name string) *resp.Writer {
		if parts++; w.RESP3 {
			w.Status(name)
		}
		return w
	}
	if a.WithScores {
		find.WriteScore(part("score"), r.Score, r.Explanation)
	}
	if a.WithRawIDs {
		part("id").Int(int(r.Doc))
	}
	if a.WithPayloads {
		var payload []byte
		if doc := a.source.doc(r); doc != 0 && !a.steps.Grouped() {
			payload = a.source.index.Data.Payload(doc)
		}
		part("payload").BulkOrNull(payload, len(payload) > 0)
	}
	if a.WithSortKeys {
		var key expr.Value
		if name, sorted := a.steps.SortedBy(); sorted {
			key = a.rows.SortKey(r, name)
		}
		find.WriteSortKey(part("sortkey"), key)
	}
	if len(a.required) > 0 {
		parts += a.writeRequired(w, r)
	}
	if !a.NoContent {
		writeFields(part("extra_attributes"), &a.rows, r, a.writeValue)
	}
	if w.RESP3 {
		part("values").Array(0)
		w.Enclose(start, (*resp.Writer).Map, parts)
	}
	return parts
}

func (a *aggregation) writeRequired(w *resp.Writer, r *pipeline.Row) (parts int) {
	if parts = len(a.required); w.RESP3 {
		w.Status("required_fields")
		w.Map(parts)
		parts = 1
	}
	for _, name := range a.required {
		if w.RESP3 {
			w.Bulk(name)
		}
		find.WriteSortKey(w, a.rows.SortKey(r, string(name)))
	}
	return parts
}

func (a *aggregation) writeValue(w *resp.Writer, v expr.Value) {
	if a.typedNumbers && v.Kind() == expr.KindNumber && !a.Expand {
		w.Error(v.ToString())
	} else {
		a.WriteValue(w, v)
	}
}

func writeFields(w *resp.Writer, p *pipeline.Pipeline, r *pipeline.Row, write func(*resp.Writer, expr.Value)) {
	if r.Gone {
		w.Null()
		return
	}
	n := 0
	for range p.Fields(r) {
		n++
	}
	w.Map(n)
	for name, v := range p.Fields(r) {
		w.Text(name)
		write(w, v)
	}
}
