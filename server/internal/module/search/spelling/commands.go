// Package spelling is FT.SPELLCHECK, and the FT.DICT commands that keep its lists of words to offer or to accept.
package spelling

import (
	"github.com/understudy-db/understudy/datatypes/suggestion"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/search/words"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Commands are the package's rows.
var Commands = []engine.Command{
	{Name: "FT.DICTADD", Arity: -3, Flags: spec.Write | spec.DenyOOM, Since: 1_04_00, Run: dictAdd,
		Syntax: "dictionary term...", Summary: "Adds words to a spelling dictionary."},
	{Name: "FT.DICTDEL", Arity: -3, Flags: spec.Write, Since: 1_04_00, Run: dictDel,
		Syntax: "dictionary term...", Summary: "Removes words from a spelling dictionary."},
	{Name: "FT.DICTDUMP", Arity: -2, Flags: spec.ReadOnly, Since: 1_04_00, Run: dictDump,
		Syntax: "dictionary", Summary: "Lists a spelling dictionary's words."},
	{Name: "FT.SPELLCHECK", Arity: -3, Flags: spec.ReadOnly, Since: 1_04_00, Run: spellcheck,
		Syntax: "index query [option...]", Summary: "Suggests spellings for the words of a query that an index lacks."},
}

// FT.DICTADD dictionary term...
func dictAdd(c *engine.Call) error {
	s, name := shelves.Of(c.Engine), words.CString(c.Args.Bytes())
	if s.byName[string(name)] == nil {
		s.put(c.Engine, string(name), &dictionary{trie: new(suggestion.Trie)})
	}
	t := s.byName[string(name)].edit()
	before := t.Len()
	for _, word := range c.Args.Rest() {
		t.Add(word, 1, false, nil)
	}
	c.Dirty(1)
	return c.Reply.Int(t.Len() - before)
}

// FT.DICTDEL dictionary term...
func dictDel(c *engine.Call) error {
	s, name := shelves.Of(c.Engine), words.CString(c.Args.Bytes())
	c.Dirty(1)
	d := s.byName[string(name)]
	if d == nil {
		return c.Reply.Int(0)
	}
	t := d.edit()
	before := t.Len()
	for _, word := range c.Args.Rest() {
		t.Remove(word)
	}
	if t.Len() == 0 {
		delete(s.byName, string(name))
	}
	return c.Reply.Int(before - t.Len())
}

// FT.DICTDUMP dictionary
func dictDump(c *engine.Call) error {
	d := shelves.Of(c.Engine).byName[string(words.CString(c.Args.Bytes()))]
	if c.Args.More() {
		return c.ArityError()
	} else if d == nil {
		return c.Reply.Set(0)
	}
	all := d.sorted()
	_ = c.Reply.Set(len(all))
	for _, word := range all {
		_ = c.Reply.Bulk(word)
	}
	return nil
}
