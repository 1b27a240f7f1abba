package timeseries

import (
	"bytes"
	"math"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/timeseries"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/number"
)

const (
	filtersSyntax     = "from to [LATEST] [FILTER_BY_TS=timestamp:int...] [FILTER_BY_VALUE=values(min:float max:float)] "
	aggregationSyntax = "[COUNT=count:int] [aggregation([ALIGN=align] AGGREGATION=aggregators bucket-duration:int [BUCKETTIMESTAMP=bucket-time] [EMPTY])]"
)

// A rangeQuery is what TS.RANGE and its kin ask of each series.
type rangeQuery struct {
	timeseries.Query
	count  int // of rows
	latest bool
}

// parse reads a query whose two times start at a position. It reuses q's memory.
func (q *rangeQuery) parse(r request, times int, reverse bool) (err error) {
	*q = rangeQuery{Query: timeseries.Query{Reverse: reverse, Times: q.Times[:0], Aggregators: q.Aggregators[:0]}, count: math.MaxInt}
	if q.From, q.To, err = parseSpan(r[times], r[times+1]); err != nil {
		return err
	}
	q.latest = r.find("LATEST") != absent
	if err := q.parseCount(r); err != nil {
		return err
	}
	if err := q.parseBuckets(r); err != nil {
		return err
	}
	if err := q.parseAlignment(r, times); err != nil {
		return err
	}
	if err := q.parseValues(r); err != nil {
		return err
	}
	return q.parseTimes(r)
}

func (q *rangeQuery) parseCount(r request) error {
	at := r.find("COUNT")
	// The word may be an aggregator or a reducer instead.
	for _, word := range [...]string{"AGGREGATION", "REDUCE"} {
		if at > 1 && r.find(word) == at-1 {
			at = r.findAfter(at, "COUNT")
		}
	}
	if at == absent {
		return nil
	} else if at == len(r)-1 {
		return engine.Error("ERR TSDB: COUNT argument is missing")
	}
	n, ok := datatypes.ParseInt(r[at+1])
	if !ok {
		return engine.Error("ERR TSDB: Couldn't parse COUNT")
	} else if n < 1 {
		return engine.Error("ERR TSDB: Invalid COUNT value")
	}
	q.count = int(min(n, math.MaxInt))
	return nil
}

// aggregation reads the aggregators and the duration that follow AGGREGATION, and returns the position of that word.
func (r request) aggregation(q *timeseries.Query) (at int, err error) {
	if at = r.find("AGGREGATION"); at == absent {
		return absent, nil
	}
	duration, ok := datatypes.ParseInt(r.at(at + 2))
	if !ok {
		return at, engine.Error("ERR TSDB: Couldn't parse AGGREGATION")
	}
	for rest, more := r[at+1], true; more; {
		var name []byte
		name, rest, more = bytes.Cut(rest, []byte(","))
		a, known := parseAggregator(name)
		switch {
		case len(name) == 0 && len(r[at+1]) > 0:
			return at, engine.Error("ERR TSDB: Empty aggregation type in list")
		case len(q.Aggregators) == timeseries.MaxAggregators:
			return at, engine.Error("ERR TSDB: Too many aggregation types")
		case !known:
			return at, engine.Error("ERR TSDB: Unknown aggregation type")
		}
		q.Aggregators = append(q.Aggregators, a)
	}
	if q.Duration = uint64(duration); duration <= 0 {
		return at, engine.Error("ERR TSDB: bucketDuration must be greater than zero")
	}
	return at, nil
}

func (q *rangeQuery) parseBuckets(r request) error {
	aggregation, err := r.aggregation(&q.Query)
	if aggregation == absent || err != nil {
		return err
	}
	if at := r.find("EMPTY"); at != absent {
		if q.Empty = true; at != aggregation+3 && at != aggregation+5 {
			return engine.Error("ERR TSDB: EMPTY flag should be the 3rd or 5th flag after AGGREGATION flag")
		}
	}
	switch at := r.find("BUCKETTIMESTAMP"); {
	case at == absent:
	case at != aggregation+3 && at != aggregation+4:
		return engine.Error("ERR TSDB: BUCKETTIMESTAMP flag should be the 3rd or 4th flag after AGGREGATION flag")
	case at == len(r)-1:
		return r.arityError()
	case isEnd(r[at+1]):
		q.Offset = q.Duration
	case is(r[at+1], "MID") || string(r[at+1]) == "~":
		q.Offset = q.Duration / 2
	case !isStart(r[at+1]):
		return engine.Error("ERR TSDB: unknown BUCKETTIMESTAMP parameter")
	}
	return nil
}

func isStart(arg []byte) bool { return is(arg, "START") || string(arg) == "-" }
func isEnd(arg []byte) bool   { return is(arg, "END") || string(arg) == "+" }

func (q *rangeQuery) parseAlignment(r request, times int) error {
	at := r.find("ALIGN")
	if at == absent {
		return nil
	} else if at == len(r)-1 {
		return r.arityError()
	}
	start, end := isStart(r[at+1]), isEnd(r[at+1])
	time, isTime := parseTime(r[at+1])
	switch {
	case !start && !end && !isTime:
		return engine.Error("ERR TSDB: unknown ALIGN parameter")
	case len(q.Aggregators) == 0:
		return engine.Error("ERR TSDB: ALIGN parameter can only be used with AGGREGATION")
	case start && string(r[times]) == "-":
		return engine.Error("ERR TSDB: start alignment can only be used with explicit start timestamp")
	case end && string(r[times+1]) == "+":
		return engine.Error("ERR TSDB: end alignment can only be used with explicit end timestamp")
	case start:
		time = q.From
	case end:
		time = q.To
	}
	q.Alignment = time
	return nil
}

func (q *rangeQuery) parseValues(r request) error {
	at := r.find("FILTER_BY_VALUE")
	if at == absent {
		return nil
	} else if at+2 >= len(r) {
		return engine.Error("ERR TSDB: FILTER_BY_VALUE one or more arguments are missing")
	}
	if q.Least, q.ByValue = number.ParseDouble(r[at+1]); !q.ByValue {
		return engine.Error("ERR TSDB: Couldn't parse MIN")
	}
	if q.Most, q.ByValue = number.ParseDouble(r[at+2]); !q.ByValue {
		return engine.Error("ERR TSDB: Couldn't parse MAX")
	}
	return nil
}

func (q *rangeQuery) parseTimes(r request) error {
	const most = 128 // the rest are passed over
	at := r.find("FILTER_BY_TS")
	if at == absent {
		return nil
	}
	for _, arg := range r[at+1 : min(len(r), at+1+most)] {
		time, ok := parseTime(arg)
		if !ok {
			break
		}
		q.Times = append(q.Times, time)
	}
	if len(q.Times) == 0 {
		return engine.Error("ERR TSDB: FILTER_BY_TS one or more arguments are missing")
	}
	slices.Sort(q.Times)
	q.Times = slices.Compact(q.Times)
	return nil
}
