//go:build !amd64 || purego

package bitmap

func (gate) applyByVectors(_, _, _ []byte) (n int) { return 0 }

func countByVectors([]byte) (ones int64, n int) { return 0, 0 }
