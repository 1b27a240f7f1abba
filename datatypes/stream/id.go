package stream

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/sorted"
	"github.com/understudy-db/understudy/internal/decimal"
)

// A ID names an entry of a stream, and orders it.
type ID struct{ Ms, Seq uint64 }

// MaxID returns the greatest ID. The least is the zero value.
func MaxID() ID { return ID{math.MaxUint64, math.MaxUint64} }

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool {
	return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq
}

// IsZero reports whether id is 0-0, which no entry has.
func (id ID) IsZero() bool { return id == ID{} }

// Next returns the ID just after id, or false if id is the greatest.
func (id ID) Next() (ID, bool) {
	if id.Seq++; id.Seq == 0 {
		id.Ms++
	}
	return id, !id.IsZero()
}

// Prev returns the ID just before id, or false if id is the least.
func (id ID) Prev() (ID, bool) {
	if id.Seq--; id.Seq == math.MaxUint64 {
		id.Ms--
	}
	return id, id != MaxID()
}

// MaxIDLen is the length of the longest ID as text.
const MaxIDLen = 41

// Append appends id to dst as "ms-seq".
func (id ID) Append(dst []byte) []byte {
	return decimal.AppendUint(append(decimal.AppendUint(dst, id.Ms), '-'), id.Seq)
}

func (id ID) String() string { return string(id.Append(nil)) }

func (id ID) SortKey() sorted.Key { return sorted.Key{Major: id.Ms, Minor: id.Seq} }
