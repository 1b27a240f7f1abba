package admin

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/topology"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/number"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/spec"
	"github.com/understudy-db/understudy/server/internal/storage"
)

var debugCommands = engine.Family{Group: "server", Commands: []engine.Command{
	{Name: "debug", Arity: -2, Flags: spec.Admin | spec.NoScript | spec.Loading | spec.Stale | spec.Protected | spec.SystemCommand | engine.Long | engine.External, Since: 1_00_00, Run: debugCommand,
		Summary: "Offers tools for test suites."},
}}

// A debugTool is one form of DEBUG, which COMMAND knows only as a whole.
type debugTool struct {
	name, syntax string
	least, most  int // arguments after the name; most is -1 for any number
	summary      string
	run          func(*call) error
}

var debugTools = []debugTool{
	{"CHANGE-REPL-ID", "", 0, 0, "Keeps replicas from resuming their stream.", topology.DebugChangeReplID},
	{"DIGEST", "", 0, 0, "Gives a hash of all the data.", debugDigest},
	{"DIGEST-VALUE", "key [key ...]", 0, -1, "Gives a hash of each key's value.", debugDigestValue},
	{"ERROR", "text", 1, 1, "Answers with that error.", func(c *call) error { return engine.Error(c.Args.Text()) }},
	{"LISTPACK", "key", 1, 1, "Logs the size of a value in that encoding.", debugEncoded("Listpack")},
	{"LOADAOF", "", 0, 0, "Replaces the data with what the AOF holds.", debugLoadAOF},
	{"LOG", "text", 1, 1, "Writes to the log.", debugLog},
	{"OBJECT", "key", 1, 1, "Describes how a value is held.", debugObject},
	{"PAUSE-CRON", "0|1", 1, 1, "Stops active expiry, idle timeouts, automatic saves and pings to replicas.", debugPauseCron},
	{"POPULATE", "count [prefix] [size]", 1, 3, "Makes that many strings, and tells no replica.", debugPopulate},
	{"PROTOCOL", "type", 1, 1, "Answers with a sample of a RESP3 type.", debugProtocol},
	{"QUICKLIST", "key [0|1]", 1, 2, "Logs the size of a list in that encoding.", debugEncoded("Quicklist")},
	{"RELOAD", "[MERGE] [NOFLUSH] [NOSAVE]", 0, -1, "Saves the data and loads it again.", debugReload},
	{"SET-ACTIVE-EXPIRE", "0|1", 1, 1, "Turns off or on the expiry of keys that nobody touches.", debugSetActiveExpire},
	{"SET-DISABLE-DENY-SCRIPTS", "0|1", 1, 1, "Lets scripts run the commands that are normally denied to them.", debugSetDisableDenyScripts},
	{"SLEEP", "seconds", 1, 1, "Keeps every client waiting.", debugSleep},

	{"DICT-RESIZING", "0|1", 1, 1, tunesInternals, acceptTuning},
	{"QUICKLIST-PACKED-THRESHOLD", "size", 1, 1, tunesInternals, acceptTuning},
	{"REPLY-COPY-AVOIDANCE", "0|1", 1, 1, tunesInternals, acceptTuning},
	{"REPLYBUFFER", "setting value", 2, 2, tunesInternals, acceptTuning},
}

const tunesInternals = "Accepted, and changes nothing: it tunes an internal of Redis."

func acceptTuning(c *call) error { return c.Reply.OK() }

// DEBUG subcommand [argument ...]
func debugCommand(c *call) error {
	if c.Args.Len() == 1 && c.Args.Flag("HELP") {
		lines := []string{"DEBUG <subcommand> [<arg> [value] [opt] ...]. Subcommands are:"}
		for _, tool := range debugTools {
			lines = append(lines, strings.TrimSpace(tool.name+" "+tool.syntax), "    "+tool.summary)
		}
		return handler.ReplyLines(c, append(lines, "HELP", "    Lists these subcommands."))
	}
	for _, tool := range debugTools {
		if n := c.Args.Len() - 1; n >= tool.least && (n <= tool.most || tool.most < 0) && c.Args.Flag(tool.name) {
			return tool.run(c)
		}
	}
	return c.SubcommandError()
}

// DEBUG LOG text
func debugLog(c *call) error {
	c.Engine.Log.Warningf("DEBUG LOG: %s", c.Args.Bytes())
	return c.Reply.OK()
}

// DEBUG SET-ACTIVE-EXPIRE 0|1
func debugSetActiveExpire(c *call) error {
	on, _ := datatypes.ParseInt(c.Args.Bytes()) // anything else is 0, as in Redis
	c.Engine.Expiry.SetActive(on != 0)
	return c.Reply.OK()
}

// DEBUG PAUSE-CRON 0|1
func debugPauseCron(c *call) error {
	on, _ := datatypes.ParseInt(c.Args.Bytes())
	c.Engine.PauseCron(on != 0)
	return c.Reply.OK()
}

// DEBUG SET-DISABLE-DENY-SCRIPTS 0|1
func debugSetDisableDenyScripts(c *call) error {
	on, _ := datatypes.ParseInt(c.Args.Bytes())
	script.Of(c.Engine).AllowAll = on != 0
	return c.Reply.OK()
}

