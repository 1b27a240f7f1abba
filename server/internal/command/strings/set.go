package strings

import (
	"bytes"
	"math"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/keys"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var setStringCommands = engine.Family{Group: "string", ACL: spec.ACLString, Commands: []engine.Command{
	{Name: "set", Arity: -3, Flags: spec.Write | spec.DenyOOM | engine.Quick, Keys: spec.SetKeys(), Since: 1_00_00, Run: setCommand,
		Syntax:  "key value [condition<NX|XX|IFEQ=ifeq-value@8.4|IFNE=ifne-value@8.4|IFDEQ=ifdeq-digest:int@8.4|IFDNE=ifdne-digest:int@8.4>@2.6.12] [GET@6.2] [expiration<EX=seconds:int@2.6.12|PX=milliseconds:int@2.6.12|EXAT=unix-time-seconds:time@6.2|PXAT=unix-time-milliseconds:time@6.2|KEEPTTL@6.0>]",
		Summary: "Stores a string, whatever the key held before."},
	{Name: "setnx", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Fast | spec.Deprecated, Keys: spec.KeyAt(1, spec.OW|spec.Insert), Since: 1_00_00, Run: setnx,
		Syntax: "key value", Summary: "Stores a string if the key is missing."},
	{Name: "setex", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Deprecated | engine.Quick, Keys: spec.KeyAt(1, spec.OW|spec.Update), Since: 2_00_00, Run: setExpiring(handler.Seconds),
		Syntax: "key seconds:int value", Summary: "Stores a string with a lifetime in seconds."},
	{Name: "psetex", Arity: 4, Flags: spec.Write | spec.DenyOOM | spec.Deprecated | engine.Quick, Keys: spec.KeyAt(1, spec.OW|spec.Update), Since: 2_06_00, Run: setExpiring(handler.Milliseconds),
		Syntax: "key milliseconds:int value", Summary: "Stores a string with a lifetime in milliseconds."},
	{Name: "getset", Arity: 3, Flags: spec.Write | spec.DenyOOM | spec.Fast | spec.Deprecated, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 1_00_00, Run: getset,
		Syntax: "key value", Summary: "Stores a string and gives back the one it replaced."},
	{Name: "mset", Arity: -3, Flags: spec.Write | spec.DenyOOM | engine.Quick, Keys: spec.KeyPairs(1, spec.OW|spec.Update), Since: 1_00_01, Run: mset,
		Tips: "request_policy:multi_shard response_policy:all_succeeded", Syntax: "data(key value)...",
		Summary: "Stores several strings at once."},
	{Name: "msetnx", Arity: -3, Flags: spec.Write | spec.DenyOOM | engine.Quick, Keys: spec.KeyPairs(1, spec.OW|spec.Insert), Since: 1_00_01, Run: msetnx,
		Syntax: "data(key value)...", Summary: "Stores several strings if none of their keys exists."},
	{Name: "msetex", Arity: -4, Flags: spec.Write | spec.DenyOOM | engine.Quick, Keys: spec.KeyCountPairs(1, spec.OW|spec.Update), Since: 8_04_00, Run: msetex,
		Tips: "request_policy:multi_shard response_policy:all_succeeded", Syntax: "numkeys:int data(key value)... [condition<NX|XX>] [expiration<EX=seconds:int|PX=milliseconds:int|EXAT=unix-time-seconds:time|PXAT=unix-time-milliseconds:time|KEEPTTL>]",
		Summary: "Stores several strings with one lifetime."},
	{Name: "delex", Arity: -2, Flags: spec.Write | spec.Fast, Keys: spec.DelexKeys(), Since: 8_04_00, Run: delex,
		Syntax:  "key [condition<IFEQ=ifeq-value|IFNE=ifne-value|IFDEQ=ifdeq-digest:int|IFDNE=ifdne-digest:int>]",
		Summary: "Removes a key if its string meets a condition."},
}}

// A valueTest is an IFEQ, IFNE, IFDEQ or IFDNE.
type valueTest struct {
	option        string
	digest, equal bool
}

