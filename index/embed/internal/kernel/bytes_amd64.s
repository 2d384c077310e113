#include "go_asm.h"
#include "textflag.h"

DATA steps<>+0(SB)/4, $255.0
DATA steps<>+4(SB)/4, $1e-20 // the least range, so that a constant column divides by no zero
GLOBL steps<>(SB), RODATA|NOPTR, $8

#define LOAD(i, reg) VMOVUPS (SI), reg; VSUBPS.BCST (4*i)(DX), reg, reg; VMULPS.BCST (4*i)(BX), reg, reg; ADDQ R8, SI
#define RANGE(i, least, most) LOAD(i, Z0); VMINPS Z0, least, least; VMAXPS Z0, most, most
#define ROUND(i, reg) LOAD(i, reg); VSUBPS Z4, reg, reg; VMULPS Z7, reg, reg; VCVTPS2DQ reg, reg
#define FIRST_ROW MOVQ x+24(FP), SI; MOVQ mean+40(FP), DX; MOVQ balance+48(FP), BX; MOVQ $(const_groupSize/4), CX

TEXT ·roundVNNI(SB), NOSPLIT, $0-56
	MOVQ stride+32(FP), R8
	SHLQ $2, R8
	FIRST_ROW
	VMOVUPS (SI), Z4
	VSUBPS.BCST (DX), Z4, Z4
	VMULPS.BCST (BX), Z4, Z4
	VMOVAPS Z4, Z5
range:
	RANGE(0, Z4, Z5); RANGE(1, Z4, Z5); RANGE(2, Z4, Z5); RANGE(3, Z4, Z5)
	ADDQ $16, BX
	ADDQ $16, DX
	DECQ CX
	JNZ  range
	VSUBPS Z4, Z5, Z5
	VMAXPS.BCST steps<>+4(SB), Z5, Z5
	VBROADCASTSS steps<>+0(SB), Z6
	VDIVPS Z5, Z6, Z7
	VDIVPS Z6, Z5, Z5
	MOVQ scale+8(FP), AX
	VMOVUPS Z5, (AX)
	MOVQ least+16(FP), AX
	VMOVUPS Z4, (AX)
	MOVQ values+0(FP), DI
	FIRST_ROW
round:
	ROUND(0, Z0); ROUND(1, Z1); ROUND(2, Z2); ROUND(3, Z3)
	VPSLLD $8, Z1, Z1; VPSLLD $16, Z2, Z2; VPSLLD $24, Z3, Z3
	VPTERNLOGD $0xfe, Z1, Z2, Z0 // the OR of all three
	VPORD   Z3, Z0, Z0
	VMOVUPS Z0, (DI)
	ADDQ $(4*const_Strip), DI
	ADDQ $16, BX
	ADDQ $16, DX
	DECQ CX
	JNZ  round
	VZEROUPPER
	RET

// Z0 to Z23 hold the sums of one group, four registers to a row. The floats that they add up to are kept in c.
#define EACH_ROW(do) \
	do(0, Z0, Z1, Z2, Z3); do(1, Z4, Z5, Z6, Z7); do(2, Z8, Z9, Z10, Z11); \
	do(3, Z12, Z13, Z14, Z15); do(4, Z16, Z17, Z18, Z19); do(5, Z20, Z21, Z22, Z23)
#define START(i, p, q, r, s) \
	VBROADCASTSS (4*i)(AX), p; VMOVUPS p, (DI); VMOVUPS p, 64(DI); VMOVUPS p, 128(DI); VMOVUPS p, 192(DI); ADDQ R8, DI
#define CLEAR(i, p, q, r, s) VPXORD p, p, p; VPXORD q, q, q; VPXORD r, r, r; VPXORD s, s, s
#define STEP(i, p, q, r, s) \
	VPBROADCASTD (4*i)(SI), Z28; VPDPBUSD Z28, Z24, p; VPDPBUSD Z28, Z25, q; VPDPBUSD Z28, Z26, r; VPDPBUSD Z28, Z27, s

// c += (sum*input's scale + weights' sum*input's least) * weights' scale. SI and BX have reached the scales.
#define ADD(at, sum, scale) \
	VCVTDQ2PS sum, sum; VMULPS scale, sum, sum; VFMADD231PS (4*const_Strip+at)(BX), Z29, sum; \
	VFMADD213PS at(DI), Z28, sum; VMOVUPS sum, at(DI)
#define FINISH(i, p, q, r, s) \
	VBROADCASTSS (4*i)(SI), Z28; VBROADCASTSS (4*const_tileRows+4*i)(SI), Z29; \
	ADD(0, p, Z24); ADD(64, q, Z25); ADD(128, r, Z26); ADD(192, s, Z27); ADDQ R8, DI
#define LOAD_STRIP VMOVUPS (BX), Z24; VMOVUPS 64(BX), Z25; VMOVUPS 128(BX), Z26; VMOVUPS 192(BX), Z27

TEXT ·tileVNNI(SB), NOSPLIT, $0-48
	MOVQ c+0(FP), DI
	MOVQ stride+8(FP), R8
	SHLQ $2, R8
	MOVQ w+16(FP), SI
	MOVQ in+24(FP), BX
	MOVQ depth+32(FP), DX
	MOVQ bias+40(FP), AX
	EACH_ROW(START)
group:
	EACH_ROW(CLEAR)
	MOVQ $(const_groupSize/4), CX
	PCALIGN $32
loop:
	LOAD_STRIP
	PREFETCHT0 1024(SI)
	EACH_ROW(STEP)
	ADDQ $(4*const_tileRows), SI
	ADDQ $(4*const_Strip), BX
	DECQ CX
	JNZ  loop
	MOVQ c+0(FP), DI
	LOAD_STRIP
	EACH_ROW(FINISH)
	ADDQ $(weightGroup__size-weightGroup_scale), SI
	ADDQ $(inputGroup__size-inputGroup_scale), BX
	DECQ DX
	JNZ  group
	VZEROUPPER
	RET
