package host

import "time"

// InBubble reports whether the calling goroutine is in a bubble of testing/synctest, where alone time.Now has no monotonic reading.
func InBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore that reading
}
