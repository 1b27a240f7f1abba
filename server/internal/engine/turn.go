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
	postponed []*Client  // waiting for a pause or an occupation to end
	written   []*Client  // they have new output
	rows      []*Command // of the batch
	spans     []keyspace.Span

	occupation
}

func (e *Engine) enter() {
	e.mu.Lock()
	e.readClock()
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
	e.helpSweep()
	for e.ran < len(e.runnable) || len(e.written) > 0 || e.tracker.due() {
		if e.runBacklogs(); e.wantsAside {
			e.runAside()
			continue
		}
		if e.tracker.due() {
			e.tracker.endTurn()
		}
		e.publish()
	}
	if len(e.Hooks.TurnEnding) > 0 {
		if e.Hooks.TurnEnding.each(func(f func()) { f() }); len(e.written) > 0 {
			e.finishTurn()
			return
		}
	}
	if len(e.untimed) > 0 {
		e.lap(false)
	}
	e.armExpiry()
	e.watchPeak()
}

// Feed runs the requests in the next bytes of the client's stream, or keeps them until
// they can run. It takes the lock itself, keeps no reference to in, and never waits for
// a blocked command or a script that overruns. Only one goroutine may call it at a time.
func (cl *Client) Feed(in []byte) {
	e := cl.Engine
	defer e.Contain("the request parser")
	cl.Received.Add(int64(len(in)))
	e.Stats.Received.Add(int64(len(in)))
	cl.reader.Push(in)
	for {
		batch, err := cl.reader.Next(resp.Limits{Bulk: e.maxBulk.Load(), Query: e.maxQuery.Load(), Guest: cl.Guest()})
		if err != nil {
			cl.reader = resp.Reader{}
			cl.fail(err)
		}
		if len(batch) == 0 {
			break
		}
		cl.Submit(batch)
	}
	if held := int64(cl.reader.Held()); held != cl.partial.Load() {
		if before := cl.partial.Swap(held); before > smallOutput && held < before {
			cl.dropRequest()
		}
	}
}

// Room is where the next bytes of a large request should be read to, so that Feed need not copy them. It is
// empty if there is no such request. Only the caller of Feed may use it.
func (cl *Client) Room() []byte { return cl.reader.Room() }

// FeedLending is Feed for a caller that can be replaced, and so can spare Long commands a goroutine of their
// own by lending its own. If one overruns, relieve is called to start the replacement, which may feed this
// client again. FeedLending then returns true, once the command has ended.
func (cl *Client) FeedLending(in []byte, relieve func()) (relieved bool) {
	cl.loan = loanOffered
	cl.Feed(in)
	needed := cl.loan == loanWanted
	cl.loan = noLoan
	return needed && cl.runLent(relieve)
}

// dropRequest lets go of the last request, so that an idle client does not keep a large one alive.
func (cl *Client) dropRequest() {
	e := cl.Engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if cl != e.occupant {
		cl.call.Args.all, cl.call.child = nil, nil
	}
}

// Submit is Feed for requests that are already split.
func (cl *Client) Submit(batch [][][]byte) {
	e := cl.Engine
	e.enter()
	defer e.leave()
	if cl.Flags&Closing != 0 || cl.failure != nil {
		return
	}
	cl.LastActive = e.uptime
	cl.Batches, cl.Batched = cl.Batches+1, cl.Batched+int64(len(batch))
	e.Stats.Batches, e.Stats.Batched = e.Stats.Batches+1, e.Stats.Batched+int64(len(batch))
	if cl.backlog.Len() == 0 {
		batch = batch[cl.runBatch(batch):]
		if e.alone = false; e.wantsAside && cl.loan != noLoan {
			e.wantsAside, cl.loan, cl.parked, cl.borrowing = false, loanWanted, true, true
		}
	}
	if len(batch) == 0 || cl.Flags&Closing != 0 {
		return
	}
	for _, args := range batch {
		cl.backlog.Push(args)
	}
	if int64(cl.backlog.Size()+cl.tx.queue.Size()) > e.maxQuery.Load() {
		cl.abort(resp.ErrQueryTooLarge)
	}
	cl.schedule()
}

// runBatch returns how many of the requests it ran. It looks up all their rows and keys first, in loops whose loads overlap.
func (cl *Client) runBatch(batch [][][]byte) (ran int) {
	e := cl.Engine
	rows, spans := slices.Grow(e.rows[:0], len(batch))[:len(batch)], slices.Grow(e.spans[:0], len(batch))[:len(batch)]
	for i, args := range batch {
		row := *e.Commands.slotOf(args[0])
		if rows[i], spans[i] = row, (keyspace.Span{}); row != nil {
			spans[i] = row.span
		}
	}
	if e.rows, e.spans, e.alone = rows, spans, len(batch) == 1; len(batch) >= keyspace.AheadFrom || len(batch[0]) > 2*keyspace.AheadFrom {
		e.Data.DB(cl.DB).ReadAhead(batch, spans)
	}
	for ; ran < len(batch) && !cl.parked && cl.dispatch(batch[ran], rows[ran]); ran++ {
		e.Data.Step(1)
	}
	return ran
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
	if protocol, ok := errors.AsType[resp.ProtocolError](err); ok {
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
func (cl *Client) Park() { cl.parked = true }

// Resume lets a parked or postponed client go on, before this turn ends.
func (cl *Client) Resume() {
	if cl.Flags&Closing == 0 && !cl.Blocked() {
		cl.parked, cl.borrowing = false, false
		cl.schedule()
	}
}

func (cl *Client) schedule() {
	if !cl.scheduled && !cl.parked && (cl.backlog.Len() > 0 || cl.failure != nil) {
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
		cl.postponed, cl.LastActive = false, e.uptime
		cl.Resume()
	}
	e.postponed = nil
}

func (cl *Client) dispatchFront() bool {
	args := cl.backlog.Front()
	if cl.outdated > 0 {
		return cl.dispatchOutdated(args)
	}
	return cl.dispatch(args, cl.Engine.Commands.named(args[0]))
}

// runBacklogs stops early, with the client still at the head, if a request has to run aside.
func (e *Engine) runBacklogs() {
	for e.wantsAside = false; e.ran < len(e.runnable); {
		cl := e.runnable[e.ran]
		e.runnable[e.ran] = nil
		e.ran++
		for !cl.parked && cl.backlog.Len() > 0 && cl.dispatchFront() {
			cl.backlog.Pop()
			cl.outdated = max(cl.outdated-1, 0)
		}
		if e.wantsAside {
			e.ran--
			e.runnable[e.ran] = cl
			return
		}
		cl.scheduled = false
		if cl.failure != nil && (!cl.parked || cl.failure == errHungUp && e.occupant == nil) {
			cl.abort(cl.failure)
		}
	}
	e.runnable, e.ran = e.runnable[:0], 0
}
