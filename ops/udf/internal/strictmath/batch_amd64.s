//go:build !purego

// The functions of exp.go and trig.go for four ordinary values at a time. Each performs the same
// operations in the same order, with no fused multiply-add, and so rounds alike. The comments name
// the variables of the Go that a line has computed.

#include "textflag.h"
#include "constants_amd64.h"

// These put the destination first. The last operand may be a constant.
#define ADD(d, a, b) VADDPD b, a, d
#define SUB(d, a, b) VSUBPD b, a, d
#define MUL(d, a, b) VMULPD b, a, d
#define DIV(d, a, b) VDIVPD b, a, d
#define AND(d, a, b) VANDPD b, a, d
#define OR(d, a, b) VORPD b, a, d
#define XOR(d, a, b) VXORPD b, a, d
#define EQUAL(d, a, b) VCMPPD $0, b, a, d
#define BELOW(d, a, b) VCMPPD $1, b, a, d
#define REACHES(d, a, b) VCMPPD $13, b, a, d
#define BEYOND(d, a, b) VCMPPD $6, b, a, d // or NaN

// FROM sets d to a constant less b. It spoils Y14.
#define FROM(d, constant, b) VMOVUPD constant, Y14; VSUBPD b, Y14, d

// HORNER sets p to p*x + c.
#define HORNER(p, x, c) MUL(p, p, x); ADD(p, p, c)

// REFUSE marks the lanes where a test holds, in Y15, as left to Go. It spoils Y14.
#define REFUSE(test, a, b) test(Y14, a, b); OR(Y15, Y15, Y14)

// CHOOSE sets d to x in the lanes of a mask.
#define CHOOSE(d, mask, x) VBLENDVPD mask, x, d, d

// POWER sets d to 2 to the power of the whole number k.
#define POWER(d, k) ADD(d, k, twoTo52AndBias<>(SB)); VPSLLQ $52, d, d

// EACH starts the loop over xs, with four of them in Y0. NEXT stores their results, or NaN if refused.
#define EACH \
	MOVQ dst_base+0(FP), DI; MOVQ dst_len+8(FP), CX; MOVQ xs_base+24(FP), SI; XORQ AX, AX \
loop: \
	VMOVUPD (SI)(AX*8), Y0; VXORPD Y15, Y15, Y15

#define NEXT(result) \
	OR(result, result, Y15); VMOVUPD result, (DI)(AX*8) \
	ADDQ $4, AX; CMPQ AX, CX; JLT loop \
	VZEROUPPER; RET

// SPLIT sets Y1 and Y2 to the mantissa and exponent of Y0, which must be positive and normal.
#define SPLIT \
	REFUSE(BELOW, Y0, leastNormal<>(SB)); REFUSE(BEYOND, Y0, greatest<>(SB)) \
	AND(Y1, Y0, mantissaBits<>(SB)); OR(Y1, Y1, one<>(SB)) \
	VPSRLQ $52, Y0, Y2; OR(Y2, Y2, twoTo52<>(SB)); SUB(Y2, Y2, twoTo52AndBias<>(SB))

// HALVE moves a factor of 2 from Y1 to Y2 in the lanes of a mask. It spoils Y14.
#define HALVE(mask) \
	MUL(Y14, Y1, half<>(SB)); CHOOSE(Y1, mask, Y14) \
	AND(Y14, mask, one<>(SB)); ADD(Y2, Y2, Y14)

// REDUCE writes x as k*ln(2) + r, where r is upper - lower. It sets Y2 to k, Y3 to upper, Y4 to lower and Y5 to r.
#define REDUCE(x, once, often, most) \
	AND(Y3, x, sizeBits<>(SB)); REFUSE(BELOW, Y3, tiny<>(SB)); REFUSE(BEYOND, Y3, most) \
	MUL(Y2, Y3, log2E<>(SB)); ADD(Y2, Y2, half<>(SB)); VROUNDPD $3, Y2, Y2 \
	BELOW(Y4, Y3, often); CHOOSE(Y2, Y4, one<>(SB)) \
	BELOW(Y4, Y3, once); CHOOSE(Y2, Y4, zero<>(SB)) \
	AND(Y4, x, signBit<>(SB)); OR(Y2, Y2, Y4) \
	MUL(Y3, Y2, ln2High<>(SB)); SUB(Y3, x, Y3); MUL(Y4, Y2, ln2Low<>(SB)); SUB(Y5, Y3, Y4)

