// Package json has the commands of RedisJSON, and its forms in RDB files.
package json

import (
	"github.com/understudy-db/understudy/datatypes/json"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// Module is what this package adds to a server.
var Module = engine.Module{
	Bundled:    &config.Module{Name: "json", Listed: "ReJSON", Version: 80800, File: "rejson.so", Options: "handle-io-errors"},
	Types:      []*persistence.Codec{persistence.NewModuleCodec(json.Type, json.Type.Name, encodingCBOR, save, load)},
	Categories: []string{"json"},
	Families: []engine.Family{
		{Group: "module", ACL: spec.ACLRead, Category: "json", Commands: readCommands},
		{Group: "module", ACL: spec.ACLWrite, Category: "json", Commands: writeCommands},
	},
}

var (
	keyRead    = spec.KeyAt(1, spec.RO)
	keyWritten = spec.KeyAt(1, spec.RW)
)

var readCommands = []engine.Command{
	{Name: "json.get", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(get),
		Syntax: "key [INDENT=indent] [NEWLINE=newline] [SPACE=space] [path...]", Summary: "Gets the values at some paths, as JSON."},
	{Name: "json.mget", Arity: -3, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO).Noted("The key containing the JSON document"), Since: 1_00_00, Run: serve(mget),
		Syntax: "key... path", Summary: "Gets the values at one path of several documents."},
	{Name: "json.resp", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(resp),
		Syntax: "key [path]", Summary: "Gets values as nested replies."},
	{Name: "json.type", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(typeOf),
		Syntax: "key [path]", Summary: "Names the types of values."},
	{Name: "json.strlen", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(strlen),
		Syntax: "key [path]", Summary: "Counts the bytes of strings."},
	{Name: "json.arrlen", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(arrlen),
		Syntax: "key [path]", Summary: "Counts the elements of arrays."},
	{Name: "json.objlen", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(objlen),
		Syntax: "key [path]", Summary: "Counts the members of objects."},
	{Name: "json.objkeys", Arity: -2, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(objkeys),
		Syntax: "key [path]", Summary: "Lists the keys of objects."},
	{Name: "json.arrindex", Arity: -4, Flags: spec.ReadOnly, Keys: keyRead, Since: 1_00_00, Run: serve(arrindex),
		Syntax: "key path value [range(start:int [stop:int])]", Summary: "Finds the first element that equals a value."},
	{Name: "json.debug", Arity: -2, Flags: spec.ReadOnly, Since: 1_00_00, Run: serve(debug),
		Syntax: "action<memory(MEMORY name [path])|HELP>", Summary: "Gives the memory that values take."},
}

var writeCommands = []engine.Command{
	{Name: "json.set", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: keyWritten, Since: 1_00_00, Run: serve(set),
		Syntax: "key path value [condition<NX|XX>] [FPHA=fpha-type<FP16|BF16|FP32|FP64>]", Summary: "Sets a document, or the values at a path."},
	{Name: "json.mset", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: spec.Keys{{Flags: spec.RW, Index: 1, Last: -1, Step: 3}}, Since: 2_06_00, Run: serve(mset),
		Syntax: "triplet(key path value)...", Summary: "Sets values in several documents."},
	{Name: "json.merge", Arity: -4, Flags: spec.Write | spec.DenyOOM, Keys: keyWritten, Since: 2_06_00, Run: serve(merge),
		Syntax: "key path value", Summary: "Applies a merge patch to the values at a path."},
	{Name: "json.del", Arity: -2, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(del),
		Syntax: "key [path]", Summary: "Removes a document, or the values at a path."},
	{Name: "json.forget", Arity: -2, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(del),
		Syntax: "key [path]", Summary: "Does as JSON.DEL."},
	{Name: "json.clear", Arity: -2, Flags: spec.Write, Keys: keyWritten, Since: 2_00_00, Run: serve(clearValues),
		Syntax: "key [path]", Summary: "Empties containers, and sets numbers to zero."},
	{Name: "json.toggle", Arity: 3, Flags: spec.Write, Keys: keyWritten, Since: 2_00_00, Run: serve(toggle),
		Syntax: "key path", Summary: "Negates booleans."},
	{Name: "json.numincrby", Arity: 4, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(numincrby),
		Syntax: "key path value:float", Summary: "Adds to numbers."},
	{Name: "json.nummultby", Arity: 4, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(nummultby),
		Syntax: "key path value:float", Summary: "Multiplies numbers."},
	{Name: "json.numpowby", Arity: 4, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(numpowby),
		Syntax: "key path value:float", Summary: "Raises numbers to a power."},
	{Name: "json.strappend", Arity: -3, Flags: spec.Write | spec.DenyOOM, Keys: keyWritten, Since: 1_00_00, Run: serve(strappend),
		Syntax: "key [path] value", Summary: "Lengthens strings."},
	{Name: "json.arrappend", Arity: -3, Flags: spec.Write | spec.DenyOOM, Keys: keyWritten, Since: 1_00_00, Run: serve(arrappend),
		Syntax: "key path value...", Summary: "Adds elements at the end of arrays."},
	{Name: "json.arrinsert", Arity: -5, Flags: spec.Write | spec.DenyOOM, Keys: keyWritten, Since: 1_00_00, Run: serve(arrinsert),
		Syntax: "key path index:int value...", Summary: "Adds elements to arrays, before an index."},
	{Name: "json.arrpop", Arity: -2, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(arrpop),
		Syntax: "key [place(path [index:int])]", Summary: "Removes an element from arrays, and gives it."},
	{Name: "json.arrtrim", Arity: 5, Flags: spec.Write, Keys: keyWritten, Since: 1_00_00, Run: serve(arrtrim),
		Syntax: "key path start:int stop:int", Summary: "Keeps only a range of the elements of arrays."},
}
