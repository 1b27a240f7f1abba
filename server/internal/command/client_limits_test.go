package command

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
)

func TestProtectedMode(t *testing.T) {
	for _, test := range []struct {
		setup string
		local bool
		want  string
	}{
		{"PING", true, "+PONG"},
		{"PING", false, "-DENIED"},
		{"CONFIG SET protected-mode no", false, "+PONG"},
		{"CONFIG SET requirepass x", false, "-NOAUTH"},
		{"ACL SETUSER default >x", false, "-NOAUTH"},
	} {
		e := startBare(t)
		converse(e.Connect(stillPeer{local: true}, 0), test.setup)
		got, open := converse(e.Connect(stillPeer{test.local}, 0), "PING")
		if !strings.HasPrefix(got, test.want) || strings.Count(got, "\n") != 1 || open == (test.want == "-DENIED") {
			t.Errorf("%+v: got %q, open %v", test, got, open)
		}
	}
}

func TestTheLargestClientIsEvicted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := startBare(t)
		admin := e.Connect(stillPeer{local: true}, 0)
		converse(admin, "SETRANGE big 400000 x\nCONFIG SET maxmemory-clients 1mb")
		var clients []*engine.Client
		for _, requests := range []string{"GET big\n", "GET big\nGET big\n", "CLIENT NO-EVICT on\nGET big\nGET big\nGET big\n"} {
			cl := e.Connect(stillPeer{local: true}, 0)
			cl.Feed([]byte(requests))
			clients = append(clients, cl)
		}
		time.Sleep(time.Second)
		for i, want := range []bool{true, false, true} {
			if _, open := clients[i].Take(nil); open != want {
				t.Errorf("client %d: open is %v", i, open)
			}
		}
		if got, _ := converse(admin, "INFO stats"); !strings.Contains(got, "evicted_clients:1\r") {
			t.Errorf("got %s", got)
		}
	})
}
