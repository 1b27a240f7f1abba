package vectorset

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/datatypes/vectorset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/vectorset/filter"
)

const (
	defaultCount        = 10
	defaultSearchEffort = 100
	filterEffortEach    = 100 // by default, for each element that is wanted
)

// A query is the arguments of VSIM.
type query struct {
	values                     []float32
	projected                  bool
	limits                     nearest.Limits
	epsilon                    float64 // the most that a score may be below 1
	filtered                   bool    // by the workspace's filter
	withScores, withAttributes bool
}

func (q *query) takeSubject(a *engine.Args, w *workspace, s *vectorset.Set) error {
	f := s.Format()
	if a.Flag("ELE") {
		id, found := s.Find(a.Bytes())
		if !found {
			return engine.Error("ERR element not found in set")
		}
		w.values = f.AppendValues(w.values[:0], s.Vector(id))
		q.values = w.values
		return nil
	}
	q.values = takeVector(a, w)
	q.projected = len(q.values) != f.Dim
	switch {
	case a.Err() != nil:
		return a.Err()
	case q.projected && f.InputDim == 0:
		return errDimension(len(q.values), f)
	case q.projected && len(q.values) != f.InputDim:
		return errInputDimension(len(q.values), f)
	}
	return nil
}

func (q *query) takeOptions(a *engine.Args, w *workspace) error {
	const errEpsilon engine.Error = "ERR invalid EPSILON"
	q.limits, q.epsilon = nearest.Limits{Count: defaultCount, Effort: defaultSearchEffort}, math.Inf(1)
	for a.More() {
		switch {
		case a.Flag("WITHSCORES"):
			q.withScores = true
		case a.Flag("WITHATTRIBS"):
			q.withAttributes = true
		case a.Flag("TRUTH"):
			q.limits.Exact = true
		case a.Flag("NOTHREAD"):
		case a.Option("COUNT", 1):
			q.limits.Count = a.IntIn(1, math.MaxInt, "ERR invalid COUNT")
		case a.Option("EF", 1):
			q.limits.Effort = a.IntIn(1, maxEffort, errEffort)
		case a.Option("FILTER-EF", 1):
			q.limits.FilterEffort = a.IntIn(1, math.MaxInt, "ERR invalid FILTER-EF")
		case a.Option("EPSILON", 1):
			if q.epsilon = a.FloatOr(errEpsilon); q.epsilon <= 0 {
				return errEpsilon
			}
		case a.Option("FILTER", 1):
			q.filtered = true
			a.Fail(compile(&w.filter, a.Bytes()))
		default:
			return engine.Error("ERR syntax error in VSIM command")
		}
	}
	// At the same effort our recall is about Redis's. A quarter more keeps it from falling below by chance.
	if q.limits.Effort += q.limits.Effort / 4; q.limits.FilterEffort == 0 {
		q.limits.FilterEffort = min(q.limits.Count, maxEffort) * filterEffortEach
	}
	return a.Err()
}

func compile(f *filter.Filter, text []byte) error {
	switch err := f.Compile(text).(type) {
	case nil:
		return nil
	case filter.SyntaxError:
		return engine.Errorf("ERR syntax error in FILTER expression near: %s", handler.CString(text[err:]))
	default:
		return engine.Errorf("ERR the FILTER expression %v", err)
	}
}

// VSIM key <ELE element | FP32 blob | VALUES num value...> [WITHSCORES] [WITHATTRIBS] [COUNT count] [EPSILON distance]
// [EF effort] [FILTER expression] [FILTER-EF effort] [TRUTH] [NOTHREAD]
func vsim(c *call) error {
	s, err := sets.Read(c, c.Args.Key())
	if s == nil {
		return emptyUnless(c, err)
	}
	var q query
	w := workspaces.Of(c.Engine)
	if err := q.takeSubject(&c.Args, w, s); err != nil {
		return err
	}
	defer w.filter.Reset()
	if err := q.takeOptions(&c.Args, w); err != nil {
		return err
	}
	var passes func([]byte) bool
	if q.filtered {
		passes = w.filter.Passes
	}
	found := s.Search(&w.scratch, q.values, q.projected, q.limits, passes)
	if beyond := slices.IndexFunc(found, func(n nearest.Neighbor) bool { return float64(n.Distance)/2 > q.epsilon }); beyond >= 0 {
		found = found[:beyond]
	}
	return q.reply(c, s, found)
}

func (q *query) reply(c *call, s *vectorset.Set, found []nearest.Neighbor) error {
	r, both := c.Reply, q.withScores && q.withAttributes
	switch {
	case both && !r.RESP3:
		r.Array(3 * len(found))
	case q.withScores || q.withAttributes:
		r.Map(len(found))
	default:
		r.Array(len(found))
	}
	for _, n := range found {
		if r.Bulk(s.Name(n.ID)); both {
			r.Pair()
		}
		if q.withScores {
			r.Double(1 - float64(n.Distance)/2)
		}
		if q.withAttributes {
			r.BulkOrNull(s.Attributes(n.ID))
		}
	}
	return nil
}

// VLINKS key element [WITHSCORES]
func vlinks(c *call) error {
	a := &c.Args
	a.Seek(3)
	withScores := a.Flag("WITHSCORES")
	if a.More() {
		return c.ArityError()
	}
	a.Seek(1)
	s, id, err := readElement(c)
	if s == nil {
		return handler.NullUnless(c, err)
	}
	w, level := workspaces.Of(c.Engine), s.Graph().Level(id)
	c.Reply.Array(level + 1)
	for layer := level; layer >= 0; layer-- {
		if w.links = s.Graph().Links(w.links[:0], id, layer); withScores {
			c.Reply.Map(len(w.links))
		} else {
			c.Reply.Array(len(w.links))
		}
		for _, n := range w.links {
			if c.Reply.Bulk(s.Name(n.ID)); withScores {
				c.Reply.Double(float64(1 - n.Distance/2)) // unlike VSIM's, a float32
			}
		}
	}
	return nil
}
