package engine

import (
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/tracking"
)

// Tracking is a client's CLIENT TRACKING settings.
type Tracking struct {
	On, Broadcast, OptIn, OptOut, NoLoop bool

	Caching  bool  // CLIENT CACHING applies to the next command or transaction
	Broken   bool  // the client at Redirect was found to be gone
	Redirect int64 // the client that gets its invalidations, or 0 for itself
}

// A Tracker is the Part that tells clients when keys that they may have cached change.
// Readers are told at once; broadcasts are gathered until the end of the turn.
type Tracker struct {
	Table      tracking.Table
	Broadcasts tracking.Broadcasts
	Clients    int // that have tracking on

	engine *Engine
	keys   []spec.Key
}

const trackingHook = "tracking"

// Init makes the tracker listen to the engine.
func (t *Tracker) Init(e *Engine) {
	t.engine, e.tracker = e, t
	e.Hooks.Cleared.Set(trackingHook, t.Stop)
	e.Hooks.Flushed.Set(trackingHook, t.flushed)
}

// Start turns tracking on for a client, or changes its settings and adds prefixes.
func (t *Tracker) Start(cl *Client, settings Tracking, prefixes []string) {
	if !cl.Tracking.On {
		if t.Clients++; t.Clients == 1 {
			t.engine.Hooks.Ran.Set(trackingHook, t.ran)
			t.engine.Hooks.Refused.Set(trackingHook, func(c *Call, _ error) { endCaching(c) })
			t.engine.Hooks.Touched.Set(trackingHook, t.touched)
		}
	}
	settings.On, settings.Caching = true, cl.Tracking.Caching
	cl.Tracking = settings
	if settings.Broadcast && len(prefixes) == 0 {
		prefixes = []string{""}
	}
	for _, prefix := range prefixes {
		t.Broadcasts.Follow(prefix, cl.ID)
	}
}

// Stop turns tracking off for a client.
func (t *Tracker) Stop(cl *Client) {
	if !cl.Tracking.On {
		return
	}
	if cl.Tracking.Broadcast {
		t.Broadcasts.Leave(cl.ID)
	}
	cl.Tracking = Tracking{}
	if t.Clients--; t.Clients == 0 {
		t.engine.Hooks.Ran.Unset(trackingHook)
		t.engine.Hooks.Refused.Unset(trackingHook)
	}
}

// ran remembers what a command read. A script's keys are those of the commands that it calls.
func (t *Tracker) ran(c *Call, _ error) {
	mode := &c.Client.Tracking
	if !mode.On || mode.Broadcast {
		return
	}
	wanted := (!mode.OptIn || mode.Caching) && (!mode.OptOut || !mode.Caching)
	if wanted && c.Command.ACL&spec.ACLRead != 0 {
		args := c.Args.All()
		t.keys = c.Command.Keys.Append(t.keys[:0], args)
		for _, key := range t.keys {
			t.Table.Remember(args[key.Pos], c.Client.ID)
		}
	}
	endCaching(c)
}

// endCaching ends the effect of CLIENT CACHING, which outlasts other CLIENT subcommands and an open transaction.
func endCaching(c *Call) {
	cl := c.Client
	if cl.Tracking.Caching && c.Origin&(InExec|InScript) == 0 && cl.Flags&InMulti == 0 &&
		(c.Command == nil || c.Command.Parent == nil || c.Command.Parent.Name != "client") {
		cl.Tracking.Caching = false
	}
}

func (t *Tracker) touched(c *Call, key []byte) {
	if t.Clients == 0 && t.Table.Keys() == 0 {
		t.engine.Hooks.Touched.Unset(trackingHook)
		return
	}
	t.Broadcasts.Changed(key, c.Client.ID)
	t.invalidate(key, t.Table.Take(key))
}

func (t *Tracker) invalidate(key []byte, readers []int64) {
	for _, id := range readers {
		cl := t.engine.clients[id]
		if cl == nil || !cl.Tracking.On || cl.Tracking.Broadcast || cl.Tracking.NoLoop && cl == t.engine.current {
			continue
		}
		if w := t.begin(cl, (*Client).Push); w != nil {
			w.Array(1)
			w.Bulk(key)
		}
	}
}

func (t *Tracker) flushed(int) {
	t.Table = tracking.Table{} // clients drop their whole cache, whichever database it was
	if t.Clients == 0 {
		return
	}
	for _, cl := range t.engine.clients {
		if !cl.Tracking.On {
			continue
		}
		if w := t.begin(cl, flushWriter); w != nil {
			// Redis spells this null in the tracking client's protocol, whoever receives it.
			own := w.RESP3
			w.RESP3 = cl.RESP3()
			w.Null()
			w.RESP3 = own
		}
	}
}

// flushWriter puts the news of a client's own synchronous flush before its OK, as Redis does.
func flushWriter(cl *Client) *resp.Writer {
	if c := &cl.call; cl == cl.Engine.current && cl.Flags&ReplyOff == 0 && (c.Command.Name == "flushall" || c.Command.Name == "flushdb") {
		if args := c.Args.All(); len(args) == 1 && !cl.Engine.Config.Lazyfree.UserFlush || len(args) > 1 && EqualFold(args[1], "SYNC") {
			return cl.Out()
		}
	}
	return cl.Push()
}

// begin starts an invalidation for a client, up to its keys. It returns nil if there is no way to send one.
func (t *Tracker) begin(cl *Client, writer func(*Client) *resp.Writer) *resp.Writer {
	to, redirect := cl, cl.Tracking.Redirect
	if redirect != 0 {
		to = t.engine.clients[redirect]
	}
	switch {
	case to == nil:
		if cl.Tracking.Broken = true; cl.RESP3() {
			w := cl.Push()
			w.Push(2)
			w.Text("tracking-redir-broken")
			w.Int64(redirect)
		}
	case to.out.Tape != nil:
	case to.RESP3():
		w := writer(to)
		w.Push(2)
		w.Text("invalidate")
		return w
	case redirect != 0 && to.Flags&Subscribed != 0:
		w := writer(to)
		w.Push(3)
		w.Text("message")
		w.Text("__redis__:invalidate")
		return w
	}
	return nil
}

// due reports whether endTurn has work. A nil tracker has none.
func (t *Tracker) due() bool {
	return t != nil && t.engine.occupant == nil && (t.Broadcasts.Pending() || t.overfull())
}

func (t *Tracker) overfull() bool {
	limit := t.engine.Config.TrackingTableMaxKeys
	return limit > 0 && t.Table.Keys() > limit
}

// endTurn keeps the table within tracking-table-max-keys, and sends the broadcasts.
func (t *Tracker) endTurn() {
	e := t.engine
	if t.overfull() {
		t.Table.Trim(e.Config.TrackingTableMaxKeys, t.invalidate)
	}
	t.Broadcasts.Flush(func(id int64) bool { return e.clients[id].Tracking.NoLoop }, func(id int64, keys []string) {
		if w := t.begin(e.clients[id], (*Client).Push); w != nil {
			w.Texts(keys...)
		}
	})
}

// RedirectID is Redirect as CLIENT GETREDIR gives it: -1 if tracking is off.
func (t Tracking) RedirectID() int64 {
	if !t.On {
		return -1
	}
	return t.Redirect
}
