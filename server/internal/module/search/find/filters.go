package find

// FILTER and GEOFILTER are older than the query language's ranges and circles, and become such nodes.

import (
	"bytes"
	"math"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/query"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/number"
)

type legacyFilter struct {
	field string
	node  *query.Node
	blank bool // it has an empty number, which the first dialect reads as 0
}

// TakeFilter is Take for GEOFILTER and, unless the command has a FILTER of its own, the numeric FILTER.
func (o *Options) TakeFilter(args *words.Cursor, numeric bool) (bool, error) {
	switch {
	case numeric && args.Flag("FILTER"):
		return true, o.takeRange(args)
	case args.Flag("GEOFILTER"):
		return true, o.takeCircle(args)
	}
	return false, nil
}

func (o *Options) takeRange(args *words.Cursor) error {
	a := *args
	if len(a) < 3 {
		return failure.ParseArgs.Error("FILTER requires 3 arguments")
	}
	*args = a[3:]
	f, r := legacyFilter{field: string(words.CString(a[0])), node: query.New(query.Numeric)}, new(query.Range)
	var ok bool
	if r.Min, r.ExcludesMin, ok = f.bound(a[1], math.Inf(1)); !ok {
		return failure.ParseArgs.Errorf("Bad lower range: %s", bytes.TrimPrefix(a[1], []byte("(")))
	}
	if r.Max, r.ExcludesMax, ok = f.bound(a[2], math.Inf(-1)); !ok {
		return failure.ParseArgs.Errorf("Bad upper range: %s", bytes.TrimPrefix(a[2], []byte("(")))
	}
	f.node.Range, o.filters = r, append(o.filters, f)
	return nil
}

// bound reads one end of a range, which may not be the infinity at the other end.
func (f *legacyFilter) bound(arg []byte, other float64) (value float64, excluded, ok bool) {
	arg, excluded = bytes.CutPrefix(words.CString(arg), []byte("("))
	if len(arg) == 0 {
		f.blank = true
		return 0, excluded, true
	}
	value, ok = number.ParseDouble(arg)
	return value, excluded, ok && value != other
}

func (o *Options) takeCircle(args *words.Cursor) error {
	if len(*args) < 5 {
		return failure.ParseArgs.Error("GEOFILTER requires 5 arguments")
	}
	field, _ := args.Text()
	f, circle := legacyFilter{field: field, node: query.New(query.Geo)}, new(query.Circle)
	for i, into := range [...]*float64{&circle.Longitude, &circle.Latitude, &circle.Radius} {
		var err error
		if args.Flag("") {
			f.blank = true
		} else if *into, err = args.Float(); err != nil {
			return words.Bad([...]string{"<lon>", "<lat>", "<radius>"}[i], err)
		}
	}
	unit, _ := args.Text()
	switch circle.Unit = strings.ToLower(unit); circle.Unit {
	case "m", "km", "mi", "ft":
	default:
		return failure.ParseArgs.Errorf("Unknown distance unit %s", unit)
	}
	f.node.Circle, o.filters = circle, append(o.filters, f)
	return nil
}

func (o *Options) resolveFilters(s *schema.Schema) error {
	strict := o.Query.Dialect >= 2
	for _, f := range o.filters {
		if strict && f.blank {
			return failure.ParseArgs.Error("Numeric/Geo filter value/s cannot be empty")
		}
	}
	for _, kind := range [...]query.Kind{query.Numeric, query.Geo} {
		for _, f := range o.filters {
			if f.node.Kind != kind {
				continue
			}
			if f.node.Field = s.Field(f.field); strict {
				if err := f.check(); err != nil {
					return err
				}
			}
			if kind == query.Geo {
				if err := f.node.Circle.Check(); err != nil {
					return err
				}
			}
			if f.node.Field == nil {
				f.node = query.New(query.Nothing)
			}
			o.Query.Filters = append(o.Query.Filters, f.node)
		}
	}
	return nil
}

func (f *legacyFilter) check() error {
	switch field, numeric := f.node.Field, f.node.Kind == query.Numeric; {
	case numeric && field == nil:
		return failure.QueryBad.Errorf("Unknown Field '%s'", f.field)
	case field == nil:
		return failure.QueryBad.Errorf("Unknown Field, field: %s", f.field)
	case numeric && field.Type != schema.Numeric:
		return failure.QueryBad.Errorf("Field is not a numeric field, field: %s", f.field)
	case !numeric && field.Type != schema.Geo:
		return failure.QueryBad.Errorf("Field is not a geo field, field: %s", f.field)
	}
	return nil
}
