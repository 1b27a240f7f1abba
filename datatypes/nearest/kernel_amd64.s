//go:build !purego

#include "textflag.h"

// In each kernel SI is the query, R8 to R11 are the vectors, and AX is the offset into all five, which ends at CX.
// DX is the step, DI is where the next four results go, and BX counts those still to come.

#define VECTORS \
	MOVQ 0(AX), R8;   \
	MOVQ 8(AX), R9;   \
	MOVQ 16(AX), R10; \
	MOVQ 24(AX), R11

// Stores X0 and moves on. It leaves the flags greater if there is more to do.
#define ADVANCE \
	VMOVUPS X0, (DI); \
	ADDQ    $16, DI;  \
	ADDQ    DX, R8;   \
	ADDQ    DX, R9;   \
	ADDQ    DX, R10;  \
	ADDQ    DX, R11;  \
	SUBQ    $4, BX

#define FLOATS(vector, low, high) \
	VFMADD231PS (vector)(AX*1), Y8, low; \
	VFMADD231PS 32(vector)(AX*1), Y9, high

// Folds sixteen lanes into the four of quarter, which is the lower half of low.
#define FOLD(low, high, quarter) \
	VADDPS       high, low, low; \
	VEXTRACTF128 $1, low, X8;    \
	VADDPS       X8, quarter, quarter

#define SQUARES(vector, low, high) \
	VSUBPS      (vector)(AX*1), Y8, Y10;   \
	VSUBPS      32(vector)(AX*1), Y9, Y11; \
	VFMADD231PS Y10, Y10, low;             \
	VFMADD231PS Y11, Y11, high

// Sums what ADD makes of each block.
#define FLOAT_KERNEL(ADD) \
	VECTORS; \
	SHLQ $6, CX; \
four: \
	VXORPS Y0, Y0, Y0; \
	VXORPS Y1, Y1, Y1; \
	VXORPS Y2, Y2, Y2; \
	VXORPS Y3, Y3, Y3; \
	VXORPS Y4, Y4, Y4; \
	VXORPS Y5, Y5, Y5; \
	VXORPS Y6, Y6, Y6; \
	VXORPS Y7, Y7, Y7; \
	XORQ   AX, AX; \
block: \
	VMOVUPS (SI)(AX*1), Y8; \
	VMOVUPS 32(SI)(AX*1), Y9; \
	ADD(R8, Y0, Y4); \
	ADD(R9, Y1, Y5); \
	ADD(R10, Y2, Y6); \
	ADD(R11, Y3, Y7); \
	ADDQ    $64, AX; \
	CMPQ    AX, CX; \
	JLT     block; \
	FOLD(Y0, Y4, X0); \
	FOLD(Y1, Y5, X1); \
	FOLD(Y2, Y6, X2); \
	FOLD(Y3, Y7, X3); \
	VHADDPS X1, X0, X0; \
	VHADDPS X3, X2, X2; \
	VHADDPS X2, X0, X0; \
	ADVANCE; \
	JGT     four; \
	VZEROUPPER; \
	RET

// func floatDots(query *byte, vectors *[4]*byte, step, blocks int, out []float32)
TEXT ·floatDots(SB), NOSPLIT, $0-56
	MOVQ query+0(FP), SI
	MOVQ vectors+8(FP), AX
	MOVQ step+16(FP), DX
	MOVQ blocks+24(FP), CX
	MOVQ out_base+32(FP), DI
	MOVQ out_len+40(FP), BX
	FLOAT_KERNEL(FLOATS)

// func floatSquares(query *byte, vectors *[4]*byte, step, blocks int, out []float32)
TEXT ·floatSquares(SB), NOSPLIT, $0-56
	MOVQ query+0(FP), SI
	MOVQ vectors+8(FP), AX
	MOVQ step+16(FP), DX
	MOVQ blocks+24(FP), CX
	MOVQ out_base+32(FP), DI
	MOVQ out_len+40(FP), BX
	FLOAT_KERNEL(SQUARES)

