package engine

import (
	"slices"
	"strings"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

type transaction struct {
	queue   resp.Queue
	rows    []*Command // of the queued requests
	flags   spec.Flags // that some queued command has
	lacks   spec.Flags // that some queued command lacks
	spoiled bool       // a command was refused while queueing
	stale   bool       // a watched key has changed
	watches []*watch
}

type watch struct {
	client  *Client
	key     blocking.Key
	place   int  // among the key's watches
	expired bool // already so when watched, so its removal is no change
}

func (cl *Client) enqueue(c *Call) {
	tx, flags := &cl.tx, c.Flags()
	tx.queue.Push(c.Args.all)
	tx.rows = append(tx.rows, c.Command)
	tx.flags, tx.lacks = tx.flags|flags, tx.lacks|^flags
	_ = c.Reply.Queued()
	if int64(tx.queue.Size()) > cl.Engine.maxQuery.Load() {
		cl.abort(resp.ErrQueryTooLarge)
	}
}

// spoil records a refusal against any open transaction, and returns the error to send.
func (cl *Client) spoil(cmd *Command, refusal error) error {
	if cmd != nil && cmd.Flags&Commits != 0 {
		cl.Discard()
	}
	cl.tx.spoiled = cl.Flags&InMulti != 0
	return RefusalReply(cmd, refusal)
}

// RefusalReply is the error that a client gets when its request, whose row may be nil, is refused.
func RefusalReply(cmd *Command, refusal error) error {
	if redirection, ok := refusal.(Redirection); ok {
		return Error(redirection)
	}
	if cmd != nil && cmd.Flags&Commits != 0 {
		return Error("EXECABORT Transaction discarded because of: " + strings.TrimPrefix(ErrorText(refusal), "ERR "))
	}
	return refusal
}

// A Redirection is a gate's refusal that is sent as it is even in reply to EXEC.
type Redirection string

func (r Redirection) Error() string { return string(r) }

// Queued is the requests of the open transaction.
func (cl *Client) Queued() *resp.Queue { return &cl.tx.queue }

// Watching counts the keys that the client watches, and reports whether one has changed.
func (cl *Client) Watching() (keys int, stale bool) { return len(cl.tx.watches), cl.tx.stale }

// WatchedKeys counts the keys that any client watches.
func (e *Engine) WatchedKeys() int { return len(e.watchers) }

// ExecFlags is EXEC's Refine: it writes if any queued command does, and is allowed in a state only if all are.
func ExecFlags(c *Call) spec.Flags {
	const some, all = spec.Write | spec.ReadOnly | spec.DenyOOM | spec.MayReplicate | spec.NoAsyncLoading, spec.Loading | spec.Stale
	return (c.Command.Flags | c.Client.tx.flags&some) &^ (c.Client.tx.lacks & all)
}

// commitsQuickly reports whether the call is the EXEC of a few Quick commands.
func (c *Call) commitsQuickly() bool {
	tx := &c.Client.tx
	return c.Command.Flags&Commits != 0 && tx.lacks&Quick == 0 && tx.queue.Size() <= quickQueue
}

// Discard ends any transaction, and all watches.
func (cl *Client) Discard() {
	if cl.Flags &^= InMulti; cl.tx.queue.Len() > 0 {
		cl.reportDiscarded()
	}
	cl.tx.queue.Clear()
	if cl.tx.rows = cl.tx.rows[:0]; cap(cl.tx.rows) > quickQueue {
		cl.tx.rows = nil
	}
	cl.tx.flags, cl.tx.lacks, cl.tx.spoiled = 0, 0, false
	cl.Unwatch()
}

func (cl *Client) reportDiscarded() {
	for _, l := range cl.Engine.Hooks.Discarded {
		rows := cl.tx.rows[len(cl.tx.rows)-cl.tx.queue.Len():]
		for args := range cl.tx.queue.All {
			l.f(cl, rows[0], args)
			rows = rows[1:]
		}
	}
}

// Exec runs the open transaction and writes its reply.
func (c *Call) Exec() error {
	cl, tx := c.Client, &c.Client.tx
	defer cl.Discard()
	if tx.spoiled {
		return Error("EXECABORT Transaction discarded because of previous errors.")
	}
	if tx.stale || slices.ContainsFunc(tx.watches, func(w *watch) bool { return !w.expired && c.hasExpired(w.key) }) {
		return c.Reply.NullArray()
	}
	cl.Unwatch()
	c.Reply.Array(tx.queue.Len())
	c.Engine.Data.Step(-tx.queue.Len()) // most often they came in this batch, and were prefetched
	for n, rows := c.Nested(InExec, c.Reply), tx.rows; tx.queue.Len() > 0; tx.queue.Pop() {
		n.reload(rows[0], tx.queue.Front())
		rows = rows[1:]
		err := n.Check(StageAccess)
		if err == nil {
			err = n.Run()
		}
		if err != nil {
			n.Fail(err)
		}
		c.Engine.Data.Step(1)
		if w := c.Reply; !w.Fits(0) { // only strings are checked as they are written
			w.Overflowed = true
			w.Rewind(n.mark)
		}
	}
	return nil
}

func (c *Call) hasExpired(key blocking.Key) bool {
	return c.Engine.Data.DB(key.DB).Record([]byte(key.Name)).Expired(c.Cutoff())
}

// Watch makes the client's next EXEC fail if key changes first.
func (c *Call) Watch(name []byte) {
	e, cl, key := c.Engine, c.Client, blocking.Key{DB: c.Index, Name: string(name)}
	fewer := e.watchers[key]
	if len(cl.tx.watches) < len(fewer) {
		fewer = cl.tx.watches
	}
	if cl.tx.stale || slices.ContainsFunc(fewer, func(w *watch) bool { return w.client == cl && w.key == key }) {
		return
	}
	if e.watchers == nil {
		e.watchers = map[blocking.Key][]*watch{}
	}
	w := &watch{cl, key, len(e.watchers[key]), c.hasExpired(key)}
	e.watchers[key], cl.tx.watches = append(e.watchers[key], w), append(cl.tx.watches, w)
}

// Unwatch ends all of the client's watches.
func (cl *Client) Unwatch() {
	if cl.tx.stale = false; cl.tx.watches != nil {
		cl.dropWatches()
	}
}

func (cl *Client) dropWatches() {
	watchers := cl.Engine.watchers
	for _, w := range cl.tx.watches {
		all := watchers[w.key]
		last := len(all) - 1
		all[last].place = w.place
		if all[w.place], all[last] = all[last], nil; last > 0 {
			watchers[w.key] = all[:last]
		} else {
			delete(watchers, w.key)
		}
	}
	cl.tx.watches = nil
}

// disturb tells a key's watchers that it has changed.
func (c *Call) disturb(key blocking.Key, watches []*watch) {
	for _, w := range slices.Clone(watches) {
		if record := c.Engine.Data.DB(key.DB).Record([]byte(key.Name)); w.expired && (!record.Found() || record.Expired(c.Cutoff())) {
			w.expired = record.Found()
			continue
		}
		w.client.Unwatch()
		w.client.tx.stale = true
	}
}
