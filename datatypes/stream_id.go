package datatypes

import (
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes/sorted"
)

// A StreamID names an entry of a stream, and orders it.
type StreamID struct{ Ms, Seq uint64 }

// MaxStreamID returns the greatest ID. The least is the zero value.
func MaxStreamID() StreamID { return StreamID{math.MaxUint64, math.MaxUint64} }

// Less reports whether id comes before other.
func (id StreamID) Less(other StreamID) bool {
	return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq
}

// IsZero reports whether id is 0-0, which no entry has.
func (id StreamID) IsZero() bool { return id == StreamID{} }

// Next returns the ID just after id, or false if id is the greatest.
func (id StreamID) Next() (StreamID, bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// Prev returns the ID just before id, or false if id is the least.
func (id StreamID) Prev() (StreamID, bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxStreamID()
}

// MaxStreamIDLen is the length of the longest ID as text.
const MaxStreamIDLen = 41

// Append appends id to dst as "ms-seq".
func (id StreamID) Append(dst []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(dst, id.Ms, 10), '-'), id.Seq, 10)
}

func (id StreamID) String() string { return string(id.Append(nil)) }

func (id StreamID) sortKey() sorted.Key { return sorted.Key{Major: id.Ms, Minor: id.Seq} }
