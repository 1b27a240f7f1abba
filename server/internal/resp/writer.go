package resp

import (
	"encoding/binary"
	"slices"
	"strconv"
	"unsafe"

	"github.com/tidwall/redcon"

	"github.com/understudy-db/understudy/internal/decimal"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/number"
)

// A Writer builds replies by meaning; it alone knows RESP2 from RESP3. Lend apart, it
// copies what it is given. Its methods return a nil error, so that a handler can end in
// `return c.Reply.Int(n)`.
type Writer struct {
	Buffer []byte
	RESP3  bool
	Tape   *Tape // if set, it receives the reply in place of Buffer

	// Spell, if set, appends a double as an older release did.
	Spell func(dst []byte, f float64) []byte

	// Once Budget, if that is set, has no room for a string, strings are
	// dropped and Overflowed is set: the reply is ruined, but memory is not.
	Budget     Budget
	Overflowed bool
	refused    bool
	granted    int

	loans []loan // the strings that Buffer leaves out
	lent  int    // their bytes
}

// A Mark is a place in the reply so far.
type Mark int

// Mark returns the current place, to Rewind to or to insert a header at.
func (w *Writer) Mark() Mark {
	if w.Tape != nil {
		return Mark(len(w.Tape.Tokens))
	}
	return Mark(len(w.Buffer))
}

// Rewind discards all that was written after m.
func (w *Writer) Rewind(m Mark) {
	if w.refused = false; w.Tape != nil {
		w.Tape.Tokens = w.Tape.Tokens[:m]
	} else {
		count, lent := w.loansTo(int(m))
		w.Buffer, w.loans, w.lent = w.Buffer[:m], slices.Delete(w.loans, count, len(w.loans)), lent
	}
}

// Bytes is the length of the unsent replies, or 0 for a writer with a Tape.
func (w *Writer) Bytes() int { return len(w.Buffer) + w.lent }

// Size is the memory that the unsent replies take, which lent strings are no part of.
func (w *Writer) Size() int {
	if w.Tape != nil {
		return len(w.Tape.text) + len(w.Tape.Tokens)*int(unsafe.Sizeof(Token{}))
	}
	return len(w.Buffer) + len(w.loans)*int(unsafe.Sizeof(loan{}))
}

func (w *Writer) either(resp2, resp3 byte) byte {
	if w.RESP3 {
		return resp3
	}
	return resp2
}

func appendHeader(b []byte, kind byte, n int64) []byte {
	return append(decimal.AppendInt(append(b, kind), n), '\r', '\n')
}

func (w *Writer) header(kind byte, n int64) error {
	switch {
	case w.Tape != nil:
		w.Tape.add(kind, n)
	case 0 <= n && n <= 9: // most counts and answers
		w.Buffer = append(w.Buffer, kind, '0'+byte(n), '\r', '\n')
	default:
		w.Buffer = appendHeader(w.Buffer, kind, n)
	}
	return nil
}

// line writes a type that ends at the first line break; redcon turns any within it into spaces.
func (w *Writer) line(kind byte, s string) error {
	if w.Tape != nil {
		addText(w.Tape, kind, s)
		return nil
	}
	start := len(w.Buffer)
	w.Buffer = redcon.AppendString(w.Buffer, s)
	w.Buffer[start] = kind
	return nil
}

func (w *Writer) sized(kind byte, b []byte) error {
	if w.Tape != nil {
		addText(w.Tape, kind, b)
		return nil
	}
	start := len(w.Buffer)
	w.Buffer = redcon.AppendBulk(w.Buffer, b)
	w.Buffer[start] = kind
	return nil
}

// fixed writes a reply that is always the same bytes.
func (w *Writer) fixed(wire string, token Token) error {
	if w.Tape != nil {
		w.Tape.Tokens = append(w.Tape.Tokens, token)
	} else {
		w.Buffer = append(w.Buffer, wire...)
	}
	return nil
}

