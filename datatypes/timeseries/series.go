// Package timeseries is the time series of Redis's TS commands: samples in order of time, with labels and compaction rules.
//
// Samples fall into the same chunks as in Redis, since retention trims by the chunk, and TS.INFO and files show them.
// But a chunk is held in a form of our own (see block), and only the size that it would have in Redis is kept count of.
// The last chunk lies in the Series, and the others in a list that forks share. So any change costs by the chunk.
package timeseries

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"github.com/understudy-db/understudy/datatypes"
)

// A Sample is a value at a time, in milliseconds.
type Sample struct {
	Time  uint64
	Value float64
}

// Options are what TS.CREATE sets, apart from labels.
type Options struct {
	Retention uint64 // how far behind the last sample the others are kept; 0 is for ever
	// A sample that is within both of these of the last one may be ignored.
	IgnoreTime   uint64
	IgnoreValue  float64
	ChunkSize    int
	Duplicates   Policy
	Uncompressed bool // it must not change once there are samples
}

// A Series is one time series.
type Series struct {
	Options
	// Rules feed other series. Like Source, a rule counts only while the series at its other end agrees.
	Rules []Rule

	count int
	open  chunk // the last; it is empty only if the series is
	gauge gauge // of open; only Last is kept if the series is uncompressed

	lagging bool
	lag     Sample // see Backfill

	closed chunkList

	Name   string // of its key, which files and links need
	Labels Labels
	// Source names the series whose rule feeds this one, if HasSource.
	Source    string
	HasSource bool
}

// Type is the type of time series.
var Type = &datatypes.Type{Name: "TSDB-TYPE", KeepEmpty: true, New: func() datatypes.Value { return new(Series) }}

// Init gives a new series its name, options and labels.
func (s *Series) Init(name string, o Options, labels Labels) {
	s.Name, s.Options, s.Labels, s.open.size = name, o, labels, o.ChunkSize
}

// Type is for datatypes.Value, as the methods down to Digest are.
func (*Series) Type() *datatypes.Type { return Type }
func (*Series) Encoding() string      { return "raw" }

// Len counts the samples, with those that are past retention but not yet trimmed.
func (s *Series) Len() int { return s.count }

func (s *Series) Size() int {
	const nameSize = 16 // of a rule's destination, roughly
	return int(unsafe.Sizeof(*s)) + cap(s.open.blocks) + sampleSize*cap(s.open.tail) + s.closed.bytes +
		len(s.Name) + len(s.Labels) + len(s.Source) + cap(s.Rules)*(int(unsafe.Sizeof(Rule{}))+nameSize)
}

func (s *Series) Fork() datatypes.Value {
	f := *s
	f.open.blocks, f.open.tail = slices.Clone(s.open.blocks), slices.Clone(s.open.tail)
	f.closed, f.Rules = s.closed.fork(), slices.Clone(s.Rules)
	return &f
}

// Elements yields each sample as its time and its value.
func (s *Series) Elements(yield func(words [][]byte) bool) {
	var c cursor
	words := make([][]byte, 2)
	for c.open(s, 0, math.MaxUint64, false); ; {
		samples := c.next()
		for _, sample := range samples {
			words[0], words[1] = strconv.AppendUint(words[0][:0], sample.Time, 10), strconv.AppendFloat(words[1][:0], sample.Value, 'g', -1, 64)
			if !yield(words) {
				return
			}
		}
		if len(samples) == 0 {
			return
		}
	}
}

// Digest leaves out the name and the links, which a copy does not keep.
func (s *Series) Digest(d datatypes.Digest) {
	var options []byte
	for _, n := range [...]uint64{s.Retention, s.IgnoreTime, math.Float64bits(s.IgnoreValue), uint64(s.ChunkSize), uint64(s.Duplicates)} {
		options = binary.LittleEndian.AppendUint64(options, n)
	}
	d.Ordered(strconv.AppendBool(options, s.Uncompressed), []byte(s.Labels))
	datatypes.DigestInOrder(d, s)
}

