package query

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/module/search/failure"
)

const whitespace = " \t\n\v\f\r"

// A quantity is a number or a parameter, with the marks before it.
type quantity struct {
	token
	negated, excluded bool
}

// quantity reads one. A parenthesis excludes it from a range, and may come only first after the first dialect.
func (p *parser) quantity(excludable bool) (q quantity) {
	minuses := 0
	for ; ; p.advance() {
		if p.symbol == '-' {
			minuses++
		} else if p.symbol == '(' && excludable && (p.classic || minuses == 0 && !q.excluded) {
			q.excluded = true
		} else {
			break
		}
	}
	if p.symbol != numeral && (p.symbol != param || p.classic || minuses > 1) {
		p.unexpected()
	}
	q.token, q.negated = p.take(), minuses%2 == 1
	return q
}

func (q quantity) signed(f float64) float64 {
	if q.negated {
		return -f
	}
	return f
}

// number returns a quantity's value. If it is a parameter that is no number, n is at fault.
func (p *parser) number(q quantity, n *Node) float64 {
	value := p.value(q.token, n)
	if !q.named {
		value = strings.TrimPrefix(value, "'") // see infinityLength
	}
	f, problem := parseFloat(value)
	if problem != nil && q.named {
		n.blame(notNumeric(value, q.text))
	}
	return q.signed(f)
}

func notNumeric(value, name string) error {
	return failure.NumericValueInvalid.Errorf("Invalid numeric value (%s) for parameter `%s`", value, name)
}

// bound returns the value of a range's "lower" or "upper" end. A parameter there may be empty, and infinite only outwards.
// A parenthesis at its start is allowed, and excludes nothing.
func (p *parser) bound(q quantity, n *Node, which string) float64 {
	if !q.named {
		return p.number(q, n)
	}
	value := strings.TrimPrefix(p.value(q.token, n), "(")
	f, problem := parseFloat(value)
	inwards := math.IsInf(f, 0) && (problem != nil || (q.signed(f) > 0) == (which == "lower"))
	if inwards || value != "" && errors.Is(problem, strconv.ErrSyntax) {
		n.blame(failure.ParseArgs.Errorf("Bad %s range: %s", which, value))
	}
	return q.signed(f)
}

// parseFloat reads a decimal number, an infinity or nan, after any white space.
// Its error is strconv.ErrSyntax, or strconv.ErrRange with the nearest value.
func parseFloat(s string) (float64, error) {
	s = strings.TrimLeft(s, whitespace)
	if s == "" || strings.IndexByte("+-.0123456789iInN", s[0]) < 0 || strings.ContainsAny(s, "xX_") {
		return 0, strconv.ErrSyntax
	}
	f, err := strconv.ParseFloat(s, 64)
	if err != nil {
		return f, errors.Unwrap(err)
	}
	if digits := strings.TrimLeft(s, "+-.0"); f == 0 && digits != "" && digits[0]|0x20 != 'e' {
		return f, strconv.ErrRange
	}
	return f, nil
}

func parseInteger(s string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimLeft(s, whitespace), 10, 64)
	return n, err == nil
}

// appendFloat spells a number as C's %f or %g does.
func appendFloat(dst []byte, f float64, format byte) []byte {
	if !math.IsInf(f, 0) && !math.IsNaN(f) {
		return strconv.AppendFloat(dst, f, format, 6, 64)
	}
	if math.Signbit(f) {
		dst = append(dst, '-')
	}
	if math.IsNaN(f) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}
