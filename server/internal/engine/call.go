package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/keyspace"
	"github.com/understudy-db/understudy/server/internal/release"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// A Call is one command being run: all that a handler sees.
type Call struct {
	Engine  *Engine
	Client  *Client // for a nested call, the client that began it all
	Parent  *Call   // of a nested call
	Command *Command
	Args    Args
	Reply   *resp.Writer
	Config  *config.Config
	Env     *datatypes.Env
	DB      *keyspace.DB // change it with Use or Select
	Index   int          // of DB
	Now     int64        // the data clock in unix ms, the same for a whole transaction or script
	Origin  Origin
	Blocked bool // set once the handler has blocked
	// Withhold is who must not get the effects of this call, as a script may ask.
	Withhold Target

	micros   int64 // Now, more finely
	changed  bool  // it is to be propagated
	explicit bool  // it has spelled out its own effects
	redacted []int
	failed   bool
	started  time.Duration
	mark     resp.Mark // where its reply begins
	child    *Call
}

// An Origin is the ways in which a call is not a client's plain request.
type Origin uint8

// The origins. A script inside a transaction has both.
const (
	InExec Origin = 1 << iota
	InScript
	Retry // run again for a blocked client
)

func (c *Call) init(client *Client, reply *resp.Writer) {
	*c = Call{Engine: client.Engine, Client: client, Reply: reply, Config: client.Engine.Config, Env: &client.Engine.Env}
	c.Args.call = c
}

// Nested returns the call on which c runs other commands, each with Resolve, any Check, and Run.
// It starts in c's database, and is reused by the next Nested.
func (c *Call) Nested(origin Origin, reply *resp.Writer) *Call {
	if c.child == nil {
		c.child = new(Call)
		c.child.init(c.Client, reply)
		c.child.Parent = c
	}
	n := c.child
	n.Reply, n.Origin, n.Now, n.DB, n.Index = reply, c.Origin&^Retry|origin, c.Now, c.DB, c.Index
	n.micros = c.micros
	return n
}

// System returns the call through which the server itself changes database db.
func (e *Engine) System(db int) *Call {
	if e.system == nil {
		e.system = new(Client)
		e.system.init(e, nil, Hidden)
	}
	c := &e.system.call
	c.Now, c.micros = e.Clock.now, e.Clock.micros
	c.Use(db)
	return c
}

// AsSystem is Engine.System in this call's database and at its time.
func (c *Call) AsSystem() *Call {
	s := c.Engine.System(c.Index)
	s.Now = c.Now
	return s
}

// Use points this call, but not its client, at another database, and returns the one it had.
func (c *Call) Use(db int) (previous int) {
	previous, c.Index, c.DB = c.Index, db, c.Engine.Data.DB(db)
	return previous
}

// Select changes database for the rest of the script, or else of the connection.
func (c *Call) Select(db int) {
	if c.Use(db); c.Origin&InScript == 0 {
		c.Client.DB = db
	}
}

// Resolve finds the row for a request and checks its arity. If that is wrong, Command is still set.
func (c *Call) Resolve(args [][]byte) error {
	return c.resolve(args, c.Engine.Commands.named(args[0]))
}

// resolve is Resolve given the table's row of that name, which this server may lack or have renamed.
func (c *Call) resolve(args [][]byte, row *Command) error {
	c.load(args)
	if c.Command = row; row != nil && row.ordinary && c.Engine.Served.stock && !c.Engine.Served.Sentinel && row.Accepts(len(args)) {
		return nil
	}
	return c.resolveUnusual(args)
}

func (c *Call) resolveUnusual(args [][]byte) error {
	cmd := c.Engine.Served.Lookup(args[0])
	if cmd == nil && c.Client.Flags&MustObey != 0 {
		cmd = c.Engine.Served.LookupPropagated(args[0])
	}
	if c.Command = cmd; cmd == nil {
		return c.Engine.unknownCommand(args)
	}
	if cmd.Subcommands != nil && len(args) > 1 {
		cmd = cmd.Subcommand(args[1])
		known := cmd != nil && c.Engine.Served.Serves(cmd)
		if c.Lacks(release.SubcommandRows) && (c.Parent != nil || c.Client.Flags&InMulti != 0) && (!known || !c.fits(cmd)) {
			return nil // the container's row is queued or run, and its adapter refuses
		}
		if !known {
			c.Command = nil
			return Errorf("ERR unknown subcommand '%s'. Try %s HELP.", Quote(args[1], 128), bytes.ToUpper(args[0]))
		}
		c.Command, c.Args.next = cmd, 2
	}
	if !c.fits(cmd) {
		return c.ArityError()
	}
	return nil
}

