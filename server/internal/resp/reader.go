package resp

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"unsafe"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/internal/decimal"
)

const (
	// MaxBatch bounds how many requests run under one hold of the engine's lock.
	MaxBatch = 128

	maxLine                = 64 << 10 // of an inline command or a header that has not ended
	maxUnauthenticatedArgs = 10
	maxUnauthenticatedBulk = 16 << 10
	argOverhead            = 24 // the slice header that each argument costs
	keptArgs               = 2048
	leastArg               = len("$0\r\n\r\n")
	keptBuffer             = 64 << 10 // the most that an idle connection holds on to
)

// ErrQueryTooLarge ends a connection without a reply.
var ErrQueryTooLarge = errors.New("request is larger than client-query-buffer-limit")

// A ProtocolError is sent to the client, whose connection then ends.
type ProtocolError string

func (e ProtocolError) Error() string { return "ERR Protocol error: " + string(e) }

// Limits are the sizes past which a request is refused.
type Limits struct {
	Bulk            int64 // of one argument
	Query           int64 // of one request
	Unauthenticated bool  // not yet authenticated, so held to small requests
}

// A Reader splits a stream of bytes into requests.
//
// Whole, well-formed requests go straight through redcon, in place. Anything else
// is copied to held and checked by a scan that resumes where it stopped, so a
// request costs O(size) however it arrives, and redcon sees it again only once it
// is whole and sound. Memory follows the bytes received, not a declared length.
type Reader struct {
	input    []byte // not yet parsed: the caller's bytes, or the end of held
	held     []byte
	holding  bool
	lastHeld int // the size of the last request that was held; the next is likely to be as large

	scanning bool
	scanned  int   // bytes of input that the scan has accepted
	seen     int64 // arguments in them
	owed     int64 // arguments still to come
	need     int   // the length of input at which it can go on, if known

	args     [][]byte
	requests [][][]byte
}

// Push supplies more bytes. The Reader is done with them once Next returns no requests.
func (r *Reader) Push(b []byte) {
	if len(r.input) == 0 {
		r.input, r.holding = b, false
		return
	}
	if size := len(r.held) + len(b); size > cap(r.held) {
		old := r.held
		r.held = grow(old, r.roomFor(size), cmp.Or(max(r.need-size, 0), size)+size)
		Recycle(old)
	}
	if room := r.held[len(r.held):cap(r.held)]; unsafe.SliceData(room) == unsafe.SliceData(b) {
		r.held = r.held[:len(r.held)+len(b)]
	} else {
		r.held = append(r.held, b...)
	}
	r.input = r.held
}

// roomFor is the buffer to make for size bytes of a request. A length is believed a little way ahead
// of its bytes, which saves copying them again and again.
func (r *Reader) roomFor(size int) int {
	return max(size, min(max(r.need, r.lastHeld), 8*size, 1<<maxSpareBits))
}

// Room is the place in the Reader's own buffer for the rest of a long argument, and for the header after it.
// Bytes that are read into it are not copied by Push.
func (r *Reader) Room() []byte {
	const longArgument, header = 16 << 10, 256
	room, missing := r.held[len(r.held):cap(r.held)], r.need-len(r.input)
	if r.need < longArgument || missing <= 0 || len(room) < min(missing, keptBuffer) {
		return nil
	}
	return room[:min(missing+header, len(room))]
}

// Held is the size of the request that has not yet arrived whole.
func (r *Reader) Held() int { return len(r.input) }

// Next returns the next batch of requests, valid until the following call. An error
// comes only after every request before it has been returned.
func (r *Reader) Next(limits Limits) ([][][]byte, error) {
	r.args, r.requests = r.args[:0], r.requests[:0]
	for len(r.input) > 0 && len(r.requests) == 0 {
		if r.input[0] != '*' {
			if more, err := r.inline(); !more {
				return nil, err
			}
			continue
		}
		if !r.scanning && !limits.Unauthenticated {
			if r.split(MaxBatch, min(limits.Bulk, limits.Query)); len(r.requests) > 0 {
				break
			}
		}
		r.hold()
		if whole, err := r.scan(limits); !whole {
			if err == nil && int64(len(r.input))+r.seen*argOverhead > limits.Query {
				err = ErrQueryTooLarge
			}
			return nil, err
		}
	}
	if len(r.requests) == 0 {
		r.shrink()
	}
	return r.requests, nil
}

// shrink lets go of what only an unusually large request needed.
func (r *Reader) shrink() {
	r.input = nil
	if cap(r.held) > keptBuffer || cap(r.args) > keptArgs {
		Recycle(r.held)
		if cap(r.args) > keptArgs {
			clear(r.args[:cap(r.args)])
			spareArgs.put(r.args)
		}
		r.held, r.args, r.requests = nil, nil, nil
	}
}

// hold moves the unparsed input to the start of the Reader's own buffer.
func (r *Reader) hold() {
	if !r.holding || len(r.input) != len(r.held) {
		r.held = append(grow(r.held[:0], r.roomFor(len(r.input)), 0), r.input...)
		r.input, r.holding = r.held, true
	}
}

// split takes up to n requests of at most maxSize bytes, stopping before any that
// redcon refuses, panics on, or reads more leniently than Redis.
func (r *Reader) split(n int, maxSize int64) {
	defer func() { _ = recover() }() // a negative or huge length, which the scan will name
	for n > 0 && len(r.input) > 0 && r.input[0] == '*' && r.splitOne(maxSize) {
		n--
	}
}

