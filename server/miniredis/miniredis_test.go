package miniredis_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	understudy "github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/server/miniredis"
	"github.com/understudy-db/understudy/server/miniredis/server"
)

// What can be compared with miniredis itself is, in tests/embedded.

func is[V comparable](t *testing.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func connect(t *testing.T, options *redis.Options) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func dialer(m *miniredis.Miniredis) *redis.Options {
	return &redis.Options{Addr: m.Addr(), Dialer: func(context.Context, string, string) (net.Conn, error) { return m.Dial() }}
}

func Example() {
	m, err := miniredis.Run() // in a test, miniredis.RunT(t) also registers Close
	if err != nil {
		panic(err)
	}
	defer m.Close()
	m.HSet("session", "user", "ann")
	m.SetTTL("session", time.Hour)
	m.FastForward(59 * time.Minute)
	fmt.Println(m.HGet("session", "user"), m.TTL("session"))
	// Output: ann 1m0s
}

func TestClusterAndPlainClientsShareAServer(t *testing.T) {
	m, ctx := miniredis.RunT(t), t.Context()
	for range 2 {
		c := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{m.Addr()}, ReadOnly: true})
		is(t, "SET", c.Set(ctx, "a", "1", 0).Err(), nil)
		is(t, "GET", c.Get(ctx, "a").Val(), "1")
		is(t, "NODES", strings.Contains(c.ClusterNodes(ctx).Val(), m.Addr()), true)
		is(t, "SHARDS", strings.Contains(fmt.Sprint(c.ClusterShards(ctx).Val()), m.Port()), true)
		is(t, "RESET is refused", c.ClusterResetHard(ctx).Err() != nil, true)
		is(t, "Close", c.Close(), nil)
		m.Close()
		is(t, "StartAddr", m.StartAddr("127.0.0.1:0"), nil)
	}
	is(t, "MSET across slots", connect(t, &redis.Options{Addr: m.Addr(), DB: 3}).MSet(ctx, "a", "3", "b", "3").Err(), nil)
	is(t, "keys", fmt.Sprint(m.Keys(), m.DB(3).Keys()), "[a] [a b]")
}

func TestTLSSurvivesARestart(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	m, err := miniredis.RunTLS(&tls.Config{Certificates: web.TLS.Certificates})
	is(t, "RunTLS", err, nil)
	defer m.Close()
	options := &redis.Options{Addr: m.Addr(), TLSConfig: &tls.Config{InsecureSkipVerify: true}}
	is(t, "PING", connect(t, options).Ping(t.Context()).Err(), nil)
	m.Close()
	is(t, "Restart", m.Restart(), nil)
	is(t, "PING again", connect(t, options).Ping(t.Context()).Err(), nil)
}

func TestCloseFreesThePortAndEveryGoroutine(t *testing.T) {
	m := miniredis.RunT(t)
	is(t, "PING", connect(t, &redis.Options{Addr: m.Addr()}).Ping(t.Context()).Err(), nil)
	other := miniredis.NewMiniRedis()
	is(t, "a taken port is refused", other.StartAddr(m.Addr()) != nil, true)
	is(t, "Outage", m.Understudy().Outage(), nil)
	m.Close()
	is(t, "StartAddr", other.StartAddr(m.Addr()), nil)
	other.Close()
	stacks := make([]byte, 1<<20)
	is(t, "goroutines are left", strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "internal/transport.(*loop).run"), false)
}

func TestTheTimeRunsWhileTTLsStand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := miniredis.Run()
		is(t, "a socket is refused", err != nil && strings.Contains(err.Error(), "NewMiniRedis"), true)

		m := miniredis.NewMiniRedis()
		defer m.Close()
		client := connect(t, dialer(m))
		for range 2 {
			client.Set(t.Context(), "k", "v", time.Hour)
			time.Sleep(2 * time.Hour)
			is(t, "TTL", m.TTL("k"), time.Hour)
			is(t, "TIME", client.Time(t.Context()).Val().Unix(), time.Now().Unix())
			is(t, "Reset", m.Understudy().Reset(), nil)
		}
		client.Set(t.Context(), "k", "v", time.Hour)
		m.ClockTTL(true)
		time.Sleep(59 * time.Minute)
		is(t, "TTL with ClockTTL", m.TTL("k"), time.Minute)
	})
}

func TestFastForwardLeavesABlockedClientWaiting(t *testing.T) {
	m, got := miniredis.RunT(t), make(chan []string)
	client := connect(t, dialer(m))
	go func() { got <- client.BLPop(t.Context(), time.Hour, "jobs").Val() }()
	is(t, "AwaitBlocked", m.Understudy().AwaitBlocked("jobs", 1, time.Minute), nil)
	m.FastForward(2 * time.Hour)
	_, _ = m.Push("jobs", "x")
	is(t, "BLPOP", fmt.Sprint(<-got), "[jobs x]")
}

func TestTheServerBeneath(t *testing.T) {
	m := miniredis.RunT(t)
	m.RequireAuth("pw")
	s := m.Understudy()
	is(t, "URL", s.URL(), "redis://:pw@"+m.Addr())
	is(t, "Set", m.Set("k", "v"), nil)
	is(t, "Snapshot", s.Snapshot("seeded"), nil)
	m.FlushAll()
	is(t, "Restore", s.Restore("seeded"), nil)
	is(t, "Inject", s.Inject(understudy.Fault{Error: "OOM", Command: "GET"}), nil)
	is(t, "a client meets the fault", redis.HasErrorPrefix(connect(t, &redis.Options{Addr: m.Addr(), Password: "pw"}).Get(t.Context(), "k").Err(), "OOM"), true)
	m.CheckGet(t, "k", "v")

	m.RequireUserAuth("ann", "pw")
	is(t, "Reset", s.Reset(), nil)
	m.RequireAuth("")
	is(t, "no password is left", connect(t, dialer(m)).Ping(t.Context()).Err(), nil)
}

