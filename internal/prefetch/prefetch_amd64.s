//go:build !purego

#include "textflag.h"

// func heads(spans [][]byte, n int)
TEXT ·heads(SB), NOSPLIT, $0-32
	MOVQ spans_base+0(FP), SI
	MOVQ spans_len+8(FP), CX
	MOVQ n+24(FP), DX

span:
	// AX moves through the span's cache lines, up to BX.
	DECQ    CX
	JL      done
	MOVQ    (SI), AX
	MOVQ    8(SI), BX
	ADDQ    $24, SI
	CMPQ    BX, DX
	CMOVQGT DX, BX
	TESTQ   BX, BX
	JLE     span
	ADDQ    AX, BX
	ANDQ    $-64, AX

line:
	PREFETCHT0 (AX)
	ADDQ       $64, AX
	CMPQ       AX, BX
	JB         line
	JMP        span

done:
	RET
