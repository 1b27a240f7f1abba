package json

import (
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
)

// sendText replies with what has been written to r.text, and empties that. If it is incomplete, serve fails the command.
func (r *request) sendText() {
	if !r.text.Full {
		r.Reply.Bulk(r.text.Buffer)
	}
	r.text.Buffer = r.text.Buffer[:0]
}

// replyText replies with a value as JSON.
func (r *request) replyText(v json.Value) {
	r.text.Value(v)
	r.sendText()
}

// writeList writes matches as one array.
func (r *request) writeList(matches []jsonpath.Match) {
	r.text.Begin('[')
	for i := 0; i < len(matches) && !r.text.Full; i++ {
		r.text.Item()
		r.text.Value(matches[i].Value)
	}
	r.text.End(']')
}

// replyEach replies with an array, in which a match whose value is Missing is null.
func (r *request) replyEach(matches []jsonpath.Match, reply func(*request, json.Value)) error {
	r.Reply.Array(len(matches))
	for i := 0; i < len(matches) && r.Reply.Fits(0); i++ {
		if v := matches[i].Value; v.Kind() == json.Missing {
			r.Reply.Null()
		} else {
			reply(r, v)
		}
	}
	return nil
}

// replyNumber gives an integer as one if it fits, and any other number as a double.
func (r *request) replyNumber(v json.Value) {
	if n, ok := v.Number().Int(); ok {
		r.Reply.Int64(n)
	} else {
		r.Reply.Double(v.Number().Float())
	}
}

// replyNested is the reply of JSON.RESP, in which a container is an array that begins with its bracket.
func (r *request) replyNested(v json.Value) {
	switch v.Kind() {
	case json.Boolean:
		if v.Bool() {
			r.Reply.Status("true")
		} else {
			r.Reply.Status("false")
		}
	case json.Array:
		r.Reply.Array(1 + v.Len())
		r.Reply.Status("[")
		r.replyItems(v, (*request).replyNested)
	case json.Object:
		r.Reply.Array(1 + 2*v.Len())
		r.Reply.Status("{")
		r.replyItems(v, (*request).replyNested)
	default:
		r.replyExpanded(v)
	}
}

// replyExpanded is FORMAT EXPAND, which gives each value as the like type of RESP3.
func (r *request) replyExpanded(v json.Value) {
	switch v.Kind() {
	case json.Boolean:
		r.Reply.Bool(v.Bool())
	case json.Integer, json.Float:
		r.replyNumber(v)
	case json.String:
		r.Reply.Bulk(v.Text())
	case json.Array:
		r.Reply.Array(v.Len())
		r.replyItems(v, (*request).replyExpanded)
	case json.Object:
		r.Reply.Map(v.Len())
		r.replyItems(v, (*request).replyExpanded)
	default:
		r.Reply.Null()
	}
}

// replyShallow is FORMAT EXPAND1, which gives strings and containers as JSON.
func (r *request) replyShallow(v json.Value) {
	if v.IsContainer() || v.Kind() == json.String {
		r.replyText(v)
	} else {
		r.replyExpanded(v)
	}
}

func (r *request) replyItems(container json.Value, reply func(*request, json.Value)) {
	for items := container.Items(); r.Reply.Fits(0) && items.Next(); {
		if items.Key != nil {
			r.Reply.Bulk(items.Key)
		}
		reply(r, items.Value)
	}
}

// replyFormat takes the word after FORMAT. It returns nil for the command's own word for plain JSON.
func (r *request) replyFormat(plain string) (reply func(*request, json.Value)) {
	switch string(r.word()) {
	case plain:
	case "EXPAND":
		reply = (*request).replyExpanded
	case "EXPAND1":
		reply = (*request).replyShallow
	default:
		r.Args.Fail(errReplyFormat)
	}
	return reply
}
