package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server"
)

// Each of these requests is small, and takes a megabyte or more.
func TestSearchKeepsToTheBudget(t *testing.T) {
	for name, request := range map[string]string{
		"indexes": "FT.CREATE i%d SCHEMA t TEXT SORTABLE",
		"cursors": "FT.AGGREGATE i * LOAD 1 @t SORTBY 1 @t MAX 1000 WITHCURSOR COUNT 1 MAXIDLE 1%d000000",
		"rows":    "FT.AGGREGATE i * LOAD 1 @t APPLY format('%%s%%s',@t,@t) AS t" + strings.Repeat(" APPLY format('%%s%%s',@t,@t) AS t", 4) + " SORTBY 1 @t MAX 1000 LIMIT %d 1 TIMEOUT 0",
	} {
		t.Run(name, func(t *testing.T) {
			s := server.Run(t, server.Config("memory-budget", "16mb"))
			expectSaid(t, s, "FT.CREATE i SCHEMA n NUMERIC", "OK")
			for i := range 1000 {
				expectSaid(t, s, fmt.Sprint("HSET ", i, " t ", strings.Repeat("x", 1000)), "1")
			}
			for i := 0; !strings.Contains(say(s, fmt.Sprintf(request, 999-i)), "memory-budget"); i++ {
				if i == 20 {
					t.Fatal("nothing was refused")
				}
			}
			expectSaid(t, s, "FT.SEARCH i * LIMIT 0 0", "[1000]")
			expectSaid(t, s, "FT.DROPINDEX i", "OK")
		})
	}
}

func TestACursorMayIdleForEver(t *testing.T) {
	s := newAggregated(t, 3)
	s.expect(t, "CONFIG SET search-cursor-max-idle 9223372036854775807", "OK")
	s.expect(t, s.cursor(t, "FT.AGGREGATE i * LOAD 1 @n WITHCURSOR COUNT 1", 1), "[n 1]")
}
