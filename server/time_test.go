package server_test

import (
	"fmt"
	"testing"

	"github.com/understudy-db/understudy/server"
)

func TestTimeStandsStillInAScript(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"))
	if _, err := s.Do("DEBUG", "SET-DISABLE-DENY-SCRIPTS", "1"); err != nil {
		t.Fatal(err)
	}
	moved, err := s.Do("EVAL", `local before = redis.call("time")[2] redis.call("debug", "sleep", 0.005) return redis.call("time")[2] - before`, "0")
	if fmt.Sprint(moved) != "0" || err != nil {
		t.Errorf("TIME moved by %v µs: %v", moved, err)
	}
}
