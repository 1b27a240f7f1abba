package find

import (
	"math"
	"strconv"

	"github.com/understudy-db/understudy/server/internal/module/search/expr"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/resp"
)

func (s *search) page() []hit { return s.ranking.hits[min(s.offset, len(s.ranking.hits)):] }

func (s *search) reply() error {
	w, page, total := s.call.Reply, s.page(), s.total
	if s.WithoutCount {
		// RESP2 has the count first, and Redis sends it after the first match unless it reads a batch of keys.
		if total = len(page); s.ranking.inOrder && !w.RESP3 && (!s.content.loads || !Threaded(s.call)) {
			total = min(total, 1)
		}
	}
	parts := 1
	for _, has := range [...]bool{s.WithRawIDs, s.WithScores, s.WithPayloads, s.WithSortKeys, !s.NoContent} {
		if has {
			parts++
		}
	}
	if w.RESP3 {
		s.BeginResults(w).Array(len(page))
	} else {
		w.Array(1 + parts*len(page))
		w.Int(total)
	}
	for i := 0; i < len(page) && !w.Overflowed; i++ {
		if err := s.writeHit(w, &page[i], parts); err != nil {
			return err
		}
	}
	if w.RESP3 {
		EndResults(w, total, s.warnings)
	}
	if s.content.loads && !s.countOnly {
		s.profile.Step(Loader, s.profile.Lap()-s.content.marking, len(page))
	}
	if s.highlight.Wanted() && !s.NoContent {
		s.profile.Step("Highlighter", s.content.marking, len(page))
	}
	return nil
}

// BeginResults writes a RESP3 reply as far as its array of results.
func (o *Options) BeginResults(w *resp.Writer) *resp.Writer {
	w.Map(5)
	w.Status("attributes")
	w.Array(0)
	w.Status("format")
	w.Status(o.Format())
	w.Status("results")
	return w
}

// EndResults writes what follows that array.
func EndResults(w *resp.Writer, total int, warnings []string) {
	w.Status("total_results")
	w.Int(total)
	w.Status("warning")
	WriteStatuses(w, warnings)
}

// labelled names the next part of a result, which only RESP3 does.
func labelled(w *resp.Writer, name string) *resp.Writer {
	if w.RESP3 {
		w.Status(name)
	}
	return w
}

func (s *search) writeHit(w *resp.Writer, h *hit, parts int) error {
	if w.RESP3 {
		w.Map(parts + 1)
	}
	labelled(w, "id").Bulk(s.index.Key(h.doc))
	if s.WithScores {
		var explanation *plan.Explanation
		if s.ExplainScore {
			explanation = h.details.explanation
		}
		WriteScore(labelled(w, "score"), h.score, explanation)
	}
	if s.WithRawIDs {
		labelled(w, "id").Int(int(h.doc))
	}
	if s.WithPayloads {
		payload := s.index.Payload(h.doc)
		labelled(w, "payload").BulkOrNull(payload, len(payload) > 0)
	}
	var cells []cell
	if !s.NoContent {
		cells = s.content.load(h)
	}
	if s.WithSortKeys {
		WriteSortKey(labelled(w, "sortkey"), s.content.shownKey(h, cells))
	}
	if !s.NoContent {
		labelled(w, "extra_attributes").Map(len(cells))
		for i := range cells {
			column := &s.content.columns[cells[i].column]
			v, err := s.content.marked(h, column, cells[i].value)
			if err != nil {
				return err
			}
			w.Text(column.name)
			s.WriteValue(w, v)
		}
	}
	if w.RESP3 {
		labelled(w, "values").Array(0)
	}
	return nil
}

// WriteScore writes a score, with EXPLAINSCORE's tree unless that is nil.
func WriteScore(w *resp.Writer, score float64, e *plan.Explanation) {
	if e == nil {
		w.Double(score)
		return
	}
	w.Array(2)
	w.Double(score)
	writeExplanation(w, e)
}

func writeExplanation(w *resp.Writer, e *plan.Explanation) {
	if len(e.Parts) == 0 {
		writeName(w, e.Text)
		return
	}
	w.Array(2)
	writeName(w, e.Text)
	w.Array(len(e.Parts))
	for _, part := range e.Parts {
		writeExplanation(w, part)
	}
}

// WriteSortKey writes a value as WITHSORTKEYS shows it.
func WriteSortKey(w *resp.Writer, v expr.Value) {
	switch v = v.First(); {
	case v.Kind() == expr.KindNumber:
		w.Bulk(appendG17([]byte{'#'}, v.Float()))
	case v.IsString():
		w.Text("$" + v.Text())
	default:
		w.Null()
	}
}

// WriteValue writes one of a result's values in the request's format.
func (o *Options) WriteValue(w *resp.Writer, v expr.Value) {
	switch v.Kind() {
	case expr.KindString, expr.KindLoaded:
		w.Text(v.Text())
	case expr.KindNumber:
		var room [32]byte
		switch f := v.Float(); {
		case !o.Expand:
			w.Bulk(expr.AppendNumber(room[:0], f))
		case f == math.Trunc(f) && math.Abs(f) < math.MaxInt64:
			w.Int64(int64(f))
		default:
			w.Double(f)
		}
	case expr.KindJSON:
		if o.Expand {
			o.WriteValue(w, v.Expanded())
		} else if o.MultiValue() {
			w.Text(v.Text())
		} else {
			o.WriteValue(w, v.First())
		}
	case expr.KindArray, expr.KindMap:
		if v.Kind() == expr.KindMap {
			w.Map(len(v.Items()) / 2)
		} else {
			w.Array(len(v.Items()))
		}
		for _, item := range v.Items() {
			o.WriteValue(w, item)
		}
	default:
		w.Null()
	}
}

// appendG17 is C's %.17g.
func appendG17(dst []byte, f float64) []byte {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return expr.AppendNumber(dst, f)
	}
	return strconv.AppendFloat(dst, f, 'g', 17, 64)
}