// OK writes the status OK.
func (w *Writer) OK() error {
	if w.Tape != nil {
		return w.Status("OK")
	}
	w.Buffer = redcon.AppendOK(w.Buffer)
	return nil
}

// Queued writes the status that follows each command of a transaction.
func (w *Writer) Queued() error {
	if w.Tape != nil {
		return w.Status("QUEUED")
	}
	w.Buffer = append(w.Buffer, "+QUEUED\r\n"...)
	return nil
}

// Status writes a simple string.
func (w *Writer) Status(s string) error { return w.line('+', s) }

// Error writes an error as an element; s starts with its code. A handler that fails returns its error instead.
func (w *Writer) Error(s string) error { return w.line('-', s) }

// Int writes an integer.
func (w *Writer) Int(n int) error { return w.header(':', int64(n)) }

// Int64 writes an integer.
func (w *Writer) Int64(n int64) error { return w.header(':', n) }

// SpelledInt is Int64 for a caller that has the digits already.
func (w *Writer) SpelledInt(n int64, digits []byte) error {
	if w.Tape != nil {
		return w.Int64(n)
	}
	w.Buffer = append(append(append(w.Buffer, ':'), digits...), "\r\n"...)
	return nil
}

// Flag writes the integer 1 or 0.
func (w *Writer) Flag(b bool) error {
	if b {
		return w.Int(1)
	}
	return w.Int(0)
}

// Bool writes a boolean, which RESP2 spells as Flag does.
func (w *Writer) Bool(b bool) error {
	switch {
	case !w.RESP3:
		return w.Flag(b)
	case b:
		return w.fixed("#t\r\n", Token{Kind: '#', Int: 1})
	}
	return w.fixed("#f\r\n", Token{Kind: '#'})
}

// Bulk writes a binary-safe string.
func (w *Writer) Bulk(b []byte) error {
	switch at := len(w.Buffer); {
	case len(b) < 100 && at+len(b)+7 <= cap(w.Buffer) && w.Tape == nil:
		// Most strings are short and fit, and a range reply is little but this.
		out, head := w.Buffer[at:at+len(b)+7], 5
		binary.LittleEndian.PutUint32(out, '$'|uint32('0'+len(b)/10)<<8|uint32('0'+len(b)%10)<<16|'\r'<<24)
		if len(b) < 10 {
			out[1], out[2], head = out[2], '\r', 4
		}
		out[head-1] = '\n'
		binary.LittleEndian.PutUint16(out[head+len(b):], '\r'|'\n'<<8)
		w.Buffer = w.Buffer[:at+head+len(b)+2]
		copy(out[head:], b)
	case !w.Fits(len(b)):
		w.Overflowed = true
	case w.Tape != nil:
		addText(w.Tape, '$', b)
	default:
		const framing = 32
		w.Buffer = redcon.AppendBulk(grow(w.Buffer, at+len(b)+framing, at+at/4), b)
	}
	return nil
}

// BulkFrom is Bulk for a string of n bytes that lies in pieces, which appendTo appends.
func (w *Writer) BulkFrom(n int, appendTo func(dst []byte) []byte) error {
	switch at := len(w.Buffer); {
	case !w.Fits(n):
		w.Overflowed = true
	case w.Tape != nil:
		addText(w.Tape, '$', appendTo(nil))
	default:
		const framing = 32
		w.Buffer = append(appendTo(appendHeader(grow(w.Buffer, at+n+framing, at+at/4), '$', int64(n))), '\r', '\n')
	}
	return nil
}

// BulkOrNull writes b if found, and null otherwise.
func (w *Writer) BulkOrNull(b []byte, found bool) error {
	if !found {
		return w.Null()
	}
	return w.Bulk(b)
}

// Text is Bulk for a string.
func (w *Writer) Text(s string) error { return w.Bulk(nocopy.Bytes(s)) }

// Texts writes an array of strings.
func (w *Writer) Texts(all ...string) error {
	w.Array(len(all))
	for _, s := range all {
		w.Text(s)
	}
	return nil
}