var valueTests = [...]valueTest{{"IFEQ", false, true}, {"IFNE", false, false}, {"IFDEQ", true, true}, {"IFDNE", true, false}}

// holds tests a string that exists.
func (t *valueTest) holds(value, operand []byte) (bool, error) {
	if !t.digest {
		return bytes.Equal(value, operand) == t.equal, nil
	}
	if len(operand) != 16 {
		return false, engine.Error("ERR must be exactly 16 hexadecimal characters")
	}
	return engine.EqualFold(operand, string(digestOf(value))) == t.equal, nil
}

// setOptions are those of SET, and in part of MSETEX.
type setOptions struct {
	nx, xx, get, keepTTL bool
	expiry               handler.ExpiryOption
	test                 *valueTest
	operand              []byte
}

func (o *setOptions) takeShared(c *call) bool {
	switch {
	case !o.keepTTL && o.expiry.Take(c):
	case !o.xx && c.Args.Flag("NX"):
		o.nx = true
	case !o.nx && c.Args.Flag("XX"):
		o.xx = true
	case o.expiry.Unit == nil && c.Args.Flag("KEEPTTL"):
		o.keepTTL = true
	default:
		return false
	}
	return true
}

func (o *setOptions) takeTest(c *call) bool {
	for i := range valueTests {
		if test := &valueTests[i]; (o.test == nil || o.test == test) && c.Args.Option(test.option, 1) {
			o.test, o.operand = test, c.Args.Bytes()
			return true
		}
	}
	return false
}

// allows reports whether the key may be written.
func (o *setOptions) allows(e *entry) (bool, error) {
	switch {
	case o.nx && e.Found(), o.xx && !e.Found():
		return false, nil
	case o.test == nil:
		return true, nil
	case !e.Found():
		return !o.test.equal, nil
	case e.Type() != datatypes.String:
		return false, engine.ErrWrongType
	}
	return o.test.holds(e.Bytes(), o.operand)
}

// propagateSet states a write in a form that means the same whenever it is replayed.
func propagateSet(c *call, key, value []byte, deadline int64) {
	if effect := c.Propagate("SET").Bytes(key).Bytes(value); deadline != 0 {
		effect.Text("PXAT").Int(deadline)
	}
}

// SET key value [NX | XX | IFEQ value | IFNE value | IFDEQ digest | IFDNE digest] [GET] [expiry | KEEPTTL]
func setCommand(c *call) error {
	key, value := c.Args.Key(), c.Args.Bytes()
	var o setOptions
	for c.Args.More() {
		switch {
		case o.takeShared(c), !o.nx && !o.xx && o.takeTest(c):
		case c.Args.Flag("GET"):
			o.get = true
		default:
			return engine.ErrSyntax
		}
	}
	if o.nx && o.get && c.Lacks(release.SetNXWithGet) {
		return engine.ErrSyntax
	}
	written, err := setString(c, key, value, &o)
	switch {
	case err != nil || o.get:
		return err
	case written:
		return c.Reply.OK()
	}
	return c.Reply.Null()
}

// setString is the whole of SET but for its reply, unless that is the old value.
func setString(c *call, key, value []byte, o *setOptions) (written bool, err error) {
	deadline, err := o.expiry.Deadline(c)
	if err != nil {
		return false, err
	}
	var e entry
	if !o.get {
		c.Find(&e, key, engine.ToWrite)
	} else if err := findString(c, &e, key, engine.ToRead); err != nil {
		return false, err
	} else {
		c.Reply.BulkOrNull(e.Bytes(), e.Found()) // a copy, so that the new value can have its page
	}
	if allowed, err := o.allows(&e); !allowed || err != nil {
		return false, err
	}
	if deadline != 0 && handler.HasPassed(c, deadline) {
		handler.DeleteKey(c, &e, c.Config.Lazyfree.ServerDel)
		return true, nil
	}
	if o.keepTTL {
		deadline = e.Deadline()
	}
	was := e.Type()
	e.SetString(value, keyspace.Plain, deadline)
	if len(c.Args.All()) > 3 || o.get {
		propagateSet(c, key, value, deadline)
	}
	c.Changed(key, stringEvent("set").Overwriting(was))
	if o.expiry.Unit != nil {
		c.Notify(key, handler.KeyEvent("expire"))
	}
	return true, nil
}

