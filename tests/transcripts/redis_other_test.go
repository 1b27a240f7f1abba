//go:build !linux

package transcripts

import "testing"

func startRedis(t *testing.T, _ [][]string) stage {
	t.Fatal("recording needs Linux")
	return nil
}
