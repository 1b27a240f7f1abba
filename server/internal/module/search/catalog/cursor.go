package catalog

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// A Cursor is an aggregation that a client may go on reading. It goes with its index. One that has been idle too long is
// closed when cursors are next looked at.
type Cursor struct {
	ID       int64
	Index    *Index
	Rows     CursorRows
	Deadline int64 // on the data clock
	Size     int   // the bytes that it holds
}

// CursorRows replies with a cursor's next rows.
type CursorRows interface {
	Read(c *engine.Call, cursor *Cursor, count int) error
}

// OpenCursor gives an index a cursor.
func (k *Catalog) OpenCursor(c *engine.Call, ix *Index, rows CursorRows) *Cursor {
	cursor := &Cursor{Index: ix, Rows: rows, Deadline: math.MaxInt64}
	for cursor.ID == 0 || k.cursor(cursor.ID) != nil {
		cursor.ID = int64(c.Env.Rand.Int32())
	}
	ix.Cursors = append(ix.Cursors, cursor)
	return cursor
}

// Close forgets a cursor.
func (cursor *Cursor) Close() {
	ix := cursor.Index
	ix.Cursors = slices.DeleteFunc(ix.Cursors, func(other *Cursor) bool { return other == cursor })
}

func (k *Catalog) cursor(id int64) *Cursor {
	for _, ix := range k.indexes {
		for _, cursor := range ix.Cursors {
			if cursor.ID == id {
				return cursor
			}
		}
	}
	return nil
}

// FindCursor returns a cursor of any index that the client may use, or nil.
func FindCursor(c *engine.Call, id int64) (*Cursor, error) {
	k := Of(c.Engine)
	k.ExpireCursors(c)
	cursor := k.cursor(id)
	if cursor == nil {
		return nil, nil
	}
	return cursor, cursor.Index.permits(c)
}

// ExpireCursors closes the cursors that have been idle too long.
func (k *Catalog) ExpireCursors(c *engine.Call) {
	cutoff := c.Cutoff()
	for _, ix := range k.indexes {
		ix.Cursors = slices.DeleteFunc(ix.Cursors, func(cursor *Cursor) bool { return cursor.Deadline < cutoff })
	}
}

// CursorMemory is the bytes that all cursors hold.
func (k *Catalog) CursorMemory() (bytes int) {
	for _, ix := range k.indexes {
		for _, cursor := range ix.Cursors {
			bytes += cursor.Size
		}
	}
	return bytes
}
