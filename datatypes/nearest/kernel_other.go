//go:build !amd64 || purego

package nearest

func hasKernels() bool { return false }

func (kernel) run(*byte, *[4]*byte, int, int, []float32) { panic("nearest: no kernels") }