type loggedTest struct {
	*testing.T
	log []string
}

func (t *loggedTest) Logf(format string, args ...any) {
	t.log = append(t.log, fmt.Sprintf(format, args...))
}

func TestAFaultThatNeverStruckIsLogged(t *testing.T) {
	var inner loggedTest
	t.Run("inner", func(t *testing.T) {
		inner.T = t
		is(t, "Inject", miniredis.RunT(&inner).Understudy().Inject(understudy.Fault{Drop: true, Command: "get"}), nil)
	})
	is(t, "log", strings.Join(inner.log, "\n"), "understudy: this fault never struck, so it tested nothing: DROP COMMAND get")
}

type failures []string

func (*failures) Helper()                             {}
func (f *failures) Errorf(format string, args ...any) { *f = append(*f, fmt.Sprintf(format, args...)) }

func TestChecks(t *testing.T) {
	m := miniredis.NewMiniRedis()
	_ = m.Set("string", "v")
	_, _ = m.Push("list", "b", "a")
	_, _ = m.SetAdd("set", "a", "b")
	var got failures
	m.CheckGet(&got, "string", "v")
	m.CheckList(&got, "list", "b", "a")
	m.CheckSet(&got, "set", "b", "a")
	m.CheckGet(&got, "string", "w")
	m.CheckGet(&got, "missing", "")
	m.CheckList(&got, "list", "a", "b")
	m.CheckSet(&got, "set", "a")
	if want := (failures{
		`string "string": got ["v"], want ["w"]`, `string "missing": ERR no such key`, `list "list": got ["b" "a"], want ["a" "b"]`, `set "set": got ["a" "b"], want ["a"]`,
	}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := miniredis.NewMiniRedis()
		m.RequireAuth("pw")
		s := m.NewSubscriber()
		is(t, "counts", fmt.Sprint(s.Subscribe("b"), s.Subscribe("a"), s.Psubscribe("a*"), s.Unsubscribe("b"), s.Channels(), s.Patterns()), "1 2 3 2 [a] [a*]")
		is(t, "connections", m.CurrentConnectionCount(), 0)
		texts := []string{"", "two\r\nlines", strings.Repeat("x", 100_000)}
		for _, text := range texts {
			is(t, "receivers", m.Publish("a", text), 2)
		}
		for _, text := range texts {
			is(t, "message", <-s.Messages() == miniredis.PubsubMessage{Channel: "a", Message: text}, true)
			is(t, "pmessage", <-s.Pmessages() == miniredis.PubsubPmessage{Pattern: "a*", Channel: "a", Message: text}, true)
		}
		is(t, "Punsubscribe", s.Punsubscribe("a*"), 1)
		m.Publish("a", "never read")
		s.Close()
		_, open := <-s.Messages()
		is(t, "open", open, false)
		is(t, "receivers after Close", s.Subscribe("a")+m.Publish("a", ""), 0)
	})
}

func TestAHookHoldsOneClientAndSeesEachRequestOnce(t *testing.T) {
	m, ctx := miniredis.RunT(t), t.Context()
	held, release, done := make(chan struct{}), make(chan struct{}), make(chan error)
	hook := func(_ *server.Peer, cmd string, _ ...string) bool {
		if cmd == "SET" {
			close(held) // would panic the second time
			<-release
		}
		return false
	}
	m.Server().SetPreHook(hook)
	client := connect(t, dialer(m))
	go func() { done <- client.Set(ctx, "k", "v", 0).Err() }()
	<-held
	is(t, "GET", client.Get(ctx, "k").Err(), error(redis.Nil))
	m.Server().SetPreHook(hook)
	close(release)
	is(t, "SET", <-done, nil)

	is(t, "Reset", m.Understudy().Reset(), nil)
	m.SetError("ERR boom")
	is(t, "SetError after a Reset", fmt.Sprint(client.Ping(ctx).Err()), "ERR boom")
}

func TestABareServer(t *testing.T) {
	s, err := server.NewServer("127.0.0.1:0")
	is(t, "NewServer", err, nil)
	defer s.Close()
	gone := make(chan struct{})
	is(t, "Register", s.Register("get", func(c *server.Peer, _ string, _ []string) {
		calls, _ := c.Ctx.(int)
		if c.Ctx = calls + 1; calls == 0 {
			c.OnDisconnect(func() { close(gone) })
		}
		go c.Block(func(w *server.Writer) {
			w.WriteInt(calls)
			w.Flush()
		})
	}, server.ReadOnlyOption()), nil)
	is(t, "commands", fmt.Sprint(s.IsReadOnlyCommand("GET"), s.IsRegisteredCommand("GET"), s.IsRegisteredCommand("SET")), "true true false")
	client := redis.NewClient(&redis.Options{Addr: s.Addr().String(), PoolSize: 1})
	is(t, "SET", fmt.Sprint(client.Set(t.Context(), "k", "v", 0).Err()), "ERR unknown command 'set'")
	for want := range int64(2) {
		is(t, "GET", client.Do(t.Context(), "GET").Val(), any(want))
	}
	is(t, "Close", client.Close(), nil)
	<-gone
}