func (r *Reader) splitOne(maxSize int64) bool {
	if len(r.input) > 2 && r.input[2] != '\r' && !r.expectMany() {
		return false
	}
	spare := r.args[len(r.args):]
	whole, args, _, rest, _ := redcon.ReadNextCommand(r.input, spare)
	size := len(r.input) - len(rest)
	if !whole || len(args) == 0 || size != Size(args) || int64(size) > maxSize {
		return false
	}
	if len(args) <= cap(spare) {
		r.args = r.args[:len(r.args)+len(args)]
	} else {
		r.args = make([][]byte, 0, min(2*(cap(r.args)+len(args)), keptArgs))
	}
	r.requests = append(r.requests, args[:len(args):len(args)])
	r.input = rest
	return true
}

// expectMany makes room for the arguments that the next request announces, or reports that too few bytes
// have come to hold them. Without it redcon would grow a slice to that length, for each such request.
//
// Not inlined, so that its caller stays small; docs/architecture.md has the measurement.
//
//go:noinline
func (r *Reader) expectMany() bool {
	digits, _, _ := bytes.Cut(r.input[1:min(len(r.input), 12)], []byte("\r"))
	count, _ := decimal.ParseInt(digits)
	if count > int64(len(r.input)/leastArg) {
		return false
	}
	if n := int(count); n > keptArgs/2 && n > cap(r.args)-len(r.args) {
		r.args = spareArgs.get(max(n, keptArgs+1))
	}
	return true
}

// Size is the length of a request in its one canonical spelling.
func Size(args [][]byte) int {
	size := digits(len(args)) + 3
	for _, arg := range args {
		size += digits(len(arg)) + len(arg) + 5
	}
	return size
}

func digits(n int) int {
	count := 1
	for ; n >= 100; n /= 10 {
		count++
	}
	if n >= 10 {
		count++
	}
	return count
}

// scan checks the held request as Redis would, and reports whether it has been taken.
// Redis skips terminators without looking at them, so they are rewritten for redcon.
func (r *Reader) scan(limits Limits) (bool, error) {
	r.scanning = true
	if r.scanned == 0 {
		line, next, err := r.header("too big mbulk count string")
		if next == 0 {
			return false, err
		}
		count, ok := decimal.ParseInt(line[1:])
		switch {
		case !ok || count > math.MaxInt32:
			return false, ProtocolError("invalid multibulk length")
		case limits.Unauthenticated && count > maxUnauthenticatedArgs:
			return false, ProtocolError("unauthenticated multibulk length")
		case count <= 0:
			r.input, r.scanning = r.input[next:], false
			return true, nil
		}
		r.scanned, r.owed = next, count
	}
	for ; r.owed > 0; r.owed-- {
		line, next, err := r.header("too big bulk count string")
		if next == 0 {
			return false, err
		}
		if mark := r.input[r.scanned]; mark != '$' {
			return false, ProtocolError("expected '$', got '" + string([]byte{mark}) + "'")
		}
		size, ok := decimal.ParseInt(line[1:])
		switch {
		case !ok || size < 0 || size > limits.Bulk:
			return false, ProtocolError("invalid bulk length")
		case limits.Unauthenticated && size > maxUnauthenticatedBulk:
			return false, ProtocolError("unauthenticated bulk length")
		}
		if r.need = next + int(min(size, math.MaxInt64/2)) + 2; r.need > len(r.input) {
			return false, nil
		}
		r.scanned = r.need
		r.seen++
		copy(r.input[r.scanned-2:], "\r\n")
	}
	if int64(r.scanned)+r.seen*argOverhead > limits.Query {
		return false, ErrQueryTooLarge
	}
	r.lastHeld, r.scanning, r.scanned, r.seen, r.need = r.scanned, false, 0, 0, 0
	r.split(1, math.MaxInt64)
	return true, nil
}

// header returns the line at the scan's position and where the next begins, or 0 if it has not ended.
func (r *Reader) header(tooBig ProtocolError) (line []byte, next int, err error) {
	rest := r.input[r.scanned:]
	end := bytes.IndexByte(rest, '\r')
	if end < 0 && len(rest) > maxLine {
		return nil, 0, tooBig
	}
	if end < 0 || end+2 > len(rest) {
		return nil, 0, nil
	}
	rest[end+1] = '\n'
	return rest[:end], r.scanned + end + 2, nil
}

// inline takes the lines at the head of the input, and reports whether there was one.
func (r *Reader) inline() (bool, error) {
	for taken := false; ; taken = true {
		if len(r.input) == 0 || r.input[0] == '*' || len(r.requests) == MaxBatch {
			return true, nil
		}
		end := bytes.IndexByte(r.input[r.scanned:], '\n')
		var words [][]byte
		ok := end >= 0
		if ok {
			end += r.scanned
			words, ok = SplitLine(bytes.TrimSuffix(r.input[:end], []byte("\r")))
		}
		switch {
		case ok:
			r.input, r.scanned = r.input[end+1:], 0
			if len(words) > 0 {
				r.requests = append(r.requests, words)
			}
		case taken:
			return true, nil
		case end >= 0:
			return false, ProtocolError("unbalanced quotes in request")
		case len(r.input) > maxLine:
			return false, ProtocolError("too big inline request")
		default:
			r.hold()
			r.scanned = len(r.input)
			return false, nil
		}
	}
}
