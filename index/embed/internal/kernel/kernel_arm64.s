#include "textflag.h"

#define BYTES(arg, reg) MOVD arg, reg; LSL $2, reg

// V0 to V23 hold the tile, four registers to a row. R10 to R15 walk along the rows of a.
#define EACH_ROW(do) \
	do(R10, V0, V1, V2, V3); do(R11, V4, V5, V6, V7); do(R12, V8, V9, V10, V11); \
	do(R13, V12, V13, V14, V15); do(R14, V16, V17, V18, V19); do(R15, V20, V21, V22, V23)
#define START(row, p, q, r, s) \
	MOVD R2, row; ADD R3, R2; VLD1R.P 4(R8), [p.S4]; VMOV p.B16, q.B16; VMOV p.B16, r.B16; VMOV p.B16, s.B16
#define STEP(row, p, q, r, s) \
	VLD1R (row), [V28.S4]; ADD R4, row; \
	VFMLA V24.S4, V28.S4, p.S4; VFMLA V25.S4, V28.S4, q.S4; VFMLA V26.S4, V28.S4, r.S4; VFMLA V27.S4, V28.S4, s.S4
#define STORE(row, p, q, r, s) VST1 [p.S4, q.S4, r.S4, s.S4], (R0); ADD R1, R0

TEXT ·tileNEON(SB), NOSPLIT, $0-72
	MOVD c+0(FP), R0
	BYTES(cStride+8(FP), R1)
	MOVD a+16(FP), R2
	BYTES(aRow+24(FP), R3)
	BYTES(aCol+32(FP), R4)
	MOVD b+40(FP), R5
	BYTES(bStride+48(FP), R6)
	MOVD depth+56(FP), R7
	MOVD bias+64(FP), R8
	EACH_ROW(START)
loop:
	VLD1 (R5), [V24.S4, V25.S4, V26.S4, V27.S4]
	ADD  R6, R5
	EACH_ROW(STEP)
	SUBS $1, R7
	BNE  loop
	EACH_ROW(STORE)
	RET

TEXT ·dotNEON(SB), NOSPLIT, $0-40
	MOVD scores+0(FP), R0
	MOVD count+8(FP), R1
	MOVD rows+32(FP), R4
row:
	MOVD query+16(FP), R2
	MOVD size+24(FP), R3
	VEOR V0.B16, V0.B16, V0.B16
	VEOR V1.B16, V1.B16, V1.B16
loop:
	VLD1.P 16(R2), [V2.B16]
	VLD1.P 16(R4), [V3.B16]
	// Go's assembler lacks these four.
	WORD $0x0e23c044 // SMULL  V4.8H, V2.8B, V3.8B
	WORD $0x4e23c045 // SMULL2 V5.8H, V2.16B, V3.16B
	WORD $0x4e606880 // SADALP V0.4S, V4.8H
	WORD $0x4e6068a1 // SADALP V1.4S, V5.8H
	SUBS $16, R3
	BNE  loop
	VADD   V1.S4, V0.S4, V0.S4
	VADDV  V0.S4, V0
	VMOV   V0.S[0], R5
	MOVW.P R5, 4(R0)
	SUBS $1, R1
	BNE  row
	RET
