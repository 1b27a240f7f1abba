package controls

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

func TestInterceptHoldsOneClient(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		held, release := make(chan *server.Request), make(chan struct{})
		remove := s.Intercept("set", func(r *server.Request) {
			held <- r
			<-release
			_, err := s.Do("SET", "before", "yes")
			require.NoError(t, err)
		})
		slow, other := dial(t, s), dial(t, s)
		slow.ok("CLIENT SETNAME slow")
		slow.send("GET k", "set k v", "MGET k before")
		slow.expect("(nil)")
		r := <-held
		equal(t, fmt.Sprintln(r.Args, r.Client, r.Name, r.DB, r.Protocol, r.Server == s), "[set k v] 1 slow 0 2 true\n")
		other.do("GET k", "(nil)")
		remove()
		other.ok("SET other 1")
		slow.expectSilence()
		close(release)
		slow.expect("OK")
		slow.expect(`["v", "yes"]`)
	})
}

func TestInterceptOverASocket(t *testing.T) {
	s := server.Run(t)
	s.Intercept("exec", func(*server.Request) { _, _ = s.Do("SET", "k", "theirs") })
	c := client{wire.Dial(t, s.Addr()), t}
	c.ok("WATCH k", "MULTI", "SET k ours", "EXEC")
	c.do("GET k", `"theirs"`)
}

func TestInterceptFailsAnswersAndDrops(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		var act func(*server.Request)
		s.Intercept("incr,client,eval,exec", func(r *server.Request) { act(r) })
		s.Intercept("", func(r *server.Request) {
			if r.Args[0] == "NOSUCH" {
				act(r)
			}
		})
		c := dial(t, s)
		for want, value := range map[string]any{
			"(nil)": nil, `"text"`: "text", `"bytes"`: []byte("bytes"), "(integer) -3": -3, "(integer) 3": uint8(3), `"1.5"`: 1.5, "(integer) 1": true,
			"(error) MINE no": errors.New("MINE no"), "FINE": server.RESP("+FINE\r\n"), `[1, ["x"]]`: []any{1, []string{"x"}},
			`["a", 1, "b", 2]`: map[string]int{"b": 2, "a": 1},
		} {
			act = func(r *server.Request) { r.Reply(value) }
			for _, line := range []string{"INCR n", "INCR", "NOSUCH", "CLIENT NOSUCH", `EVAL "return redis.call('INCR', 'n')" 0`} {
				c.do(line, want)
			}
		}
		act = func(r *server.Request) { r.Reply("instead") }
		c.ok("MULTI", "SET n 1")
		c.do("EXEC", `"instead"`)
		c.do("GET n", "(nil)")
		act = func(r *server.Request) { r.Fail("LOADING") }
		c.do("INCR n", "(error) LOADING Redis is loading the dataset in memory")
		act = func(*server.Request) {}
		c.do("NOSUCH", "(error) ERR unknown command...")
		c.do("INCR n", "(integer) 1")
		c.ok("HELLO 3")
		act = func(r *server.Request) { r.Reply(map[string]bool{"a": true}) }
		c.do("INCR n", `{"a": (boolean) t}`)
		act = (*server.Request).Drop
		c.send("INCR n")
		c.expectClosed()
		dial(t, s).do("GET n", `"1"`)
	})
}

func TestInterceptRefusesWhatCouldNeverMatch(t *testing.T) {
	s := server.Run(t, server.Config("port", "0"))
	for command, want := range map[string]string{
		"GTE":        "there is no command 'GTE' to intercept",
		"get,ste":    "there is no command 'ste' to intercept",
		"client lst": "there is no command 'client|lst' to intercept",
		"GET key":    "there is no command 'GET|key' to intercept",
		"@wirte":     "there is no category '@wirte'; ACL CAT lists them",
		"TEST":       "TEST steers the server, and is not a command to intercept",
		"TEST CLOCK": "TEST steers the server, and is not a command to intercept",
	} {
		t.Run(command, func(t *testing.T) {
			defer func() { equal(t, fmt.Sprint(recover()), "understudy: ERR "+want) }()
			s.Intercept(command, func(*server.Request) {})
		})
	}
}

