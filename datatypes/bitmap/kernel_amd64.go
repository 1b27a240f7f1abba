//go:build !purego

package bitmap

import "golang.org/x/sys/cpu"

// stride is the bytes that each loop of the assembly takes. Its n must be a positive multiple.
const stride = 128

// applyByVectors is apply for the first n bytes.
func (g gate) applyByVectors(dst, a, b []byte) (n int) {
	if n = len(dst) &^ (stride - 1); n == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	switch dst, a, b := &dst[0], &a[:n][0], &b[:n][0]; g {
	case and:
		andAVX2(dst, a, b, n)
	case or:
		orAVX2(dst, a, b, n)
	case xor:
		xorAVX2(dst, a, b, n)
	case andNot:
		andNotAVX2(dst, a, b, n)
	}
	return n
}

// countByVectors counts the ones in the first n bytes.
func countByVectors(b []byte) (ones int64, n int) {
	switch n = len(b) &^ (stride - 1); {
	case n == 0 || !cpu.X86.HasAVX2:
		return 0, 0
	case cpu.X86.HasAVX512VPOPCNTDQ:
		return countAVX512(&b[0], n), n
	}
	return countAVX2(&b[0], n), n
}

//go:noescape
func andAVX2(dst, a, b *byte, n int)

//go:noescape
func orAVX2(dst, a, b *byte, n int)

//go:noescape
func xorAVX2(dst, a, b *byte, n int)

//go:noescape
func andNotAVX2(dst, a, b *byte, n int)

//go:noescape
func countAVX2(b *byte, n int) int64

//go:noescape
func countAVX512(b *byte, n int) int64
