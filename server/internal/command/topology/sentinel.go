package topology

import (
	"fmt"
	"math"
	"net/netip"
	"strings"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/glob"
	"github.com/understudy-db/understudy/server/internal/sentinel"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const sentinelFlags = spec.Admin | spec.OnlySentinel

var sentinelCommands = engine.Family{Group: "sentinel", Commands: []engine.Command{
	{Name: "sentinel", Arity: -2, Flags: sentinelFlags, Since: 2_08_04, Summary: "Tells where a primary and its replicas are, and fails over.", Subcommands: []engine.Command{
		{Name: "get-master-addr-by-name", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: asSentinel(sentinelAddress), Syntax: "master-name",
			Summary: "Gives the primary's host and port."},
		{Name: "masters", Arity: 2, Flags: sentinelFlags, Since: 2_08_04, Run: asSentinel(sentinelMasters), Summary: "Describes every primary: there is at most one."},
		{Name: "master", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelMaster), Syntax: "master-name",
			Summary: "Describes the primary."},
		{Name: "replicas", Arity: 3, Flags: sentinelFlags, Since: 5_00_00, Run: monitored(sentinelReplicas), Syntax: "master-name",
			Summary: "Describes the replicas."},
		{Name: "slaves", Arity: 3, Flags: sentinelFlags | spec.Deprecated, Since: 2_08_00, Run: monitored(sentinelReplicas), Syntax: "master-name",
			Summary: "The former name of REPLICAS."},
		{Name: "sentinels", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelSentinels), Syntax: "master-name",
			Summary: "Describes the other sentinels."},
		{Name: "failover", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelFailover), Syntax: "master-name",
			Summary: "Makes a replica the primary, and replies when that is done."},
		{Name: "ckquorum", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelCkquorum), Syntax: "master-name",
			Summary: "Checks that enough sentinels are up to fail over."},
		{Name: "set", Arity: -5, Flags: sentinelFlags | engine.Secret, Since: 2_08_04, Run: monitored(sentinelSet), Syntax: "master-name data(option value)...",
			Summary: "Changes down-after-milliseconds, quorum or another setting, on all the sentinels."},
		{Name: "reset", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: asSentinel(sentinelReset), Syntax: "pattern:pattern",
			Summary: "Forgets the replicas and sentinels that are down or detached, if the primary's name matches."},
		{Name: "remove", Arity: 3, Flags: sentinelFlags, Since: 2_08_04, Run: monitored(sentinelRemove), Syntax: "master-name",
			Summary: "Has this sentinel stop watching the primary."},
		{Name: "monitor", Arity: 6, Flags: sentinelFlags, Since: 2_08_04, Run: asSentinel(sentinelMonitor), Syntax: "name ip port:int quorum:int",
			Summary: "Has this sentinel watch the primary again, after REMOVE."},
		{Name: "config", Arity: -4, Flags: sentinelFlags | engine.Secret, Since: 6_02_00, Run: asSentinel(sentinelConfig),
			Syntax: "action<SET=set(parameter value)...|GET=parameter...>", Summary: "Reads or changes this sentinel's own settings."},
		{Name: "flushconfig", Arity: 2, Flags: sentinelFlags, Since: 2_08_04, Run: sentinelFlushconfig,
			Summary: "Fails, since the sentinels have no file to write."},
		{Name: "is-master-down-by-addr", Arity: 6, Flags: sentinelFlags, Since: 2_08_04, Run: asSentinel(sentinelIsDown),
			Syntax: "ip port:int current-epoch:int runid", Summary: "Tells whether the primary at an address has failed. It casts no vote."},
		{Name: "pending-scripts", Arity: 2, Flags: sentinelFlags, Since: 2_08_04, Run: sentinelPendingScripts,
			Summary: "Lists the notification scripts that wait to run: there are none."},
		{Name: "myid", Arity: 2, Flags: sentinelFlags, Since: 6_02_00, Run: sentinelMyid, Summary: "Gives the sentinel's ID."},
		{Name: "help", Arity: 2, Flags: spec.Loading | spec.Stale | spec.OnlySentinel, Since: 6_02_00, Run: handler.Help, Summary: "Lists these subcommands."},
	}},
}}

// asSentinel gives a subcommand the Monitor's lock.
func asSentinel(run func(*call, *sentinel.Sentinel) error) func(*call) error {
	return func(c *call) (err error) {
		s := sentinel.Of(c.Engine)
		s.Do(func() { err = run(c, s) })
		return err
	}
}

