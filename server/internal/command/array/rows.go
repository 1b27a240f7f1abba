package array

import (
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var arrayCommands = engine.Family{Group: "array", ACL: spec.ACLArray, Commands: []engine.Command{
	{Name: "arset", Arity: -4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 8_08_00, Run: arset,
		Syntax: "key index:int value...", Summary: "Sets elements at consecutive indexes."},
	{Name: "armset", Arity: -4, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 8_08_00, Run: armset,
		Syntax: "key data(index:int value)...", Summary: "Sets elements at the given indexes."},
	{Name: "arget", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arget,
		Syntax: "key index:int", Summary: "Gets the element at an index."},
	{Name: "armget", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: armget,
		Syntax: "key index:int...", Summary: "Gets the elements at several indexes."},
	{Name: "argetrange", Arity: 4, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: argetrange,
		Syntax: "key start:int end:int", Summary: "Gets every slot between two indexes, vacant ones too."},
	{Name: "ardel", Arity: -3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 8_08_00, Run: ardel,
		Syntax: "key index:int...", Summary: "Removes the elements at the given indexes."},
	{Name: "ardelrange", Arity: -4, Flags: spec.Write, Keys: spec.KeyAt(1, spec.RW|spec.Delete), Since: 8_08_00, Run: ardelrange,
		Syntax: "key range(start:int end:int)...", Summary: "Removes the elements in ranges of indexes."},
	{Name: "arlen", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arlen,
		Syntax: "key", Summary: "Gives one more than the greatest index in use."},
	{Name: "arcount", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arcount,
		Syntax: "key", Summary: "Counts an array's elements."},
	{Name: "arinsert", Arity: -3, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 8_08_00, Run: arinsert,
		Syntax: "key value...", Summary: "Sets elements from the insertion cursor on."},
	{Name: "arring", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 8_08_00, Run: arring,
		Syntax: "key size:int value...", Summary: "Inserts elements into an array that wraps round at a given size."},
	{Name: "arnext", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arnext,
		Syntax: "key", Summary: "Gives the insertion cursor."},
	{Name: "arseek", Arity: 3, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 8_08_00, Run: arseek,
		Syntax: "key index:int", Summary: "Moves the insertion cursor."},
	{Name: "arlastitems", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arlastitems,
		Syntax: "key count:int [REV]", Summary: "Gets the slots just before the insertion cursor."},
	{Name: "arscan", Arity: -4, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arscan,
		Syntax: "key start:int end:int [LIMIT=limit:int]", Summary: "Gets the elements between two indexes, with their indexes."},
	{Name: "argrep", Arity: -6, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: argrep,
		Syntax:  "key start end predicate<exact(EXACT string)|match(MATCH string)|glob(GLOB pattern)|re(RE pattern)>... [options<AND|OR|LIMIT=limit:int|WITHVALUES|NOCASE>...]",
		Summary: "Finds the elements that match strings, globs or regular expressions."},
	{Name: "arop", Arity: -5, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arop,
		Syntax:  "key start:int end:int operation<SUM|MIN|MAX|AND|OR|XOR|match(MATCH value)|USED>",
		Summary: "Sums, compares, combines or counts the elements in a range."},
	{Name: "arinfo", Arity: -2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 8_08_00, Run: arinfo,
		Syntax: "key [FULL]", Summary: "Describes an array."},
}}
