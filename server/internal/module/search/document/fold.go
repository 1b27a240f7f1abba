package document

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// longFoldings has, from Unicode's CaseFolding.txt, each letter that folds to several and then those, between spaces.
// It leaves out U+1F80 to U+1FAF, which follow a rule.
const longFoldings = " " +
	"\u00dfss \u0130i\u0307 \u0149\u02bcn \u01f0j\u030c \u0390\u03b9\u0308\u0301 \u03b0\u03c5\u0308\u0301 " +
	"\u0587\u0565\u0582 \u1e96h\u0331 \u1e97t\u0308 \u1e98w\u030a \u1e99y\u030a \u1e9aa\u02be " +
	"\u1e9ess \u1f50\u03c5\u0313 \u1f52\u03c5\u0313\u0300 \u1f54\u03c5\u0313\u0301 \u1f56\u03c5\u0313\u0342 \u1fb2\u1f70\u03b9 " +
	"\u1fb3\u03b1\u03b9 \u1fb4\u03ac\u03b9 \u1fb6\u03b1\u0342 \u1fb7\u03b1\u0342\u03b9 \u1fbc\u03b1\u03b9 \u1fc2\u1f74\u03b9 " +
	"\u1fc3\u03b7\u03b9 \u1fc4\u03ae\u03b9 \u1fc6\u03b7\u0342 \u1fc7\u03b7\u0342\u03b9 \u1fcc\u03b7\u03b9 \u1fd2\u03b9\u0308\u0300 " +
	"\u1fd3\u03b9\u0308\u0301 \u1fd6\u03b9\u0342 \u1fd7\u03b9\u0308\u0342 \u1fe2\u03c5\u0308\u0300 \u1fe3\u03c5\u0308\u0301 \u1fe4\u03c1\u0313 " +
	"\u1fe6\u03c5\u0342 \u1fe7\u03c5\u0308\u0342 \u1ff2\u1f7c\u03b9 \u1ff3\u03c9\u03b9 \u1ff4\u03ce\u03b9 \u1ff6\u03c9\u0342 " +
	"\u1ff7\u03c9\u0342\u03b9 \u1ffc\u03c9\u03b9 \ufb00ff \ufb01fi \ufb02fl \ufb03ffi " +
	"\ufb04ffl \ufb05st \ufb06st \ufb13\u0574\u0576 \ufb14\u0574\u0565 \ufb15\u0574\u056b " +
	"\ufb16\u057e\u0576 \ufb17\u0574\u056d "

// appendFolded appends s with Unicode's full case folding, as sort values are kept. Bytes that are not UTF-8 stay as they are.
func appendFolded(dst, s []byte) []byte {
	for len(s) > 0 {
		r, size := utf8.DecodeRune(s)
		switch {
		case 'A' <= r && r <= 'Z':
			dst = append(dst, s[0]+'a'-'A')
		case size == 1, r == '\u0131': // the dotless i has a capital, but folds to itself
			dst = append(dst, s[:size]...)
		case 0x1f80 <= r && r <= 0x1faf:
			dst = utf8.AppendRune(utf8.AppendRune(dst, [...]rune{0x1f00, 0x1f20, 0x1f60}[r>>4&7]+r&7), '\u03b9')
		default:
			dst = appendFoldedLetter(dst, r)
		}
		s = s[size:]
	}
	return dst
}

func appendFoldedLetter(dst []byte, r rune) []byte {
	if _, rest, long := strings.Cut(longFoldings, " "+string(r)); long {
		return append(dst, rest[:strings.IndexByte(rest, ' ')]...)
	}
	return utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
}