// monitored is asSentinel for a subcommand that begins with the primary's name.
func monitored(run func(*call, *sentinel.Sentinel) error) func(*call) error {
	return asSentinel(func(c *call, s *sentinel.Sentinel) error {
		if !s.Watches(c.Args.Text()) {
			return engine.Error("ERR No such master with that name")
		}
		return run(c, s)
	})
}

// SENTINEL FAILOVER master-name
func sentinelFailover(c *call, s *sentinel.Sentinel) error {
	finish, err := s.Monitor.BeginFailover()
	if err != nil {
		return err
	}
	return handler.OffLock(c, func() error {
		finish()
		return nil
	})
}

// SENTINEL CKQUORUM master-name
func sentinelCkquorum(c *call, s *sentinel.Sentinel) error {
	m := s.Monitor
	usable := m.Usable()
	lacks := handler.Chosen(
		handler.Choose("Not enough available Sentinels to reach the specified quorum for this master", usable < m.Quorum),
		handler.Choose("Not enough available Sentinels to reach the majority and authorize a failover", usable < m.Majority()),
	)
	if len(lacks) > 0 {
		return engine.Errorf("NOQUORUM %d usable Sentinels. %s", usable, strings.Join(lacks, ". "))
	}
	return c.Reply.Status(fmt.Sprintf("OK %d usable Sentinels. Quorum and failover authorization can be reached", usable))
}

// SENTINEL SET master-name option value [option value ...]
func sentinelSet(c *call, s *sentinel.Sentinel) error {
	m := s.Monitor
	defer m.Tuned()
	numbers := map[string]*int64{
		"down-after-milliseconds": &m.DownAfter, "failover-timeout": &m.FailoverTimeout, "quorum": &m.Quorum, "parallel-syncs": &m.ParallelSyncs,
	}
	for c.Args.More() {
		option := string(handler.CString(c.Args.Bytes()))
		name := strings.ToLower(option)
		if c.Args.More() && (name == "notification-script" || name == "client-reconfig-script") {
			return errScripts
		}
		// The sentinels need no password to see the servers of their own process.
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

const errScripts engine.Error = "ERR Reconfiguration of scripts path is denied for security reasons. " +
	"Check the deny-scripts-reconfig configuration directive in your Sentinel configuration"

// SENTINEL RESET pattern
func sentinelReset(c *call, s *sentinel.Sentinel) error {
	matches := glob.Match(c.Args.Bytes(), []byte(s.Name)) && s.Name != ""
	if matches {
		s.Monitor.Reset()
	}
	return c.Reply.Flag(matches)
}

// SENTINEL REMOVE master-name
func sentinelRemove(c *call, s *sentinel.Sentinel) error {
	s.Remove()
	return c.Reply.OK()
}

// SENTINEL MONITOR name ip port quorum
func sentinelMonitor(c *call, s *sentinel.Sentinel) error {
	name, host := c.Args.Text(), c.Args.Text()
	port, isPort := datatypes.ParseInt(c.Args.Bytes())
	quorum, isQuorum := datatypes.ParseInt(c.Args.Bytes())
	_, notIP := netip.ParseAddr(host)
	m := s.Monitor
	switch {
	case !isQuorum:
		return engine.Error("ERR Invalid quorum")
	case !isPort:
		return engine.Error("ERR Invalid port")
	case quorum < 1:
		return engine.Error("ERR Quorum must be 1 or greater.")
	case notIP != nil && host != m.Primary.Address.Host:
		return engine.Error("ERR Invalid IP address or hostname specified")
	case port < 1 || port > math.MaxUint16:
		return engine.Error("ERR Invalid port number.")
	case s.Watches(name):
		return engine.Error("ERR Duplicate master name.")
	case s.Name != "" || name == "" || m.MemberAt(config.Endpoint{Host: host, Port: int(port)}) != m.Primary:
		return engine.Errorf("ERR this sentinel can watch only its own primary, at %s, under one name; SENTINEL REMOVE frees the name", m.Primary.Address)
	}
	s.Resume(name, quorum)
	return c.Reply.OK()
}

// SENTINEL FLUSHCONFIG
func sentinelFlushconfig(c *call) error {
	c.Engine.Log.Warningf("SENTINEL FLUSHCONFIG failed: the sentinels run without a config file")
	return engine.Error("ERR Failed to save config file. Check server logs.")
}
