package expr

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// maxDate is the length at which timefmt gives NULL.
const maxDate = 1024

// A directive is one conversion of a layout, with GNU's flags.
type directive struct {
	pad        byte // '0', '_' for spaces, '-' for none, or 0 for the conversion's own
	upper      bool
	otherCase  bool
	width      int
	modifier   byte // 'E' or 'O', which change nothing in the C locale
	conversion byte
}

// readDirective reads what follows a %, and returns the rest.
func readDirective(layout string) (d directive, rest string) {
	for ; layout != "" && strings.IndexByte("_-0^#", layout[0]) >= 0; layout = layout[1:] {
		switch layout[0] {
		case '^':
			d.upper = true
		case '#':
			d.otherCase = true
		default:
			d.pad = layout[0]
		}
	}
	for ; layout != "" && isDigit(layout[0]); layout = layout[1:] {
		d.width = min(d.width*10+int(layout[0]-'0'), maxDate)
	}
	if layout != "" && (layout[0] == 'E' || layout[0] == 'O') {
		d.modifier, layout = layout[0], layout[1:]
	}
	if layout != "" {
		d.conversion, layout = layout[0], layout[1:]
	}
	return d, layout
}

// strftime formats as the GNU C library does. It may stop once dst has maxDate bytes.
func strftime(dst []byte, layout string, t time.Time) []byte {
	for layout != "" && len(dst) < maxDate {
		if layout[0] != '%' {
			dst, layout = append(dst, layout[0]), layout[1:]
			continue
		}
		d, rest := readDirective(layout[1:])
		dst, layout = d.append(dst, layout[:len(layout)-len(rest)], t), rest
	}
	return dst
}

// append appends a directive's text, or its source if it is unknown.
func (d directive) append(dst []byte, source string, t time.Time) []byte {
	if d.modifier == 'E' && strings.IndexByte("aAbBhdDeFgGHIjklmMSUVwW", d.conversion) >= 0 ||
		d.modifier == 'O' && strings.IndexByte("aAcDFxXY", d.conversion) >= 0 {
		return d.text(dst, source)
	}
	if n, digits, pad, ok := numericField(d.conversion, t); ok {
		d.pad = cmp.Or(d.pad, pad)
		return d.number(dst, n, digits)
	}
	switch d.conversion {
	case 'a', 'A', 'b', 'h', 'B':
		name := t.Month().String()
		if d.conversion|0x20 == 'a' {
			name = t.Weekday().String()
		}
		if d.upper = d.upper || d.otherCase; d.conversion >= 'a' {
			name = name[:3]
		}
		return d.text(dst, name)
	case 'p', 'P', 'Z':
		name := [2]string{"AM", "PM"}[t.Hour()/12]
		if d.conversion == 'Z' {
			name = "GMT"
		}
		if d.upper = false; d.otherCase || d.conversion == 'P' {
			name = strings.ToLower(name)
		}
		return d.text(dst, name)
	case 's':
		source = strconv.FormatInt(t.Unix(), 10)
	case 'z':
		dst, d.pad = d.text(dst, "+"), cmp.Or(d.pad, '0')
		return d.number(dst, 0, 4)
	case 'n', 't', '%':
		source = string("\n\t%"[strings.IndexByte("nt%", d.conversion)])
	}
	if layout := shorthand(d.conversion); layout != "" {
		source = string(strftime(nil, layout, t))
	}
	return d.text(dst, source)
}

// numericField returns what a conversion shows, and how it is padded.
func numericField(conversion byte, t time.Time) (n, digits int, pad byte, ok bool) {
	digits, pad = 2, '0'
	if strings.IndexByte("ekl", conversion) >= 0 {
		pad = '_'
	}
	switch conversion {
	case 'Y':
		n, digits = t.Year(), 1
	case 'y':
		n = inCentury(t.Year())
	case 'C':
		n, digits = (t.Year()-inCentury(t.Year()))/100, 1
	case 'G':
		n, _ = t.ISOWeek()
		digits = 1
	case 'g':
		n, _ = t.ISOWeek()
		n = inCentury(n)
	case 'V':
		_, n = t.ISOWeek()
	case 'U':
		n = (t.YearDay() + 6 - int(t.Weekday())) / 7
	case 'W':
		n = (t.YearDay() + 6 - int(t.Weekday()+6)%7) / 7
	case 'm':
		n = int(t.Month())
	case 'd', 'e':
		n = t.Day()
	case 'j':
		n, digits = t.YearDay(), 3
	case 'u':
		n, digits = int(t.Weekday()+6)%7+1, 1
	case 'w':
		n, digits = int(t.Weekday()), 1
	case 'H', 'k':
		n = t.Hour()
	case 'I', 'l':
		n = (t.Hour()+11)%12 + 1
	case 'M':
		n = t.Minute()
	case 'S':
		n = t.Second()
	default:
		return 0, 0, 0, false
	}
	return n, digits, pad, true
}

func inCentury(year int) int { return (year%100 + 100) % 100 }

func (d directive) number(dst []byte, n, digits int) []byte {
	if d.pad != '-' {
		d.width = max(d.width, digits)
	}
	if n < 0 && d.pad == '0' {
		dst, n, d.width = append(dst, '-'), -n, d.width-1
	}
	return d.text(dst, strconv.Itoa(n))
}

func (d directive) text(dst []byte, s string) []byte {
	fill := byte(' ')
	if d.pad == '0' {
		fill = '0'
	}
	for range d.width - len(s) {
		dst = append(dst, fill)
	}
	if d.upper {
		s = flipCase(String(s), 'a').text
	}
	return append(dst, s...)
}
