package resp

import (
	"strconv"

	"github.com/understudy-db/understudy/server/internal/number"
)

// AppendExcerpt appends what has been written after m, as it would be sent, but stops after limit bytes.
func (w *Writer) AppendExcerpt(dst []byte, m Mark, limit int) []byte {
	if w.Tape == nil && len(w.loans) == 0 {
		return append(dst, w.Buffer[m:min(len(w.Buffer), int(m)+limit)]...)
	}
	return w.appendPieces(dst, m, len(dst)+limit)
}

func (w *Writer) appendPieces(dst []byte, m Mark, end int) []byte {
	add := func(b []byte) { dst = append(dst, b[:min(len(b), end-len(dst))]...) }
	if w.Tape == nil {
		at := int(m)
		first, _ := w.loansTo(at)
		for _, l := range w.loans[first:] {
			add(w.Buffer[at:l.at])
			add(l.Bytes)
			at = l.at
		}
		add(w.Buffer[at:])
		return dst
	}
	for tokens := w.Tape.Tokens[m:]; len(tokens) > 0 && len(dst) < end; tokens = tokens[1:] {
		var room [40]byte
		head, text := tokens[0].spell(room[:0])
		add(head)
		add(text)
		add([]byte("\r\n"))
	}
	return dst
}

// spell gives the token's bytes in RESP3, less the last line break, in two parts.
func (t *Token) spell(room []byte) (head, text []byte) {
	head = append(room, t.Kind)
	switch t.Kind {
	case '$', '=':
		head = appendHeader(room, t.Kind, int64(len(t.Text)))
	case ',':
		head = number.AppendDouble(head, t.Float)
	case '#':
		head = append(head, "ft"[t.Int])
	case '+', '-', '(', '_':
	default:
		head = strconv.AppendInt(head, t.Int, 10)
	}
	return head, t.Text
}
