//go:build !amd64 || purego

package prefetch

import "runtime"

// heads reads the lines instead. Loads that do not depend on each other overlap, though the next instructions wait for them.
func heads(spans [][]byte, n int) {
	var sum byte
	for _, span := range spans {
		for at := min(len(span), n) - 1; at > -CacheLine && len(span) > 0; at -= CacheLine {
			sum += span[max(at, 0)]
		}
	}
	runtime.KeepAlive(sum)
}
