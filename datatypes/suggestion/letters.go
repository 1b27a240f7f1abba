package suggestion

import "unicode"

// MaxLetters is the length of the longest suggestion.
const MaxLetters = 255

// Redis keeps 16 bits of each character, so the trie holds UTF-8 of at most three bytes a letter, surrogates included.

// letterAt reads a character without checking its form, as Redis does. Bytes past the end count as zeros.
func letterAt[S string | []byte](s S, i int) (letter rune, next int) {
	lead, size := rune(s[i]), 4
	switch {
	case lead < 0x80:
		return lead, i + 1
	case lead < 0xe0:
		size = 2
	case lead < 0xf0:
		size = 3
	}
	letter = lead & (0x7f >> size)
	for k := i + 1; k < i+size; k++ {
		if letter <<= 6; k < len(s) {
			letter |= rune(s[k] & 0x3f)
		}
	}
	return letter & 0xffff, i + size
}

// AppendLetters appends the characters that Redis reads in s, which ends at a zero one.
func AppendLetters(dst []rune, s []byte) []rune {
	for i := 0; i < len(s); {
		var letter rune
		if letter, i = letterAt(s, i); letter == 0 {
			break
		}
		dst = append(dst, letter)
	}
	return dst
}

// appendSpelling appends the form in which s is kept, and reports whether it can be a suggestion.
func appendSpelling(dst, s []byte) ([]byte, bool) {
	count := 0
	for i := 0; i < len(s) && count <= MaxLetters; count++ {
		var c rune
		switch c, i = letterAt(s, i); {
		case c == 0:
			return dst, count > 0
		case c < 0x80:
			dst = append(dst, byte(c))
		case c < 0x800:
			dst = append(dst, 0xc0|byte(c>>6), 0x80|byte(c)&0x3f)
		default:
			dst = append(dst, 0xe0|byte(c>>12), 0x80|byte(c>>6)&0x3f, 0x80|byte(c)&0x3f)
		}
	}
	return dst, count > 0 && count <= MaxLetters
}

// fold returns the letter that stands for all its cases. Of one that folds to several, it is the first.
func fold(c rune) rune {
	switch {
	case 'A' <= c && c <= 'Z':
		return c + 'a' - 'A'
	case c < 0x80 || c == 'ı':
		return c
	case c == 'ß' || c == 'ẞ':
		return 's'
	}
	return unicode.ToLower(unicode.ToUpper(c))
}
