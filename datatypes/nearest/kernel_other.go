//go:build !(amd64 || arm64) || purego

package nearest

func (kernel) available() bool { return false }

func (kernel) run(*byte, *[4]*byte, int, int, []float32) { panic("nearest: no kernels") }
