package persistence

import (
	"encoding/binary"
	"errors"
	"slices"
	"sync"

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

// A Dumper makes one payload after another in the same memory. Each is valid until the next.
type Dumper struct {
	encoder
	large sync.Pool // of *[]byte: room beyond keptPayload, until the collector wants it
}

// keptPayload is the most room that a Dumper or Restorer holds on to.
const keptPayload = 1 << 20

// Dump returns the payload for text, or else v.
func Dump(s Settings, text []byte, v datatypes.Value) []byte {
	d := new(Dumper)
	defer d.release()
	return d.Dump(s, text, v)
}

// Dump returns the payload for text, or else v, whose type must be one of s.Types.
func (d *Dumper) Dump(s Settings, text []byte, v datatypes.Value) []byte {
	d.begin(s)
	size := len(text)
	if v != nil {
		size = v.Size()
	}
	if size > keptPayload/2 {
		if room, ok := d.large.Get().(*[]byte); ok {
			d.buf = (*room)[:0]
		}
	}
	d.buf = slices.Grow(d.buf, size)
	f, err := d.formOf(v)
	if err != nil {
		panic("persistence: " + err.Error())
	}
	d.byte(f.kind)
	d.value(f, text, v)
	return d.finish(f.since)
}

// DumpFunctions returns the payload for the sources of some function libraries.
func DumpFunctions(s Settings, libraries [][]byte) []byte {
	d := new(Dumper)
	defer d.release()
	d.begin(s)
	for _, code := range libraries {
		d.function(code)
	}
	return d.finish(VersionBase)
}

func (d *Dumper) begin(s Settings) { d.Settings, d.compress, d.buf = s, s.Compress, d.buf[:0] }

func (d *Dumper) finish(version Version) []byte {
	payload := seal(d.buf, version)
	if d.buf = payload; cap(payload) > keptPayload {
		large := payload // so that only a large one escapes
		d.large.Put(&large)
		d.buf = nil
	}
	if cap(d.pack.buf) > keptPayload {
		d.pack.buf = nil
	}
	return payload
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
	s.Transient = 0
	return new(Restorer).Restore(s, payload)
}

// A Restorer reads one payload after another in the same memory.
type Restorer struct{ decoder }

// Restore reads Dump's payload. The text, and a collection that Settings.Transient covers, are valid until the next call.
func (r *Restorer) Restore(s Settings, payload []byte) (text []byte, v datatypes.Value, err error) {
	body, version, err := unseal(payload)
	if err != nil {
		return nil, nil, err
	}
	r.Settings, r.input = s, input{window: body, budget: s.Budget, expanded: r.expanded}
	if r.packed == nil {
		r.packed = make([]byte, 0, min(2*len(body), 1<<10))
	}
	kind := r.byte()
	if kind == opKeyMeta {
		r.skipKeyMeta()
		kind = r.byte()
	}
	if text, v = r.value(kind, version); r.err == nil && isEmpty(v) {
		r.failf("the collection is empty")
	}
	if r.err != nil {
		err = r.err
		*r = Restorer{}
		return nil, nil, err
	}
	if r.window, r.elements.rest = nil, nil; cap(r.expanded)+cap(r.name)+cap(r.packed) > keptPayload {
		r.expanded, r.name, r.packed = nil, nil, nil
	}
	return text, v, nil
}

// RestoreFunctions reads DumpFunctions's payload.
func RestoreFunctions(payload []byte, budget Budget) (libraries [][]byte, err error) {
	body, _, err := unseal(payload)
	if err != nil {
		return nil, err
	}
	in := input{window: body, budget: budget}
	for in.pos < len(in.window) {
		if in.byte() != opFunction {
			return nil, ErrNotFunctions
		}
		libraries = append(libraries, append([]byte(nil), in.string()...))
	}
	return libraries, in.result()
}
