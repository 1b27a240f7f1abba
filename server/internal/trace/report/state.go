package report

import (
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// The bounds of the data in a page. The keys and bytes are shared among the nodes.
const (
	dataKeys     = 5000
	dataBytes    = 16 << 20
	keyElements  = 200
	keyBytes     = 256 << 10
	elementWords = 200
	wordBytes    = 32 << 10
)

// nodes writes the present state of each server. Settings and users are no part of it.
func (w *writer) nodes(s control.Scope, log *Log) {
	named := map[int][]place{}
	for i := range slices.Backward(log.Events) {
		e := &log.Events[i]
		for _, key := range e.Keys() {
			named[e.Node] = append(named[e.Node], place{e.DB, key})
		}
	}
	share := len(s.Members())
	w.field("nodes").begin('[')
	s.Inspect(func(p *control.Panel, inScript bool) {
		e, node := p.Engine(), p.Log.Node()
		w.begin('{')
		w.count("port", log.Port(node))
		w.flag("replica", e.IsReplica)
		w.flag("busy", inScript)
		w.waiters(e)
		w.field("keys").begin('[')
		omitted := 0
		if !inScript {
			omitted = w.keys(e, named[node], dataKeys/share, dataBytes/share)
		}
		w.end(']')
		w.count("omitted", omitted)
		w.end('}')
	})
	w.end(']')
}

// waiters lists the clients that are blocked on keys, since their commands may be older than the record.
func (w *writer) waiters(e *engine.Engine) {
	w.field("waiters").begin('[')
	for _, cl := range e.Clients() {
		var keys []string
		for key := range cl.BlockedKeys {
			keys = append(keys, clip(nocopy.Bytes(key.Name)))
		}
		if keys == nil {
			continue
		}
		w.begin('{')
		w.field("client").number(cl.ID)
		w.field("name").text(cl.Name)
		w.field("db").number(int64(cl.DB))
		w.field("command").text(cl.LastCommand.FullName)
		w.field("keys").texts(keys[:min(len(keys), elementWords)])
		w.end('}')
	}
	w.end(']')
}

type place struct {
	db  int
	key string
}

// keys writes the first keys, and then others while there is room. It counts those that are left out.
func (w *writer) keys(e *engine.Engine, first []place, count, bytes int) (omitted int) {
	end, seen := len(w.out)+bytes, map[place]bool{}
	hasRoom := func() bool { return count > 0 && len(w.out) < end }
	add := func(at place) {
		if seen[at] || at.db >= e.Data.Count() {
			return
		}
		seen[at] = true
		var entry keyspace.Entry
		if e.Data.DB(at.db).Find(&entry, []byte(at.key)); entry.Found() {
			if omitted--; !entry.Expired(e.Clock.Cutoff()) {
				w.key(at, entry.Item(), e.Clock.Time().UnixMilli())
				count--
			}
		}
		e.Data.Release()
	}
	for i := 0; i < len(first) && hasRoom(); i++ {
		add(first[i])
	}
	for i, db := range e.Data.All() {
		omitted += db.Len()
		var rest []place
		for key := range db.Keys() {
			if len(rest) >= count {
				break
			} else if at := (place{i, string(key)}); !seen[at] {
				rest = append(rest, at)
			}
		}
		for ; len(rest) > 0 && hasRoom(); rest = rest[1:] {
			add(rest[0])
		}
	}
	return omitted
}

func (w *writer) key(at place, item keyspace.Item, now int64) {
	w.begin('{')
	w.field("db").number(int64(at.db))
	w.field("key").text(clip(nocopy.Bytes(at.key)))
	w.field("type").text(item.Type().Name)
	if item.Deadline != 0 {
		w.field("ttl").number(item.Deadline - now)
	}
	switch v := item.Value.(type) {
	case nil:
		w.elements(len(item.Bytes), func(yield func([][]byte) bool) { yield([][]byte{item.Bytes}) })
	case *stream.Stream:
		w.elements(v.Len(), func(yield func([][]byte) bool) { latestEntries(v, yield) })
		w.groups(v)
	default:
		w.elements(v.Len(), v.Elements)
	}
	w.end('}')
}

func (w *writer) elements(length int, all func(yield func([][]byte) bool)) {
	w.field("length").number(int64(length))
	w.field("elements").begin('[')
	left, end := keyElements, len(w.out)+keyBytes
	for words := range all {
		w.begin('[')
		for i := 0; i < min(len(words), elementWords) && (i < 2 || len(w.out) < end); i++ {
			w.text(clip(words[i]))
		}
		w.end(']')
		if left--; left == 0 || len(w.out) > end {
			break
		}
	}
	w.end(']')
}

func clip(word []byte) string {
	if len(word) > wordBytes {
		return fmt.Sprintf("%s... (%d more bytes)", word[:wordBytes], len(word)-wordBytes)
	}
	return string(word)
}

// latestEntries is Elements, newest first.
func latestEntries(s *stream.Stream, yield func([][]byte) bool) {
	for entry := range s.ReverseRange(stream.ID{}, stream.MaxID()) {
		words := [][]byte{entry.ID.Append(nil)}
		for field, value := range entry.Fields() {
			words = append(words, field, value)
		}
		if !yield(words) {
			return
		}
	}
}

func (w *writer) groups(s *stream.Stream) {
	w.field("groups").begin('[')
	left := keyElements
	for g := range s.Groups() {
		if left--; left < 0 {
			break
		}
		w.begin('{')
		w.field("name").text(clip(g.Name))
		w.field("lastDelivered").text(string(g.LastID.Append(nil)))
		w.field("consumers").number(int64(g.ConsumerCount()))
		w.field("pending").number(int64(g.PendingCount()))
		w.end('}')
	}
	w.end(']')
}
