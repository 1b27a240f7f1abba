package command

import (
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/resp"
)

func describePosition(m *fieldMap, s *stream.Stream, g *stream.Group) {
	intOrNull := func(name string, n int64, known bool) {
		if w := m.name(name); known {
			w.Int64(n)
		} else {
			w.Null()
		}
	}
	replyStreamID(m.name("last-delivered-id"), g.LastID)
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
		m := beginFields(c)
		m.name("name").Bulk(g.Name)
		m.name("consumers").Int(g.ConsumerCount())
		m.name("pending").Int(g.PendingCount())
		describePosition(&m, s, g)
		m.end()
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
		m := beginFields(c)
		m.name("name").Bulk(consumer.Name)
		m.name("pending").Int(consumer.PendingCount())
		m.name("idle").Int64(max(c.Now-consumer.SeenTime, 0))
		if consumer.ActiveTime == -1 {
			m.name("inactive").Int64(-1)
		} else {
			m.name("inactive").Int64(c.Now - consumer.ActiveTime)
		}
		m.end()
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
	m := beginFields(c)
	if describeStream(c, &m, s); full {
		describeContents(c, &m, s, countOrAll(limit))
		return m.end()
	}
	m.name("groups").Int(s.GroupCount())
	first, found := s.Get(s.FirstID())
	replyEntryOrNull(m.name("first-entry"), first, found)
	last, found := s.Last()
	replyEntryOrNull(m.name("last-entry"), last, found)
	return m.end()
}

func replyEntryOrNull(w *resp.Writer, e stream.Entry, found bool) {
	if found {
		replyStreamEntry(w, e, 0)
	} else {
		w.Null()
	}
}

func describeStream(c *call, m *fieldMap, s *stream.Stream) {
	m.name("length").Int(s.Len())
	m.name("radix-tree-keys").Int(s.BlockCount())
	m.name("radix-tree-nodes").Int(s.RadixNodes())
	replyStreamID(m.name("last-generated-id"), s.LastID)
	replyStreamID(m.name("max-deleted-entry-id"), s.MaxDeletedID)
	m.name("entries-added").Int64(s.EntriesAdded)
	replyStreamID(m.name("recorded-first-entry-id"), s.FirstID())
	settings, producers, messages := idempotencyOf(c, s), 0, 0
	for p := range s.Producers(c.Now) {
		producers, messages = producers+1, messages+p.Len(c.Now)
	}
	m.name("idmp-duration").Int64(settings.Duration)
	m.name("idmp-maxsize").Int64(settings.MaxSize)
	m.name("pids-tracked").Int(producers)
	m.name("iids-tracked").Int(messages)
	m.name("iids-added").Int64(settings.Added)
	m.name("iids-duplicates").Int64(settings.Duplicates)
}

// describeContents writes the entries and groups, with at most limit in any list of entries.
func describeContents(c *call, m *fieldMap, s *stream.Stream, limit int) {
	replyStreamEntries(m.name("entries"), s, stream.ID{}, stream.MaxID(), limit, false)
	m.name("groups").Array(s.GroupCount())
	for g := range s.Groups() {
		group := beginFields(c)
		group.name("name").Bulk(g.Name)
		describePosition(&group, s, g)
		group.name("pel-count").Int(g.PendingCount())
		group.name("nacked-count").Int(g.ReleasedCount())
		replyFirstPending(group.name("pending"), g, nil, min(limit, g.PendingCount()))
		group.name("consumers").Array(g.ConsumerCount())
		for consumer := range g.Consumers() {
			member := beginFields(c)
			member.name("name").Bulk(consumer.Name)
			member.name("seen-time").Int64(consumer.SeenTime)
			member.name("active-time").Int64(consumer.ActiveTime)
			member.name("pel-count").Int(consumer.PendingCount())
			replyFirstPending(member.name("pending"), g, consumer, min(limit, consumer.PendingCount()))
			member.end()
		}
		group.end()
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
