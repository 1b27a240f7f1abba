package zset

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/datatypes/packed"
	"github.com/understudy-db/understudy/datatypes/radix"
)

// A packedScores is the small form of a sorted set: member, score, member, score,
// in order. A score is its bits, high byte first, less the trailing zero bytes
// that whole numbers are rich in.
type packedScores struct{ packed.Seq }

func packScore(room *[8]byte, score float64) []byte {
	if score == 0 {
		return nil // Redis's small form also forgets the sign of zero
	}
	b := math.Float64bits(score)
	binary.BigEndian.PutUint64(room[:], b)
	return room[:8-bits.TrailingZeros64(b)/8]
}

func unpackScore(entry []byte) float64 {
	if cap(entry) < 8 {
		var room [8]byte
		entry = room[:copy(room[:], entry)]
	}
	// What follows the entry is read too, and masked off.
	return math.Float64frombits(binary.BigEndian.Uint64(entry[:8]) &^ (math.MaxUint64 >> (8 * uint(len(entry)))))
}

func (p packedScores) nextPair(at packed.Position) (member []byte, score float64, after packed.Position) {
	member, at = p.Next(at)
	entry, after := p.Next(at)
	return member, unpackScore(entry), after
}

func (p packedScores) prevPair(at packed.Position) (member []byte, score float64, before packed.Position) {
	entry, at := p.Prev(at)
	member, before = p.Prev(at)
	return member, unpackScore(entry), before
}

// locate returns the gap before member, its rank and its score. The rank is -1 if it is missing.
func (p packedScores) locate(member []byte) (at packed.Position, rank int, score float64) {
	if at, rank = p.Find(member, 2); rank >= 0 {
		_, score, _ = p.nextPair(at)
	}
	return at, rank, score
}

// seekScore returns the gap before the first member whose score has at least this radix.FloatKey, and its rank.
// That lies between the given gap and the end. It closes in from both, since ranges often reach to one end.
func (p packedScores) seekScore(front packed.Position, rank int, key uint64) (packed.Position, int) {
	for back, end := p.End(), p.Len()/2; rank < end; rank, end = rank+1, end-1 {
		_, low, after := p.nextPair(front)
		if radix.FloatKey(low) >= key {
			break
		}
		_, high, before := p.prevPair(back)
		if radix.FloatKey(high) < key {
			return back, end
		}
		front, back = after, before
	}
	return front, rank
}

// insert adds a new member. Unless it has the least score, it searches from the end, since scores tend to rise.
func (p *packedScores) insert(member []byte, score float64) {
	at, others := p.End(), p.Len()/2
	if others > 0 {
		if _, least, _ := p.nextPair(p.Start()); score < least {
			at, others = p.Start(), 0
		}
	}
	for range others {
		m, s, before := p.prevPair(at)
		if s < score || s == score && string(m) < string(member) {
			break
		}
		at = before
	}
	var room [8]byte
	p.Splice(at, 0, member, packScore(&room, score))
}

func (p packedScores) walk(from, to int, reverse bool, yield func([]byte, float64) bool) {
	var member []byte
	var score float64
	start := from
	if reverse {
		start = to
	}
	for at := p.Seek(2 * start); from < to; from++ {
		if reverse {
			member, score, at = p.prevPair(at)
		} else {
			member, score, at = p.nextPair(at)
		}
		if !yield(member, score) {
			return
		}
	}
}
