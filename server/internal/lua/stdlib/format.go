package stdlib

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/lua"
	"github.com/understudy-db/understudy/server/internal/lua/number"
)

// maxItem bounds one formatted number: 309 digits, a sign, a point and 99 decimals.
const maxItem = 512

// directive is one conversion of C's printf.
type directive struct {
	flags     string
	width     int
	precision int // -1 if none is given
	verb      byte
}

func (d *directive) has(flag byte) bool {
	return d.flags != "" && strings.IndexByte(d.flags, flag) >= 0
}

func format(l *lua.State) int {
	template, b, arg := l.CheckString(1), l.NewBuffer(), 1
	l.Spend(len(template) >> 4)
	for i := 0; i < len(template); i++ {
		if template[i] != '%' {
			b.AddByte(template[i])
			continue
		}
		if i++; i < len(template) && template[i] == '%' {
			b.AddByte('%')
			continue
		}
		if arg++; arg > l.Count() {
			l.ArgError(arg, "no value")
		}
		var d directive
		i += d.parse(l, template[i:])
		d.add(l, &b, arg)
	}
	return l.Return(b.Finish())
}

// parse reads what follows a "%", and returns the offset of the verb.
func (d *directive) parse(l *lua.State, s string) (at int) {
	d.precision = -1
	if s != "" && s[0] >= 'A' {
		d.verb = s[0]
		return 0
	}
	at = len(s) - len(strings.TrimLeft(s, "-+ #0"))
	if d.flags = s[:at]; at > 5 {
		l.Errorf("invalid format (repeated flags)")
	}
	twoDigits := func() (n int) {
		for start := at; at < len(s) && s[at]-'0' < 10; at++ {
			if at-start == 2 {
				l.Errorf("invalid format (width or precision too long)")
			}
			n = n*10 + int(s[at]-'0')
		}
		return n
	}
	d.width = twoDigits()
	if at < len(s) && s[at] == '.' {
		at++
		d.precision = twoDigits()
	}
	if at < len(s) {
		d.verb = s[at]
	}
	return at
}

func (d *directive) add(l *lua.State, b *lua.Buffer, arg int) {
	b.Reserve(maxItem)
	start := len(b.Bytes)
	zerosAt := -1 // where zeros may pad
	switch d.verb {
	case 'd', 'i', 'u', 'o', 'x', 'X':
		b.Bytes, zerosAt = d.appendInteger(b.Bytes, l.CheckNumber(arg))
	case 'e', 'E', 'f', 'g', 'G':
		b.Bytes, zerosAt = d.appendFloat(b.Bytes, l.CheckNumber(arg))
	case 'c':
		code := l.CheckLong(arg)
		if code != int64(int32(code)) {
			code = math.MinInt32 // as the processor converts it
		}
		b.AddByte(byte(code))
	case 'q':
		addQuoted(b, l.CheckString(arg))
		return
	case 's':
		if v := l.Arg(arg); d.precision < 0 && (v.IsNumber() || len(v.Str()) >= 100) {
			b.AddText(v)
		} else if s := cString(l.CheckString(arg)); d.precision >= 0 {
			b.Add(s[:min(len(s), d.precision)])
		} else {
			b.Add(s)
		}
	default:
		l.Errorf("invalid option '%%%s' to 'format'", cString(string([]byte{d.verb})))
	}
	if missing := d.width - (len(b.Bytes) - start); missing > 0 {
		switch {
		case d.has('-'):
			b.Bytes = insertRun(b.Bytes, len(b.Bytes), ' ', missing)
		case d.has('0') && zerosAt >= 0:
			b.Bytes = insertRun(b.Bytes, zerosAt, '0', missing)
		default:
			b.Bytes = insertRun(b.Bytes, start, ' ', missing)
		}
	}
	switch item := b.Bytes[start:]; d.verb {
	case 'c':
		if end := bytes.IndexByte(item, 0); end >= 0 {
			b.Bytes = b.Bytes[:start+end]
		}
	case 'X', 'E', 'G':
		copy(item, bytes.ToUpper(item))
	}
}

// insertRun inserts n copies of c. There must be room.
func insertRun(b []byte, at int, c byte, n int) []byte {
	b = b[:len(b)+n]
	copy(b[at+n:], b[at:])
	for i := range n {
		b[at+i] = c
	}
	return b
}

func (d *directive) appendSign(b []byte, negative bool) []byte {
	switch {
	case negative:
		return append(b, '-')
	case d.has('+'):
		return append(b, '+')
	case d.has(' '):
		return append(b, ' ')
	}
	return b
}

func (d *directive) appendInteger(b []byte, f float64) (_ []byte, zerosAt int) {
	magnitude, base := number.Uint64(f), 10
	switch d.verb {
	case 'd', 'i':
		n := number.Int64(f)
		if b, magnitude = d.appendSign(b, n < 0), uint64(n); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; d.has('#') && magnitude != 0 {
			b = append(b, "0x"...)
		}
	}
	start := len(b)
	if magnitude != 0 || d.precision != 0 {
		b = appendDigits(b, magnitude, base)
	}
	if missing := d.precision - (len(b) - start); missing > 0 {
		b = insertRun(b, start, '0', missing)
	}
	if base == 8 && d.has('#') && (len(b) == start || b[start] != '0') {
		b = insertRun(b, start, '0', 1)
	}
	if d.precision >= 0 {
		return b, -1
	}
	return b, start
}

func (d *directive) appendFloat(b []byte, f float64) (_ []byte, zerosAt int) {
	b = d.appendSign(b, math.Signbit(f))
	f = math.Abs(f)
	start, verb, precision := len(b), d.verb|0x20, d.precision
	if f-f != 0 {
		return number.AppendFloat(b, f, verb, 0), -1
	}
	if precision < 0 {
		precision = 6
	}
	if verb == 'g' {
		precision = max(precision, 1)
	}
	if verb == 'g' && d.has('#') {
		// Trailing zeros stay, so choose between %e and %f here.
		verb, precision = 'e', precision-1
		_, digits, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision, 64), "e")
		if exponent, _ := strconv.Atoi(digits); exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	b = strconv.AppendFloat(b, f, verb, precision, 64)
	if d.has('#') && precision == 0 {
		if verb == 'e' {
			return slices.Insert(b, start+1, '.'), start
		}
		b = append(b, '.')
	}
	return b, start
}

func addQuoted(b *lua.Buffer, s string) {
	b.AddByte('"')
	for i := range len(s) {
		switch c := s[i]; c {
		case '"', '\\', '\n':
			b.AddByte('\\')
			b.AddByte(c)
		case '\r':
			b.Add(`\r`)
		case 0:
			b.Add(`\000`)
		default:
			b.AddByte(c)
		}
	}
	b.AddByte('"')
}

func appendDigits(b []byte, n uint64, base int) []byte {
	if base == 10 {
		return decimal.AppendUint(b, n)
	}
	return strconv.AppendUint(b, n, base)
}
