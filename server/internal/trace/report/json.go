package report

import (
	"encoding/hex"
	"strconv"
)

// A writer makes the JSON that a page embeds. encoding/json would replace bytes that are not UTF-8, and slow
// every importer's first build. Here a string's every byte is one character, and none can end a script element.
type writer struct{ out []byte }

// next puts a comma where one is due.
func (w *writer) next() {
	if n := len(w.out); n > 0 && w.out[n-1] != '[' && w.out[n-1] != '{' && w.out[n-1] != ':' {
		w.out = append(w.out, ',')
	}
}

func (w *writer) begin(bracket byte) {
	w.next()
	w.out = append(w.out, bracket)
}

func (w *writer) end(bracket byte) { w.out = append(w.out, bracket) }

func (w *writer) field(name string) *writer {
	w.text(name)
	w.out = append(w.out, ':')
	return w
}

func (w *writer) number(n int64) {
	w.next()
	w.out = strconv.AppendInt(w.out, n, 10)
}

// count writes a field unless it is 0.
func (w *writer) count(name string, n int) {
	if n != 0 {
		w.field(name).number(int64(n))
	}
}

// flag writes a field unless it is false.
func (w *writer) flag(name string, set bool) {
	if set {
		w.field(name)
		w.out = append(w.out, "true"...)
	}
}

func (w *writer) text(s string) {
	w.begin('"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			w.out = append(w.out, '\\', c)
		case c < ' ' || c > '~' || c == '<':
			w.out = hex.AppendEncode(append(w.out, `\u00`...), []byte{c})
		default:
			w.out = append(w.out, c)
		}
	}
	w.end('"')
}

func (w *writer) texts(all []string) {
	w.begin('[')
	for _, s := range all {
		w.text(s)
	}
	w.end(']')
}
