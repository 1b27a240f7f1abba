package nearest

// FloatEuclid is the space of vectors of so many little-endian float32s. Their distance is the square of the Euclidean one.
type FloatEuclid int

// Size implements Space.
func (s FloatEuclid) Size() int { return 4 * int(s) }

// Consecutive implements Space.
func (s FloatEuclid) Consecutive(query, run []byte, out []float32) {
	done := squareKernel.consecutive(query, run, s.Size(), int(s)/floatBlock, out)
	if done == len(out) && s%floatBlock == 0 {
		return
	}
	for i := range out {
		out[i] = s.finish(query, run[i*s.Size():], out[i], i < done)
	}
}

// Scattered implements Space.
func (s FloatEuclid) Scattered(query []byte, vectors [][]byte, out []float32) {
	done := squareKernel.scattered(query, vectors, int(s)/floatBlock, out)
	for i, v := range vectors {
		out[i] = s.finish(query, v, out[i], i < done)
	}
}

// finish gives the distance from a to b. If summed is set, sum is that of their whole blocks.
func (s FloatEuclid) finish(a, b []byte, sum float32, summed bool) float32 {
	whole := int(s) &^ (floatBlock - 1)
	if !summed {
		sum = blocksSquare(a, b, whole)
	}
	for i := whole; i < int(s); i++ {
		d := floatAt(a, i) - floatAt(b, i)
		sum += float32(d * d)
	}
	return sum
}

// blocksSquare sums in the kernel's order.
func blocksSquare(a, b []byte, n int) float32 {
	var lanes [floatBlock]float32
	for i := range n {
		d := floatAt(a, i) - floatAt(b, i)
		lanes[i%floatBlock] = fused(d, d, lanes[i%floatBlock])
	}
	return foldLanes(&lanes)
}
