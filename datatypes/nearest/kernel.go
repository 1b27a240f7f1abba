package nearest

// A kernel is a routine in vector instructions that compares a query with four vectors at once, so that
// they share its loads and their cache misses overlap. Where there is none, the spaces do the same in Go.
//
// Its run method puts four results in out, moves each vector on by step bytes, and repeats until out is full.
type kernel uint8

const (
	floatKernel  kernel = iota // gives FloatCosine the dot products of n whole blocks
	byteKernel                 // gives ByteCosine's distances, in n dimensions
	bitKernel                  // gives BitCosine's
	squareKernel               // gives FloatEuclid the sums of squares of n whole blocks
)

// consecutive fills out from the vectors of the given size in run. It returns how many it has done: all or none.
func (k kernel) consecutive(query, run []byte, size, n int, out []float32) int {
	if !k.available() || n == 0 {
		return 0
	}
	run = run[:len(out)*size]
	whole := len(out) &^ 3
	if whole > 0 {
		k.run(&query[0], &[4]*byte{&run[0], &run[size], &run[2*size], &run[3*size]}, 4*size, n, out[:whole])
	}
	var rest [3][]byte
	for i := range out[whole:] {
		rest[i] = run[(whole+i)*size:]
	}
	return whole + k.scattered(query, rest[:len(out)-whole], n, out[whole:])
}

// scattered is consecutive for vectors that lie apart.
func (k kernel) scattered(query []byte, vectors [][]byte, n int, out []float32) int {
	if !k.available() || n == 0 {
		return 0
	}
	v := vectors
	for ; len(v) >= 4; v, out = v[4:], out[4:] {
		k.run(&query[0], &[4]*byte{&v[0][0], &v[1][0], &v[2][0], &v[3][0]}, 0, n, out[:4])
	}
	if last := len(v) - 1; last >= 0 {
		var four [4]float32
		k.run(&query[0], &[4]*byte{&v[0][0], &v[min(1, last)][0], &v[last][0], &v[last][0]}, 0, n, four[:])
		for i := range v {
			out[i] = four[i]
		}
	}
	return len(vectors)
}