// EXP_TAIL sets Y6 to expTail(Y5). It spoils Y7.
#define EXP_TAIL \
	MUL(Y7, Y5, Y5); MUL(Y6, Y7, exp5<>(SB)); ADD(Y6, Y6, exp4<>(SB)) \
	HORNER(Y6, Y7, exp3<>(SB)); HORNER(Y6, Y7, exp2<>(SB)); HORNER(Y6, Y7, exp1<>(SB)) \
	MUL(Y6, Y6, Y7); SUB(Y6, Y5, Y6)

// EXP sets Y6 to Exp(x). It spoils Y2 to Y7.
#define EXP(x) \
	REDUCE(x, expOnce<>(SB), expOften<>(SB), expMost<>(SB)) \
	EXP_TAIL \
	FROM(Y7, two<>(SB), Y6); MUL(Y6, Y6, Y5); DIV(Y6, Y6, Y7) \
	SUB(Y6, Y4, Y6); SUB(Y6, Y6, Y3); FROM(Y6, one<>(SB), Y6) \
	POWER(Y2, Y2); MUL(Y6, Y6, Y2)

// EXPM1 sets Y6 to math.Expm1(x). It spoils Y2 to Y9. The 1 is taken off before the scaling, or after
// it if k is below -1; and if k is 1 and r is low, a half moves into r.
#define EXPM1(x) \
	REDUCE(x, expm1Once<>(SB), expm1Often<>(SB), expm1Most<>(SB)) \
	SUB(Y3, Y3, Y5); SUB(Y3, Y3, Y4); MUL(Y4, Y5, half<>(SB)); MUL(Y7, Y5, Y4) \
	MUL(Y6, Y7, expm1E<>(SB)); ADD(Y6, Y6, expm1D<>(SB)); HORNER(Y6, Y7, expm1C<>(SB)) \
	HORNER(Y6, Y7, expm1B<>(SB)); HORNER(Y6, Y7, expm1A<>(SB)); HORNER(Y6, Y7, one<>(SB)) \
	MUL(Y4, Y6, Y4); FROM(Y4, three<>(SB), Y4); SUB(Y6, Y6, Y4) \
	MUL(Y4, Y4, Y5); FROM(Y4, six<>(SB), Y4); DIV(Y6, Y6, Y4); MUL(Y6, Y6, Y7) \
	SUB(Y6, Y6, Y3); MUL(Y6, Y6, Y5); SUB(Y6, Y6, Y3); SUB(Y6, Y6, Y7) \
	EQUAL(Y8, Y2, one<>(SB)); BELOW(Y9, Y5, minusQuarter<>(SB)); AND(Y8, Y8, Y9); AND(Y8, Y8, half<>(SB)) \
	ADD(Y5, Y5, Y8); SUB(Y6, Y6, Y5) \
	BELOW(Y9, Y2, minusOne<>(SB)); XOR(Y3, Y2, signBit<>(SB)); POWER(Y3, Y3); CHOOSE(Y3, Y9, zero<>(SB)) \
	FROM(Y3, one<>(SB), Y3); SUB(Y3, Y3, Y8); SUB(Y6, Y3, Y6) \
	POWER(Y2, Y2); MUL(Y6, Y6, Y2); AND(Y9, Y9, one<>(SB)); SUB(Y6, Y6, Y9)

TEXT ·expAVX2(SB), NOSPLIT, $0-48
	EACH
	EXP(Y0)
	NEXT(Y6)

