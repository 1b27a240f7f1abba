package bloom

import (
	"errors"
	"fmt"

	"github.com/understudy-db/understudy/datatypes/bloom"
	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/server/internal/engine"
)

var bloomCommands = engine.Family{Group: "bloom", Category: "bloom", Commands: []engine.Command{
	{Name: "bf.reserve", Arity: -4, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 1_00_00, Run: bfReserve,
		Syntax: "key error_rate:float capacity:int [EXPANSION=expansion:int] [NONSCALING]", Summary: "Makes an empty Bloom filter."},
	{Name: "bf.add", Arity: 3, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: bfAdd,
		Syntax: "key item", Summary: "Puts an item in a Bloom filter, which it makes if need be."},
	{Name: "bf.madd", Arity: -3, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: bfAdd,
		Syntax: "key item...", Summary: "Puts items in a Bloom filter, which it makes if need be."},
	{Name: "bf.insert", Arity: -4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: bfInsert,
		Syntax:  "key [CAPACITY=capacity:int] [ERROR=error:float] [EXPANSION=expansion:int] [NOCREATE] [NONSCALING] ITEMS item...",
		Summary: "Puts items in a Bloom filter, and says how to make it if it is missing."},
	{Name: "bf.exists", Arity: 3, Flags: readsFast, ACL: aclRead, Keys: readKey, Since: 1_00_00, Run: bfExists,
		Syntax: "key item", Summary: "Tells whether a Bloom filter may have an item."},
	{Name: "bf.mexists", Arity: -3, Flags: readsFast, ACL: aclRead, Keys: readKey, Since: 1_00_00, Run: bfExists,
		Syntax: "key item...", Summary: "Tells which of some items a Bloom filter may have."},
	{Name: "bf.card", Arity: 2, Flags: readsFast, ACL: aclReadFast, Keys: readKey, Since: 2_04_04, Run: bfCard,
		Syntax: "key", Summary: "Counts the items that a Bloom filter took as new."},
	{Name: "bf.info", Arity: -2, Flags: readsFast, ACL: aclReadFast, Keys: readKey, Since: 1_00_00, Run: bfInfo,
		Syntax: "key [single_value<CAPACITY|SIZE|FILTERS|ITEMS|EXPANSION>]", Summary: "Gives a Bloom filter's figures."},
	{Name: "bf.debug", Arity: -1, Flags: readsFast, ACL: aclRead, Keys: undeclaredKey, Since: 1_00_00, Run: bfDebug,
		Syntax: "key", Summary: "Describes each layer of a Bloom filter."},
	{Name: "bf.scandump", Arity: 3, Flags: readsFast, ACL: aclRead, Keys: writtenKey, Since: 1_00_00, Run: bfScanDump,
		Syntax: "key iterator:int", Summary: "Gives the next chunk of a Bloom filter."},
	{Name: "bf.loadchunk", Arity: 4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: bfLoadChunk,
		Syntax: "key iterator:int data", Summary: "Restores a chunk that BF.SCANDUMP gave."},
}}

// bloomOptions say how to make a filter.
type bloomOptions struct {
	errorRate           float64
	capacity, expansion int64
	nonScaling          bool
}

func defaultBloomOptions(c *call) bloomOptions {
	expansion := bloomExpansion(c.Config)
	return bloomOptions{errorRate(c.Config).value, bloomCapacity(c.Config), expansion, expansion == 0}
}

func (o bloomOptions) make(budget paged.Budget) (*bloom.Filter, error) {
	f, err := bloom.New(budget, uint64(o.capacity), min(o.errorRate, maxErrorRate), uint32(o.expansion), o.nonScaling || o.expansion == 0)
	if errors.Is(err, bloom.ErrNoLayout) {
		return nil, engine.Error("ERR could not create filter")
	} else if err != nil {
		return nil, engine.Error("ERR Insufficient memory to create filter")
	}
	return f, nil
}

