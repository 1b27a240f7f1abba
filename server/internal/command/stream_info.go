package command

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// infoFields writes the names and values of an XINFO or ARINFO map.
type infoFields struct{ *resp.Writer }

func (w infoFields) number(name string, n int64) {
	w.Text(name)
	w.Int64(n)
}

func (w infoFields) count(name string, n int) { w.number(name, int64(n)) }

func (w infoFields) numberOrNull(name string, n int64, known bool) {
	if w.Text(name); known {
		w.Int64(n)
	} else {
		w.Null()
	}
}

func (w infoFields) id(name string, id datatypes.StreamID) {
	w.Text(name)
	replyStreamID(w.Writer, id)
}

// named begins a map of n fields, of which it writes the first.
func (w infoFields) named(name []byte, n int) {
	w.Map(n)
	w.Text("name")
	w.Bulk(name)
}

func (w infoFields) position(s *datatypes.Stream, g *datatypes.StreamGroup) {
	w.id("last-delivered-id", g.LastID)
	w.numberOrNull("entries-read", g.EntriesRead, g.EntriesRead != datatypes.UnknownEntriesRead)
	lag, known := s.Lag(g)
	w.numberOrNull("lag", lag, known)
}

func describedStream(c *call, key []byte) (*datatypes.Stream, error) {
	s, err := streams.Read(c, key)
	if err == nil && s == nil {
		err = engine.ErrNoSuchKey
	}
	return s, err
}

// XINFO GROUPS key
func xinfoGroups(c *call) error {
	s, err := describedStream(c, c.Args.Key())
	if err != nil {
		return err
	}
	w := infoFields{c.Reply}
	w.Array(s.GroupCount())
	for g := range s.Groups() {
		w.named(g.Name, 6)
		w.count("consumers", g.ConsumerCount())
		w.count("pending", g.PendingCount())
		w.position(s, g)
	}
	return nil
}

// XINFO CONSUMERS key group
func xinfoConsumers(c *call) error {
	key, name := c.Args.Key(), c.Args.Bytes()
	s, err := describedStream(c, key)
	if err != nil {
		return err
	}
	g, w := s.Group(name), infoFields{c.Reply}
	if g == nil {
		return errNoGroup(key, name)
	}
	w.Array(g.ConsumerCount())
	for consumer := range g.Consumers() {
		w.named(consumer.Name, 4)
		w.count("pending", consumer.PendingCount())
		w.number("idle", max(c.Now-consumer.SeenTime, 0))
		if consumer.ActiveTime == -1 {
			w.number("inactive", -1)
		} else {
			w.number("inactive", c.Now-consumer.ActiveTime)
		}
	}
	return nil
}

// XINFO STREAM key [FULL [COUNT count]]
func xinfoStream(c *call) error {
	const usualLimit, sharedFields = 10, 13
	a, w := &c.Args, infoFields{c.Reply}
	s, err := describedStream(c, a.Key())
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
	if full {
		w.Map(sharedFields + 2)
		w.stream(c, s)
		w.contents(s, countOrAll(limit))
		return nil
	}
	w.Map(sharedFields + 3)
	w.stream(c, s)
	w.count("groups", s.GroupCount())
	first, found := s.Get(s.FirstID())
	w.entry("first-entry", first, found)
	last, found := s.Last()
	w.entry("last-entry", last, found)
	return nil
}

func (w infoFields) entry(name string, e datatypes.StreamEntry, found bool) {
	if w.Text(name); found {
		replyStreamEntry(w.Writer, e, 0)
	} else {
		w.Null()
	}
}

func (w infoFields) stream(c *call, s *datatypes.Stream) {
	w.count("length", s.Len())
	w.count("radix-tree-keys", s.BlockCount())
	w.count("radix-tree-nodes", s.RadixNodes())
	w.id("last-generated-id", s.LastID)
	w.id("max-deleted-entry-id", s.MaxDeletedID)
	w.number("entries-added", s.EntriesAdded)
	w.id("recorded-first-entry-id", s.FirstID())
	settings, producers, messages := idempotencyOf(c, s), 0, 0
	for p := range s.Producers(c.Now) {
		producers, messages = producers+1, messages+p.Len(c.Now)
	}
	w.number("idmp-duration", settings.Duration)
	w.number("idmp-maxsize", settings.MaxSize)
	w.count("pids-tracked", producers)
	w.count("iids-tracked", messages)
	w.number("iids-added", settings.Added)
	w.number("iids-duplicates", settings.Duplicates)
}

// contents writes the entries and groups, with at most limit in any list of entries.
func (w infoFields) contents(s *datatypes.Stream, limit int) {
	w.Text("entries")
	replyStreamEntries(w.Writer, s, datatypes.StreamID{}, datatypes.MaxStreamID(), limit, false)
	w.Text("groups")
	w.Array(s.GroupCount())
	for g := range s.Groups() {
		w.named(g.Name, 8)
		w.position(s, g)
		w.count("pel-count", g.PendingCount())
		w.count("nacked-count", g.ReleasedCount())
		w.pending(g, nil, min(limit, g.PendingCount()))
		w.Text("consumers")
		w.Array(g.ConsumerCount())
		for consumer := range g.Consumers() {
			w.named(consumer.Name, 5)
			w.number("seen-time", consumer.SeenTime)
			w.number("active-time", consumer.ActiveTime)
			w.count("pel-count", consumer.PendingCount())
			w.pending(g, consumer, min(limit, consumer.PendingCount()))
		}
	}
}

// pending writes the first n pending entries of a consumer, or of the group if that is nil.
func (w infoFields) pending(g *datatypes.StreamGroup, of *datatypes.StreamConsumer, n int) {
	w.Text("pending")
	w.Array(n)
	for p := range g.PendingFrom(datatypes.StreamID{}, of) {
		if n--; n < 0 {
			break
		}
		if of == nil {
			replyPending(w.Writer, p, p.DeliveryTime)
			continue
		}
		w.Array(3)
		replyStreamID(w.Writer, p.ID)
		w.Int64(p.DeliveryTime)
		w.Int64(p.DeliveryCount)
	}
}