// SETNX key value
func setnx(c *call) error {
	written, err := setString(c, c.Args.Key(), c.Args.Bytes(), &setOptions{nx: true})
	if err != nil {
		return err
	}
	return c.Reply.Flag(written)
}

// SETEX or PSETEX key lifetime value
func setExpiring(unit *handler.TimeUnit) func(*call) error {
	return func(c *call) error {
		key, amount, value := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes()
		if _, err := setString(c, key, value, &setOptions{expiry: handler.ExpiryOption{Unit: unit, Amount: amount}}); err != nil {
			return err
		}
		return c.Reply.OK()
	}
}

// GETSET key value
func getset(c *call) error {
	_, err := setString(c, c.Args.Key(), c.Args.Bytes(), &setOptions{get: true})
	return err
}

// MSET key value [key value ...]
func mset(c *call) error {
	if c.Args.Len()%2 != 0 {
		return c.ArityError()
	}
	setStrings(c, c.Args.Rest(), &setOptions{}, 0)
	return c.Reply.OK()
}

// MSETNX key value [key value ...]
func msetnx(c *call) error {
	if c.Args.Len()%2 != 0 {
		return c.ArityError()
	}
	return c.Reply.Flag(setStrings(c, c.Args.Rest(), &setOptions{nx: true}, 0))
}

// MSETEX numkeys key value [key value ...] [NX | XX] [expiry | KEEPTTL]
func msetex(c *call) error {
	count := c.Args.IntIn(1, math.MaxInt32, "ERR invalid numkeys value")
	if 2*count > c.Args.Len() {
		return engine.Error("ERR wrong number of key-value pairs")
	}
	pairs := c.Args.Take(2 * count)
	var o setOptions
	for o.takeShared(c) {
	}
	if err := c.Args.Done(); err != nil {
		return err
	}
	deadline, err := o.expiry.Deadline(c)
	if err != nil {
		return err
	}
	written := setStrings(c, pairs, &o, deadline)
	if written && deadline != 0 {
		c.Propagate("MSETEX").Int(int64(count)).All(pairs).Text("PXAT").Int(deadline)
	}
	return c.Reply.Flag(written)
}

// setStrings writes all of the pairs, or none.
func setStrings(c *call, pairs [][]byte, o *setOptions, deadline int64) bool {
	var e entry
	for i := 0; i < len(pairs) && (o.nx || o.xx); i += 2 {
		if c.Find(&e, pairs[i], engine.ToWrite); e.Found() != o.xx {
			return false
		}
	}
	for i := 0; i < len(pairs); i += 2 {
		if c.Find(&e, pairs[i], engine.ToWrite); o.keepTTL {
			deadline = e.Deadline()
		}
		was := e.Type()
		if e.SetString(pairs[i+1], keyspace.Plain, deadline); o.expiry.Unit == nil {
			c.Changed(e.Key, stringEvent("set").Overwriting(was))
		} else { // Redis's MSETEX sends expire first
			c.Changed(e.Key, handler.KeyEvent("expire").Overwriting(was))
			c.Notify(e.Key, stringEvent("set"))
		}
	}
	return true
}

// DELEX key [IFEQ value | IFNE value | IFDEQ digest | IFDNE digest]
func delex(c *call) error {
	if c.Args.Len() == 1 {
		return keys.Del(c)
	}
	if c.Args.Len() != 3 {
		return c.ArityError()
	}
	var e entry
	var o setOptions
	switch c.Find(&e, c.Args.Key(), engine.ToRead); {
	case !e.Found():
		return c.Reply.Int(0)
	case e.Type() != datatypes.String:
		return engine.Error("ERR Key should be of string type if conditions are specified")
	case !o.takeTest(c):
		return engine.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
	}
	holds, err := o.test.holds(e.Bytes(), o.operand)
	if err != nil {
		return err
	}
	return c.Reply.Flag(holds && handler.DeleteKey(c, &e, false))
}
