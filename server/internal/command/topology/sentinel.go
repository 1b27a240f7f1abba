package topology

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/info"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/sentinel"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const sentinelFlags = spec.Admin | spec.OnlySentinel

var sentinelCommands = engine.Family{Group: "sentinel", Commands: []engine.Command{
	{Name: "sentinel", Arity: -2, Flags: sentinelFlags, Since: 2_08_04, Summary: "Tells where a primary and its replicas are, and fails over.", Subcommands: []engine.Command{
		{Name: "get-master-addr-by-name", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: sentinelAddress, Syntax: "master-name",
			Summary: "Gives the primary's host and port."},
		{Name: "masters", Arity: 2, Flags: sentinelFlags, Since: 2_08_04, Run: sentinelMasters, Summary: "Describes every primary: there is one."},
		{Name: "master", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelMaster), Syntax: "master-name",
			Summary: "Describes the primary."},
		{Name: "replicas", Arity: 3, Flags: sentinelFlags, Since: 5_00_00, Run: monitored(sentinelReplicas), Syntax: "master-name",
			Summary: "Describes the replicas."},
		{Name: "slaves", Arity: 3, Flags: sentinelFlags | spec.Deprecated, Since: 2_08_00, Run: monitored(sentinelReplicas), Syntax: "master-name",
			Summary: "The former name of REPLICAS."},
		{Name: "sentinels", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelSentinels), Syntax: "master-name",
			Summary: "Describes the other sentinels: there are none."},
		{Name: "failover", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelFailover), Syntax: "master-name",
			Summary: "Makes a replica the primary, and replies when that is done."},
		{Name: "ckquorum", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelCkquorum), Syntax: "master-name",
			Summary: "Checks that this one sentinel is enough for the quorum."},
		{Name: "set", Arity: -5, Flags: sentinelFlags | engine.Secret, Since: 2_08_04, Run: monitored(sentinelSet), Syntax: "master-name data(option value)...",
			Summary: "Changes down-after-milliseconds, quorum or another setting."},
		{Name: "reset", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: sentinelReset, Syntax: "pattern:pattern",
			Summary: "Takes a fresh look at the primary, if its name matches, and at its replicas."},
		{Name: "myid", Arity: 2, Flags: sentinelFlags, Since: 6_02_00, Run: sentinelMyid, Summary: "Gives the sentinel's ID."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.OnlySentinel, Since: 6_02_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// monitored checks the name that a subcommand begins with.
func monitored(run func(*call, *sentinel.Monitor) error) func(*call) error {
	return func(c *call) error {
		m := sentinel.Of(c.Engine)
		if c.Args.Text() != m.Name {
			return engine.Error("ERR No such master with that name")
		}
		return run(c, m)
	}
}

// SENTINEL GET-MASTER-ADDR-BY-NAME master-name
func sentinelAddress(c *call) error {
	m := sentinel.Of(c.Engine)
	if c.Args.Text() != m.Name {
		return c.Reply.NullArray()
	}
	return c.Reply.Texts(m.Primary.Address.Host, strconv.Itoa(m.Primary.Address.Port))
}

// SENTINEL MASTERS
func sentinelMasters(c *call) error {
	c.Reply.Array(1)
	return sentinelMaster(c, sentinel.Of(c.Engine))
}

// SENTINEL MASTER master-name
func sentinelMaster(c *call, m *sentinel.Monitor) error {
	f := describeMember(c, m, m.Primary, m.Primary.View())
	f.Name("config-epoch").BulkInt(m.Epoch)
	f.Name("num-slaves").BulkInt(int64(len(m.Replicas())))
	f.Name("num-other-sentinels").BulkInt(0)
	f.Name("quorum").BulkInt(m.Quorum)
	f.Name("failover-timeout").BulkInt(m.FailoverTimeout)
	f.Name("parallel-syncs").BulkInt(m.ParallelSyncs)
	return f.End()
}

// SENTINEL REPLICAS master-name
func sentinelReplicas(c *call, m *sentinel.Monitor) error {
	mark, n := c.Reply.Mark(), 0
	for _, member := range m.Replicas() {
		v := member.View()
		if !v.Announced {
			continue
		}
		link, status, downFor := cmp.Or(v.Link, &replication.LinkStatus{Primary: config.Endpoint{Host: "?"}}), "ok", int64(0)
		if !link.Up {
			status, downFor = "err", link.Since.Milliseconds()
		}
		f := describeMember(c, m, member, v)
		f.Name("master-link-down-time").BulkInt(downFor)
		f.Name("master-link-status").Text(status)
		f.Name("master-host").Text(link.Primary.Host)
		f.Name("master-port").BulkInt(int64(link.Primary.Port))
		f.Name("slave-priority").BulkInt(int64(v.Priority))
		f.Name("slave-repl-offset").BulkInt(v.Offset)
		f.Name("replica-announced").BulkInt(1)
		f.End()
		n++
	}
	return c.Reply.Enclose(mark, (*resp.Writer).Array, n)
}

// describeMember begins a map, all of strings, with the fields that primaries and replicas share.
// What we know is never old, so each age is 0.
func describeMember(c *call, m *sentinel.Monitor, member *sentinel.Member, v sentinel.View) handler.FieldMap {
	name, primary, reported, id := member.Address.String(), member == m.Primary, "master", ""
	if primary {
		name = m.Name
	}
	if v.Link != nil {
		reported = "slave"
	}
	member.Engine.Inspect(func(bool) { id = info.RunID(member.Engine) })
	flags := handler.Chosen(
		handler.Choose("s_down", member.Failed),
		handler.Choose("o_down", member.Failed && primary && m.Quorum == 1),
		handler.Choose("master", primary),
		handler.Choose("slave", !primary),
		handler.Choose("disconnected", v.Down),
	)
	f := handler.BeginFields(c)
	f.Name("name").Text(name)
	f.Name("ip").Text(member.Address.Host)
	f.Name("port").BulkInt(int64(member.Address.Port))
	f.Name("runid").Text(id)
	f.Name("flags").Text(strings.Join(flags, ","))
	f.Name("link-pending-commands").BulkInt(0)
	f.Name("link-refcount").BulkInt(1)
	for _, age := range [...]string{"last-ping-sent", "last-ok-ping-reply", "last-ping-reply"} {
		f.Name(age).BulkInt(0)
	}
	f.Name("down-after-milliseconds").BulkInt(m.DownAfter)
	f.Name("info-refresh").BulkInt(0)
	f.Name("role-reported").Text(reported)
	f.Name("role-reported-time").BulkInt(0)
	return f
}

// SENTINEL SENTINELS master-name
func sentinelSentinels(c *call, _ *sentinel.Monitor) error { return c.Reply.Array(0) }

// SENTINEL FAILOVER master-name
func sentinelFailover(c *call, m *sentinel.Monitor) error {
	finish, err := m.BeginFailover()
	if err != nil {
		return err
	}
	return handler.OffLock(c, func() error {
		finish()
		return nil
	})
}

// SENTINEL CKQUORUM master-name
func sentinelCkquorum(c *call, m *sentinel.Monitor) error {
	if m.Quorum > 1 {
		return engine.Error("NOQUORUM 1 usable Sentinels. Not enough available Sentinels to reach the specified quorum for this master")
	}
	return c.Reply.Status("OK 1 usable Sentinels. Quorum and failover authorization can be reached")
}

// SENTINEL SET master-name option value [option value ...]
func sentinelSet(c *call, m *sentinel.Monitor) error {
	defer m.LookAtAll()
	numbers := map[string]*int64{
		"down-after-milliseconds": &m.DownAfter, "failover-timeout": &m.FailoverTimeout, "quorum": &m.Quorum, "parallel-syncs": &m.ParallelSyncs,
	}
	for c.Args.More() {
		option := string(handler.CString(c.Args.Bytes()))
		name := strings.ToLower(option)
		// The sentinel needs no password to see the servers of its own process.
		login := name == "auth-pass" || name == "auth-user"
		if !c.Args.More() || numbers[name] == nil && !login {
			return engine.Errorf("ERR Unknown option or number of arguments for SENTINEL SET '%s'", option)
		}
		value := c.Args.Bytes()
		if n, ok := datatypes.ParseInt(value); name == "auth-pass" {
			c.Redact(c.Args.Pos() - 1)
			value = []byte("******")
		} else if !login && (!ok || n <= 0) {
			return engine.Errorf("ERR Invalid argument '%s' for SENTINEL SET '%s'", handler.CString(value), option)
		} else if !login {
			*numbers[name] = n
		}
		m.Announce("+set", m.Primary, fmt.Sprintf(" %s %s", option, value))
	}
	return c.Reply.OK()
}

// SENTINEL RESET pattern
func sentinelReset(c *call) error {
	m := sentinel.Of(c.Engine)
	matches := glob.Match(c.Args.Bytes(), []byte(m.Name))
	if matches {
		m.Announce("+reset-master", m.Primary, "")
		m.LookAtAll()
	}
	return c.Reply.Flag(matches)
}

// SENTINEL MYID
func sentinelMyid(c *call) error { return c.Reply.Text(info.RunID(c.Engine)) }

func sentinelRole(c *call) error {
	c.Reply.Array(2)
	c.Reply.Text("sentinel")
	return c.Reply.Texts(sentinel.Of(c.Engine).Name)
}
