package persistence

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
)

// A module's value lies in an envelope that can be checked without knowing the module:
//
//	typeModule, key, ID, fields..., fieldEnd
//
// The ID is a length: nine 6-bit letters of the type's name, then ten bits of encoding version.
// Each field is a length that says what it is, and then its value.
const (
	fieldEnd      = 0
	fieldSigned   = 1 // which Redis never writes
	fieldUnsigned = 2 // signed integers are held so too
	fieldFloat    = 3
	fieldDouble   = 4
	fieldString   = 5

	moduleLetters     = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	moduleNameSize    = 9
	moduleVersionBits = 10
	moduleVersions    = 1<<moduleVersionBits - 1
)

// NewModuleCodec returns the codec of a module's type. In files it goes by name, which is nine letters, digits, - or _.
// save writes the given version of its encoding, which is below 1024. load is given any version up to that, and
// reads every field; it must believe no number that it reads, and end its loops once r.Err is set.
func NewModuleCodec[T datatypes.Value](t *datatypes.Type, name string, version int, save func(w ModuleWriter, v T), load func(r ModuleReader, version int) T) *Codec {
	return newModuleCodec(t, name, version,
		func(w ModuleWriter, v datatypes.Value) { save(w, v.(T)) },
		func(r ModuleReader, version int) datatypes.Value { return load(r, version) })
}

func newModuleCodec(t *datatypes.Type, name string, version int, save func(ModuleWriter, datatypes.Value), load func(ModuleReader, int) datatypes.Value) *Codec {
	id := moduleID(name)
	if version < 0 || version > moduleVersions {
		panic(fmt.Sprintf("persistence: no module type can be of version %d", version))
	}
	return &Codec{
		Type: t, module: id,
		choose: func(*Settings, datatypes.Value) (byte, Version) { return typeModule, VersionBase },
		write: func(e *encoder, _ byte, v datatypes.Value) {
			e.length(id | uint64(version))
			save(ModuleWriter{e.Alone, &e.output}, v)
			e.length(fieldEnd)
		},
		read: func(d *decoder, _ byte) datatypes.Value {
			if d.moduleVersion > version {
				d.failf("data of the module type %q in version %d, and this server reads up to %d", name, d.moduleVersion, version)
				return nil
			}
			r := ModuleReader{d.Env, &d.input}
			v := load(r, d.moduleVersion)
			if r.expect(fieldEnd); d.err != nil {
				return nil
			}
			return v
		},
	}
}

// moduleID is the ID of version 0.
func moduleID(name string) (id uint64) {
	for _, letter := range name {
		id = id<<6 | uint64(strings.IndexRune(moduleLetters, letter))
	}
	if id <<= moduleVersionBits; moduleName(id) != name || id == 0 {
		panic(fmt.Sprintf("persistence: no module type can be named %q", name))
	}
	return id
}

func moduleName(id uint64) string {
	var name [moduleNameSize]byte
	for i := range name {
		name[i] = moduleLetters[id>>(58-6*i)&63]
	}
	return string(name[:])
}

func (d *decoder) moduleValue() datatypes.Value {
	id := d.length()
	for _, c := range d.Types {
		if c.module != 0 && c.module == id&^moduleVersions {
			d.moduleVersion = int(id & moduleVersions)
			return c.read(d, typeModule)
		}
	}
	d.refuseModule(id)
	return nil
}

func (d *decoder) refuseModule(id uint64) {
	d.failf("data of the module type %q, which this server does not have", moduleName(id))
}

// A ModuleWriter writes the fields of a module's value, as the RedisModule_Save functions do.
type ModuleWriter struct {
	Alone bool // as in Settings
	out   *output
}

func (w ModuleWriter) begin(field uint64) *output {
	w.out.spill()
	w.out.length(field)
	return w.out
}

// Unsigned writes an unsigned integer.
func (w ModuleWriter) Unsigned(n uint64) { w.begin(fieldUnsigned).length(n) }

// Signed writes a signed integer.
func (w ModuleWriter) Signed(n int64) { w.Unsigned(uint64(n)) }

// Float writes a 32-bit float.
func (w ModuleWriter) Float(f float32) {
	out := w.begin(fieldFloat)
	out.buf = binary.LittleEndian.AppendUint32(out.buf, math.Float32bits(f))
}

// Double writes a 64-bit float.
func (w ModuleWriter) Double(f float64) { w.begin(fieldDouble).float64(f) }

// Bytes writes a string.
func (w ModuleWriter) Bytes(b []byte) { w.begin(fieldString).string(b) }

// Pieces writes a string of n bytes that lies in pieces. It joins them only if they are short, and may ask for them twice.
func (w ModuleWriter) Pieces(n int, pieces func(yield func([]byte) bool)) {
	out := w.begin(fieldString)
	if n > maxCompressed {
		out.longString(n, pieces)
		return
	}
	out.joined = out.joined[:0]
	pieces(func(b []byte) bool { out.joined = append(out.joined, b...); return true })
	out.string(out.joined)
}

// A ModuleReader reads what a ModuleWriter wrote. A field of another kind is an error.
// The first error sticks, and reads then give zeros.
type ModuleReader struct {
	Env *datatypes.Env
	in  *input
}

func (r ModuleReader) expect(field uint64) *input {
	if got := r.in.length(); got != field {
		r.in.failf("a module's value has a field of kind %d where one of kind %d belongs", got, field)
	}
	return r.in
}

// Unsigned reads an unsigned integer.
func (r ModuleReader) Unsigned() uint64 { return r.expect(fieldUnsigned).length() }

// Signed reads a signed integer.
func (r ModuleReader) Signed() int64 { return int64(r.Unsigned()) }

// Float reads a 32-bit float.
func (r ModuleReader) Float() float32 {
	return math.Float32frombits(uint32(r.expect(fieldFloat).int32()))
}

// Double reads a 64-bit float.
func (r ModuleReader) Double() float64 { return r.expect(fieldDouble).float64() }

// Bytes reads a string, which is valid until the next read.
func (r ModuleReader) Bytes() []byte { return r.expect(fieldString).string() }

// LongBytes is Bytes for a string that may be longer than any key's, as Pieces may write.
func (r ModuleReader) LongBytes() []byte {
	r.in.unlimited = true
	defer func() { r.in.unlimited = false }()
	return r.Bytes()
}

// Reserve is for a value that takes much more memory than its fields. It counts n more bytes against the budget of RESTORE.
func (r ModuleReader) Reserve(n int) {
	if in := r.in; in.budget != nil {
		in.inflated += n
		if err := in.budget.Reserve(in.inflated); err != nil {
			in.fail(err)
		}
	}
}

// Fail refuses the value, unless there has been an error already.
func (r ModuleReader) Fail(err error) { r.in.fail(err) }

// Err is the first error.
func (r ModuleReader) Err() error { return r.in.result() }
