package server

import (
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// This file adds a type from outside the core packages. CONTRIBUTING.md shows it, and TestEveryType checks it.

// A tally is a sequence of numbers.
type tally struct{ numbers []int64 }

var tallyType = &datatypes.Type{Name: "tally", New: func() datatypes.Value { return new(tally) }}

func (*tally) Type() *datatypes.Type       { return tallyType }
func (*tally) Encoding() string            { return "raw" }
func (v *tally) Len() int                  { return len(v.numbers) }
func (v *tally) Size() int                 { return 8 * len(v.numbers) }
func (v *tally) Fork() datatypes.Value     { return &tally{slices.Clone(v.numbers)} }
func (v *tally) Digest(d datatypes.Digest) { datatypes.DigestInOrder(d, v) }

func (v *tally) Elements(yield func(words [][]byte) bool) {
	for i := 0; i < len(v.numbers) && yield([][]byte{strconv.AppendInt(nil, v.numbers[i], 10)}); i++ {
	}
}

func saveTally(w persistence.ModuleWriter, v *tally) {
	w.Unsigned(uint64(len(v.numbers)))
	for _, n := range v.numbers {
		w.Signed(n)
	}
}

func loadTally(r persistence.ModuleReader, _ int) *tally {
	v := new(tally)
	for left := r.Unsigned(); left > 0 && r.Err() == nil; left-- {
		v.numbers = append(v.numbers, r.Signed())
	}
	return v
}

// TALLY.ADD key number
func tallyAdd(c *engine.Call) error {
	key, n := c.Args.Key(), c.Args.Int64()
	if err := c.Args.Err(); err != nil {
		return err
	}
	v, err := engine.Type[*tally]{Type: tallyType}.Create(c, key)
	if err != nil {
		return err
	}
	v.numbers = append(v.numbers, n)
	c.Changed(key, engine.Event{Class: config.EventModule, Name: "tally.add"})
	return c.Reply.Int(v.Len())
}

var tallyModule = engine.Module{
	Types: []*persistence.Codec{persistence.NewModuleCodec(tallyType, "tally-toy", 0, saveTally, loadTally)},
	Families: []engine.Family{{Group: "tally", Commands: []engine.Command{
		{Name: "tally.add", Arity: 3, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Run: tallyAdd},
	}}},
}
