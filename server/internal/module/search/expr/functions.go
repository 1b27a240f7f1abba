package expr

import (
	"math"
	"strings"

	"github.com/understudy-db/understudy/datatypes/geo"
	"github.com/understudy-db/understudy/internal/wide"
	luanumber "github.com/understudy-db/understudy/server/internal/lua/number"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

// A function gets its arguments evaluated, and as many as its row allows.
type function func(args []Value) (Value, error)

type builtin struct {
	name        string
	least, most int
	call        function
	op          operator // for one that chooses what to evaluate
}

var builtins = [...]builtin{
	{name: "exists", least: 1, most: 1, op: opExists},
	{name: "case", least: 3, most: 3, op: opCase},

	{name: "abs", least: 1, most: 1, call: func(a []Value) (Value, error) { return Number(math.Abs(numberOrNaN(a[0]))), nil }},
	{name: "ceil", least: 1, most: 1, call: func(a []Value) (Value, error) { return apply(math.Ceil, a[0]) }},
	{name: "floor", least: 1, most: 1, call: func(a []Value) (Value, error) { return apply(math.Floor, a[0]) }},
	{name: "sqrt", least: 1, most: 1, call: func(a []Value) (Value, error) { return apply(math.Sqrt, a[0]) }},
	{name: "exp", least: 1, most: 1, call: func(a []Value) (Value, error) { return apply(luanumber.Exp, a[0]) }},
	{name: "log", least: 1, most: 1, call: func(a []Value) (Value, error) { return apply(luanumber.Log, a[0]) }},
	{name: "log2", least: 1, most: 1, call: func(a []Value) (Value, error) { return apply(log2, a[0]) }},
	{name: "geodistance", least: 2, most: 4, call: geodistance},

	{name: "lower", least: 1, most: 1, call: func(a []Value) (Value, error) { return flipCase(a[0], 'A'), nil }},
	{name: "upper", least: 1, most: 1, call: func(a []Value) (Value, error) { return flipCase(a[0], 'a'), nil }},
	{name: "strlen", least: 1, most: 1, call: strlen},
	{name: "startswith", least: 2, most: 2, call: startswith},
	{name: "contains", least: 2, most: 2, call: contains},
	{name: "substr", least: 3, most: 3, call: substr},
	{name: "format", least: 1, most: math.MaxUint16, call: format},
	{name: "split", least: 1, most: 3, call: split},
	{name: "to_number", least: 1, most: 1, call: toNumber},
	{name: "to_str", least: 1, most: 1, call: func(a []Value) (Value, error) { return String(a[0].ToString()), nil }},
	{name: "matched_terms", least: 0, most: 1, call: matchedTerms},

	{name: "timefmt", least: 1, most: 2, call: timefmt},
	{name: "parsetime", least: 2, most: 2, call: parsetime},
	{name: "minute", least: 1, most: 1, call: minute},
	{name: "hour", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(startOfHour, a[0]) }},
	{name: "day", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(startOfDay, a[0]) }},
	{name: "month", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(startOfMonth, a[0]) }},
	{name: "year", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(year, a[0]) }},
	{name: "dayofweek", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(dayOfWeek, a[0]) }},
	{name: "dayofmonth", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(dayOfMonth, a[0]) }},
	{name: "dayofyear", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(dayOfYear, a[0]) }},
	{name: "monthofyear", least: 1, most: 1, call: func(a []Value) (Value, error) { return ofDate(monthOfYear, a[0]) }},
}

func findFunction(name string) *builtin {
	for i := range builtins {
		if strings.EqualFold(builtins[i].name, name) {
			return &builtins[i]
		}
	}
	return nil
}

// wantStrings fails unless every argument is a string.
func wantStrings(name string, args []Value) error {
	for i, v := range args {
		if !v.IsString() {
			return wrongType(name, i, v, "STRING(v, 0)")
		}
	}
	return nil
}

func wrongType(name string, position int, v Value, check string) error {
	return failure.ParseArgs.Errorf("Invalid type (%d) for argument %d in function '%s'. VALIDATE_ARG__%s was false.", v.Kind(), position, name, check)
}

func numberOrNaN(v Value) float64 {
	if x, ok := v.ToNumber(); ok {
		return x
	}
	return math.NaN()
}

func apply(f func(float64) float64, v Value) (Value, error) {
	x := numberOrNaN(v)
	return Number(signNaN(f(x), x, x)), nil
}

func log2(x float64) float64 {
	if x > 0 && x <= math.MaxFloat64 {
		return wide.Log(x).Mul(wide.Float{Hi: math.Log2E, Lo: 2.0355273740931033e-17}).Hi
	}
	return math.Log2(x)
}

// geodistance takes two points, each as one argument or two, and gives metres to the centimetre.
func geodistance(args []Value) (Value, error) {
	first := len(args) / 2
	if _, numeric := args[0].ToNumber(); numeric && len(args) == 3 {
		first = 2
	}
	var points [2]geo.Point
	for i, part := range [2][]Value{args[:first], args[first:]} {
		p, ok, err := pointOf(part)
		if err != nil {
			return Number(math.NaN()), lapse{err}
		} else if !ok {
			return Number(math.NaN()), nil
		}
		points[i] = p
	}
	metres := math.Round(points[0].Distance(points[1])*100) / 100
	return Number(signNaN(metres, points[0].Lon+points[0].Lat, points[1].Lon+points[1].Lat)), nil
}

// pointOf reads a longitude and a latitude, a string with both, or a geohash.
func pointOf(args []Value) (p geo.Point, ok bool, err error) {
	switch v := args[0]; {
	case len(args) == 2:
		lon, okLon := v.ToNumber()
		lat, okLat := args[1].ToNumber()
		return geo.Point{Lon: lon, Lat: lat}, okLon && okLat, nil
	case v.Kind() == KindNumber:
		return geo.PointOf(v.Float()), true, nil
	case !v.IsString():
		return p, false, nil
	case len(v.text) > 128:
		return p, false, failure.ParseArgs.Error("Geo string cannot be longer than 128 bytes")
	}
	text := cString(args[0].text)
	if at := strings.IndexAny(text, " ,"); at >= 0 {
		lon, okLon := coordinate(text[:at])
		lat, okLat := coordinate(text[at+1:])
		if okLon && okLat {
			return geo.Point{Lon: lon, Lat: lat}, true, nil
		}
	}
	return p, false, failure.ParseArgs.Error("Invalid geo string")
}

func coordinate(text string) (float64, bool) {
	if text = strings.TrimLeft(text, " "); text == "" {
		return 0, true
	}
	return ParseNumber(text)
}
