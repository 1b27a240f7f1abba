package number

// Grisu2, from Florian Loitsch, "Printing Floating-Point Numbers Quickly and
// Accurately with Integers" (PLDI 2010). Its digits always read back as the same
// double, but about once in a thousand they are not the shortest or the nearest,
// so strconv's cannot stand in for them. Which ones those are depends on the spacing
// of the powers and on maxFractionBits; the transcript score-spelling.txt pins both.

import (
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/internal/decimal"
)

const (
	firstPower = -348 // powersOfTen[i] stands for 10^(firstPower + i*powerStep)
	powerStep  = 8

	// A scaled number has at most this many bits after its binary point, so that ten times its fraction fits a word.
	// This is the paper's -α. Eight powers of ten span under 27 bits, so the whole part fits 32.
	maxFractionBits = 60
)

// grisu2 appends digits such that digits * 10^exp reads back as f, which is positive and finite.
func grisu2(dst []byte, f float64) (digits []byte, exp int) {
	mant, e := math.Float64bits(f)&(1<<52-1), int(math.Float64bits(f)>>52)
	lowerGap := uint64(2) // to the edge of the rounding interval, in quarters of a unit
	if e == 0 {
		e = 1
	} else {
		if mant == 0 {
			lowerGap = 1
		}
		mant |= 1 << 52
	}
	shift := bits.LeadingZeros64(mant<<2 + 2)
	e -= 1075 + 2 + shift

	i, fractionBits := scaleFor(e)
	scale := func(quarters uint64) uint64 {
		hi, lo := bits.Mul64(quarters<<shift, powersOfTen[i])
		return hi + lo>>63
	}
	upper, lower := scale(mant<<2+2)-1, scale(mant<<2-lowerGap)+1
	digits, exp = generate(dst, upper, upper-scale(mant<<2), upper-lower, uint(fractionBits))
	return digits, exp - (firstPower + i*powerStep)
}

// scaleFor picks the power of ten for a 64-bit mantissa with binary exponent e: the
// smallest in the table that leaves at most maxFractionBits. It is the paper's k computation.
func scaleFor(e int) (i, fractionBits int) {
	const log10Of2 = 78913                             // in units of 2^-18
	k := -((maxFractionBits + e + 1) * log10Of2 >> 18) // the least for which 10^k >= 2^-(maxFractionBits+e+1)
	i = (k - firstPower + powerStep - 1) / powerStep
	return i, -(e + binaryExponent(firstPower+i*powerStep) + 64)
}

// binaryExponent is the exponent of 10^k when its mantissa has 64 bits.
func binaryExponent(k int) int { return k*217706>>16 - 63 }

// generate emits digits of upper until what is left is within width of it, then
// moves the last digit towards the number itself, which lies gap below upper.
func generate(dst []byte, upper, gap, width uint64, fractionBits uint) (digits []byte, exp int) {
	one := uint64(1) << fractionBits
	whole, fraction := uint32(upper>>fractionBits), upper&(one-1)
	unit, exp := uint32(1e9), 9
	if fraction > width && whole > 0 { // no digit of the whole part can be the last
		dst, unit, exp = decimal.AppendUint(dst, uint64(whole)), 0, -1
	}
	for ; unit > 0; unit, exp = unit/10, exp-1 {
		if whole < unit && len(dst) == 0 {
			continue
		}
		dst = append(dst, byte('0'+whole/unit))
		whole %= unit
		if rest := uint64(whole)<<fractionBits + fraction; rest <= width {
			return approach(dst, rest, uint64(unit)<<fractionBits, gap, width), exp
		}
	}
	for ; ; exp-- {
		fraction, gap, width = fraction*10, gap*10, width*10
		if digit := byte(fraction >> fractionBits); digit > 0 || len(dst) > 0 {
			dst = append(dst, '0'+digit)
		}
		if fraction &= one - 1; fraction < width {
			return approach(dst, fraction, one, gap, width), exp
		}
	}
}

