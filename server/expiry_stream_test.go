package server_test

import (
	"bufio"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

func TestExpiriesThatScanFindsAreNoTransaction(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"))
	do := func(request ...any) {
		if _, err := s.Do(request...); err != nil {
			t.Fatal(err)
		}
	}
	do("DEBUG", "SET-ACTIVE-EXPIRE", "0")
	do("SET", "a", "1", "EX", "100")
	do("SET", "b", "1", "EX", "100")
	replica, err := s.Dial(t.Context(), "tcp", "")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := replica.Write([]byte("SYNC\r\n")); err != nil {
		t.Fatal(err)
	}
	s.Advance(time.Hour)
	do("SCAN", "0")
	lines := bufio.NewScanner(replica)
	for deleted := 0; deleted < 2; {
		if !lines.Scan() || lines.Text() == "MULTI" {
			t.Fatalf("after %d DELs came %q: %v", deleted, lines.Text(), lines.Err())
		}
		if lines.Text() == "DEL" {
			deleted++
		}
	}
}
