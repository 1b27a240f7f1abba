package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A turn is one hold of the lock. Whoever holds it runs its own batch, then the
// backlog of every client that this set going, and only then releases replies. So the
// engine needs no goroutine, and a push and all that it wakes finish together.
type turn struct {
	current   *Client   // whose top-level command is running
	runnable  []*Client // from index ran on, they have a backlog to run
	ran       int
	postponed []*Client  // waiting for a pause or a script to end
	written   []*Client  // they have new output
	rows      []*Command // of the batch
	spans     []keyspace.Span
}

func (e *Engine) enter() {
	e.mu.Lock()
	e.Clock.read()
}

// leave ends a turn and releases the lock. If it is deferred, it also stops a panic.
func (e *Engine) leave() {
	if cause := recover(); cause != nil {
		e.abandon("the engine", fmt.Sprint(cause))
	}
	e.guarded(e.finishTurn)
	e.mu.Unlock()
}

func (e *Engine) finishTurn() {
	e.Data.EndBatch()
	e.Expiry.helpSweep()
	for {
		if !e.runBacklogs() {
			e.Script.startRunner()
			continue
		}
		for _, l := range e.Hooks.TurnEnding {
			l.f()
		}
		if e.ran < len(e.runnable) {
			continue
		}
		if len(e.written) == 0 {
			break
		}
		e.publish()
	}
	if len(e.untimed) > 0 {
		e.lap(false)
	}
	e.Expiry.arm()
	e.Budget.watchPeak()
}

// Feed runs the requests in the next bytes of the client's stream, or keeps them until
// they can run. It takes the lock itself, keeps no reference to in, and never waits for
// a blocked command or a script that overruns. Only one goroutine may call it at a time.
func (cl *Client) Feed(in []byte) { cl.feed(in, false) }

// feed reports whether a request waits for the caller's goroutine, which it does only if canRun is set.
func (cl *Client) feed(in []byte, canRun bool) (wanted bool) {
	e := cl.Engine
	defer e.Contain("the request parser")
	cl.Received.Add(int64(len(in)))
	e.Stats.Received.Add(int64(len(in)))
	cl.reader.Push(in)
	for {
		batch, err := cl.reader.Next(resp.Limits{Bulk: e.maxBulk.Load(), Query: e.maxQuery.Load(), Unauthenticated: cl.Unauthenticated()})
		if err != nil {
			cl.reader = resp.Reader{}
			cl.fail(err)
		}
		if len(batch) == 0 {
			break
		}
		wanted = cl.submit(batch, canRun) || wanted
	}
	if held := int64(cl.reader.Held()); held != cl.partial.Load() {
		if before := cl.partial.Swap(held); before > smallOutput && held < before {
			cl.dropRequest()
		}
	}
	return wanted
}

// Room is where the next bytes of a large request should be read to, so that Feed need not copy them. It is
// empty if there is no such request. Only the caller of Feed may use it.
func (cl *Client) Room() []byte { return cl.reader.Room() }

// FeedFromLoop is Feed for an event loop, whose goroutine runs even Long commands. If one overruns, replace is
// called to start another loop, which may feed this client again. FeedFromLoop then returns true, once the command has ended.
func (cl *Client) FeedFromLoop(in []byte, replace func()) (replaced bool) {
	return cl.feed(in, true) && cl.runOnFeeder(replace)
}

// dropRequest lets go of the last request, so that an idle client does not keep a large one alive.
func (cl *Client) dropRequest() {
	e := cl.Engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if cl != e.Script.client {
		cl.call.Args.all, cl.call.child = nil, nil
	}
}

// Submit is Feed for requests that are already split.
func (cl *Client) Submit(batch [][][]byte) { cl.submit(batch, false) }

func (cl *Client) submit(batch [][][]byte, canRun bool) (wanted bool) {
	e := cl.Engine
	e.enter()
	defer e.leave()
	if cl.Flags&Closing != 0 || cl.failure != nil {
		return false
	}
	cl.LastActive = e.Clock.uptime
	cl.Batches, cl.Batched = cl.Batches+1, cl.Batched+int64(len(batch))
	e.Stats.Batches, e.Stats.Batched = e.Stats.Batches+1, e.Stats.Batched+int64(len(batch))
	if cl.backlog.Len() == 0 {
		ran, stop := cl.runBatch(batch)
		if batch, e.alone, wanted = batch[ran:], false, stop == forRunner && canRun; wanted {
			cl.parked = parkedForFeeder
		}
	}
	if len(batch) == 0 || cl.Flags&Closing != 0 {
		return wanted
	}
	for _, args := range batch {
		cl.backlog.Push(args)
	}
	if int64(cl.backlog.Size()+cl.tx.queue.Size()) > e.maxQuery.Load() {
		cl.abort(resp.ErrQueryTooLarge)
	}
	cl.schedule()
	return wanted
}

