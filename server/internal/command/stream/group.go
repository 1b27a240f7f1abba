package stream

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/release"
)

func errNoKeyOrGroup(key, group []byte) error {
	return engine.Errorf("NOGROUP No such key '%s' or consumer group '%s'", handler.CString(key), handler.CString(group))
}

func errNoGroup(key, group []byte) error {
	return engine.Errorf("NOGROUP No such consumer group '%s' for key name '%s'", handler.CString(group), handler.CString(key))
}

// editGroup finds a group to be changed. If it or its key is missing, the stream is nil.
func editGroup(c *call, key, name []byte, mode engine.Mode) (*stream.Stream, stream.GroupEditor, error) {
	s, err := editStream(c, key, mode)
	if s != nil {
		if g := s.Group(name); g != nil {
			return s, s.Edit(g), nil
		}
	}
	return nil, stream.GroupEditor{}, err
}

// editExistingGroup is editGroup, but what is missing is an error.
func editExistingGroup(c *call, key, name []byte, mode engine.Mode) (*stream.Stream, stream.GroupEditor, error) {
	s, g, err := editGroup(c, key, name, mode)
	if s == nil && err == nil {
		err = errNoKeyOrGroup(key, name)
	}
	return s, g, err
}

// A groupMember is a consumer during one command. What it is given depends on the
// time, so its effects are an XCLAIM that spells out each delivery.
type groupMember struct {
	call      *call
	key       []byte
	stream    *stream.Stream
	group     stream.GroupEditor
	name      []byte
	consumer  *stream.Consumer // nil until join
	created   bool
	delivered bool
}

// joinGroup finds or creates a consumer. The caller ends with finish.
func joinGroup(c *call, key []byte, s *stream.Stream, g stream.GroupEditor, name []byte) groupMember {
	m := groupMember{call: c, key: key, stream: s, group: g, name: name}
	if !c.Lacks(release.IdleConsumers) {
		m.join()
	}
	return m
}

// join makes sure of the consumer, for a call that has found something for it.
func (m *groupMember) join() {
	if m.consumer != nil {
		return
	}
	m.consumer, m.created = m.group.Join(m.name, m.call.Calendar())
	if m.consumer.SeenTime = m.call.Calendar(); m.created {
		if m.call.Dirty(1); !m.call.Lacks(release.NewConsumerEvents) {
			m.call.Notify(m.key, streamEvent("xgroup-createconsumer"))
		}
	}
}

// deliver makes an entry pending for the consumer. lastID is where replicas are to have the group.
func (m *groupMember) deliver(id stream.ID, time, count int64, lastID stream.ID) {
	m.group.Deliver(id, m.consumer, time, count)
	m.consumer.ActiveTime, m.delivered = m.call.Calendar(), true
	m.stateClaim(id, time, count, lastID)
}

func (m *groupMember) stateClaim(id stream.ID, time, count int64, lastID stream.ID) {
	if m.call.Propagating() {
		f := withStreamID(m.call.Propagate("XCLAIM").Bytes(m.key).Bytes(m.group.Name).Bytes(m.name).Int(0), id)
		withStreamID(f.Text("TIME").Int(time).Text("RETRYCOUNT").Int(count).Text("FORCE").Text("JUSTID").Text("LASTID"), lastID)
	}
}

func (m *groupMember) statePosition() {
	if !m.call.Propagating() {
		return
	}
	g, s := m.group, m.stream
	stateAdded := func(n int64) {
		withStreamID(m.call.Propagate("XSETID").Bytes(m.key), s.LastID).Text("ENTRIESADDED").Int(n)
	}
	// XSETID can leave a group with more entries read than were added, and XGROUP SETID would cap them.
	capped := s.EntriesAdded >= 0 && g.EntriesRead > s.EntriesAdded
	if capped {
		stateAdded(g.EntriesRead)
	}
	withStreamID(m.call.Propagate("XGROUP").Text("SETID").Bytes(m.key).Bytes(g.Name), g.LastID).Text("ENTRIESREAD").Int(g.EntriesRead)
	if capped {
		stateAdded(s.EntriesAdded)
	}
}

func (m *groupMember) finish() {
	if m.created && !m.delivered {
		m.call.Propagate("XGROUP").Text("CREATECONSUMER").Bytes(m.key).Bytes(m.group.Name).Bytes(m.name)
	}
	// As in Redis, those who wait to claim look again only after their whole idle time, whatever age IDLE gave the entry.
	if m.delivered && m.group.KeepsAges() {
		m.call.Ripen(m.key)
	}
}

func oneMoreDelivery(p stream.Pending) int64 {
	return min(p.DeliveryCount, math.MaxInt64-1) + 1
}

// isIdle reports whether an entry may be claimed by one who asks for minIdle milliseconds of idleness.
func isIdle(p stream.Pending, now, minIdle int64) bool {
	return minIdle <= 0 || p.Released() || now-p.DeliveryTime >= minIdle
}

// firstPending returns the first pending entry from an ID on: of a consumer, or of any if that is nil.
func firstPending(g *stream.Group, from stream.ID, of *stream.Consumer) (stream.Pending, bool) {
	for p := range g.PendingFrom(from, of) {
		return p, true
	}
	return stream.Pending{}, false
}

