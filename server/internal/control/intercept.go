package control

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// An intercepted request stays at the head of its client's input while a function looks at it, on a goroutine of its own.
// The function's verdict is then stored, and the request is offered again. Whatever ends the hold first (the verdict,
// a disconnect, Clear) wins, and a later verdict is dropped. The function is the user's, so nothing here waits for it.

// A Request is a copy of what a client has sent.
type Request struct {
	Engine *engine.Engine
	Args   []string
	Client int64
	Name   string
	DB     int
	RESP3  bool
}

// ErrDrop is the verdict that closes the connection.
const ErrDrop engine.Error = "the connection is to be dropped"

// A Judge gives its verdict on a request: nil to let it run, an engine.Answer, ErrDrop, or the error to reply with.
// The context ends when the request is no longer held.
type Judge func(context.Context, Request) error

type interceptor struct {
	commands commandFilter
	judge    Judge
}

// interceptors show requests to functions before any fault or refusal meets them. Each that matches has its turn, oldest first.
type interceptors struct {
	all     []*interceptor
	holds   map[*engine.Client]*hold
	running map[chan struct{}]bool // each is closed when a function returns
}

// A hold is how far a client's latest request has come.
type hold struct {
	request int64 // the client's Requests
	seen    []*interceptor
	cancel  context.CancelFunc // set while a function has it
	verdict error
	logged  bool // the gate is asked about a refused request twice
}

// Intercept adds a function for some commands, and returns the one that removes it. Requests that it holds by then stay held.
func (s Scope) Intercept(commands string, judge Judge) (remove func(), err error) {
	i := &interceptor{judge: judge}
	if i.commands, err = s.commandFilter(commands, "to intercept"); err != nil {
		return nil, err
	}
	change := func(edit func([]*interceptor) []*interceptor) error {
		return s.Each(func(p *Panel) error {
			p.interceptors.all = edit(p.interceptors.all)
			p.installInterceptors()
			return nil
		})
	}
	remove = func() {
		_ = change(func(all []*interceptor) []*interceptor { // a server that has closed intercepts nothing
			return slices.DeleteFunc(all, func(other *interceptor) bool { return other == i })
		})
	}
	return remove, change(func(all []*interceptor) []*interceptor { return append(all, i) })
}

// clearInterceptors removes them all, and lets the requests that they hold go on.
func (p *Panel) clearInterceptors() {
	is := &p.interceptors
	if len(is.holds) > 0 {
		for _, cl := range p.engine.Clients() {
			if is.holds[cl].end() {
				cl.Resume()
			}
		}
	}
	is.all, is.holds = nil, nil
	p.installInterceptors()
}

// end reports whether a function had the request. h may be nil.
func (h *hold) end() bool {
	if h == nil || h.cancel == nil {
		return false
	}
	h.cancel()
	h.cancel = nil
	return true
}

func (p *Panel) installInterceptors() {
	e, is := p.engine, &p.interceptors
	if len(is.all)+len(is.holds) == 0 {
		e.SetGate(engine.StageIntercept, nil)
		engine.UnsetHook(&e.Hooks.Cleared, "intercept")
		return
	}
	e.SetGate(engine.StageIntercept, p.intercept)
	engine.SetHook(&e.Hooks.Cleared, "intercept", func(cl *engine.Client) {
		if cl.Ended() {
			is.holds[cl].end()
			delete(is.holds, cl)
		}
	})
}

func (p *Panel) intercept(c *engine.Call) error {
	cl, is := c.Client, &p.interceptors
	if exempt(c) || p.engine.Down {
		return nil
	}
	h := is.holds[cl]
	switch {
	case h == nil || h.request != cl.Requests:
		h = nil
	case h.cancel != nil:
		return engine.ErrPostponed
	case h.verdict == ErrDrop:
		p.Log.Struck(c, "Intercept (drop)")
		cl.Quit()
		return engine.ErrPostponed
	case h.verdict != nil:
		if !h.logged {
			p.Log.Struck(c, "Intercept")
		}
		h.logged = true
		return h.verdict
	}
	for _, i := range is.all {
		if i.commands.matches(c) && (h == nil || !slices.Contains(h.seen, i)) {
			if h == nil {
				h = &hold{request: cl.Requests}
			}
			p.show(c, h, i)
			return engine.ErrPostponed
		}
	}
	return nil
}

func (p *Panel) show(c *engine.Call, h *hold, i *interceptor) {
	e, cl, is := p.engine, c.Client, &p.interceptors
	request := Request{Engine: e, Client: cl.ID, Name: cl.Name, DB: cl.DB, RESP3: cl.RESP3()}
	for _, arg := range c.Args.All() {
		request.Args = append(request.Args, string(arg))
	}
	ctx, cancel := context.WithCancel(context.Background())
	returned := make(chan struct{})
	if is.holds == nil {
		is.holds = map[*engine.Client]*hold{}
	}
	if is.running == nil {
		is.running = map[chan struct{}]bool{}
	}
	h.seen, h.cancel, is.holds[cl], is.running[returned] = append(h.seen, i), cancel, h, true
	go func() {
		verdict := error(engine.Error("ERR the test's Intercept function ended without returning, as t.Fatal does"))
		defer func() {
			if cause := recover(); cause != nil {
				verdict = engine.Errorf("ERR the test's Intercept function panicked: %v", cause)
				p.reportPanic(fmt.Sprintf("panic in an Intercept function: %v\n%s", cause, debug.Stack()))
			}
			e.Inspect(func(bool) { delete(is.running, returned) })
			defer close(returned)
			e.Do(func() {
				if h.end() {
					h.verdict = verdict
					cl.Resume()
				}
			})
		}()
		verdict = i.judge(ctx, request)
	}()
}

// reportPanic is for one that was not ours, and has damaged nothing. It takes the lock itself.
func (p *Panel) reportPanic(report string) {
	p.engine.Inspect(func(bool) {
		p.engine.Log.Warningf("%s", report)
		p.engine.OnPanic(report)
	})
}

// Intercepting gives a channel for each function that is running, which is closed when that has returned.
func (p *Panel) Intercepting() (returned []chan struct{}) {
	for ch := range p.interceptors.running {
		returned = append(returned, ch)
	}
	return returned
}
