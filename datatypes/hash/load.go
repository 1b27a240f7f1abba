package hash

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/packed"
)

// Presize prepares an empty table for exactly n fields, and does nothing to any other hash.
func (h *Hash) Presize(n int) {
	if h.table != nil {
		h.table.Presize(n)
	}
}

// Load is Set for the fields of a saved hash, all of which seen has been shown.
func (h *Hash) Load(env *datatypes.Env, seen *packed.Filter, field, value []byte) bool {
	if h.table != nil {
		p, _ := h.table.Find(field)
		added := !p.Found()
		copy(h.table.Resize(&p, field, len(value), 0), value)
		return added
	}
	if !seen.IsNew(field) || h.Len() >= env.HashMaxListpackEntries || max(len(field), len(value)) > env.HashMaxListpackValue {
		return h.Set(env, field, value)
	}
	h.small.Push(field)
	h.small.Push(value)
	return true
}

// A DeadlineBatch holds the deadlines of a hash that is being loaded, which cost less to set all at once.
type DeadlineBatch struct {
	fields    packed.Seq
	deadlines []int64
	leading   bool // whether these fields were the first to be added
}

// Reset empties the batch.
func (b *DeadlineBatch) Reset() { b.fields, b.deadlines = b.fields[:0], b.deadlines[:0] }

// Add holds the deadline of the field last added to h.
func (b *DeadlineBatch) Add(h *Hash, field []byte, at int64) {
	b.leading = len(b.deadlines) == h.Len()-1
	b.fields.Push(field)
	b.deadlines = append(b.deadlines, at)
}

// Apply gives the fields of the whole hash their deadlines. Equal ones keep their order.
func (b *DeadlineBatch) Apply(h *Hash) {
	const keptBytes = 16 << 10
	h.loadDeadlines(b.fields, b.deadlines, b.leading)
	if cap(b.fields) > keptBytes {
		b.fields, b.deadlines = nil, nil
	}
}
