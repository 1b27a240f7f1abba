package packed

import (
	"math"
	"math/bits"

	"github.com/understudy-db/understudy/internal/decimal"
)

// Nothing here is held in a listpack, but Redis's lists and streams are. Clients can see where
// their nodes part, which these sizes decide. They are the format's, and the transcript list_nodes.txt pins them.

// ListpackIntSize is the room that n takes in a listpack.
func ListpackIntSize(n int64) int {
	switch width := bits.Len64(uint64(n^n>>63)) + 1; {
	case uint64(n) < 1<<7:
		return 2
	case width <= 13:
		return 3
	case width <= 32:
		return 2 + (width+7)/8
	}
	return 10
}

// ListpackEntrySize is the room that entry takes in a listpack, or as near as an int32 can say.
func ListpackEntrySize(entry []byte) int32 {
	n := len(entry)
	if n > 0 && n <= decimal.MaxIntDigits && entry[0] <= '9' {
		if v, ok := decimal.ParseInt(entry); ok {
			return int32(ListpackIntSize(v))
		}
	}
	switch {
	case n < 1<<6:
		return int32(n + 2)
	case n < 1<<12:
		n += 2
	default:
		n += 5
	}
	// The size follows again, at seven bits a byte.
	return int32(min(n+(bits.Len(uint(n))+6)/7, math.MaxInt32))
}
