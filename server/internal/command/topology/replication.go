package topology

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/spec"
)

const changesRole = spec.Admin | spec.NoScript | spec.Stale | engine.External

var replicationCommands = engine.Family{Group: "server", Setup: replication.Setup, Commands: []engine.Command{
	{Name: "replicaof", Arity: 3, Flags: changesRole | spec.NoAsyncLoading, Since: 5_00_00, Run: replicaof,
		Syntax: replicaofSyntax, Summary: "Makes the server follow another, or stop following."},
	{Name: "slaveof", Arity: 3, Flags: changesRole | spec.NoAsyncLoading | spec.Deprecated, Since: 1_00_00, Run: replicaof,
		Syntax: replicaofSyntax, Summary: "The former name of REPLICAOF."},
	{Name: "failover", Arity: -1, Flags: changesRole, Since: 6_02_00, Run: failover,
		Syntax: "[TO=target(host port:int [FORCE])] [ABORT] [TIMEOUT=milliseconds:int]", Summary: "Swaps roles with a replica, losing no write."},
	{Name: "sync", Arity: 1, Flags: handler.SavingFlags | spec.NoMulti, Since: 1_00_00, Run: syncCommand,
		Summary: "Sends a snapshot, and then every change."},
	{Name: "psync", Arity: -3, Flags: handler.SavingFlags | spec.NoMulti, Since: 2_08_00, Run: psync,
		Syntax: "replicationid offset:int", Summary: "Sends a replica what it lacks, and then every change."},
	{Name: "replconf", Arity: -1, Flags: spec.Admin | spec.NoScript | spec.Loading | spec.Stale | spec.AllowBusy | spec.SystemCommand, Since: 3_00_00, Run: replconf,
		Summary: "Tells a primary about a replica."},
	{Name: "role", Arity: 1, Flags: spec.NoScript | spec.Loading | spec.Stale | spec.Fast | spec.Sentinel, ACL: spec.ACLAdmin | spec.ACLDangerous, Since: 2_08_12, Run: role,
		Summary: "Tells whether the server is a primary, a replica or a sentinel."},
}}

const replicaofSyntax = "args<host-port(host port:int)|no-one(NO ONE)>"

// REPLICAOF <host port | NO ONE>
func replicaof(c *call) error {
	e, node, args := c.Engine, replication.Of(c.Engine), c.Args.All()
	switch {
	case e.Config.ClusterEnabled:
		return engine.Error("ERR REPLICAOF not allowed in cluster mode.")
	case node.FailingOver():
		return engine.Error("ERR REPLICAOF not allowed while failing over.")
	case engine.EqualFold(args[1], "NO") && engine.EqualFold(args[2], "ONE"):
		if e.IsReplica {
			node.Promote()
			e.Log.Noticef("MASTER MODE enabled (user request from id=%d)", c.Client.ID)
		}
		return c.Reply.OK()
	case c.Client.Flags&engine.Replica != 0:
		return engine.Error("ERR Command is not valid when client is a replica.")
	}
	primary := config.Endpoint{Host: c.Args.Text(), Port: c.Args.IntIn(0, math.MaxUint16, "ERR Invalid master port")}
	if err := c.Args.Err(); err != nil {
		return err
	}
	if now := node.Primary(); e.IsReplica && now.Port == primary.Port && strings.EqualFold(now.Host, primary.Host) {
		return c.Reply.Status("OK Already connected to specified master")
	}
	node.Follow(primary)
	e.Log.Noticef("REPLICAOF %s enabled (user request from id=%d)", primary, c.Client.ID)
	return c.Reply.OK()
}

// FAILOVER [TO host port [FORCE]] [ABORT] [TIMEOUT milliseconds]
func failover(c *call) error {
	node := replication.Of(c.Engine)
	if c.Config.ClusterEnabled {
		return engine.Error("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.")
	}
	if c.Args.Len() == 1 && c.Args.Flag("ABORT") {
		if !node.FailingOver() {
			return engine.Error("ERR No failover in progress.")
		}
		node.AbortFailover("Failover manually aborted")
		return c.Reply.OK()
	}
	var target config.Endpoint
	var timeout int64
	force := false
	for c.Args.More() {
		switch {
		case timeout == 0 && c.Args.Option("TIMEOUT", 1):
			if timeout = c.Args.Int64(); timeout <= 0 {
				c.Args.Fail(engine.Error("ERR FAILOVER timeout must be greater than 0"))
			}
		case target.Host == "" && c.Args.Option("TO", 2):
			target = config.Endpoint{Host: c.Args.Text(), Port: c.Args.Int()}
		case !force && c.Args.Flag("FORCE"):
			force = true
		default:
			return engine.ErrSyntax
		}
	}
	if err := c.Args.Err(); err != nil {
		return err
	}
	return handler.ReplyOK(c, node.Failover(target, time.Duration(min(timeout, 1<<42))*time.Millisecond, force))
}

