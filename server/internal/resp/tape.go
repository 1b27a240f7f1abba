package resp

// A Tape receives a reply as values instead of bytes, for scripts and for Go callers.
// It mirrors the Writer's protocol: under RESP2 a map arrives as an array, and so on.
type Tape struct {
	// Tokens are the reply in prefix order: an aggregate, then its elements.
	Tokens []Token
	text   []byte
}

// A Token is one scalar, or the head of an aggregate.
type Token struct {
	// Kind is the type's RESP byte: one of + - : $ * _ # , ( = % ~ > |
	Kind byte
	// Int is an integer, 0 or 1 for a boolean, an aggregate's length (in pairs for % and |), or -1 for a null array.
	Int   int64
	Float float64
	// Text is the content of + - $ ( and =, the last with its "txt:" prefix. It is valid until Reset.
	Text []byte
}

// Reset empties the tape for reuse.
func (t *Tape) Reset() {
	t.Tokens, t.text = t.Tokens[:0], t.text[:0]
	if cap(t.text) > 16*keptBuffer || cap(t.Tokens) > keptBuffer {
		*t = Tape{}
	}
}

func (t *Tape) add(kind byte, n int64) {
	t.Tokens = append(t.Tokens, Token{Kind: kind, Int: n})
}

func addText[S string | []byte](t *Tape, kind byte, s S) {
	start := len(t.text)
	t.text = append(t.text, s...)
	t.Tokens = append(t.Tokens, Token{Kind: kind, Text: t.text[start:len(t.text):len(t.text)]})
}
