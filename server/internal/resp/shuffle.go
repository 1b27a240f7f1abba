package resp

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/understudy-db/understudy/internal/decimal"
)

// Shuffle reorders the elements of the aggregate that ends the reply, in runs of width. Its header
// is skip tokens after m, where a token is a scalar or a header. A scalar there is left alone.
func (w *Writer) Shuffle(m Mark, skip, width int, random *rand.Rand) {
	if w.Overflowed {
		return
	}
	at := int(m)
	for range skip {
		at, _ = w.token(at)
	}
	at, elements := w.token(at)
	bounds := []int{at}
	for range elements / width {
		for owed := width; owed > 0; owed-- {
			var inner int
			at, inner = w.token(at)
			owed += inner
		}
		bounds = append(bounds, at)
	}
	if order := random.Perm(len(bounds) - 1); w.Tape != nil {
		reorder(w.Tape.Tokens, bounds, order)
	} else {
		reorder(w.Buffer, bounds, order)
	}
}

// token returns where the token at a mark ends, and how many elements follow if it is a header.
func (w *Writer) token(at int) (end, elements int) {
	var kind byte
	var n int64
	if w.Tape != nil {
		kind, n, end = w.Tape.Tokens[at].Kind, w.Tape.Tokens[at].Int, at+1
	} else {
		end = at + bytes.IndexByte(w.Buffer[at:], '\n') + 1
		kind = w.Buffer[at]
		if n, _ = decimal.ParseInt(w.Buffer[at+1 : end-2]); (kind == '$' || kind == '=') && n >= 0 {
			end += int(n) + 2
		}
	}
	if kind == '%' {
		n *= 2
	}
	if strings.IndexByte("*~%", kind) < 0 {
		return end, 0
	}
	return end, int(max(n, 0))
}

func reorder[E byte | Token](all []E, bounds, order []int) {
	start := bounds[0]
	old, at := slices.Clone(all[start:bounds[len(bounds)-1]]), start
	for _, i := range order {
		at += copy(all[at:], old[bounds[i]-start:bounds[i+1]-start])
	}
}
