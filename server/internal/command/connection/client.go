package connection

import (
	"math"
	"slices"

	"github.com/understudy-db/understudy/server/internal/acl"
	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const connectionState = spec.NoScript | spec.Loading | spec.Stale

var clientCommands = engine.Family{Group: "connection", ACL: spec.ACLConnection, Setup: setUpClientLimits, Commands: []engine.Command{
	{Name: "client", Arity: -2, Flags: spec.Sentinel, Since: 2_04_00, Summary: "Inspects and steers connections.", Subcommands: []engine.Command{
		{Name: "id", Arity: 2, Flags: connectionState | spec.Sentinel, Since: 5_00_00, Run: clientID,
			Summary: "Gives this connection's ID."},
		{Name: "getname", Arity: 2, Flags: connectionState | spec.Sentinel, Since: 2_06_09, Run: clientGetname,
			Summary: "Gives this connection's name."},
		{Name: "setname", Arity: 3, Flags: connectionState | spec.Sentinel, Since: 2_06_09, Run: clientSetname, Tips: handler.TipAllNodes,
			Syntax: "connection-name", Summary: "Names this connection."},
		{Name: "setinfo", Arity: 4, Flags: connectionState | spec.Sentinel, Since: 7_02_00, Run: clientSetinfo, Tips: handler.TipAllNodes,
			Syntax: "attr<LIB-NAME=libname|LIB-VER=libver>", Summary: "Records which library made this connection."},
		{Name: "info", Arity: 2, Flags: connectionState | spec.Sentinel, Since: 6_02_00, Run: clientInfo, Tips: "nondeterministic_output",
			Summary: "Describes this connection."},
		{Name: "list", Arity: -2, Flags: handler.Administrative | spec.Sentinel, Since: 2_04_00, Run: clientList, Tips: "nondeterministic_output",
			Syntax:  "[TYPE=client-type<NORMAL|MASTER|REPLICA|PUBSUB>@5.0] [ID=client-id:int...@6.2]",
			Summary: "Describes connections, a line each."},
		{Name: "kill", Arity: -3, Flags: handler.Administrative | spec.Sentinel, Since: 2_04_00, Run: clientKill,
			Syntax: "filter<old-format/'ip:port'|new-format<[ID=client-id:int@2.8.12]|" +
				"[TYPE=client-type<NORMAL|MASTER@3.2|SLAVE|REPLICA@5.0|PUBSUB>@2.8.12]|[USER=username]|[ADDR=addr/'ip:port']|" +
				"[LADDR=laddr/'ip:port'@6.2]|[SKIPME=skipme<YES|NO>]|[MAXAGE=maxage:int@7.4]>...>",
			Summary: "Closes the connections that pass every filter."},
		{Name: "unblock", Arity: -3, Flags: handler.Administrative | spec.Sentinel, Since: 5_00_00, Run: clientUnblock,
			Syntax: "client-id:int [unblock-type<TIMEOUT|ERROR>]", Summary: "Ends another connection's blocking command."},
		{Name: "pause", Arity: -3, Flags: handler.Administrative | spec.Sentinel, Since: 3_00_00, Run: clientPause,
			Syntax: "timeout:int [mode<WRITE|ALL>@6.2]", Summary: "Holds up all commands, or all writes, for some milliseconds."},
		{Name: "unpause", Arity: 2, Flags: handler.Administrative | spec.Sentinel, Since: 6_02_00, Run: clientUnpause,
			Summary: "Ends a pause early."},
		{Name: "reply", Arity: 3, Flags: connectionState | engine.Unmutes | spec.Sentinel, Since: 3_02_00, Run: clientReply,
			Syntax: "action<ON|OFF|SKIP>", Summary: "Turns this connection's replies on or off, or drops the next."},
		{Name: "no-evict", Arity: 3, Flags: handler.Administrative | spec.Sentinel, Since: 7_00_00, Run: clientMode(engine.NoEvict),
			Syntax: "enabled<ON|OFF>", Summary: "Exempts this connection from maxmemory-clients."},
		{Name: "no-touch", Arity: 3, Flags: connectionState, Since: 7_02_00, Run: clientMode(engine.NoTouch),
			Syntax: "enabled<ON|OFF>", Summary: "Keeps this connection's commands from counting as uses of a key."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.Sentinel, Since: 5_00_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// CLIENT ID
func clientID(c *call) error { return c.Reply.Int64(c.Client.ID) }

// CLIENT GETNAME
func clientGetname(c *call) error {
	return c.Reply.BulkOrNull([]byte(c.Client.Name), c.Client.Name != "")
}

// CLIENT SETNAME connection-name
func clientSetname(c *call) error {
	name := c.Args.Bytes()
	if !plainWord(name) {
		return errClientName
	}
	c.Client.Name = string(name)
	return c.Reply.OK()
}

// CLIENT SETINFO <LIB-NAME libname | LIB-VER libver>
func clientSetinfo(c *call) error {
	attribute, value := handler.CString(c.Args.Bytes()), c.Args.Bytes()
	field := &c.Client.LibName
	if engine.EqualFold(attribute, "LIB-VER") {
		field = &c.Client.LibVersion
	} else if !engine.EqualFold(attribute, "LIB-NAME") {
		return engine.Errorf("ERR Unrecognized option '%s'", attribute)
	}
	if !plainWord(value) {
		return engine.Errorf("ERR %s cannot contain spaces, newlines or special characters.", attribute)
	}
	*field = string(value)
	return c.Reply.OK()
}

// CLIENT KILL <ip:port | filter value [filter value ...]>
func clientKill(c *call) error {
	byAddress := c.Args.Len() == 1
	filter := clientFilter{}
	if byAddress {
		filter["addr"] = hasAddress(c.Args.Text())
	} else if err := filter.parse(c); err != nil {
		return err
	}
	victims := slices.DeleteFunc(c.Engine.Clients(), func(cl *engine.Client) bool { return !filter.passes(cl) })
	if byAddress && len(victims) == 0 {
		return engine.Error("ERR No such client")
	}
	for _, cl := range victims {
		if cl == c.Client {
			cl.Quit()
		} else {
			cl.Kill()
		}
	}
	if byAddress {
		return c.Reply.OK()
	}
	return c.Reply.Int(len(victims))
}

// A clientFilter is CLIENT KILL's tests by name, so that one given twice counts as given last.
type clientFilter map[string]func(*engine.Client) bool

func (f clientFilter) passes(cl *engine.Client) bool {
	for _, test := range f {
		if !test(cl) {
			return false
		}
	}
	return true
}

func hasAddress(want string) func(*engine.Client) bool {
	return func(cl *engine.Client) bool {
		remote, _ := clientinfo.Addresses(cl)
		return remote == want
	}
}

func (f clientFilter) parse(c *call) error {
	args := &c.Args
	notMe := func(cl *engine.Client) bool { return cl != c.Client }
	for f["skipme"] = notMe; args.More(); {
		switch {
		case args.Option("ID", 1):
			id := int64(args.IntIn(1, math.MaxInt, "ERR client-id should be greater than 0"))
			f["id"] = func(cl *engine.Client) bool { return cl.ID == id }
		case args.Option("MAXAGE", 1):
			age := args.Int64Or("ERR maxage is not an integer or out of range")
			if age <= 0 {
				args.Fail(engine.Error("ERR maxage should be greater than 0"))
			}
			f["maxage"] = func(cl *engine.Client) bool { return clientinfo.SecondsSince(c.Engine, cl.Created) >= age }
		case args.Option("TYPE", 1):
			want := takeClientType(args)
			f["type"] = func(cl *engine.Client) bool { return typeOfClient(cl) == want }
		case args.Option("ADDR", 1):
			f["addr"] = hasAddress(args.Text())
		case args.Option("LADDR", 1):
			want := args.Text()
			f["laddr"] = func(cl *engine.Client) bool {
				_, local := clientinfo.Addresses(cl)
				return local == want
			}
		case args.Option("USER", 1):
			name := args.Text()
			if acl.Of(c.Engine).Get(name) == nil {
				return engine.Errorf("ERR No such user '%s'", name)
			}
			f["user"] = func(cl *engine.Client) bool { return acl.UserOf(cl).Name() == name }
		case args.Option("SKIPME", 1):
			if f["skipme"] = notMe; args.Flag("NO") {
				delete(f, "skipme")
			} else if !args.Flag("YES") {
				return engine.ErrSyntax
			}
		default:
			return engine.ErrSyntax
		}
	}
	return args.Err()
}

// secondsSince is the whole seconds from an earlier uptime to the present one.
// CLIENT UNBLOCK client-id [TIMEOUT | ERROR]
func clientUnblock(c *call) error {
	if c.Args.Len() > 2 {
		return c.SubcommandError()
	}
	idAt := c.Args.Pos()
	c.Args.Bytes()
	var cause error
	if c.Args.Flag("ERROR") {
		cause = engine.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	} else if c.Args.More() && !c.Args.Flag("TIMEOUT") {
		return engine.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	c.Args.Seek(idAt)
	cl := c.Engine.Client(c.Args.Int64())
	if err := c.Args.Err(); err != nil {
		return err
	}
	return c.Reply.Flag(cl != nil && cl.Unblock(cause))
}

// CLIENT PAUSE timeout [WRITE | ALL]
func clientPause(c *call) error {
	if c.Args.Len() > 2 {
		return c.SubcommandError()
	}
	timeoutAt, mode := c.Args.Pos(), engine.PauseAll
	c.Args.Bytes()
	if c.Args.Flag("WRITE") {
		mode = engine.PauseWrites
	} else if c.Args.More() && !c.Args.Flag("ALL") {
		return engine.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	c.Args.Seek(timeoutAt)
	timeout := config.Millis(c.Args.Millis())
	if err := c.Args.Err(); err != nil {
		return err
	}
	c.Engine.Pauses.Begin(engine.ClientPause, mode, timeout.Duration())
	return c.Reply.OK()
}

// CLIENT UNPAUSE
func clientUnpause(c *call) error {
	c.Engine.Pauses.End(engine.ClientPause)
	return c.Reply.OK()
}

// CLIENT REPLY <ON | OFF | SKIP>
func clientReply(c *call) error {
	switch flags := &c.Client.Flags; {
	case c.Args.Flag("ON"):
		*flags &^= engine.ReplyOff | engine.ReplySkip
	case c.Args.Flag("OFF"):
		*flags |= engine.ReplyOff
	case c.Args.Flag("SKIP"):
		*flags |= engine.ReplySkip
	default:
		return engine.ErrSyntax
	}
	return c.Reply.OK()
}

// CLIENT NO-EVICT <ON | OFF>
// CLIENT NO-TOUCH <ON | OFF>
func clientMode(mode engine.ClientFlags) func(*call) error {
	return func(c *call) error {
		switch {
		case c.Args.Flag("ON"):
			c.Client.Flags |= mode
		case c.Args.Flag("OFF"):
			c.Client.Flags &^= mode
		default:
			return engine.ErrSyntax
		}
		return c.Reply.OK()
	}
}