TEXT ·sinhAVX2(SB), NOSPLIT, $0-48
	EACH
	AND(Y1, Y0, sizeBits<>(SB))
	EXPM1(Y1)
	BELOW(Y2, Y1, one<>(SB))
	VMOVUPD Y6, Y3; MUL(Y4, Y6, Y6); XOR(Y4, Y4, signBit<>(SB)); CHOOSE(Y3, Y2, Y4) // t, or -t*t
	ADD(Y4, Y6, one<>(SB)); DIV(Y3, Y3, Y4)
	ADD(Y4, Y6, Y6); CHOOSE(Y6, Y2, Y4) // t, or 2*t
	ADD(Y6, Y6, Y3); MUL(Y6, Y6, half<>(SB))
	AND(Y0, Y0, signBit<>(SB)); OR(Y6, Y6, Y0)
	NEXT(Y6)

TEXT ·coshAVX2(SB), NOSPLIT, $0-48
	EACH
	AND(Y1, Y0, sizeBits<>(SB))
	EXPM1(Y1)
	ADD(Y2, Y6, one<>(SB)); ADD(Y2, Y2, Y2); MUL(Y6, Y6, Y6); DIV(Y6, Y6, Y2); ADD(Y10, Y6, one<>(SB))
	EXP(Y1)
	VMOVUPD half<>(SB), Y2; DIV(Y2, Y2, Y6); HORNER(Y6, half<>(SB), Y2)
	BELOW(Y2, Y1, expOnce<>(SB)); CHOOSE(Y6, Y2, Y10)
	NEXT(Y6)

TEXT ·tanhAVX2(SB), NOSPLIT, $0-48
	EACH
	AND(Y1, Y0, sizeBits<>(SB)); BELOW(Y10, Y1, one<>(SB))
	ADD(Y1, Y1, Y1); AND(Y2, Y10, signBit<>(SB)); OR(Y1, Y1, Y2)
	EXPM1(Y1)
	VMOVUPD two<>(SB), Y2; ADD(Y3, Y6, Y2); CHOOSE(Y2, Y10, Y6); DIV(Y2, Y2, Y3)
	FROM(Y6, one<>(SB), Y2); CHOOSE(Y6, Y10, Y2)
	AND(Y6, Y6, sizeBits<>(SB)); AND(Y0, Y0, signBit<>(SB)); OR(Y6, Y6, Y0)
	NEXT(Y6)

TEXT ·logAVX2(SB), NOSPLIT, $0-48
	EACH
	SPLIT
	REFUSE(BELOW, Y1, logLeast<>(SB)); REFUSE(BEYOND, Y1, logMost<>(SB))
	REACHES(Y10, Y1, logFarFrom<>(SB)); BELOW(Y3, Y1, logFarTo<>(SB)); AND(Y10, Y10, Y3)
	REACHES(Y3, Y1, logHalve<>(SB)); HALVE(Y3)
	SUB(Y1, Y1, one<>(SB)) // f
	ADD(Y3, Y1, two<>(SB)); DIV(Y3, Y1, Y3) // s
	MUL(Y4, Y3, Y3); MUL(Y5, Y4, Y4) // z, w
	MUL(Y6, Y5, log7<>(SB)); ADD(Y6, Y6, log5<>(SB)); HORNER(Y6, Y5, log3<>(SB)); HORNER(Y6, Y5, log1<>(SB)); MUL(Y6, Y6, Y4)
	MUL(Y7, Y5, log6<>(SB)); ADD(Y7, Y7, log4<>(SB)); HORNER(Y7, Y5, log2<>(SB)); HORNER(Y7, Y5, Y6) // r
	MUL(Y8, Y2, ln2Low<>(SB))
	MUL(Y4, Y1, half<>(SB)); MUL(Y4, Y4, Y1); ADD(Y5, Y4, Y7); HORNER(Y5, Y3, Y8); SUB(Y5, Y4, Y5) // far from 1
	SUB(Y6, Y1, Y7); MUL(Y6, Y6, Y3); SUB(Y6, Y6, Y8) // near 1
	CHOOSE(Y6, Y10, Y5); SUB(Y6, Y6, Y1); MUL(Y2, Y2, ln2High<>(SB)); SUB(Y6, Y2, Y6)
	NEXT(Y6)

