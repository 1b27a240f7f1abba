package hash

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/spec"
)

var hashExpireCommands = engine.Family{Group: "hash", ACL: spec.ACLHash, Commands: []engine.Command{
	{Name: "hexpire", Arity: -6, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 7_04_00, Run: hexpireIn(handler.Seconds),
		Syntax:  "key seconds:int [condition<NX|XX|GT|LT>] FIELDS=fields(numfields:int field...)",
		Summary: "Gives fields a lifetime in seconds."},
	{Name: "hpexpire", Arity: -6, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 7_04_00, Run: hexpireIn(handler.Milliseconds),
		Syntax:  "key milliseconds:int [condition<NX|XX|GT|LT>] FIELDS=fields(numfields:int field...)",
		Summary: "Gives fields a lifetime in milliseconds."},
	{Name: "hexpireat", Arity: -6, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 7_04_00, Run: hexpireIn(handler.UnixSeconds),
		Syntax:  "key unix-time-seconds:time [condition<NX|XX|GT|LT>] FIELDS=fields(numfields:int field...)",
		Summary: "Gives fields a deadline in Unix seconds."},
	{Name: "hpexpireat", Arity: -6, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 7_04_00, Run: hexpireIn(handler.UnixMilliseconds),
		Syntax:  "key unix-time-milliseconds:time [condition<NX|XX|GT|LT>] FIELDS=fields(numfields:int field...)",
		Summary: "Gives fields a deadline in Unix milliseconds."},
	{Name: "httl", Arity: -5, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_04_00, Run: httlIn(handler.Seconds),
		Tips: "nondeterministic_output", Syntax: "key FIELDS=fields(numfields:int field...)",
		Summary: "Gives the seconds that fields have left."},
	{Name: "hpttl", Arity: -5, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_04_00, Run: httlIn(handler.Milliseconds),
		Tips: "nondeterministic_output", Syntax: "key FIELDS=fields(numfields:int field...)",
		Summary: "Gives the milliseconds that fields have left."},
	{Name: "hexpiretime", Arity: -5, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_04_00, Run: httlIn(handler.UnixSeconds),
		Syntax: "key FIELDS=fields(numfields:int field...)", Summary: "Gives fields' deadlines in Unix seconds."},
	{Name: "hpexpiretime", Arity: -5, Flags: spec.ReadOnly | spec.Fast, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 7_04_00, Run: httlIn(handler.UnixMilliseconds),
		Syntax: "key FIELDS=fields(numfields:int field...)", Summary: "Gives fields' deadlines in Unix milliseconds."},
	{Name: "hpersist", Arity: -5, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 7_04_00, Run: hpersist,
		Syntax: "key FIELDS=fields(numfields:int field...)", Summary: "Removes fields' deadlines."},
	{Name: "hgetex", Arity: -5, Flags: spec.Write | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Access|spec.Update), Since: 8_00_00, Run: hgetex,
		Syntax:  "key [expiration<EX=seconds:int|PX=milliseconds:int|EXAT=unix-time-seconds:time|PXAT=unix-time-milliseconds:time|PERSIST>] FIELDS=fields(numfields:int field...)",
		Summary: "Gives fields' values, and changes their lifetime."},
	{Name: "hsetex", Arity: -6, Flags: spec.Write | spec.DenyOOM | spec.Fast, Keys: spec.KeyAt(1, spec.RW|spec.Update), Since: 8_00_00, Run: hsetex,
		Syntax:  "key [condition<FNX|FXX>] [expiration<EX=seconds:int|PX=milliseconds:int|EXAT=unix-time-seconds:time|PXAT=unix-time-milliseconds:time|KEEPTTL>] FIELDS=fields(numfields:int data(field value)...)",
		Summary: "Sets fields together with their lifetime."},
}}

// What these commands answer for each field.
const (
	fieldMissing    = -2
	fieldPersistent = -1
	fieldRefused    = 0
	fieldUpdated    = 1
	fieldDeleted    = 2
)

const maxFieldDeadline = 1<<46 - 1

// expireField gives an existing field a deadline, or deletes it if that has passed.
func expireField(c *call, key []byte, h *hash.Hash, field []byte, deadline int64) int {
	if !handler.HasPassed(c, deadline) {
		h.SetDeadline(field, deadline)
		return fieldUpdated
	}
	h.Delete(field)
	c.Engine.Stats.ExpiredFields++
	c.Propagate("HDEL").Bytes(key).Bytes(field)
	return fieldDeleted
}

