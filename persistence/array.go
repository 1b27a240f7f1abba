package persistence

import (
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
)

// ArrayCodec registers the type with a server.
var ArrayCodec = &Codec{
	Type:   array.Type,
	reads:  1 << typeArray,
	choose: func(*Settings, datatypes.Value) (byte, Version) { return typeArray, VersionLatest },
	write:  writeArray,
	read:   readArray,
}

func writeArray(e *encoder, _ byte, v datatypes.Value) {
	a := v.(*array.Array)
	e.count(a.Len())
	e.length(min(a.Next, 1))
	if a.Next > 0 {
		e.length(a.Next - 1)
	}
	for index, element := range a.All() {
		e.length(index)
		e.length(arrayString) // Redis finds the numbers among them as it loads
		e.string(element)
	}
}

// How an array's element is held.
const (
	arrayString = iota
	arrayInt
	arrayFloat
	arrayShortString
)

func readArray(d *decoder, _ byte) datatypes.Value {
	a := new(array.Array)
	n := d.length()
	if d.length() != 0 {
		a.Next = d.length() + 1
	}
	for ; n > 0 && d.err == nil; n-- {
		if index := d.length(); index > array.MaxIndex {
			d.failf("an array index is out of range")
		} else if a.Set(index, readArrayElement(d)) == 0 {
			d.fail(errDuplicate)
		}
	}
	return a
}

func readArrayElement(d *decoder) []byte {
	switch tag := d.length(); tag {
	case arrayString, arrayShortString:
		return d.string()
	case arrayInt:
		d.name = strconv.AppendInt(d.name[:0], d.int64(), 10)
	case arrayFloat:
		// Redis holds text as a float only if it is a plain decimal that prints back the same.
		f, decimals := d.float64(), -1
		if f == math.Trunc(f) {
			decimals = 1
		}
		d.name = strconv.AppendFloat(d.name[:0], f, 'f', decimals, 64)
	default:
		d.failf("unknown array element type %d", tag)
	}
	return d.name
}
