package persistence

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
)

// A Key is one key of an RDB file.
type Key struct {
	DB       int
	Name     []byte
	Bytes    []byte          // a string
	Value    datatypes.Value // or, if not nil, a collection
	Deadline int64           // in Unix milliseconds, or 0

	// Eviction's view of the key, or -1: the seconds since it was used, and its access counter.
	Idle, Frequency int64

	end int64 // the offset after it, if it was read from a file
}

// Fault is the error for a key that was read soundly and cannot be taken.
func (k *Key) Fault(cause error) error {
	return &FormatError{k.end, fmt.Errorf("key %.64q: %w", k.Name, cause)}
}

// A Loader receives the contents of an RDB file. Their bytes are valid only
// during each call, and an error ends the reading.
type Loader struct {
	Key      func(*Key) error
	Function func(code []byte) error
	Aux      func(name, value []byte)                // optional
	Size     func(db int, keys, withDeadline uint64) // optional; the numbers are unchecked

	// State is given the records that States[i] has read. What any other module keeps outside
	// keys is passed over, and Skipped, which is optional, is told its name. States may have gaps.
	States  []*StateCodec
	State   func(i int, records [][]byte)
	Skipped func(name string)
}

// ReadRDB reads one RDB file and returns its size. If r is a *bufio.Reader, whatever
// follows the file stays in it. Damage may come to light only at the very end,
// so the caller must be ready to discard all that it was given.
func ReadRDB(r io.Reader, s Settings, to Loader) (int64, error) {
	d := &decoder{Settings: s}
	if d.src, _ = r.(*bufio.Reader); d.src == nil {
		d.src = bufio.NewReaderSize(r, readBuffer)
	}
	version := d.header()
	key := Key{Idle: -1, Frequency: -1}
	for d.err == nil {
		switch op := d.byte(); op {
		case opEnd:
			d.trailer(version)
			return d.offset(), d.result()
		case opSelect:
			key.DB = int(min(d.length(), math.MaxInt32))
		case opExpireMs:
			key.Deadline = max(d.int64(), 1)
		case opExpire:
			key.Deadline = max(int64(d.int32())*1000, 1)
		case opIdle:
			key.Idle = int64(min(d.length(), math.MaxInt32))
		case opFrequency:
			key.Frequency = int64(d.byte())
		case opKeyMeta:
			d.skipKeyMeta()
		case opResize, opSlotInfo, opAux, opFunction, opModuleAux:
			d.metadata(op, key.DB, &to)
		default:
			d.key(op, version, &key, to.Key)
			key.Deadline, key.Idle, key.Frequency = 0, -1, -1
		}
	}
	return 0, d.err
}

func (d *decoder) header() Version {
	head := d.fixed(9)
	digits, isRedis := bytes.CutPrefix(head, []byte("REDIS"))
	if !isRedis {
		digits = bytes.TrimPrefix(head, []byte("VALKEY"))
	}
	n, err := strconv.ParseUint(string(digits), 10, 16)
	if err != nil || len(digits) == len(head) {
		d.failf("this is not an RDB file")
	} else if !Version(n).readable() {
		d.failf("RDB version %d is not one that this server reads", n)
	}
	return Version(n)
}

func (d *decoder) trailer(version Version) {
	const firstWithChecksum = 5
	d.release()
	if sum := d.sum; version >= firstWithChecksum {
		if stored := uint64(d.int64()); stored != sum && stored != 0 && !d.NoChecksum {
			d.failf("wrong checksum")
		}
		d.release()
	}
}

func (d *decoder) metadata(op byte, db int, to *Loader) {
	switch op {
	case opResize:
		if keys, withDeadline := d.length(), d.length(); to.Size != nil && d.err == nil {
			to.Size(db, keys, withDeadline)
		}
	case opSlotInfo:
		_, _, _ = d.length(), d.length(), d.length() // a cluster's slot and its sizes
	case opAux:
		d.name = append(d.name[:0], d.string()...)
		if value := d.string(); to.Aux != nil && d.err == nil {
			to.Aux(d.name, value)
		}
	case opFunction:
		if code := d.string(); d.err == nil {
			if err := to.Function(code); err != nil {
				d.fail(err)
			}
		}
	case opModuleAux:
		d.moduleState(to)
	}
}

func (d *decoder) key(kind byte, version Version, key *Key, load func(*Key) error) {
	key.Name = append(key.Name[:0], d.string()...)
	if d.err != nil {
		return
	}
	key.Bytes, key.Value = d.value(kind, version)
	if key.end = d.offset(); d.err == nil && !isEmpty(key.Value) { // faults in old servers left empty keys, which Redis skips
		if err := load(key); err != nil {
			d.fail(err)
		}
	}
	if d.err != nil {
		d.err.Err = fmt.Errorf("key %.64q: %w", key.Name, d.err.Err)
	}
}

func isEmpty(v datatypes.Value) bool {
	return v != nil && v.Len() == 0 && !v.Type().KeepEmpty
}

// An RDBWriter writes one RDB file. Its first error sticks, and Close returns it.
type RDBWriter struct {
	encoder
	version Version
}

// NewRDBWriter begins a file whose version is the greatest that Settings.Needs gives for its values.
func NewRDBWriter(w io.Writer, version Version, s Settings) *RDBWriter {
	buf := fmt.Appendf(nil, "REDIS%04d", version)
	return &RDBWriter{encoder{output: output{dst: w, buf: buf, compress: s.Compress}, Settings: s}, version}
}

// Aux writes a note about the file.
func (w *RDBWriter) Aux(name, value string) {
	w.byte(opAux)
	w.string([]byte(name))
	w.string([]byte(value))
}

// Function writes the source of a function library.
func (w *RDBWriter) Function(code []byte) { w.function(code) }

func (out *output) function(code []byte) {
	out.byte(opFunction)
	out.string(code)
}

// Select begins a database, and says how many keys will follow.
func (w *RDBWriter) Select(db, keys, withDeadline int) {
	w.byte(opSelect)
	w.count(db)
	w.byte(opResize)
	w.count(keys)
	w.count(withDeadline)
}

// Key writes a key to the selected database, whatever its DB. It returns the writer's error so far.
func (w *RDBWriter) Key(key *Key) error {
	if key.Deadline != 0 {
		w.byte(opExpireMs)
		w.int64(key.Deadline)
	}
	if key.Idle >= 0 {
		w.byte(opIdle)
		w.length(uint64(key.Idle))
	}
	if key.Frequency >= 0 {
		w.byte(opFrequency)
		w.byte(byte(key.Frequency))
	}
	f, err := w.formOf(key.Value)
	if err != nil {
		w.err = fmt.Errorf("key %.64q: %w", key.Name, err)
		return w.err
	} else if f.since > w.version {
		w.err = fmt.Errorf("key %.64q does not fit RDB version %d", key.Name, w.version)
	}
	w.byte(f.kind)
	w.string(key.Name)
	w.value(f, key.Bytes, key.Value)
	return w.err
}

// Close ends the file. It does not close the destination.
func (w *RDBWriter) Close() error {
	w.byte(opEnd)
	var sum uint64
	if !w.NoChecksum {
		sum = checksum(w.sum, w.buf)
	}
	w.int64(int64(sum))
	w.flush()
	return w.err
}
