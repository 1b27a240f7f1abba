package engine_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/logging"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A rig is an engine with the real commands and no transport. It runs in a synctest bubble, so time
// passes only where a test sleeps. Fields may be read without the lock while nothing else is running.
type rig struct {
	*engine.Engine
	t       *testing.T
	log     bytes.Buffer
	defined int
	damage  bool // the test expects Damaged
}

// withRig runs a test on a new engine. Settings are lines of redis.conf.
func withRig(t *testing.T, test func(*rig), settings ...string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cfg := config.Default()
		for _, line := range settings {
			words := strings.Fields(line)
			if err := cfg.Apply(words[0], words[1:]...); err != nil {
				t.Fatal(err)
			}
		}
		r := &rig{t: t}
		r.Engine = engine.New(command.Table(), cfg, logging.New(&r.log, logging.Warning))
		defer r.Close()
		test(r)
		if synctest.Wait(); r.Damaged != r.damage {
			t.Errorf("Damaged is %v; the log has %s", r.Damaged, &r.log)
		}
	})
}

// sleep lets time pass and timers run. Taking the lock first orders what the test has written before what they read.
func (r *rig) sleep(d time.Duration) {
	r.Inspect(func(bool) {})
	time.Sleep(d)
	synctest.Wait()
}

// define adds a command that takes any arguments.
func (r *rig) define(name string, flags spec.Flags, run func(*engine.Call) error) *engine.Command {
	r.defined++
	cmd := &engine.Command{Name: name, FullName: name, ID: len(r.Commands.All) + r.defined, Arity: -1, Flags: flags, Run: run}
	r.Do(func() { r.Served.Alias(name, cmd) })
	return cmd
}

// is fails the test, and lets it go on, unless got equals want.
func is[T any](r *rig, what string, got, want T) {
	r.t.Helper()
	if !reflect.DeepEqual(got, want) {
		r.t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// A conn is both a client and its peer, which reads only when the test does.
type conn struct {
	*engine.Client
	rig            *rig
	remote         bool
	wakes, aborted int
}

func (c *conn) Wake()                       { c.wakes++ }
func (c *conn) Abort()                      { c.aborted++ }
func (*conn) Addrs() (remote, local string) { return "peer:1", "server:2" }
func (c *conn) Local() bool                 { return !c.remote }

func (r *rig) connect() *conn { return r.connectAs(0) }

func (r *rig) connectAs(flags engine.ClientFlags) *conn {
	c := &conn{rig: r}
	c.Client = r.Connect(c, flags)
	return c
}

// send feeds inline commands, parted by semicolons, as one batch.
func (c *conn) send(requests string) { c.Feed([]byte(strings.ReplaceAll(requests, ";", "\n") + "\n")) }

// read takes the replies that are ready, with spaces for line breaks, and then "(closed)" if the connection is to end.
func (c *conn) read() string {
	synctest.Wait()
	out, open := c.Take(nil)
	text := oneLine(out.String())
	if !open {
		text += " (closed)"
	}
	return strings.TrimSpace(text)
}

func oneLine(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", " ")) }

func (c *conn) gets(want string) {
	c.rig.t.Helper()
	is(c.rig, "replies", c.read(), want)
}

func (c *conn) asks(requests, want string) {
	c.rig.t.Helper()
	c.send(requests)
	is(c.rig, requests[:min(len(requests), 100)], c.read(), want)
}

// notes gathers what hooks saw.
type notes []string

func (n *notes) add(note string) { *n = append(*n, note) }

func (n *notes) KeyChanged(_ *engine.Call, key []byte) { n.add("changed " + string(key)) }
func (n *notes) Flushed(_ *engine.Call, db int)        { n.add(fmt.Sprint("flushed ", db)) }
func (n *notes) Swapped(_ *engine.Call, a, b int)      { n.add(fmt.Sprint("swapped ", a, " ", b)) }
func (n *notes) Loaded(*engine.Call)                   { n.add("loaded") }

func (n *notes) take() string {
	all := strings.Join(*n, ", ")
	*n = nil
	return all
}

func request(text string) [][]byte { return bytes.Fields([]byte(text)) }

func spelled(args [][]byte) string { return string(bytes.Join(args, []byte(" "))) }

// durability is an engine.Durability that calls whichever of its functions is set.
type durability struct {
	replying func(*engine.Client)
	sending  func(mayWait bool) error
}

func (d durability) Replying(cl *engine.Client) {
	if d.replying != nil {
		d.replying(cl)
	}
}

func (d durability) Sending(mayWait bool) error {
	if d.sending == nil {
		return nil
	}
	return d.sending(mayWait)
}