// VPMADDUBSW multiplies unsigned bytes by signed ones, so the query's signs (Y4) move to the vector, and
// leave its magnitudes (Y5). No byte is -128, so none overflows when negated and no pair of products saturates.
#define BYTES(vector, sum) \
	VMOVDQU    (vector)(AX*1), Y6; \
	VPSIGNB    Y4, Y6, Y6;         \
	VPMADDUBSW Y6, Y5, Y6;         \
	VPMADDWD   Y14, Y6, Y6;        \
	VPADDD     Y6, sum, sum

#define BROADCAST(bits, x) \
	MOVL         $bits, AX; \
	VMOVD        AX, x;     \
	VPBROADCASTD x, x

// func byteDistances(query *byte, vectors *[4]*byte, step, dim int, out []float32)
TEXT ·byteDistances(SB), NOSPLIT, $0-56
	MOVQ query+0(FP), SI
	MOVQ vectors+8(FP), AX
	MOVQ step+16(FP), DX
	MOVQ dim+24(FP), R12
	MOVQ out_base+32(FP), DI
	MOVQ out_len+40(FP), BX
	VECTORS
	LEAQ 31(R12), CX
	ANDQ $-32, CX

	VPCMPEQW     Y14, Y14, Y14
	VPSRLW       $15, Y14, Y14   // sixteen ones
	VBROADCASTSS (SI)(CX*1), X13 // the query's scale
	BROADCAST(0x40000000, X12)   // 2.0
	BROADCAST(0x3f800000, X11)   // 1.0
	VXORPS       X10, X10, X10

four:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	XORQ  AX, AX

block:
	VMOVDQU (SI)(AX*1), Y4
	VPABSB  Y4, Y5
	BYTES(R8, Y0)
	BYTES(R9, Y1)
	BYTES(R10, Y2)
	BYTES(R11, Y3)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JLT     block

	VPHADDD      Y1, Y0, Y0
	VPHADDD      Y3, Y2, Y2
	VPHADDD      Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VCVTDQ2PS    X0, X0

	VMOVSS    (R8)(CX*1), X1
	VINSERTPS $0x10, (R9)(CX*1), X1, X1
	VINSERTPS $0x20, (R10)(CX*1), X1, X1
	VINSERTPS $0x30, (R11)(CX*1), X1, X1
	VMULPS    X13, X1, X1

	CMPQ         R12, $32
	JLT          unfused
	VFNMADD213PS X11, X1, X0
	JMP          clamp

unfused:
	VMULPS X1, X0, X0
	VSUBPS X0, X11, X0

clamp:
	VMAXPS X0, X10, X0 // in this order, NaN stays
	VMINPS X0, X12, X0
	ADVANCE
	JGT    four
	VZEROUPPER
	RET

#define BITS(vector, shift, sum) \
	MOVQ    (vector)(AX*1), R14; \
	XORQ    (SI)(AX*1), R14;     \
	POPCNTQ R14, R14;            \
	SHLQ    $shift, R14;         \
	ADDQ    R14, sum

// func bitDistances(query *byte, vectors *[4]*byte, step, dim int, out []float32)
TEXT ·bitDistances(SB), NOSPLIT, $0-56
	MOVQ query+0(FP), SI
	MOVQ vectors+8(FP), AX
	MOVQ step+16(FP), DX
	MOVQ dim+24(FP), CX
	MOVQ out_base+32(FP), DI
	MOVQ out_len+40(FP), BX
	VECTORS
	VMOVD        CX, X2
	VPBROADCASTD X2, X2
	VCVTDQ2PS    X2, X2
	ADDQ         $63, CX
	SHRQ         $6, CX
	SHLQ         $3, CX

four:
	XORQ R12, R12 // each holds two counts of 32 bits
	XORQ R13, R13
	XORQ AX, AX

word:
	BITS(R8, 0, R12)
	BITS(R9, 32, R12)
	BITS(R10, 0, R13)
	BITS(R11, 32, R13)
	ADDQ $8, AX
	CMPQ AX, CX
	JLT  word

	VMOVQ     R12, X0
	VPINSRQ   $1, R13, X0, X0
	VPADDD    X0, X0, X0
	VCVTDQ2PS X0, X0
	VDIVPS    X2, X0, X0
	ADVANCE
	JGT       four
	RET
