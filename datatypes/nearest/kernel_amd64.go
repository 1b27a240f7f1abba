//go:build !purego

package nearest

import "golang.org/x/sys/cpu"

func (kernel) available() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasPOPCNT }

func (k kernel) run(query *byte, vectors *[4]*byte, step, n int, out []float32) {
	switch k {
	case floatKernel:
		floatDots(query, vectors, step, n, out)
	case squareKernel:
		floatSquares(query, vectors, step, n, out)
	case byteKernel:
		byteDistances(query, vectors, step, n, out)
	case bitKernel:
		bitDistances(query, vectors, step, n, out)
	}
}

//go:noescape
func floatDots(query *byte, vectors *[4]*byte, step, blocks int, out []float32)

//go:noescape
func floatSquares(query *byte, vectors *[4]*byte, step, blocks int, out []float32)

//go:noescape
func byteDistances(query *byte, vectors *[4]*byte, step, dim int, out []float32)

//go:noescape
func bitDistances(query *byte, vectors *[4]*byte, step, dim int, out []float32)
