package manage

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/document"
	"github.com/understudy-db/understudy/server/internal/module/search/failure"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/settings"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/resp"
)

func checks(c *call) schema.Checks {
	return schema.Checks{Filter: document.CheckFilter, Path: document.CheckPath, VectorSize: settings.VSSMaxResize(c.Config)}
}

// FT.CREATE index [option ...] SCHEMA field ...
func create(c *call) error {
	name, k := c.Args.Bytes(), catalog.Of(c.Engine)
	switch {
	case c.Args.Len() < 3:
		return innerArityError(c)
	case c.Index != 0:
		return engine.Error("Cannot create index on db != 0")
	case k.Named(name) != nil && lenient(c):
		return c.Reply.OK()
	case k.Named(name) != nil:
		return failure.IndexExists.Error("Index already exists")
	}
	s, err := schema.Parse(string(words.CString(name)), c.Args.Rest(), checks(c))
	if err != nil {
		return err
	}
	if err := k.Create(c, s); err != nil {
		return err
	}
	return redefined(c, "FT._CREATEIFNX")
}

// FT.ALTER index [SKIPINITIALSCAN] SCHEMA ADD field ...
func alter(c *call) error {
	ix, err := catalog.FindDefinition(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	args := words.Cursor(c.Args.Rest())
	skipScan := args.Flag("SKIPINITIALSCAN")
	switch {
	case !args.Flag("SCHEMA"):
		return engine.Error("ALTER must be followed by SCHEMA")
	case !args.Flag("ADD"):
		return engine.Error("Unknown action passed to ALTER SCHEMA")
	case lenient(c) && ix.Schema.Field(string(args[0])) != nil:
		return redefined(c, "FT._ALTERIFNX")
	}
	if err := c.Reserve(len(ix.Schema.Name) * min(len(args), schema.MaxFields)); err != nil { // a snapshot may spell it for each field
		return err
	}
	if err := ix.Schema.Alter(args, checks(c)); err != nil {
		return err
	}
	reindex(c, ix, skipScan)
	return redefined(c, "FT._ALTERIFNX")
}

// reindex follows a change to an index's schema.
func reindex(c *call, ix *catalog.Index, skipScan bool) {
	if ix.Redefined(); !skipScan {
		_ = ix.Rescan(c) // without the memory, it is left to be built by the next query, which reports that
	}
}

// FT.DROPINDEX index [DD]
func dropIndex(c *call) error { return remove(c, false, "DD") }

// FT.DROP index [KEEPDOCS]
func drop(c *call) error { return remove(c, true, "KEEPDOCS") }

// remove drops an index. The option reverses what becomes of its documents.
func remove(c *call, documents bool, option string) error {
	if !c.Args.More() {
		return c.ArityError()
	}
	ix, err := catalog.Lookup(c, c.Args.Bytes())
	switch {
	case err != nil && err != catalog.ErrNoPermission && lenient(c):
		return c.Reply.OK()
	case err != nil:
		return err
	case c.Args.Len() > 1:
		return innerArityError(c)
	case c.Args.Flag("_FORCEKEEPDOCS"):
		documents = false
	case c.Args.Flag(option):
		documents = !documents || ix.Schema.Temporary
	case c.Args.More():
		return failure.ArgUnrecognized.Error("Unknown argument")
	default:
		documents = documents || ix.Schema.Temporary
	}
	if err := catalog.Of(c.Engine).Drop(c, ix, documents); err != nil {
		return err
	}
	return c.Reply.OK()
}

// FT._LIST
func list(c *call) error {
	if c.Args.Len() > 1 {
		return c.ArityError()
	}
	indexes := catalog.Of(c.Engine).Indexes()
	c.Reply.Set(len(indexes))
	for _, ix := range indexes {
		status(c, ix.Schema.Name)
	}
	return nil
}

// FT.TAGVALS index field
func tagvals(c *call) error {
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	f := ix.Schema.Field(c.Args.Text())
	switch {
	case c.Args.More():
		return innerArityError(c)
	case f == nil:
		return failure.AttrBad.Error("No such field")
	case f.Type != schema.Tag:
		return failure.AttrBad.Error("Not a tag field")
	}
	start, n := c.Reply.Mark(), 0
	for tag := range ix.Data.Tags(f).Ascend(nil) {
		c.Reply.Bulk(tag)
		n++
	}
	return c.Reply.Enclose(start, (*resp.Writer).Set, n)
}
