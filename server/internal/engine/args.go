package engine

import (
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Args is a cursor over a request, starting after the command's name. It remembers its
// first error and gives zero values from then on, so a handler reads all that it
// needs and checks once. The bytes are valid only until the handler returns.
type Args struct {
	all  [][]byte
	next int
	err  error
	call *Call
}

// All is the whole request, with the command's name.
func (a *Args) All() [][]byte { return a.all }

// Pos is the index in All of the next argument.
func (a *Args) Pos() int { return a.next }

// Seek moves the cursor to an index in All.
func (a *Args) Seek(pos int) { a.next = pos }

// Len counts the arguments that are left.
func (a *Args) Len() int { return len(a.all) - a.next }

// More reports whether there is an argument left and no error.
func (a *Args) More() bool { return a.next < len(a.all) && a.err == nil }

// Fail records err unless there is an error already.
func (a *Args) Fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

// Err is the first error.
func (a *Args) Err() error { return a.err }

// Done is the first error, or a syntax error if arguments are left.
func (a *Args) Done() error {
	if a.More() {
		return ErrSyntax
	}
	return a.err
}

// Bytes takes the next argument; running out is a syntax error.
func (a *Args) Bytes() []byte {
	if a.next >= len(a.all) {
		a.Fail(ErrSyntax)
		return nil
	}
	a.next++
	return a.all[a.next-1]
}

// Key is Bytes, for an argument that names a key.
func (a *Args) Key() []byte { return a.Bytes() }

// Text is Bytes, copied to a string.
func (a *Args) Text() string { return string(a.Bytes()) }

// Take takes the next n arguments; running out is a syntax error.
func (a *Args) Take(n int) [][]byte {
	if n < 0 || n > a.Len() {
		a.Fail(ErrSyntax)
		return nil
	}
	a.next += n
	return a.all[a.next-n : a.next : a.next]
}

// Rest takes all that are left.
func (a *Args) Rest() [][]byte { return a.Take(a.Len()) }

// Flag takes the next argument if it is the given upper-case word, in any letter case.
// An option that is newer than the version we stand in for does not match.
func (a *Args) Flag(word string) bool {
	return a.next < len(a.all) && len(a.all[a.next]) == len(word) && a.flag(word)
}

// Not inlined, so that its caller stays small; docs/architecture.md has the measurement.
//
//go:noinline
func (a *Args) flag(word string) bool {
	if a.err != nil || !EqualFold(a.all[a.next], word) {
		return false
	}
	if e := a.call.Engine; e.Served.predates(spec.Latest) && a.call.Client.Flags&MustObey == 0 &&
		e.Served.predates(spec.OptionSince(a.call.Command.Syntax, word)) {
		return false
	}
	a.next++
	return true
}

// Option is Flag, but only if at least n arguments follow the word.
func (a *Args) Option(word string, n int) bool { return a.Len() > n && a.Flag(word) }

// Int64 takes an integer.
func (a *Args) Int64() int64 { return a.Int64Or(ErrNotInteger) }

// Int64Or takes an integer, failing with the given error.
func (a *Args) Int64Or(invalid Error) int64 {
	n, ok := datatypes.ParseInt(a.Bytes())
	if !ok {
		a.Fail(invalid)
	}
	return n
}

// Int takes an integer.
func (a *Args) Int() int { return int(a.Int64()) }

// IntIn takes an integer from low to high. It fails with invalid, or if that is empty with Redis's general errors.
func (a *Args) IntIn(low, high int, invalid Error) int {
	n, ok := datatypes.ParseInt(a.Bytes())
	switch {
	case ok && int64(low) <= n && n <= int64(high):
		return int(n)
	case invalid != "":
		a.Fail(invalid)
	case !ok:
		a.Fail(ErrNotInteger)
	default:
		a.Fail(Errorf("ERR value is out of range, value must between %d and %d", low, high))
	}
	return 0
}

// Count takes an integer that is not negative.
func (a *Args) Count() int { return a.IntIn(0, math.MaxInt, ErrNotPositive) }

// Float takes a double.
func (a *Args) Float() float64 { return a.FloatOr(ErrNotFloat) }

// FloatOr takes a double, failing with the given error.
func (a *Args) FloatOr(invalid Error) float64 {
	f, ok := number.ParseDouble(a.Bytes())
	if !ok {
		a.Fail(invalid)
	}
	return f
}

// A Timeout is how long to block for, in milliseconds; zero is for ever.
type Timeout int64

// Seconds takes a timeout in seconds, with a fraction or without.
func (a *Args) Seconds() Timeout {
	text := a.Bytes()
	if whole, ok := datatypes.ParseInt(text); ok && 0 <= whole && whole < math.MaxInt32 {
		return Timeout(whole * 1000)
	}
	seconds, ok := number.ParseLongDouble(text)
	if !ok {
		a.Fail(Error("ERR timeout is not a float or out of range"))
	}
	ms, ok := seconds.Millis()
	if !ok {
		ms = math.MaxInt64
	}
	return a.timeout(ms)
}

// Millis takes a timeout in whole milliseconds.
func (a *Args) Millis() Timeout {
	return a.timeout(a.Int64Or("ERR timeout is not an integer or out of range"))
}

func (a *Args) timeout(ms int64) Timeout {
	if ms < 0 {
		a.Fail(Error("ERR timeout is negative"))
	} else if ms > math.MaxInt64-a.call.Now {
		a.Fail(Error("ERR timeout is out of range"))
	}
	return Timeout(ms)
}
