package resp

import "slices"

// LendFrom is the length at which a stored string is sent from where it lies instead of being copied into its reply.
const LendFrom = 4 << 10

// A Lender keeps some bytes unchanged until they are returned, which any goroutine may do.
type Lender interface{ Return() }

// A loan is a string that belongs at an offset of a buffer.
type loan struct {
	at    int
	Bytes []byte
	Lender
}

// Lend is Bulk without the copy. The reply that it is part of cannot be enclosed or shuffled.
func (w *Writer) Lend(b []byte, from Lender) error {
	if w.Tape != nil || w.Budget == nil || !w.Fits(0) {
		defer from.Return()
		return w.Bulk(b)
	}
	w.Buffer = appendHeader(w.Buffer, '$', int64(len(b)))
	w.loans, w.lent = append(w.loans, loan{len(w.Buffer), b, from}), w.lent+len(b)
	w.Buffer = append(w.Buffer, "\r\n"...)
	return nil
}

// loansTo counts the loans that lie before offset n of Buffer, and their bytes.
func (w *Writer) loansTo(n int) (count, bytes int) {
	for count, bytes = len(w.loans), w.lent; count > 0 && w.loans[count-1].at > n; count-- {
		bytes -= len(w.loans[count-1].Bytes)
	}
	return count, bytes
}

// Since is the size of what has been written after m.
func (w *Writer) Since(m Mark) int {
	_, before := w.loansTo(int(m))
	return int(w.Mark()-m) + w.lent - before
}

// Cut takes away the replies that end at offset n of Buffer.
func (w *Writer) Cut(n int) Outgoing {
	count, lent := w.loansTo(n)
	o := Outgoing{Buffer: w.Buffer[:n], loans: w.loans[:count], left: n + lent}
	w.Buffer, w.granted = append([]byte(nil), w.Buffer[n:]...), 0
	w.loans, w.lent = append([]loan(nil), w.loans[count:]...), w.lent-lent
	for i := range w.loans {
		w.loans[i].at -= n
	}
	return o
}

// Outgoing is replies on their way to a client. It needs no lock. A loan that is never sent is never
// returned, which costs the next writer of that string one copy.
type Outgoing struct {
	Buffer []byte // all but the loans; it can be used again once Len is 0
	at     int    // where the unsent part of Buffer begins
	loans  []loan
	left   int
}

// Len is the number of bytes that are still to be sent.
func (o *Outgoing) Len() int { return o.left }

// Next returns as many of those bytes as lie together.
func (o *Outgoing) Next() []byte {
	switch {
	case len(o.loans) == 0:
		return o.Buffer[o.at:]
	case o.at < o.loans[0].at:
		return o.Buffer[o.at:o.loans[0].at]
	}
	return o.loans[0].Bytes
}

// Pieces yields all of them, in order.
func (o *Outgoing) Pieces(yield func([]byte) bool) {
	at := o.at
	for _, l := range o.loans {
		if at < l.at && !yield(o.Buffer[at:l.at]) || !yield(l.Bytes) {
			return
		}
		at = l.at
	}
	yield(o.Buffer[at:])
}

// Sent drops n bytes from the front.
func (o *Outgoing) Sent(n int) {
	for o.left -= n; n > 0; {
		step := min(n, len(o.Next()))
		if n -= step; len(o.loans) == 0 || o.at < o.loans[0].at {
			o.at += step
		} else if l := &o.loans[0]; step < len(l.Bytes) {
			l.Bytes = l.Bytes[step:]
		} else {
			l.Return()
			*l, o.loans = loan{}, o.loans[1:]
		}
	}
}

// Fill sends into b, and returns how many bytes it had room for.
func (o *Outgoing) Fill(b []byte) (n int) {
	for n < len(b) && o.left > 0 {
		step := copy(b[n:], o.Next())
		o.Sent(step)
		n += step
	}
	return n
}

// String is a copy of what is still to be sent.
func (o Outgoing) String() string { return string(slices.Concat(slices.Collect(o.Pieces)...)) }
