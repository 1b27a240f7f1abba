package hyperloglog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
)

// SelfTest tests on random data that registers keep their values, that
// the two forms agree, and that estimates are within six standard errors.
func SelfTest(random *rand.Rand) error {
	sparse, dense := AppendEmpty(nil), AppendEmpty(nil)
	var want, got Registers
	for i := range want {
		want[i] = byte(random.Uint32())
	}
	probe := AppendEmpty(nil)
	if err := errors.Join(dense.ToDense(), probe.Store(&want, 0), got.Merge(probe)); err != nil || got != want {
		return errors.Join(err, errors.New("registers do not keep their values"))
	}
	element, salt := make([]byte, 8), random.Uint64()
	for n, checkpoint := uint64(1), uint64(1); n <= 1e6; n++ {
		binary.LittleEndian.PutUint64(element, n^salt)
		_, sparseErr := sparse.Add(3000, element)
		if _, err := dense.Add(0, element); err != nil || sparseErr != nil {
			return ErrCorrupt
		}
		if n < checkpoint {
			continue
		}
		checkpoint *= 10
		a, sparseErr := sparse.Count()
		b, err := dense.Count()
		if tolerance := 2 + 6*1.04/math.Sqrt(hllRegisters)*float64(n); err != nil || sparseErr != nil || a != b || math.Abs(float64(a)-float64(n)) > tolerance {
			return fmt.Errorf("%d elements are counted as %d and as %d", n, a, b)
		}
	}
	return nil
}
