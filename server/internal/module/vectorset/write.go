package vectorset

import (
	"math"

	"github.com/understudy-db/understudy/datatypes/vectorset"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

const (
	errVector engine.Error = "ERR invalid vector specification"
	errEffort engine.Error = "ERR invalid EF"

	maxEffort        = 1_000_000
	defaultAddEffort = 200
	defaultM         = 16
)

// takeVector takes "FP32 blob" or "VALUES num value...". The values are valid until the next command.
func takeVector(a *engine.Args, w *workspace) []float32 {
	w.values = w.values[:0]
	switch {
	case a.Option("FP32", 1):
		if blob := a.Bytes(); len(blob)%4 == 0 && len(blob) <= 4*vectorset.MaxDim {
			w.values = vectorset.AppendFloats(w.values, blob)
		}
	case a.Option("VALUES", 1):
		for n := a.IntIn(1, min(a.Len()-1, vectorset.MaxDim), errVector); n > 0 && a.More(); n-- {
			w.values = append(w.values, float32(a.FloatOr(errVector)))
		}
	}
	if len(w.values) == 0 {
		a.Fail(errVector)
	}
	return w.values
}

func errDimension(got int, f vectorset.Format) error {
	return engine.Errorf("ERR Vector dimension mismatch - got %d but set has %d", got, f.Dim)
}

func errInputDimension(got int, f vectorset.Format) error {
	return engine.Errorf("ERR Input dimension mismatch for projection - got %d but projection expects %d", got, f.InputDim)
}

// An addition is the arguments of VADD.
type addition struct {
	format           vectorset.Format // that a new set would have
	values           []float32
	name, attributes []byte
	hasAttributes    bool
	effort           int
}

func (add *addition) take(c *call, w *workspace) error {
	a, reduced := &c.Args, 0
	if a.Flag("REDUCE") {
		reduced = int(uint32(a.IntIn(1, math.MaxInt, errVector))) // Redis keeps 32 bits
	}
	if add.values = takeVector(a, w); a.Err() != nil || reduced > len(add.values) {
		return errVector
	}
	if !a.More() {
		return c.ArityError()
	}
	f := &add.format
	*f = vectorset.Format{Dim: len(add.values), M: defaultM, Quantization: vectorset.Q8}
	if reduced > 0 {
		f.Dim, f.InputDim = reduced, len(add.values)
	}
	for add.name, add.effort = a.Bytes(), defaultAddEffort; a.More(); {
		switch {
		case a.Flag("CAS"): // it lets Redis use a thread
		case a.Flag("NOQUANT"):
			f.Quantization = vectorset.NoQuant
		case a.Flag("Q8"):
			f.Quantization = vectorset.Q8
		case a.Flag("BIN"):
			f.Quantization = vectorset.Binary
		case a.Option("EF", 1):
			add.effort = a.IntIn(1, maxEffort, errEffort)
		case a.Option("M", 1):
			f.M = a.IntIn(vectorset.MinM, vectorset.MaxM, "ERR invalid M")
		case a.Option("SETATTR", 1):
			add.attributes, add.hasAttributes = a.Bytes(), true
		default:
			return engine.Error("ERR invalid option after element")
		}
	}
	return a.Err()
}

// fits checks the addition against a set's format. An option that is left out means its default, and not the set's.
func (add *addition) fits(f vectorset.Format) error {
	switch asked := add.format; {
	case asked.Quantization != f.Quantization:
		return engine.Error("ERR asked quantization mismatch with existing vector set")
	case asked.M != f.M:
		return engine.Error("ERR asked M value mismatch with existing vector set")
	case f.InputDim == 0 && len(add.values) != f.Dim, f.InputDim > 0 && (asked.InputDim == 0 || asked.Dim != f.Dim):
		return errDimension(len(add.values), f)
	case asked.InputDim > 0 && f.InputDim == 0:
		return engine.Error("ERR cannot add projection to existing set without projection")
	case asked.InputDim != f.InputDim:
		return errInputDimension(len(add.values), f)
	}
	return nil
}

// open finds a key to be written. Its set, if any, must not be changed until Edit is called.
func open(c *call, entry *keyspace.Entry, key []byte) (*vectorset.Set, error) {
	if err := c.FindType(entry, key, vectorset.Type, engine.ToWrite); err != nil || !entry.Found() {
		return nil, err
	}
	return entry.Value().(*vectorset.Set), nil
}

func edit(entry *keyspace.Entry) *vectorset.Set { return entry.Edit(vectorset.Type).(*vectorset.Set) }

// unchanged ends a write that has done nothing, with err or else with false. Redis fails those who watch the key even so.
func unchanged(c *call, key []byte, err error) error {
	if c.SignalModified(key); err != nil {
		return err
	}
	return c.Reply.Bool(false)
}

// VADD key [REDUCE dim] <FP32 blob | VALUES num value...> element [CAS] [NOQUANT | Q8 | BIN] [EF effort] [SETATTR attributes] [M links]
//
// Redis does not propagate a change to an existing element, and so loses it at a restart. We do.
func vadd(c *call) error {
	var add addition
	var entry keyspace.Entry
	key, w := c.Args.Key(), workspaces.Of(c.Engine)
	if err := add.take(c, w); err != nil {
		return err
	}
	s, err := open(c, &entry, key)
	if s != nil {
		err = add.fits(s.Format())
	} else if err == nil {
		err = c.Reserve(int(min(add.format.ProjectionSize(), math.MaxInt)))
	}
	if err != nil {
		return unchanged(c, key, err)
	}
	if s = edit(&entry); s.Len() == 0 {
		s.Init(c.Env, add.format, w.nextUID)
		w.nextUID++
	}
	added := s.Put(c.Env, &w.scratch, add.name, add.values, add.effort)
	if add.hasAttributes {
		s.SetAttributes(add.name, add.attributes, added || len(add.attributes) > 0) // only a new element can have empty ones
	}
	c.Changed(key, engine.Event{})
	return c.Reply.Bool(added)
}

// openElement is open, but gives nil for a set that lacks the element.
func openElement(c *call, entry *keyspace.Entry, key, name []byte) (*vectorset.Set, error) {
	s, err := open(c, entry, key)
	if s != nil {
		if _, found := s.Find(name); found {
			return s, nil
		}
	}
	return nil, err
}

// VREM key element
func vrem(c *call) error {
	var entry keyspace.Entry
	key, name := c.Args.Key(), c.Args.Bytes()
	s, err := openElement(c, &entry, key, name)
	switch {
	case s == nil:
		return unchanged(c, key, err)
	case s.Len() == 1:
		unannounced := engine.Deleted
		unannounced.Class = 0
		entry.Delete()
		c.Changed(key, unannounced)
	default:
		edit(&entry).Remove(&workspaces.Of(c.Engine).scratch, name)
		c.Changed(key, engine.Event{})
	}
	return c.Reply.Bool(true)
}

// VSETATTR key element json
func vsetattr(c *call) error {
	var entry keyspace.Entry
	key, name, attributes := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes()
	if s, err := openElement(c, &entry, key, name); s == nil {
		return unchanged(c, key, err)
	}
	edit(&entry).SetAttributes(name, attributes, len(attributes) > 0)
	c.Changed(key, engine.Event{})
	return c.Reply.Bool(true)
}
