package command

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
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
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.OnlySentinel, Since: 6_02_00, Run: help, Summary: "Lists these subcommands."},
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
	f.name("config-epoch").BulkInt(m.Epoch)
	f.name("num-slaves").BulkInt(int64(len(m.Replicas())))
	f.name("num-other-sentinels").BulkInt(0)
	f.name("quorum").BulkInt(m.Quorum)
	f.name("failover-timeout").BulkInt(m.FailoverTimeout)
	f.name("parallel-syncs").BulkInt(m.ParallelSyncs)
	return f.end()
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
		f.name("master-link-down-time").BulkInt(downFor)
		f.name("master-link-status").Text(status)
		f.name("master-host").Text(link.Primary.Host)
		f.name("master-port").BulkInt(int64(link.Primary.Port))
		f.name("slave-priority").BulkInt(int64(v.Priority))
		f.name("slave-repl-offset").BulkInt(v.Offset)
		f.name("replica-announced").BulkInt(1)
		f.end()
		n++
	}
	return c.Reply.Enclose(mark, (*resp.Writer).Array, n)
}

// describeMember begins a map, all of strings, with the fields that primaries and replicas share.
// What we know is never old, so each age is 0.
func describeMember(c *call, m *sentinel.Monitor, member *sentinel.Member, v sentinel.View) fieldMap {
	name, primary, reported, id := member.Address.String(), member == m.Primary, "master", ""
	if primary {
		name = m.Name
	}
	if v.Link != nil {
		reported = "slave"
	}
	member.Engine.Inspect(func(bool) { id = runID(member.Engine) })
	flags := chosen(
		choice{"s_down", member.Failed},
		choice{"o_down", member.Failed && primary && m.Quorum == 1},
		choice{"master", primary},
		choice{"slave", !primary},
		choice{"disconnected", v.Down},
	)
	f := beginFields(c)
	f.name("name").Text(name)
	f.name("ip").Text(member.Address.Host)
	f.name("port").BulkInt(int64(member.Address.Port))
	f.name("runid").Text(id)
	f.name("flags").Text(strings.Join(flags, ","))
	f.name("link-pending-commands").BulkInt(0)
	f.name("link-refcount").BulkInt(1)
	for _, age := range [...]string{"last-ping-sent", "last-ok-ping-reply", "last-ping-reply"} {
		f.name(age).BulkInt(0)
	}
	f.name("down-after-milliseconds").BulkInt(m.DownAfter)
	f.name("info-refresh").BulkInt(0)
	f.name("role-reported").Text(reported)
	f.name("role-reported-time").BulkInt(0)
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
	return offLock(c, func() error {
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
		option := string(cString(c.Args.Bytes()))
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
			return engine.Errorf("ERR Invalid argument '%s' for SENTINEL SET '%s'", cString(value), option)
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
func sentinelMyid(c *call) error { return c.Reply.Text(runID(c.Engine)) }

func sentinelRole(c *call) error {
	c.Reply.Array(2)
	c.Reply.Text("sentinel")
	return c.Reply.Texts(sentinel.Of(c.Engine).Name)
}

func sentinelInfoSections() []infoSection {
	return []infoSection{
		{title: "Server", write: infoServer},
		{title: "Clients", write: infoClients},
		{title: "Stats", write: infoStats},
		{title: "CPU", write: infoCPU},
		{title: "Sentinel", write: infoSentinel},
	}
}

func infoSentinel(r *infoReport) {
	m, status := sentinel.Of(r.engine), "ok"
	if m.Primary.Failed && m.Quorum == 1 {
		status = "odown"
	} else if m.Primary.Failed {
		status = "sdown"
	}
	r.int("sentinel_masters", 1)
	r.zero("sentinel_tilt")
	r.int("sentinel_tilt_since_seconds", -1)
	r.zero("sentinel_total_tilt", "sentinel_running_scripts", "sentinel_scripts_queue_length", "sentinel_simulate_failure_flags")
	r.linef("master0:name=%s,status=%s,address=%s,slaves=%d,sentinels=1", m.Name, status, m.Primary.Address, len(m.Replicas()))
}