// RANGE sets, where Y1 reaches an edge, Y2 and Y3 to a known angle and its tail, and Y4/Y5 to its tangent.
#define RANGE(edge, angle, tail, rise, run) \
	REACHES(Y6, Y1, edge); CHOOSE(Y2, Y6, angle); CHOOSE(Y3, Y6, tail); CHOOSE(Y4, Y6, rise); CHOOSE(Y5, Y6, run)

TEXT ·atanAVX2(SB), NOSPLIT, $0-48
	EACH
	AND(Y1, Y0, sizeBits<>(SB)); REFUSE(BEYOND, Y1, greatest<>(SB))
	VXORPD Y2, Y2, Y2; VXORPD Y3, Y3, Y3; VXORPD Y4, Y4, Y4; VMOVUPD one<>(SB), Y5
	RANGE(edge1<>(SB), angle1<>(SB), tail1<>(SB), one<>(SB), two<>(SB))
	RANGE(edge2<>(SB), angle2<>(SB), tail2<>(SB), one<>(SB), one<>(SB))
	RANGE(edge3<>(SB), angle3<>(SB), tail3<>(SB), threeHalves<>(SB), one<>(SB))
	RANGE(edge4<>(SB), angle4<>(SB), tail4<>(SB), one<>(SB), zero<>(SB))
	MUL(Y6, Y5, Y1); SUB(Y6, Y6, Y4); HORNER(Y4, Y1, Y5); DIV(Y1, Y6, Y4) // y
	MUL(Y4, Y1, Y1); MUL(Y5, Y4, Y4) // z, w
	MUL(Y6, Y5, atan10<>(SB)); ADD(Y6, Y6, atan8<>(SB)); HORNER(Y6, Y5, atan6<>(SB)); HORNER(Y6, Y5, atan4<>(SB))
	HORNER(Y6, Y5, atan2<>(SB)); HORNER(Y6, Y5, atan0<>(SB)); MUL(Y6, Y6, Y4)
	MUL(Y7, Y5, atan9<>(SB)); ADD(Y7, Y7, atan7<>(SB)); HORNER(Y7, Y5, atan5<>(SB)); HORNER(Y7, Y5, atan3<>(SB))
	HORNER(Y7, Y5, atan1<>(SB)); HORNER(Y7, Y5, Y6) // series
	MUL(Y7, Y7, Y1); SUB(Y7, Y7, Y3); SUB(Y7, Y7, Y1); SUB(Y7, Y2, Y7)
	AND(Y0, Y0, signBit<>(SB)); OR(Y7, Y7, Y0)
	NEXT(Y7)

