package server

import (
	"bufio"
	"strings"
	"testing"
)

func TestReplayLeavesNoSubkeysForTheNextEvent(t *testing.T) {
	s := Run(t, withFiles(t, Config("appendonly", "yes"), Config("notify-keyspace-events", "Sh"))...)
	conn, err := s.Dial(t.Context(), "tcp", "")
	if err != nil {
		t.Fatal(err)
	}
	says(t, s, "HSET secret old v", "1")
	if _, err := conn.Write([]byte("PSUBSCRIBE *:h\r\n")); err != nil {
		t.Fatal(err)
	}
	says(t, s, "DEBUG LOADAOF", "OK")
	says(t, s, "HSET h new v", "1")
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if event := lines.Text(); strings.HasPrefix(event, "hset|") {
			if event != "hset|3:new" {
				t.Errorf("the event is %s", event)
			}
			return
		}
	}
	t.Error("no event came")
}