// Last is the latest sample, or zeros if there is none. See Backfill for an exception.
func (s *Series) Last() Sample {
	if s.lagging {
		return s.lag
	}
	return s.gauge.Last
}

// end is the time of the very latest sample.
func (s *Series) end() uint64 { return s.gauge.Last.Time }

// Backfill puts a bucket that has been revised. If that is later than all the samples, Redis
// does not notice: Last stays what it was until a later sample is Put, or it is deleted.
func (s *Series) Backfill(sample Sample) {
	last := s.Last()
	if s.count == 0 || sample.Time <= last.Time {
		s.Put(sample, KeepLast)
		return
	}
	s.insert(Sample{sample.Time, canonical(sample.Value)}, KeepLast)
	s.Lag(last)
}

// Lag makes Last an earlier sample than the latest, as Backfill may.
func (s *Series) Lag(last Sample) {
	if last.Time < s.end() {
		s.lag, s.lagging = last, true
	}
}

// Horizon is the earliest time that retention keeps.
func (s *Series) Horizon() uint64 {
	if last := s.Last().Time; s.Retention != 0 && last > s.Retention {
		return last - s.Retention
	}
	return 0
}

// Ignores reports whether a sample is too like the last to be worth adding.
func (s *Series) Ignores(sample Sample) bool {
	last := s.Last()
	return s.count > 0 && sample.Time >= last.Time && sample.Time-last.Time <= s.IgnoreTime && math.Abs(sample.Value-last.Value) <= s.IgnoreValue
}

// Follows reports whether a time is after every sample.
func (s *Series) Follows(time uint64) bool { return s.count == 0 || time > s.end() }

// Put adds a sample. If there is one at that time, policy settles the value, and Put reports false if it refuses.
// It costs O(1) at the end of the series, and by the chunk elsewhere.
func (s *Series) Put(sample Sample, policy Policy) bool {
	if sample.Value = canonical(sample.Value); s.lagging && sample.Time >= s.lag.Time {
		s.lagging = sample.Time == s.lag.Time
		s.lag.Value, _ = policy.settle(s.lag.Value, sample.Value)
	}
	if s.Follows(sample.Time) {
		s.append(sample)
		return true
	}
	if sample.Time == s.open.last && len(s.open.tail) > 0 && !s.outgrown(&s.open) {
		return s.replaceLast(sample, policy)
	}
	return s.insert(sample, policy)
}

// insert is Put within the chunks that there are, which grow as they must.
func (s *Series) insert(sample Sample, policy Policy) bool {
	c := s.chunkAt(sample.Time)
	if s.outgrown(c) {
		s.split(c)
		c = s.chunkAt(sample.Time)
	}
	edited := *c
	added, ok := edited.put(sample, policy)
	if !ok {
		return false
	}
	if added {
		if s.count++; s.Uncompressed && edited.count*sampleSize > edited.size {
			edited.size += sampleSize
		}
	}
	s.replace(c, &edited)
	return true
}

// canonical gives every NaN the same bits, whatever made it.
func canonical(v float64) float64 {
	if math.IsNaN(v) {
		return math.Float64frombits(0x7ff8 << 48)
	}
	return v
}

// append adds a sample that Follows, in a new chunk if Redis's last would have no room.
func (s *Series) append(sample Sample) {
	full := false
	if s.Uncompressed {
		full = (s.open.count+1)*sampleSize > s.open.size
	} else {
		s.gauge.add(sample)
		full = s.gauge.Bits > 8*s.open.size
	}
	if full && s.open.count > 0 {
		s.gauge.Last.Time = s.open.last // Redis trims before it takes the new sample
		s.closed.push(s.open.sealed())
		s.trim()
		s.open = chunk{blocks: s.open.blocks[:0], tail: s.open.tail[:0], size: s.ChunkSize}
	}
	if s.open.count == 0 {
		s.gauge.Gorilla = startGorilla(sample)
		s.open.size = max(s.open.size, sampleSize)
	}
	s.gauge.Last = sample
	s.open.push(sample)
	s.count++
}

