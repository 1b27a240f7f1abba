package handler

import (
	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// ScanCursor takes a cursor.
func ScanCursor(c *call) uint64 {
	cursor, ok := ParseUnsigned(CString(c.Args.Bytes()))
	if !ok {
		c.Args.Fail(engine.Error("ERR invalid cursor"))
	}
	return cursor
}

// ScanOptions are those of SCAN, SSCAN, HSCAN and ZSCAN.
type ScanOptions struct {
	Filter   glob.Filter
	Count    int
	Kind     []byte // nil for any
	NoValues bool
}

// TakeScanOptions reads the options of a scan of a collection of the given type, or of keys for nil.
func TakeScanOptions(c *call, of *datatypes.Type) (ScanOptions, error) {
	o := ScanOptions{Count: 10}
	for c.Args.More() {
		switch {
		case c.Args.Option("COUNT", 1):
			if o.Count = c.Args.Int(); o.Count < 1 {
				c.Args.Fail(engine.ErrSyntax)
			}
		case c.Args.Option("MATCH", 1):
			o.Filter = glob.NewFilter(c.Args.Bytes())
		case of == nil && c.Args.Option("TYPE", 1):
			o.Kind = c.Args.Bytes()
		case !c.Lacks(release.ScanWithoutValues) && c.Args.Flag("NOVALUES"):
			if o.NoValues = true; of != hash.Type {
				return o, engine.Error("ERR NOVALUES option can only be used in HSCAN")
			}
		default:
			return o, engine.ErrSyntax
		}
	}
	return o, c.Args.Err()
}

// ReplyScan replies to any scan. page writes the elements, and returns the next cursor and their number.
func ReplyScan(c *call, page func() (next uint64, elements int)) error {
	c.Reply.Array(2)
	mark := c.Reply.Mark()
	next, elements := page()
	c.Reply.Enclose(mark, (*resp.Writer).Array, elements)
	return c.Reply.Enclose(mark, func(w *resp.Writer, _ int) error { return w.BulkInt(int64(next)) }, 0)
}

// ScanCollection serves SSCAN and its kin. page writes the elements of an existing collection, as for ReplyScan.
func ScanCollection[T datatypes.Value](c *call, of engine.Type[T], page func(v T, cursor uint64, o *ScanOptions) (uint64, int)) error {
	key, cursor := c.Args.Key(), ScanCursor(c)
	if err := c.Args.Err(); err != nil {
		return err
	}
	var e entry
	if err := c.FindType(&e, key, of.Type, engine.ToRead); err != nil {
		return err
	}
	if !e.Found() {
		return ReplyScan(c, func() (uint64, int) { return 0, 0 })
	}
	o, err := TakeScanOptions(c, of.Type)
	if err != nil {
		return err
	}
	return ReplyScan(c, func() (uint64, int) { return page(e.Value().(T), cursor, &o) })
}
