package persistence

import (
	"encoding/binary"
	"errors"

	"github.com/understudy-db/understudy/datatypes"
)

// A payload is what DUMP and FUNCTION DUMP return: records as in an RDB file,
// then two bytes of version and eight of checksum.
const payloadTrailer = 10

// Faults of a payload.
var (
	ErrPayloadSeal  = errors.New("wrong version or checksum")
	ErrNotFunctions = errors.New("the payload holds something other than functions")
)

// Dump returns the payload for text, or else v.
func Dump(s Settings, text []byte, v datatypes.Value) []byte {
	e := encoder{output: output{compress: s.Compress}, Settings: s}
	kind := e.typeOf(v)
	e.byte(kind)
	e.value(kind, text, v)
	return seal(e.buf, s.Needs(v))
}

// DumpFunctions returns the payload for the sources of some function libraries.
func DumpFunctions(s Settings, libraries [][]byte) []byte {
	out := output{compress: s.Compress}
	for _, code := range libraries {
		out.function(code)
	}
	return seal(out.buf, VersionBase)
}

func seal(b []byte, version Version) []byte {
	b = binary.LittleEndian.AppendUint16(b, uint16(version))
	return binary.LittleEndian.AppendUint64(b, checksum(0, b))
}

func unseal(payload []byte) (body []byte, version Version, err error) {
	n := len(payload) - payloadTrailer
	if n < 0 {
		return nil, 0, ErrPayloadSeal
	}
	version, sum := Version(binary.LittleEndian.Uint16(payload[n:])), binary.LittleEndian.Uint64(payload[n+2:])
	if !max(version, 1).readable() || sum != 0 && sum != checksum(0, payload[:n+2]) {
		return nil, 0, ErrPayloadSeal
	}
	return payload[:n], version, nil
}

// Restore reads Dump's payload. The text may point into it, and the collection is the caller's.
func Restore(s Settings, payload []byte) (text []byte, v datatypes.Value, err error) {
	body, version, err := unseal(payload)
	if err != nil {
		return nil, nil, err
	}
	s.Lend = 0
	d := &decoder{input: input{window: body}, Settings: s}
	if text, v = d.value(d.byte(), version); d.err == nil && isEmpty(v) {
		d.failf("the collection is empty")
	}
	return text, v, d.result()
}

// RestoreFunctions reads DumpFunctions's payload.
func RestoreFunctions(payload []byte) (libraries [][]byte, err error) {
	body, _, err := unseal(payload)
	if err != nil {
		return nil, err
	}
	in := input{window: body}
	for in.pos < len(in.window) {
		if in.byte() != opFunction {
			return nil, ErrNotFunctions
		}
		libraries = append(libraries, append([]byte(nil), in.string()...))
	}
	return libraries, in.result()
}
