package report

import (
	"fmt"
	"time"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/trace"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

// The bounds of a line.
const (
	lineArgs  = 16
	lineWord  = 120 // bytes of an argument
	lineReply = 200
	whoColumn = 28 // the most that the column of clients is padded to
)

// Lines gives the last n events, one line of printable ASCII each.
func (l *Log) Lines(n int) []string {
	events := l.Events[max(0, len(l.Events)-n):]
	lines, width := make([]string, len(events)), 0
	for i := range events {
		lines[i] = l.who(&events[i])
		width = min(max(width, len(lines[i])), whoColumn)
	}
	for i := range events {
		e := &events[i]
		lines[i] = string(l.appendWhat(fmt.Appendf(nil, "%9.3f ms  %-*s  ", float64(e.At)/float64(time.Millisecond), width, lines[i]), e))
	}
	return lines
}

func (l *Log) who(e *trace.Event) string {
	var who []byte
	if l.group != nil && !e.OfGroup() {
		who = fmt.Appendf(who, ":%d ", l.Port(e.Node))
	}
	switch {
	case e.Client == 0:
		who = append(who, "server"...)
	case e.Flags&trace.FromGo != 0:
		who = append(who, "Do"...)
	case e.Name != "":
		who = append(appendWords(fmt.Appendf(who, "client %d (", e.Client), []string{e.Name}, 1), ')')
	default:
		who = fmt.Appendf(who, "client %d", e.Client)
	}
	if e.DB != 0 {
		who = fmt.Appendf(who, " db %d", e.DB)
	}
	return string(who)
}

func (l *Log) appendWhat(line []byte, e *trace.Event) []byte {
	args := func(line []byte) []byte { return appendWords(line, e.Args, lineArgs) }
	switch e.Kind {
	case trace.Command:
		if e.Flags&trace.InExec != 0 {
			line = append(line, "  (multi) "...)
		}
		if e.Flags&trace.InScript != 0 {
			line = append(line, "  (script) "...)
		}
		return appendOutcome(args(line), e)
	case trace.Discarded:
		return append(args(append(line, "  (multi) "...)), " -> (not run)"...)
	case trace.Woken:
		return l.appendCause(appendOutcome(args(append(line, "woken: "...)), e), e, ", by ")
	case trace.Struck:
		return args(append(appendSentence(append(line, "FAULT "...), e.Text), " struck: "...))
	case trace.Message:
		if e.Args[0] == tracking.Channel && e.Args[1] == "" {
			return l.appendCause(append(line, "invalidated: every key"...), e, ", by ")
		} else if e.Args[0] == tracking.Channel {
			return l.appendCause(appendWords(append(line, "invalidated: "...), e.Args[1:], 1), e, ", by ")
		}
		return l.appendCause(args(append(line, "message: "...)), e, ", from ")
	case trace.Expired, trace.Evicted:
		return args(fmt.Appendf(line, "%v: ", e.Kind))
	case trace.FieldsExpired:
		return args(append(line, "expired: fields of "...))
	case trace.Disconnected:
		return append(line, "disconnected"...)
	}
	return appendSentence(line, e.Text)
}

func appendOutcome(line []byte, e *trace.Event) []byte {
	switch reply := Reply(e); {
	case e.Flags&trace.Blocked != 0:
		return append(line, " -> (blocked)"...)
	case len(reply) > lineReply:
		return fmt.Appendf(line, " -> %s...", reply[:lineReply])
	case reply != "":
		return fmt.Appendf(line, " -> %s", reply)
	}
	return line
}

func (l *Log) appendCause(line []byte, e *trace.Event, joint string) []byte {
	i := l.find(e.Cause)
	if i < 0 {
		return line
	}
	cause := &l.Events[i]
	return append(append(appendWords(append(line, joint...), cause.Args[:1], 1), " of "...), l.who(cause)...)
}

func appendWords(text []byte, words []string, limit int) []byte {
	for i, word := range words[:min(len(words), limit)] {
		if i > 0 {
			text = append(text, ' ')
		}
		if text = control.AppendWord(text, []byte(word[:min(len(word), lineWord)])); len(word) > lineWord {
			text = append(text, "..."...)
		}
	}
	if len(words) > limit {
		text = append(text, " ..."...)
	}
	return text
}
