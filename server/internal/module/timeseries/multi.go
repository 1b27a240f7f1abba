package timeseries

import (
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
	"math"
)

const (
	labelChoiceSyntax = "[labels<WITHLABELS|SELECTED_LABELS=label...>] "
	multiRangeSyntax  = filtersSyntax + labelChoiceSyntax + aggregationSyntax + " FILTER=matcher... [grouping(GROUPBY=label REDUCE=reducer)]"
)

var multiCommands = []engine.Command{
	{Name: "ts.queryindex", Arity: -2, Flags: spec.ReadOnly, ACL: spec.ACLRead, Run: queryindex,
		Syntax: "matcher...", Summary: "Lists the time series whose labels match."},
	{Name: "ts.mget", Arity: -3, Flags: spec.ReadOnly, ACL: spec.ACLRead, Run: mget,
		Syntax: "[LATEST] " + labelChoiceSyntax + "FILTER=matcher...", Summary: "Gives the last sample of each time series whose labels match."},
	{Name: "ts.mrange", Arity: -4, Flags: spec.ReadOnly, ACL: spec.ACLRead, Run: mrange,
		Syntax: multiRangeSyntax, Summary: "Reads a range of each time series whose labels match, or of groups of them."},
	{Name: "ts.mrevrange", Arity: -4, Flags: spec.ReadOnly, ACL: spec.ACLRead, Run: mrevrange,
		Syntax: multiRangeSyntax, Summary: "Reads a range of each time series whose labels match, or of groups of them, latest first."},
}

// TS.QUERYINDEX matcher [matcher ...]
func queryindex(c *call) error {
	matchers, err := parseFilter(c.Args.Rest())
	if err != nil {
		return err
	}
	return (&selection{matchers: matchers}).then(c, func(c *call, views []timeseries.View) error {
		c.Reply.Set(len(views))
		for _, v := range views {
			c.Reply.Text(v.Name)
		}
		return nil
	})
}

// TS.MGET [LATEST] [WITHLABELS | SELECTED_LABELS label ...] FILTER matcher [matcher ...]
func mget(c *call) error {
	r := request(c.Args.All())
	filter := r.find("FILTER")
	if filter == absent {
		return r.arityError()
	}
	labels, err := r.labelChoice()
	if err != nil {
		return err
	}
	matchers, err := parseFilter(r[filter+1:])
	if err != nil {
		return err
	}
	return (&selection{matchers: matchers, reads: true, latest: r.find("LATEST") != absent, to: math.MaxUint64}).then(c, func(c *call, views []timeseries.View) error {
		beginNamed(c.Reply, len(views))
		for _, v := range views {
			beginEntry(c.Reply, v.Name, 2)
			labels.write(c.Reply, v.Labels)
			writeLast(c.Reply, v)
		}
		return nil
	})
}

// TS.MRANGE from to [option ...] FILTER matcher [matcher ...] [GROUPBY label REDUCE reducer]
func mrange(c *call) error { return readRanges(c, false) }

// TS.MREVRANGE from to [option ...] FILTER matcher [matcher ...] [GROUPBY label REDUCE reducer]
func mrevrange(c *call) error { return readRanges(c, true) }

// A multiQuery is a rangeQuery of many series.
type multiQuery struct {
	rangeQuery
	labels  labelChoice
	groupBy string
	reducer timeseries.Aggregator // set if the series are grouped
}

func readRanges(c *call, reverse bool) error {
	q := new(multiQuery)
	matchers, err := q.parse(c.Args.All(), reverse)
	if err != nil {
		return err
	}
	s := &selection{matchers: matchers, reads: true, latest: q.latest, to: q.To}
	if q.reducer == 0 {
		return s.then(c, q.replyEach)
	}
	s.groupBy = &q.groupBy
	return s.then(c, q.replyGroups)
}

func (q *multiQuery) parse(r request, reverse bool) (matchers []timeseries.Matcher, err error) {
	if err := q.rangeQuery.parse(r, 1, reverse); err != nil {
		return nil, err
	}
	filter, group := r.find("FILTER"), r.find("GROUPBY")
	if filter == absent {
		return nil, engine.Error("ERR TSDB: missing FILTER argument")
	}
	if q.labels, err = r.labelChoice(); err != nil {
		return nil, err
	}
	end := len(r)
	if group != absent {
		end = group
	}
	if end < filter {
		return nil, engine.Error("ERR TSDB: GROUPBY should always come after filter")
	} else if end == filter+1 {
		return nil, engine.Error("ERR TSDB: missing labels for filter argument")
	}
	if matchers, err = parseFilter(r[filter+1 : end]); err != nil || group == absent {
		return matchers, err
	}
	reduce := r.find("REDUCE")
	if reduce == absent || len(r) != group+4 {
		return nil, r.arityError()
	}
	reducer, known := parseAggregator(r.at(reduce + 1))
	if !known || !reducer.Reduces() {
		return nil, engine.Error("ERR TSDB: Invalid reducer type")
	} else if len(q.Aggregators) > 1 {
		return nil, engine.Error("ERR TSDB: GROUPBY is not allowed when multiple aggregators are specified")
	}
	q.groupBy, q.reducer = string(r[group+1]), reducer
	return matchers, nil
}

func (q *multiQuery) replyEach(c *call, views []timeseries.View) error {
	w := c.Reply
	beginNamed(w, len(views))
	for _, v := range views {
		if !w.RESP3 {
			beginEntry(w, v.Name, 2)
			q.labels.write(w, v.Labels)
		} else {
			beginEntry(w, v.Name, 3)
			q.labels.write(w, v.Labels)
			beginList(w, "aggregators", len(q.Aggregators))
			for _, a := range q.Aggregators {
				w.Text(a.String())
			}
		}
		if err := replyRange(c, v, &q.rangeQuery); err != nil {
			return err
		}
	}
	return nil
}
