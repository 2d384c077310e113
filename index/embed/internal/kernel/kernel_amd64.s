#include "textflag.h"

// Each routine here does what its namesake in portable.go does, with AVX2. Strides arrive in floats.

#define BYTES(arg, reg) MOVQ arg, reg; SHLQ $2, reg

#define START(i, lo, hi) VBROADCASTSS (4*i)(AX), lo; VMOVAPS lo, hi
#define STEP(from, lo, hi) VBROADCASTSS from, Y14; VFMADD231PS Y12, Y14, lo; VFMADD231PS Y13, Y14, hi
#define STORE(lo, hi) VMOVUPS lo, (DI); VMOVUPS hi, 32(DI); ADDQ R8, DI

TEXT ·tileAVX2(SB), NOSPLIT, $0-72
	MOVQ c+0(FP), DI
	BYTES(cStride+8(FP), R8)
	MOVQ a+16(FP), SI
	BYTES(aRow+24(FP), R9)
	BYTES(aCol+32(FP), R10)
	MOVQ b+40(FP), BX
	BYTES(bStride+48(FP), R11)
	MOVQ depth+56(FP), CX
	MOVQ bias+64(FP), AX
	LEAQ (R9)(R9*2), R12
	LEAQ (R9)(R9*4), R13
	START(0, Y0, Y1); START(1, Y2, Y3); START(2, Y4, Y5); START(3, Y6, Y7); START(4, Y8, Y9); START(5, Y10, Y11)
	LEAQ (SI)(R12*2), DX // the next tile's weights, which a query has to wait for
	PCALIGN $32
loop:
	PREFETCHT0 (DX)
	ADDQ $24, DX
	VMOVUPS (BX), Y12
	VMOVUPS 32(BX), Y13
	STEP((SI), Y0, Y1)
	STEP((SI)(R9*1), Y2, Y3)
	STEP((SI)(R9*2), Y4, Y5)
	STEP((SI)(R12*1), Y6, Y7)
	STEP((SI)(R9*4), Y8, Y9)
	STEP((SI)(R13*1), Y10, Y11)
	ADDQ R10, SI
	ADDQ R11, BX
	DECQ CX
	JNZ  loop
	STORE(Y0, Y1); STORE(Y2, Y3); STORE(Y4, Y5); STORE(Y6, Y7); STORE(Y8, Y9); STORE(Y10, Y11)
	VZEROUPPER
	RET

DATA numbers<>+0(SB)/4, $0.0095701019 // the coefficients of exp2
DATA numbers<>+4(SB)/4, $0.05591786
DATA numbers<>+8(SB)/4, $0.24024745
DATA numbers<>+12(SB)/4, $0.69312181
DATA numbers<>+16(SB)/4, $0.99999926
DATA numbers<>+20(SB)/4, $-60.0
DATA numbers<>+24(SB)/4, $60.0
DATA numbers<>+28(SB)/4, $1.0
DATA numbers<>+32(SB)/4, $36.0 // those of gelu
DATA numbers<>+36(SB)/4, $0.0010142631
DATA numbers<>+40(SB)/4, $-0.10677572
DATA numbers<>+44(SB)/4, $-2.3011213
GLOBL numbers<>(SB), RODATA|NOPTR, $48

#define NUMBER(i, reg) VBROADCASTSS numbers<>+(4*i)(SB), reg
#define EXP2_NUMBERS NUMBER(0, Y8); NUMBER(1, Y9); NUMBER(2, Y10); NUMBER(3, Y11); NUMBER(4, Y12); NUMBER(5, Y13); NUMBER(7, Y14)

// EXP2 sets Y1 to 2 to the power of Y0, and overwrites Y0 and Y2.
#define EXP2 \
	VMAXPS Y13, Y0, Y0; VCVTPS2DQ Y0, Y2; VCVTDQ2PS Y2, Y1; VSUBPS Y1, Y0, Y0; \
	VMOVAPS Y8, Y1; VFMADD213PS Y9, Y0, Y1; VFMADD213PS Y10, Y0, Y1; VFMADD213PS Y11, Y0, Y1; VFMADD213PS Y12, Y0, Y1; \
	VPSLLD $23, Y2, Y2; VPADDD Y2, Y1, Y1

TEXT ·geluAVX2(SB), NOSPLIT, $0-24
	MOVQ row_base+0(FP), DI
	MOVQ row_len+8(FP), CX
	EXP2_NUMBERS
	NUMBER(6, Y15); NUMBER(8, Y4); NUMBER(10, Y6); NUMBER(11, Y7); NUMBER(9, Y5)
loop:
	VMOVUPS (DI), Y3
	VMULPS  Y3, Y3, Y1
	VMINPS  Y4, Y1, Y1
	VMOVAPS Y5, Y0
	VFMADD213PS Y6, Y1, Y0
	VFMADD213PS Y7, Y1, Y0
	VMULPS  Y3, Y0, Y0
	VMINPS  Y15, Y0, Y0
	EXP2
	VADDPS  Y14, Y1, Y1
	VDIVPS  Y1, Y3, Y3
	VMOVUPS Y3, (DI)
	ADDQ $32, DI
	SUBQ $8, CX
	JG   loop
	VZEROUPPER
	RET

