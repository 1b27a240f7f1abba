package json

import (
	"bytes"
	"encoding/binary"

	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/server/internal/engine"
)

const errBSON engine.Error = "ERR the BSON is malformed, or has a type that JSON lacks"

// The types of BSON's elements that JSON has too.
const (
	bsonDouble   = 0x01
	bsonString   = 0x02
	bsonDocument = 0x03
	bsonArray    = 0x04
	bsonBoolean  = 0x08
	bsonNull     = 0x0a
	bsonInt32    = 0x10
	bsonInt64    = 0x12
)

// readBSON is FORMAT BSON, whose value is the first member of a BSON document, or null if that has none.
func readBSON(b *json.Builder, encoded []byte) (json.Value, error) {
	b.Floats = json.Mixed
	elements, _, ok := cutBSON(encoded, 0)
	if ok && len(elements) == 0 {
		b.Null()
	} else if ok {
		_, ok = readBSONElement(b, elements, false)
	}
	if !ok {
		return json.Value{}, errBSON
	}
	return b.Value(), nil
}

// cutBSON splits off a document or a string, each of which has a length, some contents and a NUL.
// The length of a string does not count its own four bytes.
func cutBSON(encoded []byte, uncounted uint64) (contents, rest []byte, ok bool) {
	if len(encoded) < 4 {
		return nil, nil, false
	}
	size := uint64(binary.LittleEndian.Uint32(encoded)) + uncounted
	if size < 5 || size > uint64(len(encoded)) || encoded[size-1] != 0 {
		return nil, nil, false
	}
	return encoded[4 : size-1], encoded[size:], true
}

func readBSONElement(b *json.Builder, encoded []byte, keyed bool) (rest []byte, ok bool) {
	key, rest, ok := bytes.Cut(encoded[1:], []byte{0})
	if !ok || keyed && !addKey(b, key) {
		return nil, false
	}
	switch kind := encoded[0]; {
	case kind == bsonNull:
		b.Null()
		return rest, true
	case kind == bsonBoolean && len(rest) > 0 && rest[0] <= 1:
		b.Bool(rest[0] == 1)
		return rest[1:], true
	case kind == bsonInt32 && len(rest) >= 4:
		return rest[4:], b.Number(json.Int32.Read(rest))
	case kind == bsonInt64 && len(rest) >= 8:
		return rest[8:], b.Number(json.Int64.Read(rest))
	case kind == bsonDouble && len(rest) >= 8:
		addFloat(b, json.Float64.Read(rest).Float())
		return rest[8:], true
	case kind == bsonString:
		text, rest, ok := cutBSON(rest, 4)
		return rest, ok && addString(b, text)
	case kind == bsonDocument || kind == bsonArray:
		elements, rest, ok := cutBSON(rest, 0)
		for ok = ok && begin(b, kind == bsonDocument); ok && len(elements) > 0; {
			elements, ok = readBSONElement(b, elements, kind == bsonDocument)
		}
		if ok {
			b.End()
		}
		return rest, ok
	}
	return nil, false
}