// DEBUG SLEEP seconds
func debugSleep(c *call) error {
	seconds, _ := number.ParseDouble(c.Args.Bytes()) // anything else is 0, as in Redis
	c.Sleep(time.Duration(max(0, min(seconds, math.MaxInt32)) * float64(time.Second)))
	return c.Reply.OK()
}

// debugKey finds a key whether or not it has expired.
func debugKey(c *call, e *entry) error {
	if c.DB.Find(e, c.Args.Key()); !e.Found() {
		return engine.ErrNoSuchKey
	}
	return nil
}

// DEBUG LISTPACK or QUICKLIST key
func debugEncoded(encoding string) func(*call) error {
	return func(c *call) error {
		var e entry
		if err := debugKey(c, &e); err != nil {
			return err
		}
		if name := strings.ToLower(encoding); !strings.HasPrefix(e.Encoding(), name) {
			return engine.Errorf("ERR Not a %s encoded object.", name)
		}
		key := e.Key
		if c.Config.HideUserDataFromLog {
			key = []byte("*redacted*")
		}
		c.Engine.Log.Noticef("%s %q: %d elements in %d bytes", encoding, key, e.Value().Len(), e.Size())
		return c.Reply.Status(encoding + " structure printed on stdout")
	}
}

// DEBUG OBJECT key. A value has no address that lasts, so that field is always zero.
func debugObject(c *call) error {
	const dumpFraming = 1 + 2 + 8 // type, version and checksum
	var e entry
	if err := debugKey(c, &e); err != nil {
		return err
	}
	item := e.Item()
	dump := persistence.Dump(storage.Settings(c.Engine), item.Bytes, item.Value)
	text := fmt.Sprintf("Value at:0x0 refcount:1 encoding:%s serializedlength:%d lru:%d lru_seconds_idle:%d",
		e.Encoding(), len(dump)-dumpFraming, e.Stamp(), c.Engine.Stamps.Idle(e.Stamp())/time.Second)
	if v, ok := item.Value.(datatypes.Describer); ok {
		text += v.Describe(c.Env)
	}
	return c.Reply.Status(text)
}

// maxPopulate bounds the bytes that one DEBUG POPULATE may ask for, since running out of memory would end the process.
const maxPopulate = 4 << 30

// DEBUG POPULATE count [prefix] [size]
func debugPopulate(c *call) error {
	count, key, size := c.Args.Count(), []byte("key"), 0
	if c.Args.More() {
		key = bytes.Clone(c.Args.Bytes())
	}
	if c.Args.More() {
		size = c.Args.Count()
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	if size > maxPopulate || count > maxPopulate/(len(key)+size+48) {
		return engine.Error("ERR DEBUG POPULATE is limited to 4 GB at a time")
	}
	if err := c.Reserve(max(count, 1) * (len(key) + size + 48)); err != nil {
		return err
	}
	key = append(key, ':')
	prefix, value := len(key), make([]byte, max(size, 32))
	var e entry
	for i := range int64(count) {
		key = strconv.AppendInt(key[:prefix], i, 10)
		if c.Find(&e, key, engine.ToWrite); !e.Found() {
			text := append(append(value[:0], "value:"...), key[prefix:]...)
			e.SetString(value[:cmp.Or(size, len(text))], keyspace.Plain, 0)
			c.Changed(key, engine.Event{}.Overwriting(nil).Times(0))
		}
	}
	c.PreventPropagation()
	return c.Reply.OK()
}

// DEBUG PROTOCOL type
func debugProtocol(c *call) error {
	r := c.Reply
	count := func(begin func(int) error) error {
		_ = begin(3)
		r.Int(0)
		r.Int(1)
		return r.Int(2)
	}
	switch kind := strings.ToLower(c.Args.Text()); kind {
	case "string":
		return r.Text("Hello World")
	case "integer":
		return r.Int(12345)
	case "double":
		return r.Double(3.141)
	case "bignum":
		return r.BigNumber("1234567999999999999999999999999999999")
	case "null":
		return r.Null()
	case "array":
		return count(r.Array)
	case "set":
		return count(r.Set)
	case "map":
		r.Map(3)
		for i := range 3 {
			r.Int(i)
			r.Bool(i == 1)
		}
		return nil
	case "attrib":
		if r.RESP3 {
			r.Attributes(1)
			r.Text("key-popularity")
			r.Array(2)
			r.Text("key:123")
			r.Int(90)
		}
		return r.Text("Some real reply following the attribute")
	case "push":
		if !r.RESP3 {
			return engine.Error("ERR RESP2 is not supported by this command")
		}
		push := c.Client.Push()
		push.Push(2)
		push.Text("server-cpu-usage")
		push.Int(42)
		return r.Text("Some real reply following the push reply")
	case "verbatim":
		return r.Verbatim("txt", []byte("This is a verbatim\nstring"))
	case "true", "false":
		return r.Bool(kind == "true")
	}
	return engine.Error("ERR Wrong protocol type name. Please use one of the following: string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false")
}