func TestInterceptorsComeInTurnAndBeforeRefusals(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		var seen []string
		require.NoError(t, s.Inject(server.Fault{Error: "boom", Command: "get", Count: 1}))
		for _, command := range []string{"", "@read"} {
			s.Intercept(command, func(r *server.Request) { seen = append(seen, command+":"+r.Args[0]) })
		}
		c := dial(t, s)
		c.do("GET k", "(error) NOAUTH...")
		c.ok("AUTH pw", "TEST SHOW")
		c.do("GET k", "(error) ERR boom")
		equal(t, strings.Join(seen, " "), ":GET @read:GET :AUTH :GET @read:GET")
	}, server.Config("requirepass", "pw"))
}

func TestWhatEndsAHold(t *testing.T) {
	for name, end := range map[string]func(*server.Server, client){
		"disconnect": func(_ *server.Server, c client) { require.NoError(c.t, c.Close()) },
		"close":      func(s *server.Server, c client) { s.Close(); c.expectClosed() },
		"restart":    func(s *server.Server, c client) { require.NoError(c.t, s.Restart(true)); c.expectClosed() },
		"reset": func(s *server.Server, c client) {
			require.NoError(c.t, s.Reset())
			c.expect("(error) ERR not run...")
			c.do("INCRBY n 0", "(integer) 0")
		},
		"clear": func(s *server.Server, c client) {
			require.NoError(c.t, s.ClearFaults())
			c.expect("(integer) 1")
			c.do("INCRBY n -1", "(integer) 0")
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s *server.Server) {
				ended := make(chan struct{})
				s.Intercept("incrby", func(r *server.Request) {
					<-r.Context().Done()
					r.Fail("too late")
					close(ended)
				})
				c := dial(t, s)
				c.send("INCRBY n 1")
				c.expectSilence()
				end(s, c)
				<-ended
				synctest.Wait()
				if n, _ := s.Do("GET", "n"); n != nil && n != "0" {
					t.Errorf("n is %v", n)
				}
			})
		})
	}
}

func TestInterceptorMayResetOrCloseItsServer(t *testing.T) {
	inBubble(t, func(t *testing.T, s *server.Server) {
		c := dial(t, s)
		s.Intercept("get", func(*server.Request) { require.NoError(t, s.Reset()) })
		c.do("GET k", "(error) ERR not run...")
		s.Intercept("get", func(*server.Request) { s.Close() })
		c.send("GET k")
		c.expectClosed()
	})
}

func TestInterceptorThatGoesWrong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inner, stuck := &innerTest{T: t}, make(chan struct{})
		defer close(stuck)
		s := server.Run(inner, server.Config("port", "0"))
		s.Intercept("get", func(*server.Request) { panic("oops") })
		s.Intercept("del", func(*server.Request) { runtime.Goexit() })
		s.Intercept("ttl", func(r *server.Request) { r.Reply(struct{}{}) })
		s.Intercept("type", func(*server.Request) { <-stuck })
		c := dial(t, s)
		c.do("GET k", "(error) ERR the test's Intercept function panicked: oops")
		c.do("DEL k", "(error) ERR the test's Intercept function ended without returning...")
		c.do("TTL k", "(error) ERR the test's Intercept function panicked: understudy: a struct {} cannot be a reply")
		c.ok("SET k v")
		c.send("TYPE k")
		output := inner.end()
		for _, want := range []string{"panic in an Intercept function: oops", "intercept_test.go", "is still running 5s after the server closed"} {
			if !inner.failed || !strings.Contains(output, want) {
				t.Errorf("failed is %v, and there is no %q in:\n%s", inner.failed, want, output)
			}
		}
	})
}

func TestInterceptCoversAGroup(t *testing.T) {
	s := server.RunSentinel(t, 1)
	s.Intercept("", func(r *server.Request) { r.Reply(r.Server == s.Primary()) })
	dial(t, s.Primary()).do("PING", "(integer) 1")
	dial(t, s.Replicas()[0]).do("PING", "(integer) 0")
	dial(t, s.Nodes()[0]).do("PING", "PONG")
}
