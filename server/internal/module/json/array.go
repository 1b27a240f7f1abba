package json

import (
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/datatypes/jsonpath"
	"github.com/understudy-db/understudy/server/internal/engine"
)

// JSON.ARRAPPEND key path value [value ...]
func arrappend(r *request) error {
	return r.insert(update{event: "json.arrappend"}, r.Args.Key(), r.word(), func(length int) int { return length })
}

// JSON.ARRINSERT key path index value [value ...]
func arrinsert(r *request) error {
	key, path, index := r.Args.Key(), r.word(), r.integer()
	return r.insert(update{event: "json.arrinsert", shifts: true}, key, path, func(length int) int { return fromEnd(index, length) })
}

// insert puts the rest of the arguments into each array, at the place that it is told for an array of that length.
func (r *request) insert(u update, key, path []byte, place func(length int) int) error {
	u.kind, u.noMatch = json.Array, errNoArray
	depth := 0
	for len(r.elements) == 0 || r.Args.More() {
		text := r.word()
		if err := r.Args.Err(); err != nil {
			return err
		}
		v, err := r.parse(text)
		if err != nil {
			return err
		}
		r.elements, depth, u.adds = append(r.elements, v), max(depth, v.Depth()), u.adds+v.Size()
	}
	return r.applyAndReply(u, key, path, (*request).replyNumber, func(at json.Location, array json.Value) (json.Value, error) {
		n := array.Len()
		i := place(n)
		if i < 0 || i > n {
			return array, engine.Error("ERR index out of bounds")
		}
		if len(at)+1+depth > json.MaxDepth {
			return array, errTooDeep
		}
		r.doc.Insert(at, i, r.elements)
		return r.length(n + len(r.elements)), nil
	})
}

// JSON.ARRPOP key [FORMAT format] [path [index]]
func arrpop(r *request) error {
	key, reply := r.Args.Key(), (*request).replyText
	var expand func(*request, json.Value)
	if r.Args.Len() > 1 && utf8.Valid(r.Args.All()[3]) && r.Args.Flag("FORMAT") {
		// Redis propagates the option, which a replica or an append-only file must not refuse for speaking RESP2.
		if expand = r.replyFormat("STRINGS"); !r.Reply.RESP3 && r.Client.Flags&engine.MustObey == 0 {
			r.Args.Fail(errFormatRESP2)
		}
	}
	formatted := r.Args.Pos() > 2
	path, index := r.optionalPath(), -1
	if r.Args.More() {
		if n, ok := datatypes.ParseInt(r.Args.Bytes()); ok {
			index = int(n)
		}
	}
	if expand != nil {
		if reply = expand; jsonpath.IsLegacy(path) {
			r.Args.Fail(engine.Error("Legacy paths are supported only with FORMAT STRINGS"))
		}
	}
	u := update{event: "json.arrpop", kind: json.Array, shifts: true, noMatch: errNoArray}
	popped := false
	err := r.applyAndReply(u, key, path, reply, func(at json.Location, array json.Value) (json.Value, error) {
		if array.Len() == 0 {
			return json.Value{}, nil
		}
		popped = true
		i := nearestElement(index, array.Len())
		r.values.Copy(array.At(i))
		r.doc.Cut(at, i, 1)
		return r.values.Value(), nil
	})
	// Redis's own replicas do refuse the option, so it is left out. A path named FORMAT then needs its dot.
	if formatted {
		if r.PreventPropagation(); popped {
			if engine.EqualFold(path, "FORMAT") {
				path = append([]byte("."), path...)
			}
			r.Propagate("JSON.ARRPOP").Bytes(key).Bytes(path).Int(int64(index))
		}
	}
	return err
}

// JSON.ARRTRIM key path start stop
func arrtrim(r *request) error {
	key, path, start, stop := r.Args.Key(), r.word(), r.integer(), r.integer()
	u := update{event: "json.arrtrim", kind: json.Array, shifts: true, noMatch: errNoArray}
	return r.applyAndReply(u, key, path, (*request).replyNumber, func(at json.Location, array json.Value) (json.Value, error) {
		n := array.Len()
		from, to := max(0, fromEnd(start, n)), min(n, nearestElement(stop, n)+1)
		if from >= to {
			from, to = 0, 0
		}
		r.doc.Cut(at, to, n-to)
		r.doc.Cut(at, 0, from)
		return r.length(to - from), nil
	})
}
