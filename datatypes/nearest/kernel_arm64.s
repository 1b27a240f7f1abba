//go:build !purego

#include "textflag.h"

// In each kernel R0 is the query and R8 to R11 are the vectors. R1 and R4 to R7 move through them, while R12 counts down
// from R3 blocks. R2 is the step, R13 is where the next four results go, and R14 counts those still to come.

// Instructions that Go's assembler lacks. They take the numbers of registers, with the destination last.
#define OP(code, m, n, d) WORD $(code | (m)<<16 | (n)<<5 | (d))
#define FADD4(m, n, d) OP(0x4e20d400, m, n, d)
#define FADDP4(m, n, d) OP(0x6e20d400, m, n, d)
#define FSUB4(m, n, d) OP(0x4ea0d400, m, n, d)
#define FMUL4(m, n, d) OP(0x6e20dc00, m, n, d)
#define FMAX4(m, n, d) OP(0x4e20f400, m, n, d)
#define FMIN4(m, n, d) OP(0x4ea0f400, m, n, d)
#define SCVTF4(n, d) OP(0x4e21d800, 0, n, d)
#define SMULL_BYTES(m, n, d) OP(0x0e20c000, m, n, d)
#define SMLAL2_BYTES(m, n, d) OP(0x4e208000, m, n, d)
#define SADALP_HALVES(n, d) OP(0x4e606800, 0, n, d)

#define VECTORS \
	LDP (R1), (R8, R9); \
	LDP 16(R1), (R10, R11)

#define BEGIN \
	MOVD R0, R1;  \
	MOVD R8, R4;  \
	MOVD R9, R5;  \
	MOVD R10, R6; \
	MOVD R11, R7; \
	MOVD R3, R12

#define CLEAR(a, b, c, d) \
	VEOR a.B16, a.B16, a.B16; \
	VEOR b.B16, b.B16, b.B16; \
	VEOR c.B16, c.B16, c.B16; \
	VEOR d.B16, d.B16, d.B16

// Stores V0 and moves on. It leaves the flags greater if there is more to do.
#define ADVANCE \
	VST1.P [V0.S4], 16(R13); \
	ADD    R2, R8;           \
	ADD    R2, R9;           \
	ADD    R2, R10;          \
	ADD    R2, R11;          \
	SUBS   $4, R14

#define FLOATS(vector, a, b, c, d) \
	VLD1.P 64(vector), [V20.S4, V21.S4, V22.S4, V23.S4]; \
	VFMLA  V16.S4, V20.S4, a.S4;                         \
	VFMLA  V17.S4, V21.S4, b.S4;                         \
	VFMLA  V18.S4, V22.S4, c.S4;                         \
	VFMLA  V19.S4, V23.S4, d.S4

// Folds the sixteen lanes of four registers into the first.
#define FOLD(a) \
	FADD4(a+2, a, a);     \
	FADD4(a+3, a+1, a+1); \
	FADD4(a+1, a, a)

// func floatDots(query *byte, vectors *[4]*byte, step, blocks int, out []float32)
TEXT ·floatDots(SB), NOSPLIT, $0-56
	MOVD query+0(FP), R0
	MOVD vectors+8(FP), R1
	MOVD step+16(FP), R2
	MOVD blocks+24(FP), R3
	MOVD out_base+32(FP), R13
	MOVD out_len+40(FP), R14
	VECTORS

four:
	BEGIN
	CLEAR(V0, V1, V2, V3)
	CLEAR(V4, V5, V6, V7)
	CLEAR(V8, V9, V10, V11)
	CLEAR(V12, V13, V14, V15)

block:
	VLD1.P 64(R1), [V16.S4, V17.S4, V18.S4, V19.S4]
	FLOATS(R4, V0, V1, V2, V3)
	FLOATS(R5, V4, V5, V6, V7)
	FLOATS(R6, V8, V9, V10, V11)
	FLOATS(R7, V12, V13, V14, V15)
	SUBS   $1, R12
	BGT    block

	FOLD(0)
	FOLD(4)
	FOLD(8)
	FOLD(12)
	FADDP4(4, 0, 0)
	FADDP4(12, 8, 8)
	FADDP4(8, 0, 0)
	ADVANCE
	BGT four
	RET

// No byte is -128, so the sum of two products fits in 16 bits.
#define BYTES(vector, sum) \
	VLD1.P 32(vector), [V20.B16, V21.B16]; \
	SMULL_BYTES(16, 20, 22);               \
	SMULL_BYTES(17, 21, 23);               \
	SMLAL2_BYTES(16, 20, 22);              \
	SMLAL2_BYTES(17, 21, 23);              \
	SADALP_HALVES(22, sum);                \
	SADALP_HALVES(23, sum)

// func byteDistances(query *byte, vectors *[4]*byte, step, dim int, out []float32)
TEXT ·byteDistances(SB), NOSPLIT, $0-56
	MOVD query+0(FP), R0
	MOVD vectors+8(FP), R1
	MOVD step+16(FP), R2
	MOVD dim+24(FP), R15
	MOVD out_base+32(FP), R13
	MOVD out_len+40(FP), R14
	VECTORS
	ADD  $31, R15, R3
	LSR  $5, R3

	MOVW $0x3f800000, R1
	VDUP R1, V29.S4                // 1.0
	FADD4(29, 29, 30)              // 2.0
	VEOR V28.B16, V28.B16, V28.B16

four:
	BEGIN
	CLEAR(V0, V1, V2, V3)

block:
	VLD1.P 32(R1), [V16.B16, V17.B16]
	BYTES(R4, 0)
	BYTES(R5, 1)
	BYTES(R6, 2)
	BYTES(R7, 3)
	SUBS   $1, R12
	BGT    block

	VADDP V1.S4, V0.S4, V0.S4
	VADDP V3.S4, V2.S4, V2.S4
	VADDP V2.S4, V0.S4, V1.S4
	SCVTF4(1, 1)

	// All five have come to their scales.
	VLD1R (R1), [V3.S4]
	VLD1  (R4), V2.S[0]
	VLD1  (R5), V2.S[1]
	VLD1  (R6), V2.S[2]
	VLD1  (R7), V2.S[3]
	FMUL4(3, 2, 2)

	CMP   $32, R15
	BLT   unfused
	VMOV  V29.B16, V0.B16
	VFMLS V2.S4, V1.S4, V0.S4
	B     clamp

unfused:
	FMUL4(2, 1, 1)
	FSUB4(1, 29, 0)

clamp:
	FMAX4(28, 0, 0)
	FMIN4(30, 0, 0)
	ADVANCE
	BGT four
	RET