const errGroupNeedsKey engine.Error = "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want to use the MKSTREAM option to create an empty stream automatically."

// groupOptions are what XGROUP CREATE and SETID have after the ID.
type groupOptions struct {
	entriesRead int64
	makeStream  bool
	tooMany     bool // Redis says so only once it has found the key
}

// entriesReadOf caps the count at the entries ever added, which XSETID can have made wrap round.
func (o groupOptions) entriesReadOf(s *stream.Stream) int64 {
	if s.EntriesAdded < 0 {
		return o.entriesRead
	}
	return min(o.entriesRead, s.EntriesAdded)
}

func takeGroupOptions(c *call, creating bool) (groupOptions, error) {
	a := &c.Args
	o := groupOptions{entriesRead: stream.UnknownEntriesRead, tooMany: a.Len() > 3}
	for a.More() {
		switch {
		case creating && a.Flag("MKSTREAM"):
			o.makeStream = true
		case a.Option("ENTRIESREAD", 1):
			if o.entriesRead = a.Int64(); o.entriesRead < stream.UnknownEntriesRead {
				return o, engine.Error("ERR value for ENTRIESREAD must be positive or -1")
			}
		default:
			return o, c.SubcommandError()
		}
	}
	return o, a.Err()
}

// managedGroup finds the group that an XGROUP subcommand works on.
func managedGroup(c *call, key, name []byte) (s *stream.Stream, g stream.GroupEditor, err error) {
	switch s, err = streams.Edit(c, key); {
	case err != nil:
		return nil, g, err
	case s == nil:
		return nil, g, errGroupNeedsKey
	case s.Group(name) == nil:
		return nil, g, errNoGroup(key, name)
	}
	return s, s.Edit(s.Group(name)), nil
}

// groupChanged stands in for Changed: a change to groups alone disturbs no watcher or cache.
func groupChanged(c *call, key []byte, event string) {
	c.Dirty(1)
	c.Notify(key, streamEvent(event))
}

// XGROUP CREATE key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]
func xgroupCreate(c *call) error {
	key, name, position := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes()
	o, err := takeGroupOptions(c, true)
	if err != nil {
		return err
	}
	s, err := streams.Edit(c, key)
	switch {
	case err != nil:
		return err
	case s == nil && !o.makeStream:
		return errGroupNeedsKey
	case o.tooMany:
		return c.SubcommandError()
	}
	var id stream.ID
	if string(position) != "$" {
		if id = streamIDOf(&c.Args, position, 0); c.Args.Err() != nil {
			return c.Args.Err()
		}
	} else if s != nil {
		id = s.LastID
	}
	if s == nil {
		if s, err = streams.Create(c, key); err != nil {
			return err
		}
		settleIdempotency(c, s)
		c.Changed(key, engine.Event{}.Times(0))
	}
	if _, ok := s.CreateGroup(name, id, o.entriesReadOf(s)); !ok {
		return engine.Error("BUSYGROUP Consumer Group name already exists")
	}
	groupChanged(c, key, "xgroup-create")
	return c.Reply.OK()
}

// XGROUP SETID key group <id | $> [ENTRIESREAD entries-read]
func xgroupSetid(c *call) error {
	key, name, position := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes()
	o, err := takeGroupOptions(c, false)
	if err != nil {
		return err
	}
	s, g, err := managedGroup(c, key, name)
	if err != nil {
		return err
	} else if o.tooMany {
		return c.SubcommandError()
	}
	id := s.LastID
	if string(position) != "$" {
		if id = streamBoundOf(&c.Args, position, 0); c.Args.Err() != nil {
			return c.Args.Err()
		}
	}
	g.LastID, g.EntriesRead = id, o.entriesReadOf(s)
	groupChanged(c, key, "xgroup-setid")
	return c.Reply.OK()
}

// XGROUP DESTROY key group
func xgroupDestroy(c *call) error {
	key := c.Args.Key()
	s, err := streams.Edit(c, key)
	if err != nil {
		return err
	} else if s == nil {
		return errGroupNeedsKey
	}
	destroyed := s.DestroyGroup(c.Args.Bytes())
	if destroyed {
		groupChanged(c, key, "xgroup-destroy")
		c.Wake(key)
	}
	return c.Reply.Flag(destroyed)
}

// XGROUP CREATECONSUMER key group consumer
func xgroupCreateconsumer(c *call) error {
	key := c.Args.Key()
	_, g, err := managedGroup(c, key, c.Args.Bytes())
	if err != nil {
		return err
	}
	_, created := g.Join(c.Args.Bytes(), c.Calendar())
	if created {
		groupChanged(c, key, "xgroup-createconsumer")
	}
	return c.Reply.Flag(created)
}

// XGROUP DELCONSUMER key group consumer
func xgroupDelconsumer(c *call) error {
	key := c.Args.Key()
	_, g, err := managedGroup(c, key, c.Args.Bytes())
	if err != nil {
		return err
	}
	consumer := g.Consumer(c.Args.Bytes())
	if consumer == nil {
		return c.Reply.Int(0)
	}
	g.DeleteConsumer(consumer)
	groupChanged(c, key, "xgroup-delconsumer")
	return c.Reply.Int(consumer.PendingCount())
}
