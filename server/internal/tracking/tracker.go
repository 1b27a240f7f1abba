package tracking

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Mode is a client's CLIENT TRACKING settings.
type Mode struct {
	On, Broadcast, OptIn, OptOut, NoLoop bool

	Caching  bool  // CLIENT CACHING applies to the next command or transaction
	Broken   bool  // the client at Redirect was found to be gone
	Redirect int64 // the client that gets its invalidations, or 0 for itself
}

// A Tracker tells clients when keys that they may have cached change.
// Readers are told at once; broadcasts are gathered until the end of the turn.
type Tracker struct {
	Table      Table
	Broadcasts Broadcasts

	engine  *engine.Engine
	clients map[int64]*engine.Client // that have tracking on
	keys    []spec.Key
}

const trackingHook = "tracking"

var (
	trackers = engine.NewLocal[Tracker]()
	modes    = engine.NewClientLocal[Mode]()
)

// Of returns an engine's Tracker.
func Of(e *engine.Engine) *Tracker { return trackers.Of(e) }

// Peek is Of, but returns nil if nothing has needed one yet.
func Peek(e *engine.Engine) *Tracker { return trackers.Peek(e) }

// ModeOf returns a copy of a client's settings.
func ModeOf(cl *engine.Client) Mode {
	if mode := modes.Peek(cl); mode != nil {
		return *mode
	}
	return Mode{}
}

// Cache applies CLIENT CACHING to the next command of a client that has tracking on.
func Cache(cl *engine.Client) { modes.Of(cl).Caching = true }

// Init makes the tracker listen to the engine.
func (t *Tracker) Init(e *engine.Engine) {
	t.engine, t.clients = e, map[int64]*engine.Client{}
	engine.SetHook(&e.Hooks.Cleared, trackingHook, t.Stop)
}

// Clients counts those that have tracking on.
func (t *Tracker) Clients() int { return len(t.clients) }

// Start turns tracking on for a client, or changes its settings and adds prefixes.
func (t *Tracker) Start(cl *engine.Client, settings Mode, prefixes []string) {
	if e := t.engine; len(t.clients) == 0 {
		engine.SetHook(&e.Hooks.Ran, trackingHook, t.ran)
		engine.SetHook(&e.Hooks.Refused, trackingHook, func(c *engine.Call, _ error) { endCaching(c) })
		engine.SetHook(&e.Hooks.TurnEnding, trackingHook, t.endTurn)
		e.Observers.Add(t)
	}
	mode := modes.Of(cl)
	settings.On, settings.Caching = true, mode.Caching
	*mode, t.clients[cl.ID] = settings, cl
	if settings.Broadcast && len(prefixes) == 0 {
		prefixes = []string{""}
	}
	for _, prefix := range prefixes {
		t.Broadcasts.Follow(prefix, cl.ID)
	}
}

// Stop turns tracking off for a client.
func (t *Tracker) Stop(cl *engine.Client) {
	if t.clients[cl.ID] == nil {
		return
	}
	if ModeOf(cl).Broadcast {
		t.Broadcasts.Leave(cl.ID)
	}
	modes.Drop(cl)
	if delete(t.clients, cl.ID); len(t.clients) == 0 {
		engine.UnsetHook(&t.engine.Hooks.Ran, trackingHook)
		engine.UnsetHook(&t.engine.Hooks.Refused, trackingHook)
	}
}

// ran remembers what a command read. A script's keys are those of the commands that it calls.
func (t *Tracker) ran(c *engine.Call, _ error) {
	mode := modes.Peek(c.Client)
	if mode == nil || mode.Broadcast {
		return
	}
	wanted := (!mode.OptIn || mode.Caching) && (!mode.OptOut || !mode.Caching)
	// The flag decides, since a module's command may be in no category. A script's own commands say what it has read.
	if wanted && c.Command.Flags&spec.ReadOnly != 0 && c.Command.ACL&spec.ACLScripting == 0 {
		args := c.Args.All()
		t.keys = c.Command.Keys.Append(t.keys[:0], args)
		for _, key := range t.keys {
			t.Table.Remember(args[key.Pos], c.Client.ID)
		}
	}
	endCaching(c)
}

// endCaching ends the effect of CLIENT CACHING, which outlasts other CLIENT subcommands and an open transaction.
func endCaching(c *engine.Call) {
	cl := c.Client
	if mode := modes.Peek(cl); mode != nil && mode.Caching && c.Origin&(engine.InExec|engine.InScript) == 0 && cl.Flags&engine.InMulti == 0 &&
		(c.Command == nil || c.Command.Parent == nil || c.Command.Parent.Name != "client") {
		mode.Caching = false
	}
}