// fits reports whether the request has a number of arguments that cmd takes in this release. A primary or an AOF may be of any.
func (c *Call) fits(cmd *Command) bool {
	n := len(c.Args.all)
	return cmd.Accepts(n) || c.Client.Flags&MustObey != 0 && c.Engine.Served.predates(cmd.Widened) && n > cmd.Arity
}

// Lacks reports whether the release that this server stands in for came before a feature.
func (c *Call) Lacks(f release.Feature) bool { return c.Engine.Served.Lacks(f) }

// Time is Now to the microsecond.
func (c *Call) Time() time.Time { return time.UnixMicro(c.micros) }

func (c *Call) load(args [][]byte) {
	c.Args.all, c.Args.next, c.Args.err, c.redacted, c.failed = args, 1, nil, nil, false
}

// reload is Resolve for a request whose row is known.
func (c *Call) reload(cmd *Command, args [][]byte) {
	c.load(args)
	if c.Command = cmd; cmd.Parent != nil {
		c.Args.next = 2
	}
}

// Flags are the command's flags as gates should see them: EXEC has those of its queue, and a script those it declares.
func (c *Call) Flags() spec.Flags {
	if c.Command.Refine != nil {
		return c.Command.Refine(c)
	}
	return c.Command.Flags
}

// Run runs a resolved call. If that fails it has written no reply, and the caller passes the error to Fail.
//
// Not inlined, so that its own calls are; docs/architecture.md has the measurement.
//
//go:noinline
func (c *Call) Run() error {
	e := c.Engine
	timed := c.Command.Flags&Quick == 0 && !c.commitsQuickly() || len(c.Args.all) > quickArgs || e.timeEach || e.alone
	if timed {
		c.started = e.lap(c.Origin&InScript != 0)
	}
	e.alone, c.changed, c.explicit, c.Blocked = false, false, false, false
	c.mark = c.Reply.Mark()
	e.Data.Tidy()
	err := c.invoke()
	e.Data.Release()
	if len(e.Hooks.Propagate) > 0 && c.changed && !c.explicit {
		c.AlsoPropagate(c.Args.all[0]).All(c.Args.all[1:])
	}
	if err != nil {
		c.Reply.Rewind(c.mark)
		c.failed = !c.Blocked
	}
	if c.Blocked {
		if c.Origin&Retry != 0 {
			return nil
		}
		err = nil
	} else {
		c.record(err, timed)
	}
	for _, l := range e.Hooks.Ran {
		l.f(c, err)
	}
	return err
}

func (c *Call) invoke() (err error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if cause := recover(); cause != nil {
			c.Engine.Panicked(c.Command.FullName, fmt.Sprint(cause))
			err = Errorf("ERR internal error in '%s'; see the server log", c.Command.FullName)
		}
	}()
	err = c.Command.Run(c)
	returned = true
	return err
}

// Worded is an error's text in the words of the release that this server stands in for.
func (c *Call) Worded(err error) string {
	return release.Reword(c.Engine.Served.Version(), ErrorText(err))
}

// Fail writes err as the reply, and counts it.
func (c *Call) Fail(err error) {
	text := c.Worded(err)
	c.Engine.Stats.CountError(text)
	c.Reply.Error(text)
}

// Refuse counts a request that will not reach its handler. The caller passes err to Fail.
func (c *Call) Refuse(err error) {
	c.failed = true
	if c.Command != nil {
		c.Engine.Stats.Of(c.Command).Rejected++
	}
	for _, l := range c.Engine.Hooks.Refused {
		l.f(c, err)
	}
}

// Redact keeps the argument at an index in Args.All out of MONITOR, SLOWLOG and logs.
func (c *Call) Redact(pos int) { c.redacted = append(c.redacted, pos) }

// Shown is the request without its secrets.
func (c *Call) Shown() [][]byte {
	hidden := c.redacted
	if c.failed && hidden == nil && c.Command != nil && c.Command.Flags&Secret != 0 {
		for pos := 1 + strings.Count(c.Command.FullName, "|"); pos < len(c.Args.all); pos++ {
			hidden = append(hidden, pos)
		}
	}
	if hidden == nil {
		return c.Args.all
	}
	shown := slices.Clone(c.Args.all)
	for _, pos := range hidden {
		shown[pos] = []byte("(redacted)")
	}
	return shown
}