// BF.RESERVE key error_rate capacity [EXPANSION expansion] [NONSCALING]
func bfReserve(c *call) error {
	if c.Args.Len() > 6 {
		return c.ArityError()
	}
	key, o := c.Args.Key(), defaultBloomOptions(c)
	o.errorRate = takeFraction(c, "ERR bad error rate", "ERR error rate must be in the range (0.000000, 1.000000)")
	o.capacity = takeInt(c, 1, maxCapacity, "ERR bad capacity", "ERR capacity must be in the range [1, 1073741824]")
	o.nonScaling = o.nonScaling || place(c, "NONSCALING", 0) >= 0
	if seekOption(c, "EXPANSION", 0) {
		if c.Args.Len() == 0 {
			c.Args.Fail(engine.Error("ERR no expansion"))
		}
		if o.expansion = c.Args.Int64Or("ERR bad expansion"); o.nonScaling && o.expansion != 0 {
			c.Args.Fail(engine.Error("Nonscaling filters cannot expand"))
		} else if o.expansion < 0 || o.expansion > maxExpansion {
			c.Args.Fail(engine.Error("ERR expansion must be in the range [0, 32768]"))
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	if err := blooms.vacant(c, key, errExists, engine.ErrWrongType); err != nil {
		return refuse(c, key, err)
	}
	f, err := o.make(c)
	if err != nil {
		return refuse(c, key, err)
	}
	return createOK(c, key, f)
}

// BF.ADD key item
// BF.MADD key item [item ...]
func bfAdd(c *call) error { return addToBloom(c, c.Args.Key(), defaultBloomOptions) }

// BF.INSERT key [CAPACITY capacity] [ERROR error] [EXPANSION expansion] [NOCREATE] [NONSCALING] ITEMS item [item ...]
func bfInsert(c *call) error {
	key, o, creates := c.Args.Key(), defaultBloomOptions(c), true
	for items := false; !items && c.Args.More(); needMore(c) {
		switch option := c.Args.Bytes(); letter(option, 0) {
		case 'i':
			items = true
		case 'c':
			needMore(c)
			o.capacity = takeInt(c, 1, maxCapacity, "Bad capacity", "Bad capacity")
		case 'e':
			if needMore(c); letter(option, 1) == 'r' {
				o.errorRate = takeFraction(c, "Bad error rate", "Bad error rate")
			} else {
				o.expansion = takeInt(c, 0, maxExpansion, "Bad expansion", "Bad expansion")
			}
		case 'n':
			if letter(option, 2) == 'c' {
				creates = false
			} else {
				o.nonScaling = true
			}
		default:
			return errUnknownArgument
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	} else if !creates {
		return addToBloom(c, key, nil)
	}
	return addToBloom(c, key, func(*call) bloomOptions { return o })
}

// addToBloom adds the arguments that are left. A missing filter is made with the given options, unless they are nil.
func addToBloom(c *call, key []byte, options func(*call) bloomOptions) error {
	budget := beginGrowth(c)
	defer budget.end()
	f, err := blooms.edit(c, key)
	isNew := options != nil && errors.Is(err, errNotFound)
	if isNew {
		f, err = options(c).make(budget)
	}
	if err != nil {
		return refuse(c, key, err)
	}
	err = addItems(c, func(item []byte) error {
		added, err := f.Add(budget, item)
		if err == nil {
			return c.Reply.Bool(added)
		}
		return err
	}, bloomFailure)
	if isNew {
		create(c, key, f)
	} else {
		changed(c, key)
	}
	return err
}

func bloomFailure(err error) (reply engine.Error, final bool) {
	if errors.Is(err, bloom.ErrFull) {
		return "ERR non scaling filter is full", true
	}
	return "ERR problem inserting into filter", false
}

// BF.EXISTS key item
// BF.MEXISTS key item [item ...]
func bfExists(c *call) error {
	f, _ := blooms.read(c, c.Args.Key()) // a key of another type has no items either
	return replyEach(c, func(item []byte) bool { return f != nil && f.Has(item) })
}

// BF.CARD key
func bfCard(c *call) error {
	f, err := blooms.read(c, c.Args.Key())
	if errors.Is(err, errNotFound) {
		return c.Reply.Int(0)
	} else if err != nil {
		return err
	}
	return c.Reply.Int64(int64(f.Items))
}

// BF.INFO key [CAPACITY | SIZE | FILTERS | ITEMS | EXPANSION]
func bfInfo(c *call) error {
	if c.Args.Len() > 2 {
		return c.ArityError()
	}
	f, err := blooms.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	const expansion = "Expansion rate"
	layers := int64(len(f.Layers()))
	figures := []figure{
		{"Capacity", int64(f.Capacity())}, {"Size", 32 + 64*layers + int64(f.Bytes())}, // as Redis counts it, since clients' tests compare it
		{"Number of filters", layers}, {"Number of items inserted", int64(f.Items)}, {expansion, int64(f.Expansion)},
	}
	named := !c.Args.More() || c.Reply.RESP3
	for i, word := range [...]string{"CAPACITY", "SIZE", "FILTERS", "ITEMS", "EXPANSION"} {
		if c.Args.Flag(word) {
			figures = figures[i : i+1]
		}
	}
	if c.Args.More() {
		return engine.Error("Invalid information value")
	} else if named {
		c.Reply.Map(len(figures))
	} else {
		c.Reply.Array(1)
	}
	for _, figure := range figures {
		if named {
			c.Reply.Status(figure.name)
		}
		if figure.name == expansion && f.Options&bloom.NonScaling != 0 {
			c.Reply.Null()
		} else {
			c.Reply.Int64(figure.value)
		}
	}
	return nil
}

// BF.DEBUG key
func bfDebug(c *call) error {
	if c.Args.Len() != 1 {
		return c.ArityError()
	}
	f, err := blooms.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	hashWidth := 32
	if f.Options&bloom.Hash64 != 0 {
		hashWidth = 64
	}
	c.Reply.Array(1 + len(f.Layers()))
	c.Reply.Text(fmt.Sprint("size:", f.Items))
	for _, l := range f.Layers() {
		c.Reply.Text(fmt.Sprintf("bytes:%d bits:%d hashes:%d hashwidth:%d capacity:%d size:%d ratio:%.6g",
			l.Data.Len(), l.Bits, l.Hashes, hashWidth, l.Capacity, l.Items, l.ErrorRate))
	}
	return nil
}

// BF.SCANDUMP key iterator
//
// After the header, an iterator is 1 more than the offset of the next chunk.
func bfScanDump(c *call) error {
	f, err := blooms.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	iterator := c.Args.Int64Or("Second argument must be numeric")
	if err := c.Args.Err(); err != nil {
		return err
	} else if iterator == 0 {
		return replyHeader(c, f.AppendHeader(nil))
	} else if layer, from := f.Locate(iterator - 1); layer != nil {
		return replyChunk(c, iterator, layer, from)
	}
	c.Reply.Array(2)
	c.Reply.Int(0)
	return c.Reply.Text("")
}

// BF.LOADCHUNK key iterator data
func bfLoadChunk(c *call) error {
	const errBadData engine.Error = "ERR received bad data"
	key, iterator, chunk := c.Args.Key(), c.Args.Int64Or("ERR Second argument must be numeric"), c.Args.Bytes()
	if err := c.Args.Err(); err != nil {
		return err
	}
	f, err := blooms.edit(c, key)
	switch {
	case errors.Is(err, errNotFound) && iterator == 1:
		if f, err = bloom.FromHeader(c, chunk); err != nil {
			return refuse(c, key, errBadData)
		}
		return createOK(c, key, f)
	case err != nil:
		return refuse(c, key, err)
	case iterator < max(1, int64(len(chunk))):
		return refuse(c, key, errBadData)
	}
	if err := f.Store(iterator-1-int64(len(chunk)), chunk); errors.Is(err, bloom.ErrOffset) {
		return refuse(c, key, engine.Error("ERR invalid offset - no link found"))
	} else if err != nil {
		return refuse(c, key, engine.Error("ERR invalid chunk - Too big for current filter"))
	}
	changed(c, key)
	return c.Reply.OK()
}