// KeyChanged tells those who have read the key.
func (t *Tracker) KeyChanged(c *engine.Call, key []byte) {
	t.Broadcasts.Changed(key, c.Client.ID)
	t.invalidate(key, t.Table.Take(key))
}

// Swapped does nothing, since keys are tracked by name alone.
func (*Tracker) Swapped(*engine.Call, int, int) {}

// Loaded is a flush, to a cache.
func (t *Tracker) Loaded(c *engine.Call) { t.Flushed(c, engine.AllDatabases) }

func (t *Tracker) invalidate(key []byte, readers []int64) {
	current := t.engine.Current()
	for _, id := range readers {
		cl := t.clients[id]
		if cl == nil {
			continue
		}
		if mode := modes.Of(cl); mode.Broadcast || mode.NoLoop && current != nil && current.Client == cl {
			continue
		}
		if w := t.begin(cl, (*engine.Client).Push); w != nil {
			w.Array(1)
			w.Bulk(key)
			t.report(cl, key)
		}
	}
}

// Flushed has clients drop their whole cache, whichever database it was.
func (t *Tracker) Flushed(*engine.Call, int) {
	t.Table = Table{}
	for _, cl := range t.clients {
		if w := t.begin(cl, flushWriter); w != nil {
			// Redis spells this null in the tracking client's protocol, whoever receives it.
			own := w.RESP3
			w.RESP3 = cl.RESP3()
			w.Null()
			w.RESP3 = own
			t.report(cl, nil)
		}
	}
}

// flushWriter puts the news of a client's own synchronous flush before its OK, as Redis does.
func flushWriter(cl *engine.Client) *resp.Writer {
	if c := cl.Engine.Current(); c != nil && c.Client == cl && cl.Flags&engine.ReplyOff == 0 && (c.Command.Name == "flushall" || c.Command.Name == "flushdb") {
		if args := c.Args.All(); len(args) == 1 && !c.Config.Lazyfree.UserFlush || len(args) > 1 && engine.EqualFold(args[1], "SYNC") {
			return cl.Out()
		}
	}
	return cl.Push()
}

// Channel carries invalidations to a RESP2 client.
const Channel = "__redis__:invalidate"

// report tells the Delivered hook of an invalidation that begin has started. A nil key stands for all.
func (t *Tracker) report(cl *engine.Client, key []byte) {
	if len(t.engine.Hooks.Delivered) == 0 {
		return
	}
	if redirect := modes.Of(cl).Redirect; redirect != 0 {
		cl = t.engine.Client(redirect)
	}
	cl.Delivered([]byte(Channel), key)
}

// begin starts an invalidation for a client, up to its keys. It returns nil if there is no way to send one.
func (t *Tracker) begin(cl *engine.Client, writer func(*engine.Client) *resp.Writer) *resp.Writer {
	to, redirect := cl, modes.Of(cl).Redirect
	if redirect != 0 {
		to = t.engine.Client(redirect)
	}
	switch {
	case to == nil:
		if modes.Of(cl).Broken = true; cl.RESP3() {
			w := cl.Push()
			w.Push(2)
			w.Text("tracking-redir-broken")
			w.Int64(redirect)
		}
	case !to.HasConnection():
	case to.RESP3():
		w := writer(to)
		w.Push(2)
		w.Text("invalidate")
		return w
	case redirect != 0 && to.Flags&engine.Subscribed != 0:
		w := writer(to)
		w.Push(3)
		w.Text("message")
		w.Text(Channel)
		return w
	}
	return nil
}

// endTurn keeps the table within tracking-table-max-keys, and sends the broadcasts. Those of a script wait for its end.
func (t *Tracker) endTurn() {
	e := t.engine
	if e.Script.Overrun() {
		return
	}
	if limit := e.Config.TrackingTableMaxKeys; limit > 0 && t.Table.Keys() > limit {
		t.Table.Trim(limit, t.invalidate)
	}
	if t.Broadcasts.Pending() {
		t.Broadcasts.Flush(func(id int64) bool { return ModeOf(t.clients[id]).NoLoop }, func(id int64, keys []string) {
			if w := t.begin(t.clients[id], (*engine.Client).Push); w != nil {
				w.Texts(keys...)
				for _, key := range keys {
					t.report(t.clients[id], nocopy.Bytes(key))
				}
			}
		})
	}
	if len(t.clients) == 0 && t.Table.Keys() == 0 {
		engine.UnsetHook(&e.Hooks.TurnEnding, trackingHook)
		e.Observers.Remove(t)
	}
}

// RedirectID is Redirect as CLIENT GETREDIR gives it: -1 if tracking is off.
func (t Mode) RedirectID() int64 {
	if !t.On {
		return -1
	}
	return t.Redirect
}
