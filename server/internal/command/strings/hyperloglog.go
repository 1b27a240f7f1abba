package strings

import (
	"cmp"

	"github.com/understudy-db/understudy/datatypes/hyperloglog"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var hyperLogLogCommands = engine.Family{Group: "hyperloglog", ACL: spec.ACLHyperLogLog, Commands: []engine.Command{
	{Name: "pfadd", Arity: -2, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Insert), Since: 2_08_09, Run: pfadd,
		Syntax: "key [element...]", Summary: "Shows elements to a HyperLogLog."},
	{Name: "pfcount", Arity: -2, Flags: spec.ReadOnly | spec.MayReplicate, Keys: spec.KeyRange(1, -1, spec.RW|spec.Access), Since: 2_08_09, Run: pfcount,
		Syntax: "key...", Summary: "Estimates how many distinct elements some HyperLogLogs have seen."},
	{Name: "pfmerge", Arity: -2, Flags: spec.Write | spec.DenyOOM, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Insert).And(spec.KeyRange(2, -1, spec.RO|spec.Access)), Since: 2_08_09, Run: pfmerge,
		Syntax: "destkey:key [sourcekey:key1...]", Summary: "Makes one HyperLogLog count what others have seen."},
	{Name: "pfdebug", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Admin | spec.SystemCommand, Keys: spec.KeyAt(2, spec.RW|spec.Access), Since: 2_08_09, Run: pfdebug,
		Syntax: "subcommand key", Summary: "Shows or changes the inner form of a HyperLogLog."},
	{Name: "pfselftest", Arity: 1, Flags: spec.Admin | spec.SystemCommand, Since: 2_08_09, Run: pfselftest,
		Summary: "Checks the accuracy of HyperLogLogs on random data."},
}}

const errCorruptHLL engine.Error = "INVALIDOBJ Corrupted HLL object detected"

// findHLL points e at key, and returns its value, or nil if it is missing.
func findHLL(c *call, e *entry, key []byte, mode engine.Mode) (hyperloglog.HyperLogLog, error) {
	if err := findString(c, e, key, mode); err != nil || !e.Found() {
		return nil, err
	}
	if h := hyperloglog.HyperLogLog(e.Bytes()); h.Valid() {
		return h, nil
	}
	return nil, engine.Error("WRONGTYPE Key is not a valid HyperLogLog string value.")
}

// hllWorkspace is the room in which a server changes sparse values and merges registers.
type hllWorkspace struct {
	value     [16 << 10]byte
	registers hyperloglog.Registers
}

var hllWorkspaceLocal = engine.NewLocal[hllWorkspace]()

// An hllEdit is a HyperLogLog being changed: in place if it is dense, and otherwise in the workspace, where it can grow.
type hllEdit struct {
	hyperloglog.HyperLogLog
	inPlace bool
}

// editHLL opens the value that findHLL found at e, or a new one.
func editHLL(c *call, e *entry) hllEdit {
	h := hyperloglog.HyperLogLog(e.Bytes())
	if e.Found() && !h.Sparse() {
		return hllEdit{e.EditString(len(h)), true}
	}
	room := hllWorkspaceLocal.Of(c.Engine).value[:0]
	if !e.Found() {
		return hllEdit{HyperLogLog: hyperloglog.AppendEmpty(room)}
	}
	return hllEdit{HyperLogLog: append(room, h...)}
}

func (h hllEdit) save(c *call, e *entry) {
	if !h.inPlace {
		updateString(c, e, h.HyperLogLog, keyspace.Edited)
	}
}

// PFADD key [element ...]
func pfadd(c *call) error {
	var e entry
	if _, err := findHLL(c, &e, c.Args.Key(), engine.ToWrite); err != nil {
		return err
	}
	h := editHLL(c, &e)
	changes, err := h.Add(c.Config.HLLSparseMaxBytes, c.Args.Rest()...)
	if err != nil {
		return errCorruptHLL
	} else if !e.Found() {
		changes++
	}
	if changes > 0 {
		h.Invalidate()
		h.save(c, &e)
		c.Changed(e.Key, stringEvent("pfadd").Times(changes))
	} else if e.Encoding() != "raw" {
		h.save(c, &e) // Redis readies the string for editing before it knows that nothing changes
	}
	return c.Reply.Flag(changes > 0)
}