// approach lowers digits that lie rest below upper, by whole units. It goes to the
// place nearest to the number, the higher of two, but no further than width below upper.
func approach(digits []byte, rest, unit, gap, width uint64) []byte {
	if gap > rest {
		nearest := (gap - rest) / unit
		if (gap-rest)%unit > unit/2 {
			nearest++
		}
		digits[len(digits)-1] -= byte(min(nearest, (width-rest)/unit))
	}
	return digits
}

// powersOfTen holds 64-bit mantissas, rounded to the nearest. TestPowersOfTen derives them.
var powersOfTen = [...]uint64{
	0xfa8fd5a0081c0288, 0xbaaee17fa23ebf76, 0x8b16fb203055ac76, 0xcf42894a5dce35ea, 0x9a6bb0aa55653b2d,
	0xe61acf033d1a45df, 0xab70fe17c79ac6ca, 0xff77b1fcbebcdc4f, 0xbe5691ef416bd60c, 0x8dd01fad907ffc3c,
	0xd3515c2831559a83, 0x9d71ac8fada6c9b5, 0xea9c227723ee8bcb, 0xaecc49914078536d, 0x823c12795db6ce57,
	0xc21094364dfb5637, 0x9096ea6f3848984f, 0xd77485cb25823ac7, 0xa086cfcd97bf97f4, 0xef340a98172aace5,
	0xb23867fb2a35b28e, 0x84c8d4dfd2c63f3b, 0xc5dd44271ad3cdba, 0x936b9fcebb25c996, 0xdbac6c247d62a584,
	0xa3ab66580d5fdaf6, 0xf3e2f893dec3f126, 0xb5b5ada8aaff80b8, 0x87625f056c7c4a8b, 0xc9bcff6034c13053,
	0x964e858c91ba2655, 0xdff9772470297ebd, 0xa6dfbd9fb8e5b88f, 0xf8a95fcf88747d94, 0xb94470938fa89bcf,
	0x8a08f0f8bf0f156b, 0xcdb02555653131b6, 0x993fe2c6d07b7fac, 0xe45c10c42a2b3b06, 0xaa242499697392d3,
	0xfd87b5f28300ca0e, 0xbce5086492111aeb, 0x8cbccc096f5088cc, 0xd1b71758e219652c, 0x9c40000000000000,
	0xe8d4a51000000000, 0xad78ebc5ac620000, 0x813f3978f8940984, 0xc097ce7bc90715b3, 0x8f7e32ce7bea5c70,
	0xd5d238a4abe98068, 0x9f4f2726179a2245, 0xed63a231d4c4fb27, 0xb0de65388cc8ada8, 0x83c7088e1aab65db,
	0xc45d1df942711d9a, 0x924d692ca61be758, 0xda01ee641a708dea, 0xa26da3999aef774a, 0xf209787bb47d6b85,
	0xb454e4a179dd1877, 0x865b86925b9bc5c2, 0xc83553c5c8965d3d, 0x952ab45cfa97a0b3, 0xde469fbd99a05fe3,
	0xa59bc234db398c25, 0xf6c69a72a3989f5c, 0xb7dcbf5354e9bece, 0x88fcf317f22241e2, 0xcc20ce9bd35c78a5,
	0x98165af37b2153df, 0xe2a0b5dc971f303a, 0xa8d9d1535ce3b396, 0xfb9b7cd9a4a7443c, 0xbb764c4ca7a44410,
	0x8bab8eefb6409c1a, 0xd01fef10a657842c, 0x9b10a4e5e9913129, 0xe7109bfba19c0c9d, 0xac2820d9623bf429,
	0x80444b5e7aa7cf85, 0xbf21e44003acdd2d, 0x8e679c2f5e44ff8f, 0xd433179d9c8cb841, 0x9e19db92b4e31ba9,
	0xeb96bf6ebadf77d9, 0xaf87023b9bf0ee6b,
}
