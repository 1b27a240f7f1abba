// Package vectorset is the commands of vector sets, and their layout in Redis's files.
package vectorset

import (
	"github.com/understudy-db/understudy/datatypes/nearest"
	"github.com/understudy-db/understudy/datatypes/vectorset"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/module/vectorset/filter"
	"github.com/understudy-db/understudy/server/internal/spec"
)

type call = engine.Call

// Redis gives every command this key spec, even those that only read, and no ACL category.
var keys = spec.KeyAt(1, spec.RW|spec.Access|spec.Update)

const vectorSyntax = "FP32=blob|VALUES=values(num:int value:float...)"

// Module is the vectorset module.
var Module = engine.Module{
	Bundled: &config.Module{Name: "vectorset", Listed: "vectorset", Version: 1, Options: "handle-io-errors|handle-repl-async-load"},
	Types:   []*persistence.Codec{persistence.NewModuleCodec(vectorset.Type, "vectorset", 0, save, load)},
	Families: []engine.Family{{Group: "vectorset", Commands: []engine.Command{
		{Name: "VADD", Arity: -5, Flags: spec.Write | spec.DenyOOM, Keys: keys, Since: 8_00_00, Run: vadd,
			Syntax: "key [REDUCE=dim:int] vector<" + vectorSyntax + "> element [CAS] [quantization<NOQUANT|Q8|BIN>] [EF=effort:int] " +
				"[SETATTR=attributes] [M=links:int]",
			Summary: "Adds an element to a vector set, or changes its vector."},
		{Name: "VREM", Arity: 3, Flags: spec.Write, Keys: keys, Since: 8_00_00, Run: vrem,
			Syntax: "key element", Summary: "Removes an element from a vector set."},
		{Name: "VSETATTR", Arity: 4, Flags: spec.Write | spec.Fast, Keys: keys, Since: 8_00_00, Run: vsetattr,
			Syntax: "key element json", Summary: "Sets an element's attributes, or with an empty string removes them."},
		{Name: "VSIM", Arity: -4, Flags: spec.ReadOnly, Keys: keys, Since: 8_00_00, Run: vsim,
			Syntax: "key vector<ELE=element|" + vectorSyntax + "> [WITHSCORES] [WITHATTRIBS] [COUNT=count:int] [EPSILON=distance:float] " +
				"[EF=effort:int] [FILTER=expression] [FILTER-EF=filter-effort:int] [TRUTH] [NOTHREAD]",
			Summary: "Finds the elements that are most like a vector or an element."},
		{Name: "VCARD", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: keys, Since: 8_00_00, Run: vcard,
			Syntax: "key", Summary: "Counts a vector set's elements."},
		{Name: "VDIM", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: keys, Since: 8_00_00, Run: vdim,
			Syntax: "key", Summary: "Gives the dimension of a vector set's vectors."},
		{Name: "VINFO", Arity: 2, Flags: spec.ReadOnly | spec.Fast, Keys: keys, Since: 8_00_00, Run: vinfo,
			Syntax: "key", Summary: "Describes a vector set."},
		{Name: "VEMB", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: keys, Since: 8_00_00, Run: vemb,
			Syntax: "key element [RAW]", Summary: "Gives an element's vector, as far as it was kept."},
		{Name: "VGETATTR", Arity: 3, Flags: spec.ReadOnly | spec.Fast, Keys: keys, Since: 8_00_00, Run: vgetattr,
			Syntax: "key element", Summary: "Gives an element's attributes."},
		{Name: "VISMEMBER", Arity: 3, Flags: spec.ReadOnly, Keys: keys, Since: 8_02_00, Run: vismember,
			Syntax: "key element", Summary: "Says whether a vector set has an element."},
		{Name: "VLINKS", Arity: -3, Flags: spec.ReadOnly | spec.Fast, Keys: keys, Since: 8_00_00, Run: vlinks,
			Syntax: "key element [WITHSCORES]", Summary: "Lists an element's neighbours in each layer of the graph."},
		{Name: "VRANDMEMBER", Arity: -2, Flags: spec.ReadOnly, Keys: keys, Since: 8_00_00, Run: vrandmember,
			Syntax: "key [count:int]", Summary: "Draws elements of a vector set at random."},
		{Name: "VRANGE", Arity: -4, Flags: spec.ReadOnly, Keys: keys, Since: 8_04_00, Run: vrange,
			Syntax: "key start end [count:int]", Summary: "Lists a vector set's elements in a lexical range."},
	}}},
}

var sets = engine.Type[*vectorset.Set]{Type: vectorset.Type}

// A workspace is what a server keeps from one command to the next, mostly so that none makes garbage.
type workspace struct {
	scratch vectorset.Scratch
	values  []float32
	links   []nearest.Neighbor
	filter  filter.Filter
	nextUID int64
}

var workspaces = engine.NewLocal[workspace]()

// readElement takes a key and the name of an element. The set is nil if either is missing.
func readElement(c *call) (s *vectorset.Set, id uint32, err error) {
	if s, err = sets.Read(c, c.Args.Key()); s != nil {
		if id, found := s.Find(c.Args.Bytes()); found {
			return s, id, nil
		}
	}
	return nil, 0, err
}
