package keys

import (
	"errors"
	"math"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const restoreSyntax = "key ttl:int serialized-value [REPLACE@3.0] [ABSTTL@5.0] [IDLETIME=seconds:int@5.0] [FREQ=frequency:int@5.0]"

var dumpCommands = engine.Family{Group: "generic", ACL: spec.ACLKeyspace, Commands: []engine.Command{
	{Name: "dump", Arity: 2, Flags: spec.ReadOnly, Keys: spec.KeyAt(1, spec.RO|spec.Access), Since: 2_06_00, Run: dump,
		Tips: "nondeterministic_output", Syntax: "key", Summary: "Gives a key's value in the form that RESTORE takes."},
	{Name: "restore", Arity: -4, Flags: spec.Write | spec.DenyOOM, ACL: spec.ACLDangerous, Keys: spec.KeyAt(1, spec.OW|spec.Update), Since: 2_06_00, Run: restore,
		Syntax: restoreSyntax, Summary: "Makes a key from what DUMP gave."},
	{Name: "migrate", Arity: -6, Flags: spec.Write | engine.Long | engine.External | engine.Secret, ACL: spec.ACLDangerous, Keys: spec.MigrateKeys(), Since: 2_06_00, Run: migrate,
		Tips:    "nondeterministic_output",
		Syntax:  "host port:int key-selector<key|''/empty-string> destination-db:int timeout:int [COPY@3.0] [REPLACE@3.0] [authentication<AUTH=auth/password@4.0.7|AUTH2=auth2(username password)@6.0>] [KEYS=keys/key:key1...@3.0.6]",
		Summary: "Moves or copies keys to another server."},
}}

// DUMP key
func dump(c *call) error {
	var e entry
	if c.Find(&e, c.Args.Key(), engine.ToRead); !e.Found() {
		return c.Reply.Null()
	}
	if err := c.Reserve(e.Size()); err != nil {
		return err
	}
	return c.Reply.Bulk(payloadOf(c, &e))
}

// payloadOf is valid until the next dump.
func payloadOf(c *call, e *entry) []byte {
	item, settings := e.Item(), storage.Settings(c.Engine)
	settings.Alone = true
	return dumperLocal.Of(c.Engine).Dump(settings, item.Bytes, item.Value)
}

type restoreOptions struct {
	replace, absolute bool
	idle, frequency   int // or -1
}

func parseRestoreOptions(a *engine.Args) restoreOptions {
	o := restoreOptions{idle: -1, frequency: -1}
	for a.More() {
		switch {
		case a.Flag("REPLACE"):
			o.replace = true
		case a.Flag("ABSTTL"):
			o.absolute = true
		case o.frequency < 0 && a.Option("IDLETIME", 1):
			if o.idle = a.Int(); o.idle < 0 {
				a.Fail(engine.Error("ERR Invalid IDLETIME value, must be >= 0"))
			}
		case o.idle < 0 && a.Option("FREQ", 1):
			if o.frequency = a.Int(); o.frequency < 0 || o.frequency > math.MaxUint8 {
				a.Fail(engine.Error("ERR Invalid FREQ value, must be >= 0 and <= 255"))
			}
		default:
			a.Fail(engine.ErrSyntax)
		}
	}
	return o
}

// RESTORE key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]
func restore(c *call) error {
	key, ttlText, payload := c.Args.Key(), c.Args.Bytes(), c.Args.Bytes()
	o := parseRestoreOptions(&c.Args)
	if err := c.Args.Err(); err != nil {
		return err
	}
	var e entry
	if c.Find(&e, key, engine.ToWrite); e.Found() && !o.replace {
		return engine.Error("BUSYKEY Target key name already exists.")
	}
	deadline, ok := datatypes.ParseInt(ttlText)
	if !ok {
		return engine.ErrNotInteger
	} else if deadline < 0 {
		return engine.Error("ERR Invalid TTL value, must be >= 0")
	}
	settings := storage.Settings(c.Engine)
	settings.Budget = c
	text, value, err := restorerLocal.Of(c.Engine).Restore(settings, payload)
	if errors.Is(err, persistence.ErrPayloadSeal) {
		return handler.ErrPayloadSeal
	} else if errors.Is(err, engine.ErrOverBudget) {
		return engine.ErrOverBudget
	} else if err != nil {
		return engine.Error("ERR Bad data format")
	}

	relative := deadline != 0 && !o.absolute
	if relative {
		deadline += c.Now // as in Redis, one that overflows is in the past
	} else if deadline != 0 {
		deadline -= c.Lead()
	}
	was := e.Type()
	existed := e.Delete()
	if deadline != 0 && handler.HasPassed(c, deadline) {
		if existed {
			c.Changed(key, engine.Deleted)
			c.Propagate(engine.Removal(c.Config.Lazyfree.ServerDel)).Bytes(key)
		}
		return c.Reply.OK()
	}
	e.Put(keyspace.Item{Bytes: text, Value: value, Deadline: deadline})
	restored := e.Type()
	if counts := c.Engine.Stamps.CountsFrequency(); counts && o.frequency >= 0 {
		e.SetStamp(c.Engine.Stamps.FrequencyStamp(uint8(o.frequency)))
	} else if !counts && o.idle >= 0 {
		e.SetStamp(c.Engine.Stamps.IdleStamp(time.Duration(min(o.idle, keyspace.MaxStamp)) * time.Second))
	}
	c.Placed(restored, key, engine.Restored)
	c.Changed(key, handler.KeyEvent("restore").Replacing(was))
	if relative {
		c.Propagate("RESTORE").Bytes(key).Int(deadline).All(c.Args.All()[3:]).Text("ABSTTL")
	}
	return c.Reply.OK()
}

var dumperLocal = engine.NewLocal[persistence.Dumper]()

var restorerLocal = engine.NewLocal[persistence.Restorer]()