// deadlineEvent names what expireField does with a deadline.
func deadlineEvent(c *call, deadline int64) string {
	if handler.HasPassed(c, deadline) {
		return "hdel"
	}
	return "hexpire"
}

// A fieldCondition is a set of NX, XX, GT and LT.
type fieldCondition uint8

const (
	ifPersistent fieldCondition = 1 << iota
	ifExpiring
	ifLater
	ifSooner
)

func (f fieldCondition) allows(h *hash.Hash, field []byte, deadline int64) bool {
	if f == 0 {
		return true
	}
	old, set := h.Deadline(field)
	switch f {
	case ifPersistent:
		return !set
	case ifExpiring:
		return set
	case ifLater:
		return set && deadline > old
	}
	return !set || deadline < old
}

// HEXPIRE, HPEXPIRE, HEXPIREAT or HPEXPIREAT key time [NX | XX | GT | LT] FIELDS numfields field [field ...]
func hexpireIn(unit *handler.TimeUnit) func(*call) error {
	return func(c *call) error {
		key := c.Args.Key()
		h, err := hashes.Edit(c, key)
		if err != nil {
			return err
		}
		deadline := takeFieldDeadline(c, unit)
		fields, condition := takeHexpireOptions(c)
		if err := c.Args.Err(); err != nil {
			return err
		}
		changed := make([][]byte, 0, fewFields)
		c.Reply.Array(len(fields.args))
		for _, field := range fields.args {
			switch {
			case h == nil || !h.Has(field):
				c.Reply.Int(fieldMissing)
			case !condition.allows(h, field, deadline):
				c.Reply.Int(fieldRefused)
			default:
				c.Reply.Int(expireField(c, key, h, field, deadline))
				changed = append(changed, field)
			}
		}
		if all := c.Args.All(); len(changed) > 0 && !handler.HasPassed(c, deadline) {
			c.Propagate("HPEXPIREAT").Bytes(key).Int(deadline).All(all[3 : fields.pos-1]).
				Int(int64(len(changed))).All(changed).All(all[fields.pos+len(fields.args):])
		}
		deadlinesChanged(c, key, h, deadlineEvent(c, deadline), changed)
		return nil
	}
}

// deadlinesChanged is fieldsChanged for a command that might have changed deadlines, which
// is enough to change a small hash's encoding. The hash may be nil.
func deadlinesChanged(c *call, key []byte, h *hash.Hash, event string, fields [][]byte) {
	if h == nil {
		return
	}
	if h.AllowDeadlines(); len(fields) == 0 {
		c.DB.Commit(key)
	}
	fieldsChanged(c, key, event, fields...)
}

// fieldDeadline returns a field's deadline, or else fieldMissing or fieldPersistent.
func fieldDeadline(c *call, h *hash.Hash, field []byte) int64 {
	if h == nil {
		return fieldMissing
	}
	deadline, expires := h.Deadline(field)
	if expires && deadline > c.Now {
		return deadline
	}
	if _, ok := fieldValue(c, h, field); !ok {
		return fieldMissing
	} else if expires {
		return deadline
	}
	return fieldPersistent
}

// HTTL, HPTTL, HEXPIRETIME or HPEXPIRETIME key FIELDS numfields field [field ...]
func httlIn(unit *handler.TimeUnit) func(*call) error {
	return func(c *call) error {
		h, err := hashes.Read(c, c.Args.Key())
		c.Args.Fail(err)
		fields := takeFields(c)
		if err := c.Args.Err(); err != nil {
			return err
		}
		c.Reply.Array(len(fields))
		for _, field := range fields {
			left := fieldDeadline(c, h, field)
			if left >= 0 {
				if unit.Absolute {
					left += c.Lead()
				} else {
					left -= c.Now
				}
				left = (left + unit.Millis - 1) / unit.Millis
			}
			c.Reply.Int64(left)
		}
		return nil
	}
}

// HPERSIST key FIELDS numfields field [field ...]
func hpersist(c *call) error {
	key := c.Args.Key()
	h, err := hashes.Edit(c, key)
	c.Args.Fail(err)
	fields := takeFields(c)
	if err := c.Args.Err(); err != nil {
		return err
	}
	changed := make([][]byte, 0, fewFields)
	c.Reply.Array(len(fields))
	for _, field := range fields {
		result := fieldDeadline(c, h, field)
		if result >= 0 {
			h.Persist(field)
			result, changed = fieldUpdated, append(changed, field)
		}
		c.Reply.Int64(result)
	}
	fieldsChanged(c, key, "hpersist", changed...)
	return nil
}