TEXT ·powAVX2(SB), NOSPLIT, $0-72
	MOVQ ys_base+48(FP), DX
	EACH
	SPLIT
	REFUSE(EQUAL, Y0, one<>(SB))

	// log2, with the lanes whose centre is 1.5 in Y13
	REACHES(Y3, Y1, powHalve<>(SB)); REACHES(Y13, Y1, powMiddle<>(SB)); XOR(Y13, Y13, Y3); HALVE(Y3)
	AND(Y3, Y13, half<>(SB)); ADD(Y3, Y3, one<>(SB)) // centre
	SUB(Y4, Y1, Y3); ADD(Y5, Y1, Y3); VMOVUPD one<>(SB), Y6; DIV(Y5, Y6, Y5) // u, v
	MUL(Y6, Y4, Y5); AND(Y7, Y6, headBits<>(SB)) // s, sHead
	VPSRLQ $1, Y1, Y8; AND(Y8, Y8, headBits<>(SB)); AND(Y9, Y13, sumStep<>(SB)); VPADDQ sumBias<>(SB), Y8, Y8; VPADDQ Y9, Y8, Y8 // sumHead
	MUL(Y9, Y7, Y8); SUB(Y4, Y4, Y9); SUB(Y8, Y8, Y3); SUB(Y8, Y1, Y8); MUL(Y8, Y8, Y7)
	SUB(Y4, Y4, Y8); MUL(Y4, Y4, Y5) // sTail
	MUL(Y1, Y6, Y6); MUL(Y3, Y1, pow6<>(SB)); ADD(Y3, Y3, pow5<>(SB)); HORNER(Y3, Y1, pow4<>(SB))
	HORNER(Y3, Y1, pow3<>(SB)); HORNER(Y3, Y1, pow2<>(SB)); HORNER(Y3, Y1, pow1<>(SB))
	MUL(Y1, Y1, Y1); MUL(Y3, Y3, Y1); ADD(Y1, Y7, Y6); MUL(Y1, Y1, Y4); ADD(Y3, Y3, Y1) // r
	MUL(Y1, Y7, Y7); ADD(Y5, Y1, three<>(SB)); ADD(Y5, Y5, Y3); AND(Y5, Y5, headBits<>(SB)) // z, seriesHead
	SUB(Y8, Y5, three<>(SB)); SUB(Y8, Y8, Y1); SUB(Y8, Y3, Y8); MUL(Y8, Y8, Y6)
	MUL(Y7, Y7, Y5); HORNER(Y4, Y5, Y8) // u, v
	ADD(Y1, Y7, Y4); AND(Y1, Y1, headBits<>(SB)) // productHead
	SUB(Y7, Y1, Y7); SUB(Y4, Y4, Y7); MUL(Y3, Y1, factorTail<>(SB)); HORNER(Y4, factor<>(SB), Y3)
	AND(Y3, Y13, centreTail<>(SB)); ADD(Y4, Y4, Y3); MUL(Y1, Y1, factorHead<>(SB)) // low, high
	AND(Y13, Y13, centreHead<>(SB)); ADD(Y3, Y1, Y4); ADD(Y3, Y3, Y13); ADD(Y3, Y3, Y2); AND(Y3, Y3, headBits<>(SB)) // logHead
	SUB(Y5, Y3, Y2); SUB(Y5, Y5, Y13); SUB(Y5, Y5, Y1); SUB(Y4, Y4, Y5) // logTail

	// The product with y
	VMOVUPD (DX)(AX*8), Y0
	REFUSE(EQUAL, Y0, zero<>(SB)); REFUSE(EQUAL, Y0, half<>(SB)); REFUSE(EQUAL, Y0, one<>(SB)); REFUSE(EQUAL, Y0, two<>(SB)); REFUSE(EQUAL, Y0, minusOne<>(SB))
	AND(Y1, Y0, sizeBits<>(SB)); REFUSE(BEYOND, Y1, mostExponent<>(SB))
	AND(Y1, Y0, headBits<>(SB)); SUB(Y5, Y0, Y1); MUL(Y5, Y5, Y3); HORNER(Y4, Y0, Y5); MUL(Y3, Y3, Y1) // low, high

	// exp2
	ADD(Y0, Y3, Y4); AND(Y1, Y0, sizeBits<>(SB)); REFUSE(BEYOND, Y1, expMost<>(SB))
	ADD(Y2, Y1, half<>(SB)); VROUNDPD $3, Y2, Y2; AND(Y0, Y0, signBit<>(SB)); OR(Y2, Y2, Y0)
	REACHES(Y1, Y1, aboveHalf<>(SB)); AND(Y2, Y2, Y1); SUB(Y3, Y3, Y2) // k
	ADD(Y1, Y4, Y3); AND(Y1, Y1, headBits<>(SB)) // t
	SUB(Y3, Y1, Y3); SUB(Y4, Y4, Y3); MUL(Y3, Y1, ln2Tail<>(SB)); HORNER(Y4, ln2<>(SB), Y3); MUL(Y1, Y1, ln2Head<>(SB)) // v, u
	ADD(Y5, Y1, Y4); SUB(Y1, Y5, Y1); SUB(Y4, Y4, Y1) // z, w
	EXP_TAIL
	SUB(Y7, Y6, two<>(SB)); MUL(Y6, Y6, Y5); DIV(Y6, Y6, Y7); MUL(Y7, Y5, Y4); ADD(Y7, Y7, Y4)
	SUB(Y6, Y6, Y7); SUB(Y6, Y6, Y5); FROM(Y6, one<>(SB), Y6)
	POWER(Y2, Y2); MUL(Y6, Y6, Y2)
	NEXT(Y6)
