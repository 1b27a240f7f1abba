package resp

import (
	"encoding/hex"
	"strings"
)

// SplitLine splits an inline command or a line of redis.conf into words. Double
// quotes allow \n, \r, \t, \b, \a and \xHH; single quotes allow only \'. It reports
// false for a quote that is not closed, or is not followed by a space.
func SplitLine(line []byte) ([][]byte, bool) {
	var words [][]byte
	text := make([]byte, 0, len(line))
	for i := 0; ; {
		for i < len(line) && isSpace(line[i]) {
			i++
		}
		if i == len(line) || line[i] == 0 {
			return words, true
		}
		start := len(text)
		for ; i < len(line) && !strings.ContainsRune(" \t\r\n\x00\"'", rune(line[i])); i++ {
			text = append(text, line[i])
		}
		if i < len(line) && (line[i] == '"' || line[i] == '\'') {
			if text, i = appendQuoted(text, line, i); i < 0 || i < len(line) && line[i] != 0 && !isSpace(line[i]) {
				return nil, false
			}
		}
		words = append(words, text[start:len(text):len(text)])
	}
}

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

// appendQuoted decodes the quotation that opens at i, and returns where it ends, or -1.
func appendQuoted(text, line []byte, i int) ([]byte, int) {
	quote := line[i]
	for i++; i < len(line) && line[i] != 0; i++ {
		c := line[i]
		if c == quote {
			return text, i + 1
		}
		if c == '\\' && i+1 < len(line) && (quote == '"' || line[i+1] == '\'') {
			i++
			c = line[i]
			if named := strings.IndexByte("nrtba", c); named >= 0 {
				c = "\n\r\t\b\a"[named]
			} else if c == 'x' && i+2 < len(line) {
				if decoded, err := hex.AppendDecode(text, line[i+1:i+3]); err == nil {
					text = decoded
					i += 2
					continue
				}
			}
		}
		text = append(text, c)
	}
	return text, -1
}

// AppendQuoted appends s in double quotes, in printable ASCII, so that SplitLine reads it back.
func AppendQuoted(dst, s []byte) []byte {
	dst = append(dst, '"')
	for i, c := range s {
		if named := strings.IndexByte("\n\r\t\b\a\\\"", c); named >= 0 {
			dst = append(dst, '\\', `nrtba\"`[named])
		} else if c < ' ' || c > '~' {
			dst = hex.AppendEncode(append(dst, `\x`...), s[i:i+1])
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
