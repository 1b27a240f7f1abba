//go:build !purego

package prefetch

//go:noescape
func heads(spans [][]byte, n int)