func (s *Series) replaceLast(sample Sample, policy Policy) (ok bool) {
	if sample.Value, ok = policy.settle(s.gauge.Last.Value, sample.Value); !ok {
		return false
	}
	if s.open.count > 1 && !s.Uncompressed {
		s.gauge.Gorilla = s.gauge.before
		s.gauge.add(sample)
		s.open.growFor(s.gauge.Bits)
	}
	s.gauge.Last, s.open.tail[len(s.open.tail)-1] = sample, sample
	return true
}

// trim drops the closed chunks that are wholly past retention.
func (s *Series) trim() {
	for horizon := s.Horizon(); s.closed.count > 0 && s.closed.at(0).last < horizon; {
		s.count -= s.closed.at(0).count
		s.closed.replace(s.closed.at(0))
	}
}

// Delete removes the samples from one time to another, and counts them. It decodes only the chunk at each end.
func (s *Series) Delete(from, to uint64) (removed int) {
	if s.count == 0 || from > to {
		return 0
	}
	for c := s.chunkAt(from); c != nil && c.first <= to; {
		next := s.chunkAfter(c)
		if c.last >= from {
			edited := *c
			if from <= c.first && c.last <= to {
				edited = chunk{size: c.size}
			} else {
				edited.remove(from, to)
			}
			removed += c.count - edited.count
			s.replace(c, &edited)
		}
		c = next
	}
	s.count -= removed
	s.lagging = s.lagging && (s.lag.Time < from || s.lag.Time > to) && s.lag.Time < s.end()
	return removed
}

// chunkAt returns the last chunk that starts by a time, or else the first.
func (s *Series) chunkAt(time uint64) *chunk {
	if time >= s.open.first || s.closed.count == 0 {
		return &s.open
	}
	return s.closed.at(time)
}

// chunkAfter returns the next chunk, or nil.
func (s *Series) chunkAfter(c *chunk) *chunk {
	if c == &s.open {
		return nil
	}
	return cmp.Or(s.closed.after(c), &s.open)
}

// chunkBefore returns the previous chunk, or nil.
func (s *Series) chunkBefore(c *chunk) *chunk {
	if c == s.chunkAt(0) {
		return nil
	}
	return s.closed.at(c.first - 1)
}

// replace puts an edited copy of a chunk in its place, or drops the chunk if that is empty.
func (s *Series) replace(old, edited *chunk) {
	switch {
	case old == &s.open && edited.count == 0 && s.closed.count > 0:
		previous := s.closed.at(math.MaxUint64)
		s.closed.replace(previous)
		s.reopen(*previous)
		s.open.blocks = slices.Clone(s.open.blocks)
	case old == &s.open:
		s.reopen(*edited)
	case edited.count == 0:
		s.closed.replace(old)
	default:
		closed := *edited
		if !s.Uncompressed {
			closed.growFor(closed.measure().Bits)
		}
		s.closed.replace(old, &closed)
	}
}

// reopen makes c the last chunk.
func (s *Series) reopen(c chunk) {
	if s.open, s.gauge = c, (gauge{}); c.count > 0 && s.Uncompressed {
		s.gauge.Last = c.latest()
	} else if c.count > 0 {
		s.gauge = c.measure()
		s.open.growFor(s.gauge.Bits)
	}
}

func (s *Series) outgrown(c *chunk) bool {
	return c.size > s.ChunkSize && float64(c.size) > float64(s.ChunkSize)*splitFactor && c.count > 1
}

func (s *Series) split(c *chunk) {
	halves := c.split(!s.Uncompressed)
	if c == &s.open {
		s.closed.push(halves[0].sealed())
		s.reopen(halves[1])
	} else {
		s.closed.replace(c, halves[0].sealed(), halves[1].sealed())
	}
}
