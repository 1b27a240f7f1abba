package stream

import (
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/resp"
)

func describePosition(m *handler.FieldMap, s *stream.Stream, g *stream.Group) {
	intOrNull := func(name string, n int64, known bool) {
		if w := m.Name(name); known {
			w.Int64(n)
		} else {
			w.Null()
		}
	}
	replyStreamID(m.Name("last-delivered-id"), g.LastID)
	intOrNull("entries-read", g.EntriesRead, g.EntriesRead != stream.UnknownEntriesRead)
	lag, known := s.Lag(g)
	intOrNull("lag", lag, known)
}

// XINFO GROUPS key
func xinfoGroups(c *call) error {
	s, err := existingStream(streams.Read(c, c.Args.Key()))
	if err != nil {
		return err
	}
	c.Reply.Array(s.GroupCount())
	for g := range s.Groups() {
		m := handler.BeginFields(c)
		m.Name("name").Bulk(g.Name)
		m.Name("consumers").Int(g.ConsumerCount())
		m.Name("pending").Int(g.PendingCount())
		describePosition(&m, s, g)
		m.End()
	}
	return nil
}

// XINFO CONSUMERS key group
func xinfoConsumers(c *call) error {
	key, name := c.Args.Key(), c.Args.Bytes()
	s, err := existingStream(streams.Read(c, key))
	if err != nil {
		return err
	}
	g := s.Group(name)
	if g == nil {
		return errNoGroup(key, name)
	}
	c.Reply.Array(g.ConsumerCount())
	for consumer := range g.Consumers() {
		m := handler.BeginFields(c)
		m.Name("name").Bulk(consumer.Name)
		m.Name("pending").Int(consumer.PendingCount())
		m.Name("idle").Int64(max(c.Calendar()-consumer.SeenTime, 0))
		if consumer.ActiveTime == -1 {
			m.Name("inactive").Int64(-1)
		} else {
			m.Name("inactive").Int64(c.Calendar() - consumer.ActiveTime)
		}
		m.End()
	}
	return nil
}

// XINFO STREAM key [FULL [COUNT count]]
func xinfoStream(c *call) error {
	const usualLimit = 10
	a := &c.Args
	s, err := existingStream(streams.Read(c, a.Key()))
	if err != nil {
		return err
	}
	full, limit := a.Flag("FULL"), usualLimit
	if full && a.Len() == 2 && a.Flag("COUNT") {
		if limit = a.Int(); limit < 0 {
			limit = usualLimit
		}
	}
	if a.More() {
		return c.SubcommandError()
	} else if err := a.Err(); err != nil {
		return err
	}
	m := handler.BeginFields(c)
	if describeStream(c, &m, s); full {
		describeContents(c, &m, s, countOrAll(limit))
		return m.End()
	}
	m.Name("groups").Int(s.GroupCount())
	first, found := s.Get(s.FirstID())
	replyEntryOrNull(m.Name("first-entry"), first, found)
	last, found := s.Last()
	replyEntryOrNull(m.Name("last-entry"), last, found)
	return m.End()
}

func replyEntryOrNull(w *resp.Writer, e stream.Entry, found bool) {
	if found {
		replyStreamEntry(w, e, 0)
	} else {
		w.Null()
	}
}

func describeStream(c *call, m *handler.FieldMap, s *stream.Stream) {
	m.Name("length").Int(s.Len())
	m.Name("radix-tree-keys").Int(s.BlockCount())
	m.Name("radix-tree-nodes").Int(s.RadixNodes())
	replyStreamID(m.Name("last-generated-id"), s.LastID)
	replyStreamID(m.Name("max-deleted-entry-id"), s.MaxDeletedID)
	m.Name("entries-added").Int64(s.EntriesAdded)
	replyStreamID(m.Name("recorded-first-entry-id"), s.FirstID())
	settings, producers, messages := idempotencyOf(c, s), 0, 0
	for p := range s.Producers(c.Calendar()) {
		producers, messages = producers+1, messages+p.Len(c.Calendar())
	}
	m.Name("idmp-duration").Int64(settings.Duration)
	m.Name("idmp-maxsize").Int64(settings.MaxSize)
	m.Name("pids-tracked").Int(producers)
	m.Name("iids-tracked").Int(messages)
	m.Name("iids-added").Int64(settings.Added)
	m.Name("iids-duplicates").Int64(settings.Duplicates)
}

// describeContents writes the entries and groups, with at most limit in any list of entries.
func describeContents(c *call, m *handler.FieldMap, s *stream.Stream, limit int) {
	replyStreamEntries(m.Name("entries"), s, stream.ID{}, stream.MaxID(), limit, false)
	m.Name("groups").Array(s.GroupCount())
	for g := range s.Groups() {
		group := handler.BeginFields(c)
		group.Name("name").Bulk(g.Name)
		describePosition(&group, s, g)
		group.Name("pel-count").Int(g.PendingCount())
		group.Name("nacked-count").Int(g.ReleasedCount())
		replyFirstPending(group.Name("pending"), g, nil, min(limit, g.PendingCount()))
		group.Name("consumers").Array(g.ConsumerCount())
		for consumer := range g.Consumers() {
			member := handler.BeginFields(c)
			member.Name("name").Bulk(consumer.Name)
			member.Name("seen-time").Int64(consumer.SeenTime)
			member.Name("active-time").Int64(consumer.ActiveTime)
			member.Name("pel-count").Int(consumer.PendingCount())
			replyFirstPending(member.Name("pending"), g, consumer, min(limit, consumer.PendingCount()))
			member.End()
		}
		group.End()
	}
}

// replyFirstPending writes the first n pending entries of a consumer, or of the group if that is nil.
func replyFirstPending(w *resp.Writer, g *stream.Group, of *stream.Consumer, n int) {
	w.Array(n)
	for p := range g.PendingFrom(stream.ID{}, of) {
		if n--; n < 0 {
			break
		}
		if of == nil {
			replyPending(w, p, p.DeliveryTime)
			continue
		}
		w.Array(3)
		replyStreamID(w, p.ID)
		w.Int64(p.DeliveryTime)
		w.Int64(p.DeliveryCount)
	}
}
