// Command kernelgen writes the AVX2 and AVX-512 kernels of internal/chunk/kernel. Run it with
// `go generate ./internal/chunk/kernel`.
//
// Every kernel takes only whole vectors, at least one: its Go caller checks the lengths and
// finishes the tail. Operands are in Go's order, with the destination last.
package main

import (
	"flag"
	"log"
	"os"
	"regexp"
	"strings"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	constraint = "amd64 && !purego"
	// A vector has four lanes of 64 bits.
	lanes       = 4
	vectorBytes = 32
)

func main() {
	absent := flag.String("absent", "", "file for the declarations that builds without assembly need")
	asm.ConstraintExpr("amd64,!purego")
	elementwiseKernels()
	convertKernels()
	singleKernels()
	reduceKernels()
	positions := bitPositions()
	selectKernels(positions)
	packKernels()
	totalKernels()
	dotKernels()
	tallyKernels(positions)
	rankKernel()
	digitKernels()
	int32Kernels()
	overlapsKernel()
	wideKernels()
	asm.Generate()
	if err := writeAbsent(*absent, flag.Lookup("stubs").Value.String()); err != nil {
		log.Fatal(err)
	}
}

// writeAbsent gives each stub a body, so that code which never calls it still compiles.
func writeAbsent(path, stubsPath string) error {
	stubs, err := os.ReadFile(stubsPath)
	if err != nil {
		return err
	}
	text := strings.NewReplacer(constraint, "!amd64 || purego", "//go:noescape\n", "").Replace(string(stubs))
	text = regexp.MustCompile(`(?m)^func .*$`).ReplaceAllString(text, "$0 {\n\tpanic(\"kernel: built without assembly\")\n}")
	return os.WriteFile(path, []byte(text), 0o644)
}

// function starts a kernel.
func function(name, signature string) {
	asm.TEXT(name+"AVX2", asm.NOSPLIT, "func"+signature)
	asm.Pragma("noescape")
}

func finish() {
	asm.VZEROUPPER()
	asm.RET()
}

func argument(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func base(name string) reg.Register { return asm.Load(asm.Param(name).Base(), asm.GP64()) }

func length(name string) reg.Register { return asm.Load(asm.Param(name).Len(), asm.GP64()) }

// spread returns a vector with a register's value in every lane.
func spread(value reg.Register) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVQ(value, v.AsX())
	asm.VPBROADCASTQ(v.AsX(), v)
	return v
}

func spreadConstant(bits uint64) reg.VecVirtual {
	value := asm.GP64()
	asm.MOVQ(operand.U64(bits), value)
	return spread(value)
}

// spreadArgument returns a vector with a 64-bit argument in every lane.
func spreadArgument(name string) reg.VecVirtual {
	address, err := asm.Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	v := asm.YMM()
	asm.VBROADCASTSD(address.Addr, v)
	return v
}

func zeros() reg.VecVirtual {
	v := asm.YMM()
	asm.VPXOR(v, v, v)
	return v
}

func load(from operand.Mem) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVDQU(from, v)
	return v
}

// element addresses the 64-bit element at an index.
func element(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: 8}
}

// loop emits body for i = 0, step, ... while i < n.
func loop(label string, n reg.Register, step int, body func(i reg.Register)) {
	i := asm.GP64()
	asm.XORQ(i, i)
	asm.Label(label)
	body(i)
	asm.ADDQ(operand.U8(step), i)
	asm.CMPQ(i, n)
	asm.JLT(operand.LabelRef(label))
}
