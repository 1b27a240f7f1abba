package find

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/index"
	"github.com/understudy-db/understudy/server/internal/module/search/plan"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/shape"
)

const errTimeout failure.Error = "SEARCH_TIMEOUT " + timeoutWarning

const timeoutWarning = "Timeout limit was reached"

// Build readies a plan to find the matches of a query's text on one index, and returns the query's tree.
func (o *Options) Build(p *plan.Plan, x *index.Index, s *schema.Schema, text []byte) (*query.Node, error) {
	o.Query.CheckShape = shape.Check
	q, err := query.Parse(text, s, &o.Query)
	if err != nil {
		return nil, err
	}
	return q, p.Build(x, s, q, &o.Plan)
}

// Threaded reports whether Redis would run the call's query on a worker. It then reads keys in batches, which shows
// in some counts.
func Threaded(c *engine.Call) bool {
	return c.Origin&(engine.InExec|engine.InScript) == 0 && settings.Workers(c.Config) > 0
}

// Warnings returns what a RESP3 reply warns of once a plan has been run, or the error that takes the reply's place.
func Warnings(c *engine.Call, p *plan.Plan) (warnings []string, err error) {
	if p.TimedOut {
		if settings.FailOnTimeout(c.Config) {
			return nil, errTimeout
		}
		warnings = append(warnings, timeoutWarning)
	}
	if p.Truncated {
		warnings = append(warnings, "Max prefix expansions limit was reached")
	}
	return warnings, nil
}
