package topology

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/understudy-db/understudy/server/internal/clientinfo"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/command/info"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/resp"
	"github.com/understudy-db/understudy/server/internal/sentinel"
)

// SENTINEL GET-MASTER-ADDR-BY-NAME master-name
func sentinelAddress(c *call, s *sentinel.Sentinel) error {
	if !s.Watches(c.Args.Text()) {
		return c.Reply.NullArray()
	}
	at := s.Monitor.Primary.At(clientinfo.UsesTLS(c.Client))
	return c.Reply.Texts(at.Host, strconv.Itoa(at.Port))
}

// SENTINEL MASTERS
func sentinelMasters(c *call, s *sentinel.Sentinel) error {
	if s.Name == "" {
		return c.Reply.Array(0)
	}
	c.Reply.Array(1)
	return sentinelMaster(c, s)
}

// SENTINEL MASTER master-name
func sentinelMaster(c *call, s *sentinel.Sentinel) error {
	m := s.Monitor
	f := describeMember(c, s, m.Primary, m.Primary.View())
	f.Name("config-epoch").BulkInt(m.Epoch)
	f.Name("num-slaves").BulkInt(int64(len(m.Replicas())))
	f.Name("num-other-sentinels").BulkInt(int64(len(s.Others())))
	f.Name("quorum").BulkInt(m.Quorum)
	f.Name("failover-timeout").BulkInt(m.FailoverTimeout)
	f.Name("parallel-syncs").BulkInt(m.ParallelSyncs)
	return f.End()
}

// SENTINEL REPLICAS master-name
func sentinelReplicas(c *call, s *sentinel.Sentinel) error {
	mark, n := c.Reply.Mark(), 0
	for _, member := range s.Monitor.Replicas() {
		v := member.View()
		if !v.Announced {
			continue
		}
		link, status, downFor := cmp.Or(v.Link, &replication.LinkStatus{Primary: config.Endpoint{Host: "?"}}), "ok", int64(0)
		if !link.Up {
			status, downFor = "err", link.Since.Milliseconds()
		}
		followed := link.Primary
		if primary := s.Monitor.MemberAt(followed); primary != nil {
			followed = primary.At(clientinfo.UsesTLS(c.Client))
		}
		f := describeMember(c, s, member, v)
		f.Name("master-link-down-time").BulkInt(downFor)
		f.Name("master-link-status").Text(status)
		f.Name("master-host").Text(followed.Host)
		f.Name("master-port").BulkInt(int64(followed.Port))
		f.Name("slave-priority").BulkInt(int64(v.Priority))
		f.Name("slave-repl-offset").BulkInt(v.Offset)
		f.Name("replica-announced").BulkInt(1)
		f.End()
		n++
	}
	return c.Reply.Enclose(mark, (*resp.Writer).Array, n)
}

// SENTINEL SENTINELS master-name
func sentinelSentinels(c *call, s *sentinel.Sentinel) error {
	others := s.Others()
	c.Reply.Array(len(others))
	for _, other := range others {
		f := instanceFacts{
			name: other.ID, id: other.ID, role: "sentinel", at: other.Announced(clientinfo.UsesTLS(c.Client)),
			down: other.Down, failedAt: other.FailedAt,
		}.describe(c, s.Monitor)
		f.Name("last-hello-message").BulkInt(0)
		f.Name("voted-leader").Text("?")
		f.Name("voted-leader-epoch").BulkInt(0)
		f.End()
	}
	return nil
}

// describeMember begins a map with the fields that primaries and replicas share.
func describeMember(c *call, s *sentinel.Sentinel, member *sentinel.Member, v sentinel.View) handler.FieldMap {
	m, at, reported := s.Monitor, member.At(clientinfo.UsesTLS(c.Client)), "master"
	facts := instanceFacts{name: at.String(), role: "slave", at: at, down: v.Down, failedAt: member.FailedAt}
	if member == m.Primary {
		facts.name, facts.role, facts.agreedAt = s.Name, "master", m.AgreedAt
	}
	if v.Link != nil {
		reported = "slave"
	}
	member.Engine.Inspect(func(bool) { facts.id = info.RunID(member.Engine) })
	f := facts.describe(c, m)
	f.Name("info-refresh").BulkInt(0)
	f.Name("role-reported").Text(reported)
	f.Name("role-reported-time").BulkInt(0)
	return f
}

// instanceFacts are what a sentinel tells of a primary, a replica and another sentinel alike.
type instanceFacts struct {
	name, id, role     string
	at                 config.Endpoint
	down               bool
	failedAt, agreedAt time.Time
}

// describe begins a map, all of strings. What we know is never old, so the age of each ping is 0.
func (in instanceFacts) describe(c *call, m *sentinel.Monitor) handler.FieldMap {
	failed, agreed := !in.failedAt.IsZero(), !in.agreedAt.IsZero()
	flags := handler.Chosen(
		handler.Choose("s_down", failed),
		handler.Choose("o_down", agreed),
		handler.Choose(in.role, true),
		handler.Choose("disconnected", in.down),
	)
	f := handler.BeginFields(c)
	f.Name("name").Text(in.name)
	f.Name("ip").Text(in.at.Host)
	f.Name("port").BulkInt(int64(in.at.Port))
	f.Name("runid").Text(in.id)
	f.Name("flags").Text(strings.Join(flags, ","))
	f.Name("link-pending-commands").BulkInt(0)
	f.Name("link-refcount").BulkInt(1)
	for _, age := range [...]string{"last-ping-sent", "last-ok-ping-reply", "last-ping-reply"} {
		f.Name(age).BulkInt(0)
	}
	if failed {
		f.Name("s-down-time").BulkInt(time.Since(in.failedAt).Milliseconds())
	}
	if agreed {
		f.Name("o-down-time").BulkInt(time.Since(in.agreedAt).Milliseconds())
	}
	f.Name("down-after-milliseconds").BulkInt(m.DownAfter)
	return f
}

// SENTINEL IS-MASTER-DOWN-BY-ADDR ip port current-epoch runid
func sentinelIsDown(c *call, s *sentinel.Sentinel) error {
	at, _ := config.Endpoint{Host: c.Args.Text(), Port: c.Args.Int()}, c.Args.Int64()
	if err := c.Args.Err(); err != nil {
		return err
	}
	m := s.Monitor
	c.Reply.Array(3)
	c.Reply.Flag(s.Name != "" && m.MemberAt(at) == m.Primary && m.Primary.Failed())
	c.Reply.Text("*")
	return c.Reply.Int(0)
}

// SENTINEL PENDING-SCRIPTS
func sentinelPendingScripts(c *call) error { return c.Reply.Array(0) }

// SENTINEL MYID
func sentinelMyid(c *call) error { return c.Reply.Text(sentinel.Of(c.Engine).ID) }

// sentinelRole is ROLE on a sentinel.
func sentinelRole(c *call) error {
	return asSentinel(func(c *call, s *sentinel.Sentinel) error {
		c.Reply.Array(2)
		c.Reply.Text("sentinel")
		return c.Reply.Texts(s.Names()...)
	})(c)
}
