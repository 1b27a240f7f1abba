package timeseries

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// A block is up to blockSamples samples in the smallest of our forms, and is the unit of decoding:
//
//	count (1 byte), form (1), length of it all (2), first time (8), body, last time (8)
//
// The body is usually two columns of numbers of one width, which decode without a branch: the intervals, and the values.
// Most measurements are decimals of few places, and a column holds those as whole numbers. Values that seldom
// change, or times with one long gap, are smaller as Gorilla, and are then left so.
//
// The last time comes at the end so that a word can be loaded from any byte of the body.
type block []byte

const (
	blockSamples = 128
	blockHead    = 12
	blockFoot    = 8
	// maxBlock is the most bytes that a block takes, with room for a bitWriter's last word.
	maxBlock = blockHead + 2*(binary.MaxVarintLen64+2+8*blockSamples) + blockFoot + 8

	// A form up to maxPlaces is a count of decimal places.
	maxPlaces   = 15
	formFloats  = maxPlaces + 1
	formGorilla = maxPlaces + 2
)

// blockAt returns the block that data starts with.
func blockAt(data []byte) block { return data[:binary.LittleEndian.Uint16(data[2:])] }

func (b block) count() int    { return int(b[0]) }
func (b block) first() uint64 { return binary.LittleEndian.Uint64(b[4:]) }
func (b block) last() uint64  { return binary.LittleEndian.Uint64(b[len(b)-blockFoot:]) }

// appendBlocks encodes samples in as few blocks as hold them, all about as full.
func appendBlocks(dst []byte, samples []Sample) []byte {
	for blocks := (len(samples) + blockSamples - 1) / blockSamples; blocks > 0; blocks-- {
		n := len(samples) / blocks
		dst, samples = appendBlock(dst, samples[:n]), samples[n:]
	}
	return dst
}

func appendBlock(dst []byte, samples []Sample) []byte {
	var room [blockSamples]uint64
	start, numbers := len(dst), room[:len(samples)]
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(len(samples)), 0, 0, 0), samples[0].Time)
	g := startGorilla(samples[0])
	g.count(samples[1:])
	for i, s := range samples[1:] {
		numbers[i] = s.Time - samples[i].Time
	}
	dst = appendColumn(dst, numbers[:len(samples)-1])
	form := spellValues(numbers, samples)
	dst = appendColumn(dst, numbers)
	// Gorilla is slower to read, so it has to save an eighth.
	if columns := len(dst) - start - blockHead; 8+g.Bits/8 < columns-columns/8 {
		w := writeAfter(binary.LittleEndian.AppendUint64(dst[:start+blockHead], math.Float64bits(samples[0].Value)), g.Bits)
		g = startGorilla(samples[0])
		for _, s := range samples[1:] {
			g.write(&w, s)
		}
		dst, form = w.finish(), formGorilla
	}
	dst = binary.LittleEndian.AppendUint64(dst, g.Last.Time)
	dst[start+1] = form
	binary.LittleEndian.PutUint16(dst[start+2:], uint16(len(dst)-start))
	return dst
}

// wholeBias keeps the whole numbers of a decimal column positive.
const wholeBias = 1 << 53

// spellValues fills in a number for each value, and returns their form.
func spellValues(numbers []uint64, samples []Sample) (form byte) {
	for done := 0; form <= maxPlaces; form++ {
		scale := math.Pow10(int(form))
		if _, ok := scaled(samples[done].Value, scale); !ok {
			continue // what stopped the last try
		}
		for done = 0; done < len(samples); done++ {
			whole, ok := scaled(samples[done].Value, scale)
			if !ok {
				break
			}
			numbers[done] = uint64(whole + wholeBias)
		}
		if done == len(samples) {
			return form
		}
	}
	for i, s := range samples {
		numbers[i] = math.Float64bits(s.Value)
	}
	return formFloats
}

// scaled returns the whole number that gives the very bits of v when divided by scale, if there is one.
func scaled(v, scale float64) (int64, bool) {
	rounded := math.RoundToEven(v * scale)
	whole := int64(rounded)
	return whole, math.Abs(rounded) < wholeBias && math.Float64bits(float64(whole)/scale) == math.Float64bits(v)
}

// A column is its least number, a shift and a width, and then what each number has over the least, shifted down.
type column struct {
	least        uint64
	shift, width uint
	data         []byte
}

// widestInWord is the widest number that one load reaches at any bit.
const widestInWord = 57

func appendColumn(dst []byte, numbers []uint64) []byte {
	if len(numbers) == 0 {
		return append(dst, 0, 0, 0)
	}
	least, most, varying := numbers[0], numbers[0], uint64(0)
	for _, n := range numbers {
		least, most, varying = min(least, n), max(most, n), varying|(n-numbers[0])
	}
	shift := uint(bits.TrailingZeros64(varying)) & 63
	width := uint(bits.Len64((most - least) >> shift))
	if width > widestInWord {
		width = 64
	}
	w := writeAfter(append(binary.AppendVarint(dst, int64(least)), byte(shift), byte(width)), len(numbers)*int(width))
	for i := 0; i < len(numbers) && width > 0; i++ {
		w.put((numbers[i]-least)>>(shift&63), width)
	}
	return w.finish()
}

// columnAt returns the column of n numbers that data starts with, and what follows.
func columnAt(data []byte, n int) (column, []byte) {
	least, size := binary.Varint(data)
	c := column{uint64(least), uint(data[size]), uint(data[size+1]), data[size+2:]}
	return c, c.data[(n*int(c.width)+7)/8:]
}

// wordAt returns the bits from a position on, of which at least widestInWord are there, and all if it starts a byte.
func wordAt(data []byte, position uint) uint64 {
	return binary.LittleEndian.Uint64(data[position>>3:position>>3+8]) >> (position & 7)
}

// decode writes the samples to the start of room, and returns them.
func (b block) decode(room []Sample) []Sample {
	out, body := room[:b.count()], b[blockHead:]
	if b[1] == formGorilla {
		g := startGorilla(Sample{b.first(), math.Float64frombits(binary.LittleEndian.Uint64(body))})
		out[0] = g.Last
		for i := 1; i < len(out); i++ {
			g.next(body[8:])
			out[i] = g.Last
		}
		return out
	}
	intervals, rest := columnAt(body, len(out)-1)
	decodeTimes(out, b.first(), intervals)
	values, _ := columnAt(rest, len(out))
	decodeValues(out, b[1], values)
	return out
}

func decodeTimes(out []Sample, time uint64, intervals column) {
	data, least, shift, width := intervals.data, intervals.least, intervals.shift&63, intervals.width
	if width == 0 {
		for i := range out {
			out[i].Time = time
			time += least
		}
		return
	}
	position, mask := uint(0), uint64(1)<<width-1
	for i := range out {
		out[i].Time = time
		time += least + wordAt(data, position)&mask<<shift
		position += width
	}
}

func decodeValues(out []Sample, form byte, values column) {
	data, least, shift, width := values.data, values.least, values.shift&63, values.width
	position, mask := uint(0), uint64(1)<<width-1
	if form == formFloats {
		for i := range out {
			out[i].Value = math.Float64frombits(least + wordAt(data, position)&mask<<shift)
			position += width
		}
		return
	}
	base, unit, scale := int64(least-wholeBias), int64(1)<<shift, math.Pow10(int(form))
	for i := range out {
		out[i].Value = float64(base+int64(wordAt(data, position)&mask)*unit) / scale
		position += width
	}
}
