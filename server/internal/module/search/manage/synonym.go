package manage

import (
	"cmp"
	"slices"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/catalog"
	"github.com/understudy-db/understudy/server/internal/module/search/schema"
	"github.com/understudy-db/understudy/server/internal/module/search/text"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
)

// FT.SYNUPDATE index group [SKIPINITIALSCAN] term [term ...]
func synUpdate(c *call) error {
	ix, err := catalog.FindDefinition(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	args := words.Cursor(c.Args.Rest())
	group, _ := args.Text()
	skipScan := args.Flag("SKIPINITIALSCAN")
	s := ix.Schema
	if len(s.Synonyms)+len(args) > schema.MaxSynonymTerms {
		return engine.Error("Maximum synonym terms limit reached")
	} else if err := c.Reserve(len(args) * (len(s.Name) + len(group))); err != nil { // a snapshot spells both for each term
		return err
	}
	for i, arg := range args {
		term := string(words.CString(arg))
		if groups := s.Synonyms[text.Lower(term)]; len(groups) >= schema.MaxSynonymGroups && !slices.Contains(groups, group) {
			if all := c.Args.All(); i > 0 { // as in Redis, the terms before it stay
				reindex(c, ix, skipScan)
				c.Propagate("FT.SYNUPDATE").All(all[1 : len(all)-len(args)+i])
				c.Dirty(1)
			}
			return engine.Error("Maximum group IDs per term limit reached")
		}
		s.AddSynonym(group, term)
	}
	reindex(c, ix, skipScan)
	return redefined(c, "FT.SYNUPDATE")
}

// FT.SYNDUMP index
func synDump(c *call) error {
	if c.Args.Len() > 1 {
		return c.ArityError()
	}
	ix, err := catalog.FindDefinition(c, c.Args.Bytes())
	if err != nil {
		return err
	}
	synonyms := ix.Schema.Synonyms
	c.Reply.Map(len(synonyms))
	for _, term := range tableOrder(ix.Schema.SynonymTerms) {
		c.Reply.Text(term)
		c.Reply.Texts(synonyms[term]...)
	}
	return nil
}

// tableOrder returns terms in the order of a chained hash table that took them one by one, as Redis's does; clients' tests
// rely on it. The table starts with four buckets and doubles when full. The newest comes first in a bucket, and doubling reverses that.
func tableOrder(terms []string) []string {
	type entry struct {
		term string
		hash uint64
	}
	var reversed []entry // the last is the first of its bucket
	size := 4
	for _, term := range terms {
		if len(reversed) == size {
			slices.Reverse(reversed)
			size *= 2
		}
		reversed = append(reversed, entry{term, text.SipHash([]byte(term))})
	}
	slices.Reverse(reversed)
	slices.SortStableFunc(reversed, func(a, b entry) int { return cmp.Compare(a.hash%uint64(size), b.hash%uint64(size)) })
	ordered := make([]string, len(reversed))
	for i, e := range reversed {
		ordered[i] = e.term
	}
	return ordered
}

// FT.SYNADD index term [term ...]
func synAdd(*call) error { return engine.Error("No longer supported, use FT.SYNUPDATE") }