// BulkInt writes an integer as a string.
func (w *Writer) BulkInt(n int64) error {
	var room [20]byte
	return w.Bulk(decimal.AppendInt(room[:0], n))
}

// Double writes a number as Redis spells scores; RESP2 gets it as a string.
func (w *Writer) Double(f float64) error {
	if w.RESP3 && w.Tape != nil {
		return w.fixed("", Token{Kind: ',', Float: f})
	}
	if w.Spell != nil {
		return w.SpelledDouble(w.Spell(nil, f))
	}
	var room [32]byte
	return w.SpelledDouble(number.AppendDouble(room[:0], f))
}

// SpelledDouble is Double for a number that the caller has spelled.
func (w *Writer) SpelledDouble(text []byte) error {
	switch {
	case !w.RESP3:
		return w.Bulk(text)
	case w.Tape != nil:
		f, _ := strconv.ParseFloat(string(text), 64) // out of range gives the infinity
		return w.Double(f)
	}
	w.Buffer = append(append(append(w.Buffer, ','), text...), "\r\n"...)
	return nil
}

// BigNumber writes an integer of any size; RESP2 gets it as a string.
func (w *Writer) BigNumber(digits string) error {
	if !w.RESP3 {
		return w.Text(digits)
	}
	return w.line('(', digits)
}

// Verbatim writes text for display, in a three-letter format such as "txt"; RESP2 gets it as a string.
func (w *Writer) Verbatim(format string, text []byte) error {
	if !w.RESP3 {
		return w.Bulk(text)
	}
	return w.sized('=', append([]byte(format+":"), text...))
}

func (w *Writer) null(resp2 string, token Token) error {
	if w.RESP3 {
		return w.fixed("_\r\n", token)
	}
	return w.fixed(resp2, token)
}

// Null writes the absence of a string.
func (w *Writer) Null() error { return w.null("$-1\r\n", Token{Kind: '_'}) }

// NullArray writes the absence of an array.
func (w *Writer) NullArray() error { return w.null("*-1\r\n", Token{Kind: '_', Int: -1}) }

// Array begins an array of n elements.
func (w *Writer) Array(n int) error { return w.header('*', int64(n)) }

// Set begins a set of n elements.
func (w *Writer) Set(n int) error { return w.header(w.either('*', '~'), int64(n)) }

// Push begins an out-of-band message of n elements.
func (w *Writer) Push(n int) error { return w.header(w.either('*', '>'), int64(n)) }

// Map begins a map of n keys, each followed by its value.
func (w *Writer) Map(n int) error {
	if !w.RESP3 {
		return w.Array(2 * n)
	}
	return w.header('%', int64(n))
}

// Attributes begins n pairs that annotate the next reply. They exist only in RESP3.
func (w *Writer) Attributes(n int) error { return w.header('|', int64(n)) }

// Pairs begins n pairs, each opened with Pair: nested arrays in RESP3, one flat array in RESP2.
func (w *Writer) Pairs(n int) error {
	if !w.RESP3 {
		n *= 2
	}
	return w.Array(n)
}

// Pair begins one of the Pairs.
func (w *Writer) Pair() {
	if w.RESP3 {
		w.Array(2)
	}
}

// Enclose inserts a header at m, for elements that were written before they could be
// counted: w.Enclose(m, (*Writer).Array, n). Later marks are no longer valid.
func (w *Writer) Enclose(m Mark, begin func(*Writer, int) error, n int) error {
	end := w.Mark()
	_ = begin(w, n)
	if w.Tape != nil {
		w.Tape.Tokens = slices.Insert(w.Tape.Tokens[:end], int(m), w.Tape.Tokens[end])
		return nil
	}
	var room [32]byte
	size := copy(room[:], w.Buffer[end:])
	copy(w.Buffer[int(m)+size:], w.Buffer[m:end])
	copy(w.Buffer[m:], room[:size])
	return nil
}
