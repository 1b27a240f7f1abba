package bloom

import (
	"errors"
	"fmt"
	"math"

	"github.com/understudy-db/understudy/datatypes/cuckoo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const insertSyntax = "key [CAPACITY=capacity:int] [NOCREATE] ITEMS item..."

var cuckooCommands = engine.Family{Group: "cuckoo", Category: "cuckoo", Commands: []engine.Command{
	{Name: "cf.reserve", Arity: -3, Flags: writes, ACL: aclWriteFast, Keys: writtenKey, Since: 1_00_00, Run: cfReserve,
		Syntax: "key capacity:int [BUCKETSIZE=bucketsize:int] [MAXITERATIONS=maxiterations:int] [EXPANSION=expansion:int]", Summary: "Makes an empty cuckoo filter."},
	{Name: "cf.add", Arity: 3, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: handler.RunWith(cfAdd, always),
		Syntax: "key item", Summary: "Puts an item in a cuckoo filter, which it makes if need be."},
	{Name: "cf.addnx", Arity: 3, Flags: writes | engine.Quick, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: handler.RunWith(cfAdd, ifAbsent),
		Syntax: "key item", Summary: "Puts an item in a cuckoo filter unless it seems to be there."},
	{Name: "cf.insert", Arity: -4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: handler.RunWith(cfInsert, always),
		Syntax: insertSyntax, Summary: "Puts items in a cuckoo filter, and says how to make it if it is missing."},
	{Name: "cf.insertnx", Arity: -4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: handler.RunWith(cfInsert, ifAbsent),
		Syntax: insertSyntax, Summary: "Puts in a cuckoo filter those of some items that do not seem to be there."},
	{Name: "cf.exists", Arity: 3, Flags: readsFast, ACL: aclRead, Keys: readKey, Since: 1_00_00, Run: cfExists,
		Syntax: "key item", Summary: "Tells whether a cuckoo filter may have an item."},
	{Name: "cf.mexists", Arity: -3, Flags: readsFast, ACL: aclRead, Keys: readKey, Since: 1_00_00, Run: cfExists,
		Syntax: "key item...", Summary: "Tells which of some items a cuckoo filter may have."},
	{Name: "cf.count", Arity: 3, Flags: readsFast, ACL: aclRead, Keys: readKey, Since: 1_00_00, Run: cfCount,
		Syntax: "key item", Summary: "Estimates how many times a cuckoo filter has an item."},
	{Name: "cf.del", Arity: 3, Flags: spec.Write | spec.Fast, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: cfDel,
		Syntax: "key item", Summary: "Takes one copy of an item out of a cuckoo filter."},
	{Name: "cf.compact", Arity: -1, Flags: readsFast | engine.Obeyed, ACL: aclRead, Keys: undeclaredKey, Since: 1_00_00, Run: cfCompact,
		Syntax: "key", Summary: "Moves a cuckoo filter's items into as few layers as it can."},
	{Name: "cf.info", Arity: 2, Flags: readsFast, ACL: aclReadFast, Keys: readKey, Since: 1_00_00, Run: cfInfo,
		Syntax: "key", Summary: "Gives a cuckoo filter's figures."},
	{Name: "cf.debug", Arity: -1, Flags: readsFast, ACL: aclRead, Keys: undeclaredKey, Since: 1_00_00, Run: cfDebug,
		Syntax: "key", Summary: "Gives a cuckoo filter's figures in one line."},
	{Name: "cf.scandump", Arity: 3, Flags: readsFast, ACL: aclRead, Keys: writtenKey, Since: 1_00_00, Run: cfScanDump,
		Syntax: "key iterator:int", Summary: "Gives the next chunk of a cuckoo filter."},
	{Name: "cf.loadchunk", Arity: 4, Flags: writes, ACL: aclWrite, Keys: writtenKey, Since: 1_00_00, Run: cfLoadChunk,
		Syntax: "key iterator:int data", Summary: "Restores a chunk that CF.SCANDUMP gave."},
}}

// A condition says when an item is added.
type condition bool

const always, ifAbsent condition = false, true

const (
	errCuckooMemory engine.Error = "ERR Insufficient memory to create filter"
	errPosition     engine.Error = "Invalid position"
)

// CF.RESERVE key capacity [BUCKETSIZE bucketsize] [MAXITERATIONS maxiterations] [EXPANSION expansion]
func cfReserve(c *call) error {
	if c.Args.Len()%2 != 0 {
		return c.ArityError()
	}
	key, capacity := c.Args.Key(), c.Args.Int64Or("Bad capacity")
	moves, size, expansion := iterations(c.Config), bucketSize(c.Config), cuckooExpansion(c.Config)
	if seekOption(c, "MAXITERATIONS", 0) {
		moves = takeInt(c, 1, maxIterations, "Couldn't parse MAXITERATIONS", "MAXITERATIONS: value must be in the range [1, 65535]")
	}
	if seekOption(c, "BUCKETSIZE", 0) {
		size = takeInt(c, 1, cuckoo.MaxBucketSize, "Couldn't parse BUCKETSIZE", "BUCKETSIZE: value must be in the range [1, 255]")
	}
	if seekOption(c, "EXPANSION", 0) {
		expansion = takeInt(c, 0, maxExpansion, "Couldn't parse EXPANSION", "EXPANSION: value must be in the range [0, 32768]")
	}
	if err := c.Args.Err(); err != nil {
		return err
	} else if capacity < 2*size || capacity > maxCapacity {
		return engine.Error("Capacity must be in the range [2 * BUCKETSIZE, 1073741824]")
	} else if err := cuckoos.vacant(c, key, errExists, engine.ErrWrongType); err != nil {
		return refuse(c, key, err)
	}
	f, err := cuckoo.New(c, uint64(capacity), uint16(size), uint16(moves), uint16(expansion))
	if err != nil {
		return refuse(c, key, errCuckooMemory)
	}
	return createOK(c, key, f)
}

// CF.ADD key item
// CF.ADDNX key item
func cfAdd(c *call, when condition) error {
	return addToCuckoo(c, c.Args.Key(), cuckooCapacity(c.Config), when)
}

// CF.INSERT key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]
// CF.INSERTNX key [CAPACITY capacity] [NOCREATE] ITEMS item [item ...]
func cfInsert(c *call, when condition) error {
	key, capacity, creates := c.Args.Key(), cuckooCapacity(c.Config), true
	for items := false; !items && c.Args.More(); needMore(c) {
		switch letter(c.Args.Bytes(), 0) {
		case 'i':
			items = true
		case 'c':
			needMore(c)
			capacity = takeInt(c, 2*bucketSize(c.Config), maxCapacity, "Bad capacity", "Capacity must be in the range [cf-bucket-size * 2, 1073741824]")
		case 'n':
			creates = false
		default:
			return errUnknownArgument
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	} else if !creates {
		capacity = 0
	}
	return addToCuckoo(c, key, capacity, when)
}

// addToCuckoo adds the arguments that are left. A missing filter is made with the given capacity, unless that is 0.
func addToCuckoo(c *call, key []byte, capacity int64, when condition) error {
	budget := beginGrowth(c)
	defer budget.end()
	f, err := cuckoos.edit(c, key)
	isNew := capacity > 0 && errors.Is(err, errNotFound)
	if isNew {
		if f, err = cuckoo.New(budget, uint64(capacity), uint16(bucketSize(c.Config)), uint16(iterations(c.Config)), uint16(cuckooExpansion(c.Config))); err != nil {
			err = errCuckooMemory
		}
	}
	if err != nil {
		return refuse(c, key, err)
	}
	// The limit is looked at only here, so one command may pass it.
	if int64(f.Layers()) < maxLayers(c.Config) {
		err = addItems(c, func(item []byte) error { return addOneToCuckoo(c, budget, f, item, when) }, cuckooFailure)
	} else if err = engine.Error("Maximum expansions reached"); !isNew {
		return refuse(c, key, err)
	}
	if isNew {
		create(c, key, f)
	} else {
		changed(c, key)
	}
	return err
}

func addOneToCuckoo(c *call, budget *growth, f *cuckoo.Filter, item []byte, when condition) error {
	outcome := 0
	if when == always || !f.Has(item) {
		if err := f.Add(budget, item); err == nil {
			outcome = 1
		} else if takesMany(c) && errors.Is(err, cuckoo.ErrFull) {
			outcome = -1
		} else {
			return err
		}
	}
	if c.Reply.RESP3 && (when == always || !takesMany(c)) {
		return c.Reply.Bool(outcome == 1)
	}
	return c.Reply.Int(outcome)
}

func cuckooFailure(err error) (reply engine.Error, final bool) {
	if errors.Is(err, cuckoo.ErrFull) {
		return "Filter is full", false
	}
	return "ERR Insufficient memory", false
}

// CF.EXISTS key item
// CF.MEXISTS key item [item ...]
func cfExists(c *call) error {
	f, _ := cuckoos.read(c, c.Args.Key()) // a key of another type has no items either
	return replyEach(c, func(item []byte) bool { return f != nil && f.Has(item) })
}

// CF.COUNT key item
func cfCount(c *call) error {
	if f, _ := cuckoos.read(c, c.Args.Key()); f != nil {
		return c.Reply.Int(f.Count(c.Args.Bytes()))
	}
	return c.Reply.Int(0)
}

// CF.DEL key item
func cfDel(c *call) error {
	key := c.Args.Key()
	f, err := cuckoos.edit(c, key)
	if err != nil {
		return refuse(c, key, engine.Error("Not found"))
	}
	deleted := f.Delete(c.Args.Bytes())
	changed(c, key)
	return c.Reply.Bool(deleted)
}

// CF.COMPACT key
//
// Redis flags it read-only, but it is a change like any other.
func cfCompact(c *call) error {
	if c.Args.Len() != 1 {
		return c.ArityError()
	}
	key := c.Args.Key()
	f, err := cuckoos.edit(c, key)
	if err != nil {
		return refuse(c, key, engine.Error("Cuckoo filter was not found"))
	}
	f.Compact()
	changed(c, key)
	return c.Reply.OK()
}

// CF.INFO key
func cfInfo(c *call) error {
	f, err := cuckoos.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return replyFigures(c,
		figure{"Size", 40 + 16*int64(f.Layers()) + int64(f.Bytes())}, // as Redis counts it, since clients' tests compare it
		figure{"Number of buckets", int64(f.Buckets)}, figure{"Number of filters", int64(f.Layers())},
		figure{"Number of items inserted", int64(f.Items)}, figure{"Number of items deleted", int64(f.Deletes)},
		figure{"Bucket size", int64(f.BucketSize)}, figure{"Expansion rate", int64(f.Expansion)}, figure{"Max iterations", int64(f.MaxIterations)})
}

// CF.DEBUG key
func cfDebug(c *call) error {
	if c.Args.Len() != 1 {
		return c.ArityError()
	}
	f, err := cuckoos.read(c, c.Args.Key())
	if err != nil {
		return err
	}
	return c.Reply.Text(fmt.Sprintf("bktsize:%d buckets:%d items:%d deletes:%d filters:%d max_iterations:%d expansion:%d",
		f.BucketSize, f.Buckets, f.Items, f.Deletes, f.Layers(), f.MaxIterations, f.Expansion))
}

// CF.SCANDUMP key iterator
//
// After the header, an iterator is 1 more than the offset of the next chunk. A filter with no items has no chunks.
func cfScanDump(c *call) error {
	key, iterator := c.Args.Key(), takeInt(c, 0, math.MaxInt64, errPosition, errPosition)
	if err := c.Args.Err(); err != nil {
		return err
	}
	f, err := cuckoos.read(c, key)
	if err != nil {
		return err
	}
	switch layer, from := f.Locate(iterator - 1); {
	case f.Items == 0:
	case iterator == 0:
		return replyHeader(c, f.AppendHeader(nil))
	case layer != nil && layer.Len() < maxChunk:
		return replyChunk(c, iterator, layer, 0) // whole, wherever in it the iterator points
	case layer != nil:
		return replyChunk(c, iterator, layer, from)
	}
	c.Reply.Array(2)
	c.Reply.Int(0)
	return c.Reply.Null()
}

// CF.LOADCHUNK key iterator data
func cfLoadChunk(c *call) error {
	key, iterator, chunk := c.Args.Key(), c.Args.Int64Or(errPosition), c.Args.Bytes()
	switch iterator {
	case 0: // or not a number
		return errPosition
	case 1:
		return loadCuckooHeader(c, key, chunk)
	}
	f, err := cuckoos.edit(c, key)
	if err != nil {
		return refuse(c, key, err)
	} else if iterator < 0 || !f.Store(iterator-1-int64(len(chunk)), chunk) {
		return refuse(c, key, engine.Error("Couldn't load chunk!"))
	}
	changed(c, key)
	return c.Reply.OK()
}

func loadCuckooHeader(c *call, key, header []byte) error {
	if err := cuckoos.vacant(c, key, errExists, engine.ErrWrongType); err != nil {
		return refuse(c, key, err)
	} else if len(header) != cuckoo.HeaderSize {
		return refuse(c, key, engine.Error("Invalid header"))
	}
	f, err := cuckoo.FromHeader(c, [cuckoo.HeaderSize]byte(header))
	if err != nil {
		return refuse(c, key, engine.Error("Couldn't create filter!"))
	}
	return createOK(c, key, f)
}
