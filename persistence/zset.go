package persistence

import (
	"bytes"
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// SortedSetCodec registers the type with a server.
var SortedSetCodec = &Codec{
	Type:   zset.Type,
	reads:  1<<typeZsetText | 1<<typeZset | 1<<typeZsetZiplist | 1<<typeZsetListpack,
	choose: func(*Settings, datatypes.Value) (byte, Version) { return typeZset, VersionBase },
	write:  writeSortedSet,
	read:   readSortedSet,
}

func writeSortedSet(e *encoder, _ byte, v datatypes.Value) {
	e.count(v.Len())
	for member, score := range v.(*zset.Set).All() {
		e.string(member)
		e.float64(score)
	}
}

func readSortedSet(d *decoder, kind byte) datatypes.Value {
	l, width := layoutOf(kind), uint64(2)
	if l == plain {
		width = 1 // scores are not strings there
	}
	d.elements.open(l, width)
	if d.expected(width) > d.Env.ZsetMaxListpackEntries {
		b := zset.NewBuilder(d.Env, d.expected(width))
		for b.Expect(d.roomFor(width)); d.elements.more(); {
			if !b.Add(d.nextName(), readScore(d, kind)) {
				d.fail(errDuplicate)
			}
		}
		return b.Build(d.Env)
	}
	var negativeZeros [][]byte // only the large form keeps their sign, and a long member may yet call for it
	z := begin(d, &d.zset, zset.Type).(*zset.Set)
	for d.elements.more() {
		member, score := d.nextName(), readScore(d, kind)
		if score == 0 && math.Signbit(score) {
			negativeZeros = append(negativeZeros, bytes.Clone(member))
		}
		if !z.Load(d.Env, &d.seen, member, score) {
			d.fail(errDuplicate)
		}
	}
	for _, member := range negativeZeros {
		z.Remove(member)
		z.Set(d.Env, member, math.Copysign(0, -1))
	}
	return finish(d, z)
}

func readScore(d *decoder, kind byte) float64 {
	var f float64
	switch kind {
	case typeZset:
		f = d.float64()
	case typeZsetText:
		if n := d.byte(); n < 253 {
			f = parseScore(d.take(uint64(n)))
		} else {
			f = [...]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[n-253]
		}
	default:
		text, n, isInt := d.elements.item()
		if f = float64(n); !isInt {
			f = parseScore(text)
		}
	}
	if math.IsNaN(f) {
		d.failf("a score is not a number")
		return 0
	}
	return f
}

func parseScore(text []byte) float64 {
	f, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return math.NaN()
	}
	return f
}
