//go:build !purego

#include "textflag.h"

// In a gate, DI is dst, SI is a, DX is b, and AX is the offset into all three, which ends at CX.

#define VECTOR(op, at, y) \
	VMOVDQU at(DX)(AX*1), y;    \
	op      at(SI)(AX*1), y, y; \
	VMOVDQU y, at(DI)(AX*1)

#define GATE(op) \
	XORQ AX, AX;        \
loop:                   \
	VECTOR(op, 0, Y0);  \
	VECTOR(op, 32, Y1); \
	VECTOR(op, 64, Y2); \
	VECTOR(op, 96, Y3); \
	ADDQ $128, AX;      \
	CMPQ AX, CX;        \
	JB   loop;          \
	VZEROUPPER

// func andAVX2(dst, a, b *byte, n int)
TEXT ·andAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	GATE(VPAND)
	RET

// func orAVX2(dst, a, b *byte, n int)
TEXT ·orAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	GATE(VPOR)
	RET

// func xorAVX2(dst, a, b *byte, n int)
TEXT ·xorAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	GATE(VPXOR)
	RET

// func andNotAVX2(dst, a, b *byte, n int)
TEXT ·andNotAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ n+24(FP), CX
	GATE(VPANDN)
	RET

// Adds up the four words of Y0, in AX.
#define TOTAL \
	VEXTRACTI128 $1, Y0, X1;    \
	VPADDQ       X1, X0, X0;    \
	VPSHUFD      $0xee, X0, X1; \
	VPADDQ       X1, X0, X0;    \
	VMOVQ        X0, AX;        \
	VZEROUPPER

// The number of ones in each of the sixteen nibbles.
DATA nibbleOnes<>+0(SB)/8, $0x0302020102010100
DATA nibbleOnes<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleOnes<>(SB), RODATA|NOPTR, $16

// Adds the ones in each byte of a vector to the bytes of Y1. Y6 is nibbleOnes, and Y7 masks the low nibbles.
#define NIBBLES(at) \
	VMOVDQU at(SI), Y2; \
	VPSRLW  $4, Y2, Y3; \
	VPAND   Y7, Y2, Y2; \
	VPAND   Y7, Y3, Y3; \
	VPSHUFB Y2, Y6, Y2; \
	VPSHUFB Y3, Y6, Y3; \
	VPADDB  Y2, Y1, Y1; \
	VPADDB  Y3, Y1, Y1

// func countAVX2(b *byte, n int) int64
TEXT ·countAVX2(SB), NOSPLIT, $0-24
	MOVQ           b+0(FP), SI
	MOVQ           n+8(FP), CX
	VBROADCASTI128 nibbleOnes<>(SB), Y6
	MOVQ           $0x0f, AX
	VMOVQ          AX, X7
	VPBROADCASTB   X7, Y7
	VPXOR          Y5, Y5, Y5
	VPXOR          Y0, Y0, Y0

loop:
	VPXOR   Y1, Y1, Y1
	NIBBLES(0)
	NIBBLES(32)
	NIBBLES(64)
	NIBBLES(96)
	VPSADBW Y5, Y1, Y1
	VPADDQ  Y1, Y0, Y0
	ADDQ    $128, SI
	SUBQ    $128, CX
	JA      loop
	TOTAL
	MOVQ    AX, ret+16(FP)
	RET

// func countAVX512(b *byte, n int) int64
TEXT ·countAVX512(SB), NOSPLIT, $0-24
	MOVQ  b+0(FP), SI
	MOVQ  n+8(FP), CX
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1

loop:
	VPOPCNTQ      (SI), Z2
	VPOPCNTQ      64(SI), Z3
	VPADDQ        Z2, Z0, Z0
	VPADDQ        Z3, Z1, Z1
	ADDQ          $128, SI
	SUBQ          $128, CX
	JA            loop
	VPADDQ        Z1, Z0, Z0
	VEXTRACTI64X4 $1, Z0, Y1
	VPADDQ        Y1, Y0, Y0
	TOTAL
	MOVQ          AX, ret+16(FP)
	RET