// mergeHLLs gives the registers of the union of keys, and whether any of them is dense.
func mergeHLLs(c *call, keys [][]byte) (union *hyperloglog.Registers, dense bool, err error) {
	union = &hllWorkspaceLocal.Of(c.Engine).registers
	combine, found := (*hyperloglog.Registers).Load, false
	var e entry
	for _, key := range keys {
		h, err := findHLL(c, &e, key, engine.ToRead)
		if err != nil {
			return nil, false, err
		} else if h == nil {
			continue
		}
		if combine(union, h) != nil {
			return nil, false, errCorruptHLL
		}
		combine, found, dense = (*hyperloglog.Registers).Merge, true, dense || !h.Sparse()
	}
	if !found {
		clear(union[:])
	}
	return union, dense, nil
}

// PFCOUNT key [key ...]
func pfcount(c *call) error {
	if c.Args.Len() > 1 {
		union, _, err := mergeHLLs(c, c.Args.Rest())
		if err != nil {
			return err
		}
		return c.Reply.Int64(int64(union.Count()))
	}
	var e entry
	h, err := findHLL(c, &e, c.Args.Key(), engine.ToRead)
	if h == nil {
		return handler.ZeroUnless(c, err)
	}
	count, fresh := h.Cached()
	if !fresh {
		if count, err = h.Count(); err != nil {
			return errCorruptHLL
		}
		// The cache is part of the string, so replicas and watchers hear of it.
		hyperloglog.HyperLogLog(e.EditString(len(h))).Cache(count)
		c.Changed(e.Key, engine.Event{})
	} else if e.Encoding() != "raw" {
		e.EditString(len(h)) // as in PFADD
	}
	return c.Reply.Int64(int64(count))
}

// PFMERGE destination [source ...]
func pfmerge(c *call) error {
	keys := c.Args.Rest()
	union, dense, err := mergeHLLs(c, keys)
	if err != nil {
		return err
	}
	var e entry
	if _, err := findHLL(c, &e, keys[0], engine.ToWrite); err != nil {
		return err
	}
	if dense && !e.Found() {
		if err := c.Reserve(len(hllWorkspace{}.value)); err != nil {
			return err
		}
	}
	h := editHLL(c, &e)
	if dense && h.ToDense() != nil || h.Store(union, c.Config.HLLSparseMaxBytes) != nil {
		return errCorruptHLL
	}
	h.save(c, &e)
	c.Changed(e.Key, stringEvent("pfadd"))
	return c.Reply.OK()
}

// PFDEBUG GETREG | DECODE | ENCODING | TODENSE key, and PFDEBUG SIMD ON | OFF
func pfdebug(c *call) error {
	action := c.Args.Bytes()
	if engine.EqualFold(action, "SIMD") {
		return pfdebugSIMD(c)
	}
	var e entry
	h, err := findHLL(c, &e, c.Args.Key(), engine.ToWrite)
	switch {
	case h == nil:
		return cmp.Or[error](err, engine.Error("ERR The specified key does not exist"))
	case engine.EqualFold(action, "ENCODING"):
		if h.Sparse() {
			return c.Reply.Status("sparse")
		}
		return c.Reply.Status("dense")
	case engine.EqualFold(action, "DECODE"):
		if h.Sparse() {
			return c.Reply.Bulk(h.AppendRuns(nil))
		}
		return engine.Error("ERR HLL encoding is not sparse")
	case engine.EqualFold(action, "TODENSE"):
		c.Reply.Flag(h.Sparse())
		return makeDense(c, &e)
	case engine.EqualFold(action, "GETREG"):
		var registers hyperloglog.Registers
		if registers.Merge(h) != nil {
			return errCorruptHLL
		}
		c.Reply.Array(registers.Len())
		for value := range registers.All {
			c.Reply.Int(int(value))
		}
		return makeDense(c, &e)
	}
	return engine.Errorf("ERR Unknown PFDEBUG subcommand '%s'", handler.CString(action))
}

func makeDense(c *call, e *entry) error {
	if h := editHLL(c, e); h.Sparse() {
		if h.ToDense() != nil {
			return errCorruptHLL
		}
		h.save(c, e)
		c.Dirty(1)
	}
	return nil
}

// pfdebugSIMD picks between two routines of Redis's that give the same results. We have one.
func pfdebugSIMD(c *call) error {
	switch {
	case c.Args.Flag("ON"):
		return c.Reply.Status("enabled")
	case c.Args.Flag("OFF"):
		return c.Reply.Status("disabled")
	}
	return engine.Error("ERR Argument must be ON or OFF")
}

// PFSELFTEST
func pfselftest(c *call) error {
	if err := hyperloglog.SelfTest(c.Env.Rand); err != nil {
		return engine.Errorf("TESTFAILED %v", err)
	}
	return c.Reply.OK()
}
