package expr

import (
	"math"
	"time"
)

const (
	secondsInDay = 24 * 60 * 60
	// farthest is the seconds from 1970, either way, within which C's calendar can count the years.
	farthest = 6.7768e16
)

func timeOf(v Value) (t time.Time, ok bool) {
	seconds, ok := v.ToNumber()
	if !ok || !(math.Abs(seconds) < farthest) {
		return t, false
	}
	return time.Unix(int64(seconds), 0).UTC(), true
}

// ofDate applies f to a time that is not before 1970.
func ofDate(f func(time.Time) int64, v Value) (Value, error) {
	t, ok := timeOf(v)
	if !ok || numberOrNaN(v) < 0 {
		return Null(), nil
	}
	return Number(float64(f(t))), nil
}

func year(t time.Time) int64        { return int64(t.Year()) }
func monthOfYear(t time.Time) int64 { return int64(t.Month() - 1) }
func dayOfYear(t time.Time) int64   { return int64(t.YearDay() - 1) }
func dayOfMonth(t time.Time) int64  { return int64(t.Day()) }
func dayOfWeek(t time.Time) int64   { return int64(t.Weekday()) }

// startOfDay counts every fourth year before t's as a leap year, as Redis does, so it is late from 2101.
func startOfDay(t time.Time) int64 {
	years := year(t) - 1970
	return (years*365 + (years+1)/4 + dayOfYear(t)) * secondsInDay
}

func startOfHour(t time.Time) int64  { return startOfDay(t) + int64(t.Hour())*60*60 }
func startOfMonth(t time.Time) int64 { return startOfDay(t) - (dayOfMonth(t)-1)*secondsInDay }

func minute(args []Value) (Value, error) {
	seconds, ok := args[0].ToNumber()
	if !ok || seconds < 0 {
		return Null(), nil
	}
	return Number(signNaN(math.Floor(seconds-math.Mod(seconds, 60)), seconds, seconds)), nil
}

func timefmt(args []Value) (Value, error) {
	layout := "%FT%TZ"
	if len(args) == 2 {
		if args[1].Kind() != KindString {
			return Value{}, wrongType("time", 1, args[1], "TYPE(v, RSValueType_String)")
		}
		layout = cString(args[1].text)
	}
	if t, ok := timeOf(args[0]); ok {
		if text := strftime(make([]byte, 0, 64), layout, t); len(text) > 0 && len(text) < maxDate {
			return String(string(text)), nil
		}
	}
	return Null(), nil
}

func parsetime(args []Value) (Value, error) {
	if err := wantStrings("parsetime", args); err != nil {
		return Value{}, err
	}
	if seconds, ok := strptime(cString(args[0].text), cString(args[1].text)); ok {
		return Number(float64(seconds)), nil
	}
	return Null(), nil
}

// shorthand returns the layout that a conversion stands for in the C locale, or "".
func shorthand(conversion byte) string {
	switch conversion {
	case 'c':
		return "%a %b %e %H:%M:%S %Y"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'F':
		return "%Y-%m-%d"
	case 'r':
		return "%I:%M:%S %p"
	case 'R':
		return "%H:%M"
	case 'T', 'X':
		return "%H:%M:%S"
	}
	return ""
}
