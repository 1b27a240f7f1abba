package trace

import (
	"time"

	"github.com/understudy-db/understudy/blocking"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const hookName = "trace"

// A Recorder writes what happens on one server. While it is off it has no hook.
type Recorder struct {
	engine *engine.Engine
	record *Record // nil on a lone server that has never recorded
	node   int
	offset time.Duration // from the record's start to the engine's
	on     bool

	// A command is written when it ends, after what it has caused. So it is given its ID as soon as an effect needs that.
	promised   ID
	promisedTo *engine.Client
	script     *engine.Call // that is running and has sent a command
	scriptID   ID
	readied    map[blocking.Key]ID // the commands of this turn that waiters are to be served from

	tainted []*engine.Call // scripts and transactions that are running, and have handled a password
	keys    []spec.Key
}

// Init names the engine.
func (r *Recorder) Init(e *engine.Engine) { r.engine = e }

// Join has the server write to its group's record, as its next node. All must join before any has a client.
func (r *Recorder) Join(record *Record) {
	record.mu.Lock()
	defer record.mu.Unlock()
	if record.nodes == 0 {
		record.began, record.shared = r.engine.Started, true
	}
	r.record, r.node, r.offset = record, record.nodes, r.engine.Started.Sub(record.began)
	record.nodes++
}

// Node is the server's place in its group.
func (r *Recorder) Node() int { return r.node }

// On reports whether the server is recording.
func (r *Recorder) On() bool { return r.on }

// Record keeps so many commands from now on; 0 stops, and keeps what there is.
func (r *Recorder) Record(limit int) {
	if limit > 0 {
		if r.record == nil {
			r.record = new(Record)
		}
		r.record.lock()
		r.record.limit = limit
		r.record.unlock()
	}
	if r.on != (limit > 0) {
		r.on, r.promisedTo, r.script, r.readied, r.tainted = !r.on, nil, nil, nil, nil
		r.install()
	}
}

func (r *Recorder) install() {
	h := &r.engine.Hooks
	hook(r.on, &h.Ran, r.ran)
	hook(r.on, &h.Refused, r.refused)
	hook(r.on, &h.Unblocked, r.unblocked)
	hook(r.on, &h.Discarded, r.discarded)
	hook(r.on, &h.Signalled, r.signalled)
	hook(r.on, &h.Dropped, r.dropped)
	hook(r.on, &h.Delivered, r.delivered)
	hook(r.on, &h.Cleared, r.cleared)
	hook(r.on, &h.Reshaped, func(how string) { r.Note(Reshaped, how) })
	hook(r.on, &h.TurnEnding, r.endTurn)
	// Shuffling sets its Ran hook anew at each change of settings. Ours must stay after it, to see what the client does.
	hook(r.on, &h.Reconfigured, func() { hook(r.on, &h.Ran, r.ran) })
}

func hook[F any](on bool, h *engine.Hook[F], f F) {
	if on {
		engine.SetHook(h, hookName, f)
	} else {
		engine.UnsetHook(h, hookName)
	}
}

// Clear forgets the events, of the whole group if there is one.
func (r *Recorder) Clear() {
	if r.record != nil {
		r.record.Clear()
	}
}

// Copy returns the events so far, of the whole group if there is one.
func (r *Recorder) Copy() Copy {
	record := r.record
	if record == nil {
		return Copy{}
	}
	record.lock()
	defer record.unlock()
	return Copy{record.commands.clone(), record.others.clone(), record.limit, r.engine.Commands.All}
}

// Note records something that was done to this server.
func (r *Recorder) Note(kind Kind, text string) {
	if r.on {
		r.write(&entry{head: head{kind: kind}, text: text})
	}
}

// NoteOnce is Note for something that is done to each node of a group in turn.
func (r *Recorder) NoteOnce(kind Kind, text string) {
	if r.on && !r.record.repeats(r.node, text) {
		r.Note(kind, text)
	}
}

// Struck records that a fault, of that description, meets a request that has not run.
func (r *Recorder) Struck(c *engine.Call, fault string) {
	if r.on {
		r.unrun(Struck, c.Client, c.Command, c.Args.All(), fault)
	}
}

func (r *Recorder) discarded(cl *engine.Client, row *engine.Command, args [][]byte) {
	r.unrun(Discarded, cl, row, args, "")
}

func (r *Recorder) unrun(kind Kind, cl *engine.Client, row *engine.Command, args [][]byte, text string) {
	if follows(cl, row) {
		r.write(&entry{head: head{kind: kind, db: int32(cl.DB)}, client: cl, row: row, args: r.conceal(row, args, false).args, text: text})
	}
}

// follows reports whether a client's request, whose row may be nil, belongs in the record.
// TEST does not, since its effects are noted, nor does replication or the server's own work. Server.Do does.
func follows(cl *engine.Client, row *engine.Command) bool {
	return (cl.Flags&(engine.Hidden|engine.MustObey|engine.Replica) == 0 || !cl.HasConnection()) && (row == nil || row.Flags&engine.Own == 0)
}

func (r *Recorder) ran(c *engine.Call, err error) {
	if !follows(c.Client, c.Command) {
		return
	}
	var e entry
	r.describe(&e, c, err)
	if r.promisedTo == c.Client {
		e.id, r.promisedTo = r.promised, nil
	}
	switch {
	case c.Origin&engine.Retry != 0:
		e.kind, e.cause = Woken, r.readied[c.WokenBy()]
	case c == r.script:
		e.id, r.script = r.scriptID, nil
	case c.Origin&engine.InScript != 0:
		if r.script == nil {
			if e.id == 0 {
				e.id = r.newID()
			}
			r.script, r.scriptID = c.Parent, e.id-1
		}
		e.cause = r.scriptID
	}
	r.write(&e)
}

func (r *Recorder) refused(c *engine.Call, err error) {
	if _, answered := err.(engine.Answer); !answered && c.Parent == nil {
		err = engine.RefusalReply(c.Command, err)
	}
	r.ran(c, err)
}

func (r *Recorder) unblocked(c *engine.Call, err error) {
	if follows(c.Client, c.Command) {
		var e entry
		r.describe(&e, c, err)
		e.kind, e.cause = Woken, r.running()
		r.write(&e)
	}
}

// describe fills in a call's request and reply.
func (r *Recorder) describe(e *entry, c *engine.Call, err error) {
	e.client, e.row, e.args, e.db, e.clock = c.Client, c.Command, c.Shown(), int32(c.Index), c.Now
	if c.Origin&engine.InExec != 0 {
		e.flags |= InExec
	}
	if c.Origin&engine.InScript != 0 {
		e.flags |= InScript
	}
	switch answer, answered := err.(engine.Answer); {
	case answered:
		e.text = string(answer)
	case err != nil:
		e.flags, e.text = e.flags|Failed, c.Worded(err)
	case c.Blocked:
		e.flags |= Blocked
	default:
		e.reply = c
	}
	if maySpill(c.Command) || len(r.tainted) > 0 {
		r.hidePasswords(e, c, err == nil)
	}
}

func (r *Recorder) newID() ID {
	r.record.lock()
	defer r.record.unlock()
	return r.record.nextID()
}

// running is the ID that the innermost running command will have, or 0 if there is none that will be recorded.
func (r *Recorder) running() ID {
	c := r.engine.Current()
	if c == nil || !follows(c.Client, c.Command) {
		return 0
	}
	if r.promisedTo != c.Client {
		r.promised, r.promisedTo = r.newID(), c.Client
	}
	return r.promised
}

func (r *Recorder) signalled(c *engine.Call, key []byte) {
	if r.engine.Waiters().Count(c.Index, key) == 0 {
		return
	}
	if r.readied == nil {
		r.readied = map[blocking.Key]ID{}
	}
	r.readied[blocking.Key{DB: c.Index, Name: string(key)}] = r.running()
}

func (r *Recorder) endTurn() {
	if !r.engine.Script.Overrun() {
		r.readied, r.promisedTo = nil, nil
	}
}

func (r *Recorder) dropped(c *engine.Call, key []byte, event engine.Event) {
	kind := FieldsExpired
	switch event.Class {
	case config.EventExpired:
		kind = Expired
	case config.EventEvicted:
		kind = Evicted
	}
	r.write(&entry{head: head{kind: kind, db: int32(c.Index)}, args: [][]byte{key}})
}

func (r *Recorder) delivered(to *engine.Client, channel, message []byte) {
	r.write(&entry{head: head{kind: Message, cause: r.running()}, client: to, args: [][]byte{channel, message}})
}

func (r *Recorder) cleared(cl *engine.Client) {
	if cl.Ended() && cl.Requests > 0 && cl.HasConnection() && follows(cl, cl.LastCommand) && !r.engine.Closed() {
		r.write(&entry{head: head{kind: Disconnected}, client: cl})
	}
}

// An entry is an event on its way into the record.
type entry struct {
	head
	client *engine.Client // nil for the server itself
	row    *engine.Command
	args   [][]byte
	text   string
	reply  *engine.Call // if set, its reply stands for text
}

func (r *Recorder) write(e *entry) {
	record, clock, name := r.record, &r.engine.Clock, ""
	if e.at, e.node = r.offset+clock.Uptime(), uint16(r.node); e.clock == 0 {
		e.clock = clock.Time().UnixMilli()
	}
	if cl := e.client; cl != nil {
		if e.clientID, name = cl.ID, cl.Name; cl.Flags&engine.Hidden != 0 {
			e.flags |= FromGo
		}
	}
	if e.row != nil {
		e.rowID = uint16(e.row.ID + 1)
	}

	record.lock()
	defer record.unlock()
	if e.id == 0 {
		e.id = record.nextID()
	}
	ring := &record.commands
	if e.kind != Command || e.flags&FromGo != 0 {
		ring = &record.others
	}
	p := ring.room(record.limit)
	text, whole := appendArgs(appendWord(p.text, name[:min(len(name), maxNameBytes)]), e.args)
	if !whole {
		r.keys, e.flags = keysOf(r.keys[:0], e.row, e.args), e.flags|Clipped
		if text = appendKeys(appendClipped(text, e.args), e.args, r.keys); cap(r.keys) > maxArgs {
			r.keys = nil
		}
	}
	if c := e.reply; c != nil {
		start := len(text)
		text = c.Reply.AppendExcerpt(text, c.ReplyMark(), maxReply)
		if pushed := c.Client.Pushed(); pushed != nil && len(text) == start { // SUBSCRIBE and its kin answer with pushes
			text = pushed.AppendExcerpt(text, 0, maxReply)
		}
	} else {
		text = append(text, e.text[:min(len(e.text), maxArgBytes)]...)
	}
	e.end = uint32(len(text))
	p.text, p.heads = text, append(p.heads, e.head)
}
