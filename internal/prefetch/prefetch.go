// Package prefetch asks the processor for memory that is about to be read. It changes no result.
package prefetch

const (
	// CacheLine is how many bytes the processor fetches together.
	CacheLine = 64
	// Walk is the most to ask for before a walk through packed entries, in which each step waits for the one before.
	Walk = 2048
)

// Heads asks for the first n bytes of each span, or all of a shorter one.
func Heads(spans [][]byte, n int) { heads(spans, n) }
