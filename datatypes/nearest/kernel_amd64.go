//go:build !purego

package nearest

import "golang.org/x/sys/cpu"

func hasKernels() bool { return cpu.X86.HasAVX2 && cpu.X86.HasFMA }

// run puts four results in out, moves each vector on by step bytes, and repeats until out is full.
func (k kernel) run(query *byte, vectors *[4]*byte, step, n int, out []float32) {
	if k == floatKernel {
		floatDots(query, vectors, step, n, out)
	} else {
		byteDistances(query, vectors, step, n, out)
	}
}

//go:noescape
func floatDots(query *byte, vectors *[4]*byte, step, blocks int, out []float32)

//go:noescape
func byteDistances(query *byte, vectors *[4]*byte, step, dim int, out []float32)
