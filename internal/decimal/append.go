package decimal

import (
	"encoding/binary"
	"math/bits"
)

// AppendInt is strconv.AppendInt in base ten, for replies that are full of numbers. It spells eight digits at
// once, and so may write to dst's capacity beyond what it returns, but not beyond MaxIntDigits.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		dst, n = append(dst, '-'), -n
	}
	return AppendUint(dst, uint64(n))
}

// AppendUint is AppendInt for an unsigned integer.
func AppendUint(dst []byte, n uint64) []byte {
	const zeros = 0x3030303030303030
	first := n
	if n >= 1e16 {
		first = n / 1e16
	} else if n >= 1e8 {
		first = n / 1e8
	}
	digits := eightDigits(first)
	leading := bits.TrailingZeros64(digits|1<<56) / 8 // the last digit stays, even if it is zero
	dst = binary.LittleEndian.AppendUint64(dst, (digits|zeros)>>(8*leading&63))[:len(dst)+8-leading]
	if n >= 1e16 {
		dst = binary.LittleEndian.AppendUint64(dst, eightDigits(n/1e8%1e8)|zeros)
	}
	if n >= 1e8 {
		dst = binary.LittleEndian.AppendUint64(dst, eightDigits(n%1e8)|zeros)
	}
	return dst
}

// eightDigits gives each digit of a number below 1e8 a byte, the first lowest. It halves the number, then
// both halves, then all four quarters, dividing every part in one multiplication.
func eightDigits(n uint64) uint64 {
	halves := n/1e4 | n%1e4<<32
	hundreds := halves * 10486 >> 20 & 0x0000007f0000007f
	quarters := hundreds | (halves-100*hundreds)<<16
	tens := quarters * 103 >> 10 & 0x000f000f000f000f
	return tens | (quarters-10*tens)<<8
}