// HGETEX key [EX seconds | PX milliseconds | EXAT time | PXAT time | PERSIST] FIELDS numfields field [field ...]
func hgetex(c *call) error {
	key, o := c.Args.Key(), takeFieldOptions(c, 1, "PERSIST")
	fields := o.fields.args
	h, err := editHash(c, key, fields)
	if err != nil {
		return err
	}
	changed := make([][]byte, 0, fewFields)
	c.Reply.Array(len(fields))
	for _, field := range fields {
		value, ok := fieldValue(c, h, field)
		if c.Reply.BulkOrNull(value, ok); ok && o.timePos != 0 {
			expireField(c, key, h, field, o.deadline)
			changed = append(changed, field)
		} else if ok && o.other && h.Persist(field) {
			changed = append(changed, field)
		}
	}
	event := deadlineEvent(c, o.deadline)
	switch {
	case o.timePos == 0 && !o.other:
		return nil
	case len(changed) == 0:
	case o.other:
		event = "hpersist"
		c.Propagate("HPERSIST").Bytes(key).Text("FIELDS").Int(int64(len(fields))).All(fields)
	case !handler.HasPassed(c, o.deadline):
		c.Propagate("HPEXPIREAT").Bytes(key).Int(o.deadline).Text("FIELDS").Int(int64(len(fields))).All(fields)
	}
	deadlinesChanged(c, key, h, event, changed)
	return nil
}

// HSETEX key [FNX | FXX] [EX seconds | PX milliseconds | EXAT time | PXAT time | KEEPTTL] FIELDS numfields field value [field value ...]
func hsetex(c *call) error {
	key, o := c.Args.Key(), takeFieldOptions(c, 2, "KEEPTTL")
	if err := c.Args.Err(); err != nil {
		return err
	}
	pairs, fields := o.fields.args, make([][]byte, 0, fewFields)
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, pairs[i])
	}
	h, err := hashForHsetex(c, key, fields, &o)
	if h == nil {
		return handler.ZeroUnless(c, err)
	}
	h.Reserve(c.Env, len(fields))
	for i, field := range fields {
		if i > 0 && o.timePos != 0 && handler.HasPassed(c, o.deadline) {
			h.Delete(fields[i-1]) // each goes before the next comes, so they do not add up to a larger encoding
		}
		if o.timePos == 0 && !o.other {
			h.Set(c.Env, field, pairs[2*i+1])
		} else {
			h.Update(c.Env, field, pairs[2*i+1])
		}
	}
	if o.timePos == 0 {
		fieldsChanged(c, key, "hset", fields...)
		return c.Reply.Int(1)
	}
	for _, field := range fields {
		pubsub.Subkey(c, field)
	}
	c.Changed(key, hashEvent("hset").Times(0))
	for _, field := range fields {
		expireField(c, key, h, field, o.deadline)
	}
	if all := c.Args.All(); !handler.HasPassed(c, o.deadline) {
		c.PreventPropagation()
		c.AlsoPropagate(all[0]).All(all[1:o.timePos]).Text("PXAT").Int(o.deadline).All(all[o.timePos+2:])
	}
	deadlinesChanged(c, key, h, deadlineEvent(c, o.deadline), fields)
	return c.Reply.Int(1)
}

// hashForHsetex opens the hash at key, or returns nil if FNX or FXX forbids the change.
func hashForHsetex(c *call, key []byte, fields [][]byte, o *fieldOptions) (*hash.Hash, error) {
	if !o.fnx && !o.fxx {
		return hashes.Create(c, key)
	}
	var e entry
	if err := c.FindType(&e, key, hash.Type, engine.ToWrite); err != nil || !e.Found() && o.fxx {
		return nil, err
	}
	if e.Found() {
		h := e.Value().(*hash.Hash)
		obstacle := slices.IndexFunc(fields, func(field []byte) bool {
			_, has := fieldValue(c, h, field)
			return has != o.fxx
		})
		if obstacle >= 0 {
			if anyExpired(c, h) {
				expireFields(c, &e, c.Cutoff(), notifyBoth, fields[:obstacle+1])
			}
			return nil, nil
		}
		if anyExpired(c, h) {
			expireFields(c, &e, c.Cutoff(), keepKey, fields)
			return hashes.Create(c, key)
		}
	}
	return e.Edit(hash.Type).(*hash.Hash), nil
}
