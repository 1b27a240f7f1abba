package shape

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxPoints is the most that a shape may have.
const MaxPoints = 100_000

// A reader reads well-known text as Redis does, which is more leniently than libraries: commas between points
// may be left out, a missing coordinate is 0, and a ring need not be closed.
type reader struct {
	text   string
	token  string // "" at the end
	rest   string
	points int
	err    error
}

func (r *reader) advance() {
	rest := strings.TrimLeft(r.rest, " \t\r\n")
	end := strings.IndexAny(rest, " \t\r\n(),")
	if end < 0 {
		end = len(rest)
	} else if end == 0 {
		end = 1
	}
	r.token, r.rest = rest[:end], rest[end:]
}

// shown is as much of the text as an error repeats.
func (r *reader) shown() string { return r.text[:min(len(r.text), 100)] }

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err, r.token, r.rest = err, "", ""
	}
}

func (r *reader) failAtToken(what string) {
	if r.token != "" {
		what += " at '" + r.token + "'"
	}
	r.fail(fmt.Errorf("%s in '%s'", what, r.shown()))
}

func (r *reader) failAtHead(what string) { r.fail(fmt.Errorf("%s' in (%s)", what, r.shown())) }

func (r *reader) accept(token string) bool {
	if !strings.EqualFold(r.token, token) {
		return false
	}
	r.advance()
	return true
}

func (r *reader) expect(token string) {
	if !r.accept(token) {
		r.failAtToken("Expected '" + token + "'")
	}
}

// readWKT returns a point as one ring of one point, or as none if it is empty.
func readWKT(text string) (rings []ring, isPoint bool, err error) {
	r, kind := reader{text: text, rest: text}, "POLYGON"
	if isPoint = strings.HasPrefix(text, "POI"); isPoint {
		kind = "POINT"
	} else if !strings.HasPrefix(text, "POL") {
		return nil, false, errors.New("unknown geometry type")
	}
	switch r.advance(); {
	case !r.accept(kind):
		r.failAtHead("Should start with '" + kind + "'")
	case r.markers():
	case isPoint:
		r.expect("(")
		rings = []ring{r.point(nil)}
		r.expect(")")
	default:
		for r.expect("("); r.token != "" && r.token != ")"; r.accept(",") {
			rings = append(rings, r.ring())
		}
		r.expect(")")
	}
	if r.token != "" {
		r.failAtToken("Too many tokens")
	}
	return rings, isPoint, r.err
}

// markers reads what may follow the type, and reports whether the shape is empty.
func (r *reader) markers() (empty bool) {
	for {
		switch {
		case r.accept("EMPTY"):
			empty = true
		case r.accept("Z"), r.accept("ZM"), r.accept("MZ"):
			r.failAtHead("Z only allowed for 3 or more dimensions")
		case !r.accept("M"):
			return empty
		}
	}
}

func (r *reader) ring() (points ring) {
	r.count()
	for r.expect("("); r.token != "" && r.token != ")"; r.accept(",") {
		points = r.point(points)
	}
	r.expect(")")
	return points
}

func (r *reader) count() {
	if r.points++; r.points > MaxPoints {
		r.fail(fmt.Errorf("a shape may have at most %d points", MaxPoints))
	}
}

func (r *reader) point(to ring) ring {
	r.count()
	x := r.coordinate()
	return append(to, point{X: x, Y: r.coordinate()})
}

func (r *reader) coordinate() float64 {
	if r.token == "" || r.token == "," || r.token == ")" {
		return 0
	}
	text := r.token
	if strings.EqualFold(text[1:], "nan") && (text[0] == '-' || text[0] == '+') { // Go takes no sign there
		text = text[1:]
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.ContainsAny(text, "xX_") {
		r.failAtToken("bad lexical cast: source type value could not be interpreted as target")
	}
	r.advance()
	return f
}
