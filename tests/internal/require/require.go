// Package require ends a test when what it needs does not hold.
package require

import (
	"testing"
	"time"
)

// NoError ends the test if err is set.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually asks until holds is true, and ends the test if that takes a minute.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for limit := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(limit) {
			t.Fatalf("gave up waiting: %s", what)
		}
	}
}
