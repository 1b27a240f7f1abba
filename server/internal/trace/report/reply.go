package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/trace"
)

// A value is a reply, or a part of one.
type value struct {
	kind  byte // its RESP type, with '_' for any null
	text  string
	items []value
	// missing counts the bytes of a string, or the items of an aggregate, that were not recorded.
	missing int
}

func (v *value) aggregate() bool { return strings.IndexByte("*~>%|", v.kind) >= 0 }

// repliesOf parses an event's reply, which may stop anywhere. SUBSCRIBE has several, and a command that blocked has none.
func repliesOf(e *trace.Event) (replies []value) {
	if e.Flags&trace.Failed != 0 {
		return []value{{kind: '-', text: e.Text}}
	}
	for rest := e.Text; e.Kind == trace.Command || e.Kind == trace.Woken; {
		v, ok := parse(&rest)
		if !ok {
			break
		}
		replies = append(replies, v)
	}
	return replies
}

func parse(rest *string) (v value, ok bool) {
	line, after, whole := strings.Cut(*rest, "\r\n")
	if *rest = after; line == "" || !whole && line[0] != '+' && line[0] != '-' {
		return v, false
	}
	v = value{kind: line[0], text: line[1:]}
	if v.kind != '$' && v.kind != '=' && !v.aggregate() {
		return v, true
	}
	n, _ := strconv.Atoi(v.text) // the server wrote it
	switch v.text = ""; {
	case n < 0:
		v.kind = '_'
	case !v.aggregate():
		v.text, *rest = after[:min(n, len(after))], after[min(n+2, len(after)):]
		if v.missing = n - len(v.text); v.kind == '=' {
			v.kind, v.text = '$', v.text[min(len("txt:"), len(v.text)):]
		}
	default:
		if v.kind == '%' || v.kind == '|' {
			n *= 2
		}
		for v.missing = n; v.missing > 0; v.missing-- {
			item, ok := parse(rest)
			if !ok {
				break
			}
			v.items = append(v.items, item)
		}
	}
	return v, true
}

// Reply spells an event's reply on one line. It is "" if there is none.
func Reply(e *trace.Event) string {
	var text []byte
	for i, v := range repliesOf(e) {
		if i > 0 {
			text = append(text, ' ')
		}
		text = v.appendTo(text)
	}
	return string(text)
}

func (v *value) appendTo(text []byte) []byte {
	switch v.kind {
	case '_':
		return append(text, "(nil)"...)
	case '#':
		return strconv.AppendBool(text, v.text == "t")
	case '-':
		return appendSentence(append(text, "(error) "...), v.text)
	case '$':
		if text = resp.AppendQuoted(text, []byte(v.text)); v.missing > 0 {
			text = fmt.Appendf(text, "... (%d more bytes)", v.missing)
		}
		return text
	}
	if !v.aggregate() {
		return appendSentence(text, v.text)
	}
	brackets, separators := "[]", [2]string{", ", ", "}
	if v.kind == '%' || v.kind == '|' {
		brackets, separators[1] = "{}", ": "
	}
	text = append(text, brackets[0])
	for i, item := range v.items {
		if i > 0 {
			text = append(text, separators[i%2]...)
		}
		text = item.appendTo(text)
	}
	if v.missing > 0 {
		text = fmt.Appendf(text, " ... (%d more)", v.missing)
	}
	return append(text, brackets[1])
}

// appendSentence appends words that are bare unless they hold what could upset a terminal.
func appendSentence(text []byte, words string) []byte {
	if strings.ContainsFunc(words, func(r rune) bool { return r < ' ' || r > '~' }) {
		return resp.AppendQuoted(text, []byte(words))
	}
	return append(text, words...)
}
