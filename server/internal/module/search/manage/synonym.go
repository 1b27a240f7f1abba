package manage

import (
	"maps"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// FT.SYNUPDATE index group [SKIPINITIALSCAN] term [term ...]
func synUpdate(c *call) error {
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	args := words.Cursor(c.Args.Rest())
	group, _ := args.Text()
	skipScan := args.Flag("SKIPINITIALSCAN")
	for _, term := range args {
		ix.Schema.AddSynonym(group, string(words.CString(term)))
	}
	reindex(c, ix, skipScan)
	return redefined(c, "FT.SYNUPDATE")
}

// FT.SYNDUMP index
func synDump(c *call) error {
	if c.Args.Len() > 1 {
		return c.ArityError()
	}
	ix, err := catalog.Find(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	synonyms := ix.Schema.Synonyms
	c.Reply.Map(len(synonyms))
	for _, term := range slices.Sorted(maps.Keys(synonyms)) {
		c.Reply.Text(term)
		c.Reply.Texts(synonyms[term]...)
	}
	return nil
}

// FT.SYNADD index term [term ...]
func synAdd(*call) error { return engine.Error("No longer supported, use FT.SYNUPDATE") }
