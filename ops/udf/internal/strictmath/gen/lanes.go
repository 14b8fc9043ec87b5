package main

import (
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// lanes is four float64s, in a register or a constant. A method emits its operation into a new register.
type lanes struct{ operand.Op }

// bits declares a constant with one pattern in every lane.
func bits(name string, pattern uint64) lanes {
	constant := build.GLOBL(name, build.RODATA|build.NOPTR)
	for lane := range 4 {
		build.DATA(8*lane, operand.U64(pattern))
	}
	return lanes{constant}
}

func number(name string, x float64) lanes { return bits(name, math.Float64bits(x)) }

func cleared() lanes {
	y := build.YMM()
	build.VXORPD(y, y, y)
	return lanes{y}
}

// loaded returns a in a register.
func (a lanes) loaded() lanes {
	if operand.IsRegister(a.Op) {
		return a
	}
	y := build.YMM()
	build.VMOVUPD(a.Op, y)
	return lanes{y}
}

// apply emits an instruction on a and the operands that the assembler writes before it.
func (a lanes) apply(instruction func(...operand.Op), before ...operand.Op) lanes {
	y := build.YMM()
	instruction(append(before, a.loaded().Op, y)...)
	return lanes{y}
}

func (a lanes) add(b lanes) lanes     { return a.apply(build.VADDPD, b.Op) }
func (a lanes) sub(b lanes) lanes     { return a.apply(build.VSUBPD, b.Op) }
func (a lanes) mul(b lanes) lanes     { return a.apply(build.VMULPD, b.Op) }
func (a lanes) div(b lanes) lanes     { return a.apply(build.VDIVPD, b.Op) }
func (a lanes) and(b lanes) lanes     { return a.apply(build.VANDPD, b.Op) }
func (a lanes) or(b lanes) lanes      { return a.apply(build.VORPD, b.Op) }
func (a lanes) xor(b lanes) lanes     { return a.apply(build.VXORPD, b.Op) }
func (a lanes) addBits(b lanes) lanes { return a.apply(build.VPADDQ, b.Op) }

func (a lanes) shiftRight(n uint8) lanes { return a.apply(build.VPSRLQ, operand.U8(n)) }

// The comparisons return masks. Only beyond holds for NaN.
func (a lanes) equal(b lanes) lanes   { return a.apply(build.VCMPPD, operand.U8(0), b.Op) }
func (a lanes) below(b lanes) lanes   { return a.apply(build.VCMPPD, operand.U8(1), b.Op) }
func (a lanes) beyond(b lanes) lanes  { return a.apply(build.VCMPPD, operand.U8(6), b.Op) }
func (a lanes) reaches(b lanes) lanes { return a.apply(build.VCMPPD, operand.U8(13), b.Op) }

func (a lanes) abs() lanes  { return a.and(sizeBits) }
func (a lanes) head() lanes { return a.and(headBits) }

// signed gives a, which is not negative, the sign of b.
func (a lanes) signed(b lanes) lanes { return a.or(b.and(signBit)) }

// where returns b in the lanes of a mask, and a in the others.
func (a lanes) where(mask, b lanes) lanes {
	y := build.YMM()
	build.VBLENDVPD(mask.Op, b.Op, a.Op, y)
	return lanes{y}
}

func (a lanes) trunc() lanes {
	y := build.YMM()
	build.VROUNDPD(operand.U8(3), a.Op, y)
	return lanes{y}
}

// twoTo returns 2 to the power of the whole number k.
func twoTo(k lanes) lanes { return k.add(twoTo52AndBias).apply(build.VPSLLQ, operand.U8(52)) }

// horner evaluates a polynomial at x. Its coefficients start with the highest.
func horner(x, highest, next lanes, rest ...lanes) lanes {
	p := x.mul(highest).add(next)
	for _, c := range rest {
		p = p.mul(x).add(c)
	}
	return p
}
