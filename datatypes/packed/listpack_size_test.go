package packed

import (
	"strings"
	"testing"
)

func TestListpackSizes(t *testing.T) {
	for entry, want := range map[string]int32{
		"": 2, "0": 2, "127": 2, "128": 3, "-1": 3, "4095": 3, "-4096": 3, "4096": 4, "-32768": 4, "32768": 5,
		"8388607": 5, "8388608": 6, "-2147483648": 6, "2147483648": 10, "-9223372036854775808": 10, "007": 5,
		strings.Repeat("x", 63): 65, strings.Repeat("x", 64): 67, strings.Repeat("x", 126): 130, strings.Repeat("x", 4096): 4103,
	} {
		if got := ListpackEntrySize([]byte(entry)); got != want {
			t.Errorf("%.24q, of %d bytes, takes %d, want %d", entry, len(entry), got, want)
		}
	}
}
