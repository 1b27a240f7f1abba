package expr

import (
	"strings"
	"time"
)

// unset marks a part of a date that the text has not given.
const unset = -1

// A dateReader reads a date as the GNU C library does. Parts that are not given are those of 0 January 1900.
type dateReader struct {
	text string

	year, century        int
	shortYear            bool // the year had two digits
	month, day           int
	yearDay              int
	week, weekday        int
	fromSunday           bool // week 1 begins on a Sunday, as it does once there has been a %U, and not on a Monday
	dated                bool // it has read a year, a month or a day of the month
	hour, minute, second int
	twelveHour, pm       bool
}

// strptime returns the seconds since 1970. It ignores a time zone, and whatever follows the layout's end.
func strptime(text, layout string) (int64, bool) {
	r := dateReader{text: text, year: 1900, century: unset, month: unset, day: unset, yearDay: unset, week: unset, weekday: unset}
	if !r.read(layout) {
		return 0, false
	}
	if r.twelveHour && r.pm {
		r.hour += 12
	}
	if r.century != unset && r.shortYear {
		r.year = r.century*100 + r.year%100
	} else if r.century != unset {
		r.year = r.century * 100
	}
	if byWeek := r.week != unset && r.weekday != unset; byWeek || r.yearDay != unset && r.dated && r.weekday == unset {
		r.placeInYear()
	}
	return time.Date(r.year, time.Month(max(r.month, 1)), max(r.day, 0), r.hour, r.minute, r.second, 0, time.UTC).Unix(), true
}

// placeInYear fills in the month and the day from the day of the year, or the week.
func (r *dateReader) placeInYear() {
	if r.yearDay == unset {
		first := int(time.Date(r.year, 1, 1, 0, 0, 0, 0, time.UTC).Weekday())
		start := 1
		if r.fromSunday {
			start = 0
		}
		r.yearDay = (7-first+start)%7 + (r.week-1)*7 + (r.weekday-start+7)%7 + 1
	}
	date := time.Date(r.year, 1, r.yearDay, 0, 0, 0, 0, time.UTC)
	if r.month == unset {
		r.year, r.month = date.Year(), int(date.Month())
	}
	if r.day == unset {
		r.day = date.Day()
	}
}

func (r *dateReader) read(layout string) bool {
	for layout != "" {
		c := layout[0]
		switch layout = layout[1:]; {
		case c == '%':
			var d directive
			if d, layout = readDirective(layout); !r.convert(d.conversion) {
				return false
			}
		case isSpace(c):
			r.skipSpace()
		case !r.take(string(c)):
			return false
		}
	}
	return true
}

func (r *dateReader) take(prefix string) (ok bool) {
	r.text, ok = strings.CutPrefix(r.text, prefix)
	return ok
}

func (r *dateReader) takeWord(word string) bool {
	if len(r.text) < len(word) || !strings.EqualFold(r.text[:len(word)], word) {
		return false
	}
	r.text = r.text[len(word):]
	return true
}

func (r *dateReader) skipSpace() {
	for r.text != "" && isSpace(r.text[0]) {
		r.text = r.text[1:]
	}
}

// number takes up to some digits, and stops early if another would be too much.
func (r *dateReader) number(n *int, least, most, digits int) bool {
	r.skipSpace()
	taken := 0
	for *n = 0; taken < min(digits, len(r.text)) && isDigit(r.text[taken]) && *n*10 <= most; taken++ {
		*n = *n*10 + int(r.text[taken]-'0')
	}
	r.text = r.text[taken:]
	return taken > 0 && least <= *n && *n <= most
}

// name takes one of some names, whole or by its first three letters.
func (r *dateReader) name(n *int, first, last int, nameOf func(int) string) bool {
	for *n = first; *n <= last; *n++ {
		if name := nameOf(*n); r.takeWord(name) || r.takeWord(name[:3]) {
			return true
		}
	}
	return false
}

func (r *dateReader) convert(conversion byte) (ok bool) {
	if layout := shorthand(conversion); layout != "" {
		return r.read(layout)
	}
	r.dated = r.dated || strings.IndexByte("YyCmbBhde", conversion) >= 0
	var ignored int
	switch conversion {
	case 'Y':
		ok, r.shortYear = r.number(&r.year, 0, 9999, 4), false
	case 'y':
		ok, r.shortYear = r.number(&r.year, 0, 99, 2), true
		r.year = 1969 + (r.year+31)%100
	case 'C':
		ok = r.number(&r.century, 0, 99, 2)
	case 'm':
		ok = r.number(&r.month, 1, 12, 2)
	case 'b', 'B', 'h':
		ok = r.name(&r.month, 1, 12, func(n int) string { return time.Month(n).String() })
	case 'd', 'e':
		ok = r.number(&r.day, 1, 31, 2)
	case 'j':
		ok = r.number(&r.yearDay, 1, 366, 3)
	case 'U', 'W':
		ok, r.fromSunday = r.number(&r.week, 0, 53, 2), r.fromSunday || conversion == 'U'
	case 'a', 'A':
		ok = r.name(&r.weekday, 0, 6, func(n int) string { return time.Weekday(n).String() })
	case 'w':
		ok = r.number(&r.weekday, 0, 6, 1)
	case 'u':
		ok = r.number(&r.weekday, 1, 7, 1)
		r.weekday %= 7
	case 'H', 'k':
		ok, r.twelveHour = r.number(&r.hour, 0, 23, 2), false
	case 'I', 'l':
		ok, r.twelveHour = r.number(&r.hour, 1, 12, 2), true
		r.hour %= 12
	case 'p':
		r.pm = r.takeWord("PM")
		ok = r.pm || r.takeWord("AM")
	case 'M':
		ok = r.number(&r.minute, 0, 59, 2)
	case 'S':
		ok = r.number(&r.second, 0, 61, 2)
	case 's':
		ok = r.timestamp()
	case 'g':
		ok = r.number(&ignored, 0, 99, 2)
	case 'V':
		ok = r.number(&ignored, 0, 53, 2)
	case 'G':
		digits := skipDigits(r.text, 0)
		ok, r.text = digits > 0, r.text[digits:]
	case 'z':
		ok = r.offset()
	case 'Z':
		for r.skipSpace(); r.text != "" && !isSpace(r.text[0]); {
			r.text = r.text[1:]
		}
		ok = true
	case 'n', 't':
		r.skipSpace()
		ok = true
	case '%':
		ok = r.take("%")
	}
	return ok
}

func (r *dateReader) timestamp() bool {
	digits := skipDigits(r.text, 0)
	t, ok := timeOf(String(r.text[:digits]))
	r.text, r.year, r.month, r.day = r.text[digits:], t.Year(), int(t.Month()), t.Day()
	r.hour, r.minute, r.second = t.Clock()
	return ok
}

// offset skips Z, +hh, +hhmm or +hh:mm.
func (r *dateReader) offset() bool {
	if r.skipSpace(); r.take("Z") {
		return true
	}
	if !r.take("+") && !r.take("-") || skipDigits(r.text, 0) < 2 {
		return false
	}
	if r.text = r.text[2:]; strings.HasPrefix(r.text, ":") && skipDigits(r.text, 1) > 1 {
		r.text = r.text[1:]
	}
	digits := min(skipDigits(r.text, 0), 2)
	minutes := r.text[:digits]
	r.text = r.text[digits:]
	return digits == 0 || digits == 2 && minutes < "60"
}
