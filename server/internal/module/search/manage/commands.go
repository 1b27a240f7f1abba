// Package manage has the commands that define and describe indexes, and the old ones that write documents through an index.
package manage

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

type call = engine.Call

const (
	defines  = spec.Write | spec.DenyOOM
	perilous = spec.ACLWrite | spec.ACLSlow | spec.ACLDangerous

	topology = spec.ReadOnly | spec.NoScript

	topologySummary = "Fails. In Redis it concerns the module's own map of a cluster."

	fieldsSyntax = "field..."
	createSyntax = "index [option...] SCHEMA " + fieldsSyntax
	alterSyntax  = "index [SKIPINITIALSCAN] SCHEMA ADD " + fieldsSyntax
	addSyntax    = "index key score:float [REPLACE] [PARTIAL] [NOCREATE] [LANGUAGE=language] [PAYLOAD=payload] [IF=condition] FIELDS data(field value)..."
)

var documentKey = spec.KeyAt(2, spec.RW|spec.Access|spec.Update)

// Commands are the package's rows. Those with an underscore do nothing where their twins would fail, and are what replicas get.
var Commands = []engine.Command{
	{Name: "FT.CREATE", Arity: -4, Flags: defines, Since: 1_00_00, Run: create, Syntax: createSyntax, Summary: "Makes an index of hashes or JSON documents."},
	{Name: "FT._CREATEIFNX", Arity: -4, Flags: defines, Since: 1_00_00, Run: create, Syntax: createSyntax, Summary: "Makes an index, unless it exists."},
	{Name: "FT.ALTER", Arity: -6, Flags: defines, Since: 1_00_00, Run: alter, Syntax: alterSyntax, Summary: "Adds fields to an index."},
	{Name: "FT._ALTERIFNX", Arity: -6, Flags: defines, Since: 1_00_00, Run: alter, Syntax: alterSyntax, Summary: "Adds fields to an index, unless it has the first."},
	{Name: "FT.DROPINDEX", Arity: -2, Flags: spec.Write, ACL: perilous, Since: 2_00_00, Run: dropIndex,
		Syntax: "index [DD]", Summary: "Removes an index, and perhaps its documents."},
	{Name: "FT._DROPINDEXIFX", Arity: -2, Flags: spec.Write, ACL: perilous, Since: 2_00_00, Run: dropIndex,
		Syntax: "index [DD]", Summary: "Removes an index, if it exists."},
	{Name: "FT.DROP", Arity: -1, Flags: spec.Write, ACL: perilous, Since: 1_00_00, Run: drop,
		Syntax: "index [KEEPDOCS]", Summary: "Removes an index and its documents."},
	{Name: "FT._DROPIFX", Arity: -1, Flags: spec.Write, ACL: spec.ACLWrite, Since: 1_00_00, Run: drop,
		Syntax: "index [KEEPDOCS]", Summary: "Removes an index and its documents, if it exists."},
	{Name: "FT._LIST", Arity: -1, Flags: spec.ReadOnly, ACL: spec.ACLAdmin | spec.ACLSlow, Since: 2_00_00, Run: list, Summary: "Names the indexes."},
	{Name: "FT.INFO", Arity: -2, Flags: spec.ReadOnly, Since: 1_00_00, Run: info, Syntax: "index", Summary: "Describes an index."},
	{Name: "FT.TAGVALS", Arity: -3, Flags: spec.ReadOnly, ACL: spec.ACLRead | spec.ACLSlow | spec.ACLDangerous, Since: 1_00_00, Run: tagvals,
		Syntax: "index field", Summary: "Lists the tags of a field."},

	{Name: "FT.ALIASADD", Arity: -3, Flags: defines, Since: 1_00_00, Run: aliasAdd, Syntax: "alias index", Summary: "Gives an index another name."},
	{Name: "FT._ALIASADDIFNX", Arity: -3, Flags: defines, Since: 1_00_00, Run: aliasAdd, Syntax: "alias index", Summary: "Gives an index another name, unless it has it."},
	{Name: "FT.ALIASUPDATE", Arity: -3, Flags: defines, Since: 1_00_00, Run: aliasUpdate, Syntax: "alias index", Summary: "Points an alias at an index."},
	{Name: "FT.ALIASDEL", Arity: -2, Flags: spec.Write, Since: 1_00_00, Run: aliasDel, Syntax: "alias", Summary: "Removes an alias."},
	{Name: "FT._ALIASDELIFX", Arity: -2, Flags: spec.Write, Since: 1_00_00, Run: aliasDel, Syntax: "alias", Summary: "Removes an alias, if it exists."},

	{Name: "FT.SYNUPDATE", Arity: -4, Flags: defines, Since: 1_02_00, Run: synUpdate,
		Syntax: "index group [SKIPINITIALSCAN] term...", Summary: "Adds terms to a group of synonyms."},
	{Name: "FT.SYNDUMP", Arity: -2, Flags: spec.ReadOnly, Since: 1_02_00, Run: synDump, Syntax: "index", Summary: "Lists the synonyms, each with its groups."},
	{Name: "FT.SYNADD", Arity: -1, Flags: defines, Since: 1_02_00, Run: synAdd, Syntax: "index term...", Summary: "Fails, as in Redis; FT.SYNUPDATE has replaced it."},

	{Name: "FT.ADD", Arity: -1, Flags: defines, ACL: spec.ACLWrite, Keys: documentKey, Since: 1_00_00, Run: add,
		Syntax: addSyntax, Summary: "Writes a hash, as HSET does."},
	{Name: "FT.SAFEADD", Arity: -1, Flags: defines, ACL: spec.ACLWrite, Keys: documentKey, Since: 1_00_00, Run: add,
		Syntax: addSyntax, Summary: "Does as FT.ADD."},
	{Name: "FT.DEL", Arity: -1, Flags: spec.Write, ACL: spec.ACLWrite, Keys: documentKey, Since: 1_00_00, Run: del,
		Syntax: "index key [DD]", Summary: "Removes a key, as DEL does."},
	{Name: "FT.GET", Arity: -1, Flags: spec.ReadOnly, ACL: spec.ACLRead, Keys: documentKey, Since: 1_00_00, Run: get,
		Syntax: "index key", Summary: "Gets a hash, if an index has it."},
	{Name: "FT.MGET", Arity: -1, Flags: spec.ReadOnly, ACL: spec.ACLRead, Since: 1_00_00, Run: mget,
		Syntax: "index name...", Summary: "Gets those of some hashes that an index has."},

	{Name: "FT.CONFIG", Arity: -2, Flags: spec.ReadOnly, Since: 1_00_00, ACL: spec.ACLAdmin, Summary: "Reads and changes search's settings.", Subcommands: outsideClusters(configCommands())},
	{Name: "_FT.CONFIG", Arity: -2, Flags: spec.ReadOnly, Since: 1_00_00, ACL: spec.ACLAdmin, Summary: "Does as FT.CONFIG.", Subcommands: configCommands()},

	{Name: "_FT.DEBUG", Arity: -2, Flags: spec.ReadOnly, ACL: spec.ACLAdmin | spec.ACLSlow | spec.ACLDangerous, Since: 1_00_00, Run: unsupported,
		Syntax: "word...", Summary: "Fails. In Redis it shows the internals of indexes."},
	{Name: "search.CLUSTERINFO", Arity: -1, Flags: topology | spec.Loading, Since: 1_00_00, Run: unsupported, Summary: topologySummary},
	{Name: "search.CLUSTERSET", Arity: -1, Flags: topology | spec.Loading, Since: 1_00_00, Run: unsupported, Summary: topologySummary},
	{Name: "search.CLUSTERREFRESH", Arity: -1, Flags: topology, Since: 1_00_00, Run: unsupported, Summary: topologySummary},
}

func unsupported(c *call) error {
	return engine.Errorf("ERR %s is not supported, since it is about the internals of Redis's search", c.Command.FullName)
}

// lenient reports whether the command is one with an underscore.
func lenient(c *call) bool { return c.Command.Name[len("ft.")] == '_' }

// innerArityError is the reply to arguments that Redis counts only once it has passed the command on, under its internal name.
func innerArityError(c *call) error {
	return engine.Errorf("ERR wrong number of arguments for '_%s' command", c.Command.FullName)
}

// redefined ends a command that has changed a definition. Replicas get its arguments under the given name.
func redefined(c *call, name string) error {
	c.Propagate(name).All(c.Args.All()[1:])
	c.Dirty(1)
	return c.Reply.OK()
}