// runBatch returns how many of the requests it ran, and what became of the next. It looks up all their rows and keys first, in loops whose loads overlap.
func (cl *Client) runBatch(batch [][][]byte) (ran int, stop progress) {
	e := cl.Engine
	rows, spans := slices.Grow(e.rows[:0], len(batch))[:len(batch)], slices.Grow(e.spans[:0], len(batch))[:len(batch)]
	for i, args := range batch {
		row := *e.Commands.slotOf(args[0])
		if rows[i], spans[i] = row, (keyspace.Span{}); row != nil {
			spans[i] = row.span
		}
	}
	if e.rows, e.spans, e.alone = rows, spans, len(batch) == 1; len(batch) >= keyspace.PrefetchFrom || len(batch[0]) > 2*keyspace.PrefetchFrom {
		e.Data.DB(cl.DB).PrefetchBatch(batch, spans)
	}
	for ; ran < len(batch) && cl.parked == notParked; ran++ {
		if stop = cl.dispatch(batch[ran], rows[ran]); stop != answered {
			break
		}
		e.Data.Step(1)
	}
	return ran, stop
}

// Apply runs one request at once for a client that has no peer, and returns its error. It passes
// no gate, and must not be Long. The caller is a handler or Do, whose unit it becomes part of.
func (cl *Client) Apply(args [][]byte) error {
	c := cl.begin(InExec)
	mark := cl.out.Mark()
	defer cl.out.Rewind(mark)
	if err := c.Resolve(args); err != nil {
		return err
	}
	return c.Run()
}

// fail ends the connection for bad input, after the requests that came before it.
func (cl *Client) fail(err error) {
	cl.Engine.enter()
	defer cl.Engine.leave()
	if cl.failure == nil {
		cl.failure = err
		cl.schedule()
	}
	if errors.Is(err, resp.ErrQueryTooLarge) {
		cl.abort(err)
	}
}

func (cl *Client) abort(err error) {
	if cl.Flags&Closing != 0 {
		return
	}
	if err == errHungUp {
		cl.stopWaiting()
		cl.Quit()
		return
	}
	if protocol := resp.ProtocolError(""); errors.As(err, &protocol) {
		cl.Out()
		cl.call.Fail(Error(protocol.Error()))
		cl.Quit()
		return
	}
	cl.Engine.Log.Warningf("Closing client id=%d: %v", cl.ID, err)
	cl.Engine.Stats.QueryLimitKills++
	cl.Kill()
}

// Park stops the client's next requests from running until Resume.
func (cl *Client) Park() { cl.parked = parked }

// Resume lets a parked or postponed client go on, before this turn ends.
func (cl *Client) Resume() {
	if cl.Flags&Closing == 0 && !cl.Blocked() {
		cl.parked = notParked
		cl.schedule()
	}
}

func (cl *Client) schedule() {
	if !cl.scheduled && cl.parked == notParked && (cl.backlog.Len() > 0 || cl.failure != nil) {
		cl.scheduled = true
		cl.Engine.runnable = append(cl.Engine.runnable, cl)
	}
}

func (e *Engine) postpone(cl *Client) error {
	e.postponed, cl.postponed = append(e.postponed, cl), true
	return ErrPostponed
}

// Postponed reports whether the client waits for a pause or a script to end.
func (cl *Client) Postponed() bool { return cl.postponed }

// Postponed counts the clients that wait for a pause or a script to end.
func (e *Engine) Postponed() (n int) {
	for _, cl := range e.postponed {
		if !cl.ended {
			n++
		}
	}
	return n
}

func (e *Engine) resumePostponed() {
	for _, cl := range e.postponed {
		cl.postponed, cl.LastActive = false, e.Clock.uptime
		cl.Resume()
	}
	e.postponed = nil
}

func (cl *Client) dispatchFront() progress {
	args := cl.backlog.Front()
	if cl.outdated > 0 {
		return cl.dispatchOutdated(args)
	}
	return cl.dispatch(args, cl.Engine.Commands.named(args[0]))
}

// runBacklogs reports false, with the client still at the head, if a request needs a runner.
func (e *Engine) runBacklogs() bool {
	for e.ran < len(e.runnable) {
		cl := e.runnable[e.ran]
		e.runnable[e.ran] = nil
		e.ran++
		for cl.parked == notParked && cl.backlog.Len() > 0 {
			switch cl.dispatchFront() {
			case answered:
				cl.backlog.Pop()
				cl.outdated = max(cl.outdated-1, 0)
			case forRunner:
				e.ran--
				e.runnable[e.ran] = cl
				return false
			}
		}
		cl.scheduled = false
		if cl.failure != nil && (cl.parked == notParked || cl.failure == errHungUp && e.Script.client == nil) {
			cl.abort(cl.failure)
		}
	}
	e.runnable, e.ran = e.runnable[:0], 0
	return true
}
