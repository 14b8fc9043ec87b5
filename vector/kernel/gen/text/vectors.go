package main

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A vector is two halves of 16 bytes, or four lanes of eight.

// none, in a shuffle, gives zero.
const none = 0x80

var constants = map[string]operand.Mem{}

// halves returns a constant whose two halves hold up to 16 bytes, and then zeros.
func halves(half ...byte) operand.Mem {
	content := bytes.Repeat(append(half, make([]byte, 16-len(half))...), 2)
	address, ok := constants[string(content)]
	if !ok {
		address = build.GLOBL(fmt.Sprint("textConstant", len(constants)), build.RODATA|build.NOPTR)
		for i := 0; i < len(content); i += 8 {
			build.DATA(i, operand.U64(binary.LittleEndian.Uint64(content[i:])))
		}
		constants[string(content)] = address
	}
	return address
}

// lanes returns a constant with x in each lane.
func lanes(x uint64) operand.Mem {
	return halves(bytes.Repeat(binary.LittleEndian.AppendUint64(nil, x), 2)...)
}

// eachByte returns a constant with f(i) in byte i of each half.
func eachByte(f func(i int) int) operand.Mem {
	half := make([]byte, 16)
	for i := range half {
		half[i] = byte(f(i))
	}
	return halves(half...)
}

func allBytes(c byte) operand.Mem { return eachByte(func(int) int { return int(c) }) }

// apply returns a new register with the result of an instruction. As in Go's assembly, the
// operands of a comparison or a subtraction come in reverse order.
func apply(instruction func(...operand.Op), a, b operand.Op) reg.VecVirtual {
	y := build.YMM()
	instruction(a, b, y)
	return y
}

// three adapts an instruction that has no other form than that of three operands.
func three(instruction func(a, b, c operand.Op)) func(...operand.Op) {
	return func(ops ...operand.Op) { instruction(ops[0], ops[1], ops[2]) }
}

var (
	and, or, xor = three(build.VPAND), three(build.VPOR), three(build.VPXOR)
	andNot       = three(build.VPANDN) // its first operand, without the bits of its second
	greater      = build.VPCMPGTQ
)

func load(m operand.Mem) reg.VecVirtual {
	y := build.YMM()
	build.VMOVDQU(m, y)
	return y
}

func broadcast(x reg.Register) reg.VecVirtual {
	y := build.YMM()
	build.VMOVQ(x, y.AsX())
	build.VPBROADCASTQ(y.AsX(), y)
	return y
}