// SYNC
func syncCommand(c *call) error { return serveReplica(c, replication.Request{Legacy: true}) }

// PSYNC replicationid offset [FAILOVER]
func psync(c *call) error {
	id, offset := c.Args.Text(), c.Args.Bytes()
	next, ok := datatypes.ParseInt(offset)
	req := replication.Request{ID: id, Next: next, Failover: c.Args.Flag("FAILOVER")}
	if !ok {
		return cmp.Or[error](replication.Of(c.Engine).Refusal(req), engine.ErrNotInteger)
	}
	return serveReplica(c, req)
}

func serveReplica(c *call, req replication.Request) error {
	switch {
	case c.Client.Flags&(engine.Replica|engine.Monitoring) != 0:
		return nil
	case c.Client.Flags&engine.Hidden != 0:
		return engine.Error("ERR the replication stream needs a real connection")
	}
	return replication.Of(c.Engine).Serve(c.Client, req)
}

// REPLCONF [option value ...]
func replconf(c *call) error {
	const longestHost = 255
	if c.Args.Len()%2 != 0 {
		return engine.ErrSyntax
	}
	node := replication.Of(c.Engine)
	for peer := node.Peer(c.Client); c.Args.More(); {
		switch {
		case c.Args.Flag("ACK"):
			applied, synced := c.Args.Int64(), int64(-1)
			if c.Args.Flag("FACK") {
				synced = c.Args.Int64()
			}
			if c.Args.Err() == nil {
				node.Ack(c.Client, applied, synced)
			}
			return nil
		case c.Args.Flag("GETACK"):
			return nil
		case c.Args.Flag("LISTENING-PORT"):
			peer.Address.Port = c.Args.Int()
		case c.Args.Flag("IP-ADDRESS"):
			host := c.Args.Text()
			if len(host) > longestHost {
				return engine.Errorf("ERR REPLCONF ip-address provided by replica instance is too long: %d bytes", len(host))
			}
			peer.Address.Host = host
		case c.Args.Flag("CAPA"):
			capability := c.Args.Bytes()
			peer.KnowsEOF = peer.KnowsEOF || engine.EqualFold(capability, "eof")
			peer.KnowsPSYNC2 = peer.KnowsPSYNC2 || engine.EqualFold(capability, "psync2")
		case c.Args.Flag("RDB-ONLY"):
			peer.SnapshotOnly = c.Args.IntIn(0, 1, "") == 1
		case c.Args.Flag("RDB-FILTER-ONLY"):
			c.Args.Fail(filterSnapshot(peer, c.Args.Bytes()))
		case c.Args.Flag("RDB-CHANNEL"), c.Args.Flag("RDB-NO-COMPRESS"), c.Args.Flag("RDB-NO-CHECKSUM"):
			c.Args.IntIn(0, 1, "") // these only save a replica time
		case c.Args.Flag("MAIN-CH-CLIENT-ID"): // we never offer a second channel
			c.Args.Fail(engine.Errorf("ERR Unrecognized RDB client id: %d", c.Args.Int64()))
		default:
			return engine.Errorf("ERR Unrecognized REPLCONF option: %s", handler.CString(c.Args.Bytes()))
		}
	}
	return handler.ReplyOK(c, c.Args.Err())
}

func filterSnapshot(peer *replication.Replica, filters []byte) error {
	wanted, ok := resp.SplitLine(filters)
	if !ok {
		return engine.Error("ERR Missing rdb-filter-only values")
	}
	for _, kind := range wanted {
		if !engine.EqualFold(kind, "functions") {
			return engine.Errorf("ERR Unsupported rdb-filter-only option: %s", handler.CString(kind))
		}
	}
	peer.SkipsData, peer.SkipsFunctions = true, len(wanted) == 0
	return nil
}

// ROLE
func role(c *call) error {
	if c.Engine.Served.Sentinel {
		return sentinelRole(c)
	}
	s, w := replication.Of(c.Engine).StatusFor(clientinfo.UsesTLS(c.Client)), c.Reply
	if link := s.Link; link != nil {
		if !link.Up {
			s.Offset = -1
		}
		w.Array(5)
		w.Text("slave")
		w.Text(link.Primary.Host)
		w.Int(link.Primary.Port)
		w.Text(link.State)
		return w.Int64(s.Offset)
	}
	online := slices.DeleteFunc(s.Replicas, func(r replication.ReplicaStatus) bool { return !r.Online })
	w.Array(3)
	w.Text("master")
	w.Int64(s.Offset)
	w.Array(len(online))
	for _, r := range online {
		w.Texts(r.Address.Host, strconv.Itoa(r.Address.Port), strconv.FormatInt(r.Offset, 10))
	}
	return nil
}

// DEBUG CHANGE-REPL-ID
func DebugChangeReplID(c *call) error {
	replication.Of(c.Engine).Forget()
	return c.Reply.OK()
}
