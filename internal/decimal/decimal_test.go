package decimal

import (
	"strconv"
	"testing"
)

func TestParseInt(t *testing.T) {
	for _, text := range []string{"0", "-0", "00", "01", "-01", "+1", "", "-", " 1", "1 ", "1.0", "7", "-7", "9223372036854775807",
		"9223372036854775808", "-9223372036854775808", "-9223372036854775809", "9999999999999999999", "18446744073709551616"} {
		want, err := strconv.ParseInt(text, 10, 64)
		valid := err == nil && strconv.FormatInt(want, 10) == text
		if got, ok := ParseInt([]byte(text)); ok != valid || ok && got != want {
			t.Errorf("ParseInt(%q) = %d, %v", text, got, ok)
		}
	}
}
