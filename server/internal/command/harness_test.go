package command

import (
	"bytes"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A commandBench runs requests on an engine of its own, to see what transcripts cannot: garbage, effects and time.
type commandBench struct {
	testing.TB
	engine  *engine.Engine
	session *engine.Session
}

func newCommandBench(t testing.TB) commandBench {
	e := startBare(t)
	return commandBench{t, e, e.NewSession(0)}
}

func (b commandBench) do(request string) { b.send(bytes.Fields([]byte(request))) }

func (b commandBench) send(args [][]byte) []resp.Token {
	reply, _, err := b.session.Do(args)
	if err != nil || reply[0].Kind == '-' {
		b.Fatalf("%s failed: %v", args, err)
	}
	return reply
}

func (b commandBench) checkNoGarbage(requests []string) {
	allocations := func(request string) float64 {
		args := bytes.Fields([]byte(request))
		return testing.AllocsPerRun(20, func() { b.send(args) })
	}
	floor := allocations("PING")
	for _, request := range requests {
		if n := allocations(request); n > floor {
			b.Errorf("%s: %v allocations", request, n-floor)
		}
	}
}

// checkEffects runs each request, and compares its effects with the words beside it.
func (b commandBench) checkEffects(steps [][2]string) {
	var words []string
	b.engine.Do(func() {
		selected := 0
		engine.SetHook(&b.engine.Hooks.Propagate, "test", func(u *engine.Propagation) {
			for word := range strings.FieldsSeq(string(u.Append(nil, &selected))) {
				if word[0] != '*' && word[0] != '$' {
					words = append(words, word)
				}
			}
		})
	})
	for _, step := range steps {
		words = nil
		if b.do(step[0]); strings.Join(words, " ") != step[1] {
			b.Errorf("%s has the effect %q, want %q", step[0], words, step[1])
		}
	}
}

func (b commandBench) time(parent *testing.B, requests []string) {
	for _, request := range requests {
		args := bytes.Fields([]byte(request))
		parent.Run(request, func(timer *testing.B) {
			for timer.Loop() {
				b.send(args)
			}
		})
	}
}

// A stillPeer claims to be local or not, and reads only when the test does.
type stillPeer struct{ local bool }

func (stillPeer) Wake() {}

func (stillPeer) Abort() {}

func (stillPeer) Addrs() (remote, local string) { return "peer:1", "server:2" }

func (p stillPeer) Local() bool { return p.local }

func startBare(t testing.TB) *engine.Engine {
	e := engine.New(Table(), config.Default(), nil)
	t.Cleanup(e.Close)
	return e
}

// converse sends inline commands, and returns the replies and whether the connection is still open.
func converse(cl *engine.Client, requests string) (string, bool) {
	cl.Feed([]byte(requests + "\n"))
	out, open := cl.Take(nil)
	return out.String(), open
}
