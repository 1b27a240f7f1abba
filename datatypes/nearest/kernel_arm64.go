//go:build !purego

package nearest

// Every arm64 has the instructions that these use. Go itself counts bits with them.
func (k kernel) available() bool { return k == floatKernel || k == byteKernel }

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