#define FIRST_ROW MOVQ R10, DI; MOVQ DX, CX
#define NEXT_ROW(label) ADDQ R8, DI; DECQ CX; JNZ label

// Eight columns.
TEXT ·softmaxAVX2(SB), NOSPLIT, $0-28
	MOVQ x+0(FP), R10
	BYTES(stride+8(FP), R8)
	MOVQ rows+16(FP), DX
	VBROADCASTSS scale+24(FP), Y5
	EXP2_NUMBERS
	FIRST_ROW
	VMOVUPS (DI), Y3
most:
	VMAXPS (DI), Y3, Y3
	NEXT_ROW(most)
	VMULPS Y5, Y3, Y3
	VXORPS Y4, Y4, Y4
	FIRST_ROW
power:
	VMOVUPS (DI), Y0
	VFMSUB213PS Y3, Y5, Y0
	EXP2
	VMOVUPS Y1, (DI)
	VADDPS  Y1, Y4, Y4
	NEXT_ROW(power)
	VDIVPS Y4, Y14, Y4
	FIRST_ROW
divide:
	VMULPS  (DI), Y4, Y0
	VMOVUPS Y0, (DI)
	NEXT_ROW(divide)
	VZEROUPPER
	RET

#define ADD(at, sum) VMOVUPS at(DI), Y0; VADDPS at(SI), Y0, Y0; VMOVUPS Y0, at(DI); VADDPS Y0, sum, sum
#define SQUARE(at, mean, sum) VSUBPS at(DI), mean, Y0; VFMADD231PS Y0, Y0, sum
#define INVERSE_ROOT(sum) VFMADD213PS Y7, Y6, sum; VSQRTPS sum, sum; VDIVPS sum, Y8, sum
#define NORM(at, mean, scale) VMOVUPS at(DI), Y0; VSUBPS mean, Y0, Y0; VMULPS scale, Y0, Y0; VFMADD213PS Y7, Y6, Y0; VMOVUPS Y0, at(DI)

// Sixteen columns. share is 1/rows.
TEXT ·addNormAVX2(SB), NOSPLIT, $0-64
	MOVQ x+0(FP), R10
	BYTES(xStride+8(FP), R8)
	MOVQ add+16(FP), SI
	BYTES(addStride+24(FP), R9)
	MOVQ rows+32(FP), DX
	MOVQ gain+40(FP), AX
	MOVQ bias+48(FP), BX
	VBROADCASTSS share+56(FP), Y6
	VBROADCASTSS epsilon+60(FP), Y7
	NUMBER(7, Y8)
	VXORPS Y2, Y2, Y2; VXORPS Y3, Y3, Y3; VXORPS Y4, Y4, Y4; VXORPS Y5, Y5, Y5
	FIRST_ROW
mean:
	ADD(0, Y2); ADD(32, Y3)
	ADDQ R9, SI
	NEXT_ROW(mean)
	VMULPS Y6, Y2, Y2; VMULPS Y6, Y3, Y3
	FIRST_ROW
variance:
	SQUARE(0, Y2, Y4); SQUARE(32, Y3, Y5)
	NEXT_ROW(variance)
	INVERSE_ROOT(Y4); INVERSE_ROOT(Y5)
	FIRST_ROW
norm:
	VBROADCASTSS (AX), Y6
	VBROADCASTSS (BX), Y7
	NORM(0, Y2, Y4); NORM(32, Y3, Y5)
	ADDQ $4, AX
	ADDQ $4, BX
	NEXT_ROW(norm)
	VZEROUPPER
	RET

// size is a multiple of 32.
TEXT ·dotAVX2(SB), NOSPLIT, $0-40
	MOVQ scores+0(FP), DI
	MOVQ count+8(FP), CX
	MOVQ query+16(FP), BX
	MOVQ size+24(FP), DX
	MOVQ rows+32(FP), SI
row:
	VPXOR Y0, Y0, Y0
	XORQ  AX, AX
loop:
	PREFETCHT0 2048(SI)(AX*1)
	VPMOVSXBW (SI)(AX*1), Y1
	VPMOVSXBW 16(SI)(AX*1), Y2
	VPMOVSXBW (BX)(AX*1), Y3
	VPMOVSXBW 16(BX)(AX*1), Y4
	VPMADDWD  Y3, Y1, Y1
	VPMADDWD  Y4, Y2, Y2
	VPADDD Y1, Y2, Y2
	VPADDD Y2, Y0, Y0
	ADDQ $32, AX
	CMPQ AX, DX
	JB   loop
	VEXTRACTI128 $1, Y0, X1
	VPADDD  X1, X0, X0
	VPHADDD X0, X0, X0
	VPHADDD X0, X0, X0
	VMOVD   X0, (DI)
	ADDQ $4, DI
	ADDQ DX, SI
	DECQ CX
	JNZ  row
	VZEROUPPER
	RET
