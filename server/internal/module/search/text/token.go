// Package text turns text into the terms that an index holds and a query seeks: tokens, folding, stop words, stems and sounds.
//
// A token is indexed under its own term, and at the same position under its stem, its sound and its synonym groups.
// A prefix that no token has keeps each of those apart from the words themselves.
package text

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// The first bytes of the terms that stand for more than one word.
const (
	StemPrefix     = '+'
	PhoneticPrefix = '<'
	SynonymPrefix  = '~'
)

// separators has a bit for the space, the tab, and each ASCII punctuation mark but the underscore and the backslash.
const separatorsLow, separatorsHigh uint64 = 1<<'\t' | 0xffff<<' ' | 0x3f<<':', 1<<('@'-64) | 1<<('['-64) | 3<<(']'-64) | 1<<('`'-64) | 0xf<<('{'-64)

// IsSeparator reports whether c ends a token, unless a backslash comes before it.
func IsSeparator(c byte) bool { return (separatorsLow>>c|separatorsHigh>>(c-64))&1 != 0 }

// IsPunctuation is C's ispunct.
func IsPunctuation(c byte) bool { return c == '_' || c == '\\' || c > ' ' && IsSeparator(c) }

// IsSpace is C's isspace.
func IsSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// IsControl is C's iscntrl.
func IsControl(c byte) bool { return c < ' ' || c == 0x7f }

// A Tokenizer reads the tokens of a text in order, leaving out stop words, which take no position.
// The zero value is ready for Reset, and makes no garbage once it has seen a long token.
type Tokenizer struct {
	Term       []byte // the token, folded and without its escapes; it is valid until Next and must not be changed
	Start, End int    // where the token is in the text

	text   []byte
	at     int
	stop   StopWords
	folded []byte
	plain  []byte
}

// Reset begins a text, which ends at its first zero byte. An empty text has one token, the empty one.
func (t *Tokenizer) Reset(text []byte, stop StopWords) {
	if i := bytes.IndexByte(text, 0); i >= 0 {
		text = text[:i]
	}
	t.text, t.at, t.stop = text, 0, stop
}

// Next moves to the next token, and reports whether there is one.
func (t *Tokenizer) Next() bool {
	for t.at <= len(t.text) {
		t.scan()
		if len(t.Term) > 0 && !t.stop.Has(t.Term) || len(t.text) == 0 {
			return true
		}
	}
	return false
}

// scan reads up to the next separator.
func (t *Tokenizer) scan() {
	text, i := t.text, t.at
	for i < len(text) && (text[i]-'a' < 26 || text[i]-'0' < 10) {
		i++
	}
	t.Start, t.Term = t.at, text[t.at:i]
	if i < len(text) && !IsSeparator(text[i]) {
		plain, escaped := append(t.plain[:0], t.Term...), false
		for ; i < len(text) && (escaped || !IsSeparator(text[i])); i++ {
			c := text[i]
			escaped = c == '\\' && !escaped
			if !escaped && !IsControl(c) {
				plain = append(plain, c)
			}
		}
		t.plain, t.folded = plain, AppendLower(t.folded[:0], plain)
		t.Term = t.folded
	}
	t.End, t.at = i, i+1
}

// AppendLower appends s in lower case, as terms and tags are kept. Bytes that are not UTF-8 stay as they are.
func AppendLower(dst, s []byte) []byte {
	for i := 0; i < len(s); {
		c := s[i]
		if c < utf8.RuneSelf {
			if c-'A' < 26 {
				c += 'a' - 'A'
			}
			dst, i = append(dst, c), i+1
			continue
		}
		r, size := utf8.DecodeRune(s[i:])
		switch {
		case size == 1:
			dst = append(dst, c)
		case r == 'İ':
			dst = append(dst, "i\u0307"...)
		default:
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		}
		i += size
	}
	return dst
}

// Lower returns s in lower case, and s itself if it is so already.
func Lower(s string) string {
	for i := range len(s) {
		if s[i]-'A' < 26 || s[i] >= utf8.RuneSelf {
			return string(AppendLower(make([]byte, 0, 64), nocopy.Bytes(s)))
		}
	}
	return s
}
