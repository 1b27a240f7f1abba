package json

import (
	"errors"
	"math"
	"unicode/utf8"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/persistence"
)

// The versions of a document's encoding in RDB files and DUMP payloads.
const (
	encodingNodes   = 0 // RedisJSON 1: a field or two for each value
	encodingIndexed = 2 // JSON text, and then the names of a search index, if it had one
	encodingText    = 3 // JSON text
	encodingCBOR    = 4
)

var errDamaged = errors.New("a JSON document is damaged")

func save(w persistence.ModuleWriter, doc *json.Document) {
	w.Bytes(appendCBOR(make([]byte, 0, doc.Size()), doc.Root()))
}

func load(r persistence.ModuleReader, version int) *json.Document {
	var b json.Builder
	ok := false
	switch version {
	case encodingCBOR:
		ok = readCBOR(&b, r.Bytes())
	case encodingText, encodingIndexed:
		text := r.Bytes()
		_, err := b.Parse(text)
		if ok = err == nil && utf8.Valid(text); version == encodingIndexed && r.Unsigned() > 0 {
			r.Bytes()
			r.Bytes()
		}
	case encodingNodes:
		ok = readNode(&b, r)
	}
	doc := new(json.Document)
	if ok {
		b.MoveTo(doc)
	} else {
		r.Fail(errDamaged)
	}
	return doc
}

// The field with which each value of encodingNodes begins.
const (
	nodeNull = 1 << iota
	nodeString
	nodeFloat
	nodeInteger
	nodeBoolean
	nodeObject
	nodeArray
	nodeMember
)

func readNode(b *json.Builder, r persistence.ModuleReader) bool {
	switch kind := r.Unsigned(); kind {
	case nodeNull:
		b.Null()
	case nodeString:
		return addString(b, r.Bytes())
	case nodeFloat:
		addFloat(b, r.Double())
	case nodeInteger:
		b.Number(json.IntNumber(r.Signed()))
	case nodeBoolean:
		b.Bool(string(r.Bytes()) == "1")
	case nodeObject, nodeArray:
		if !begin(b, kind == nodeObject) {
			return false
		}
		for left := r.Unsigned(); left > 0; left-- {
			if kind == nodeObject && (r.Unsigned() != nodeMember || !addKey(b, r.Bytes())) || !readNode(b, r) {
				return false
			}
		}
		b.End()
	default:
		return false
	}
	return true
}

// These add what the readers of binary forms find, and report whether a document may hold it.

func begin(b *json.Builder, object bool) bool {
	if object {
		b.BeginObject()
	} else {
		b.BeginArray()
	}
	return b.Depth() <= json.MaxDepth
}

func addKey(b *json.Builder, key []byte) bool {
	b.Key(key)
	return utf8.Valid(key)
}

func addString(b *json.Builder, text []byte) bool {
	b.String(text)
	return utf8.Valid(text)
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// addFloat adds null for a float that JSON cannot spell.
func addFloat(b *json.Builder, x float64) {
	if isFinite(x) {
		b.Number(json.FloatNumber(x))
	} else {
		b.Null()
	}
}
