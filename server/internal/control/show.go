package control

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// The bounds of a listing, which is for people.
const (
	shownKeys     = 200
	shownElements = 20
	shownBytes    = 120
)

// Show lists the keys that match a pattern, with their values, in order of name. For a whole group, it takes each primary in turn.
func (s Scope) Show(pattern string) (text []byte, err error) {
	err = s.Each(func(p *Panel) error {
		if s.Node != nil {
			text = p.appendKeys(text, "", pattern)
		} else if !p.engine.IsReplica {
			text = p.appendKeys(text, fmt.Sprintf("node %d, ", s.Group.portOf(p.engine)), pattern)
		}
		return nil
	})
	if text == nil {
		text = []byte("no keys\n")
	}
	return text, err
}

func (p *Panel) appendKeys(text []byte, heading, pattern string) []byte {
	e, filter := p.engine, glob.NewFilter([]byte(pattern))
	now := e.Clock.Time().UnixMilli()
	for i, db := range e.Data.All() {
		var keys [][]byte
		for key, record := range db.Keys() {
			if filter.Match(key) && !record.Expired(e.Clock.Cutoff()) {
				keys = append(keys, key)
			}
		}
		if slices.SortFunc(keys, bytes.Compare); len(keys) > 0 {
			text = fmt.Appendf(text, "%sdb %d\n", heading, i)
		}
		for _, key := range keys[:min(len(keys), shownKeys)] {
			var entry keyspace.Entry
			db.Find(&entry, key)
			text = appendItem(AppendWord(append(text, "  "...), key), entry.Item(), now)
			e.Data.Release()
		}
		if len(keys) > shownKeys {
			text = fmt.Appendf(text, "  ... and %d more keys\n", len(keys)-shownKeys)
		}
	}
	return text
}

func appendItem(text []byte, item keyspace.Item, now int64) []byte {
	text = fmt.Appendf(text, " (%s", item.Type())
	if item.Deadline != 0 {
		const century = 100 * 365 * 24 * time.Hour
		text = fmt.Appendf(text, ", expires in %v", time.Duration(min(item.Deadline-now, century.Milliseconds()))*time.Millisecond)
	}
	if text = append(text, ')'); item.Value == nil {
		return append(AppendWord(append(text, ' '), item.Bytes), '\n')
	}
	shown := 0
	for parts := range item.Value.Elements {
		if shown++; shown > shownElements {
			text = fmt.Appendf(text, "\n    ... and %d more", item.Value.Len()-shownElements)
			break
		}
		text = append(text, "\n   "...)
		for _, part := range parts[:min(len(parts), shownElements)] {
			text = AppendWord(append(text, ' '), part)
		}
	}
	return append(text, '\n')
}

// AppendWord appends a value for people to read: bare if it is plain, and otherwise quoted as redis-cli takes it.
func AppendWord(text, word []byte) []byte {
	head := word[:min(len(word), shownBytes)]
	if len(head) > 0 && !bytes.ContainsFunc(head, func(r rune) bool { return r <= ' ' || r > '~' || r == '"' || r == '\'' }) {
		text = append(text, head...)
	} else {
		text = resp.AppendQuoted(text, head)
	}
	if len(word) > shownBytes {
		text = fmt.Appendf(text, "... (%d bytes)", len(word))
	}
	return text
}
