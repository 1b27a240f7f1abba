package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/sentinel"
)

// madeUpSentinelPort begins the ports by which servers that have no socket are told apart.
const madeUpSentinelPort = 26379

// A Sentinel is a primary, its replicas, and an endpoint that clients take for a Redis Sentinel watching them.
// Its first node is that endpoint. Reset and Restore leave the roles as they are. Its methods are safe for concurrent use.
type Sentinel struct {
	group
	name    string
	monitor *sentinel.Monitor
}

// MasterName is an option that names the primary of a [Sentinel]. Without it, the name is "mymaster".
func MasterName(name string) Option {
	return func(s *settings) error {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return fmt.Errorf("a master's name is one word, which %q is not", name)
		}
		s.masterName = name
		return nil
	}
}

// RunSentinel is [StartSentinel] for a test, as [Run] is [Start].
func RunSentinel(t TB, replicas int, opts ...Option) *Sentinel {
	t.Helper()
	s, err := StartSentinel(replicas, opts...)
	if err != nil {
		t.Fatalf("understudy: %v", err)
	}
	s.serveTest(t)
	return s
}

// StartSentinel starts a sentinel, a primary and so many replicas, which are in sync when it returns. The options, requirepass
// too, apply to them all. A port that they name is the sentinel's, and the rest follow it. The caller must Close the Sentinel.
func StartSentinel(replicas int, opts ...Option) (*Sentinel, error) {
	if replicas < 0 || replicas > maxGroup-2 {
		return nil, fmt.Errorf("a primary can have from 0 to %d replicas", maxGroup-2)
	}
	s := new(Sentinel)
	s.firstPrimary = func(i int) int { return min(i, 1) }
	var host string
	check := func(set *settings) error {
		s.name, host = cmp.Or(set.masterName, "mymaster"), set.config.ReplicaAnnounceIP
		if cfg := set.config; cfg.ClusterEnabled || cfg.ReplicaOf.Host != "" || cfg.ReplicaAnnouncePort != 0 {
			return errors.New("cluster-enabled, replicaof and replica-announce-port do not go with a sentinel")
		}
		return nil
	}
	err := s.start(2+replicas, append(slices.Clip(opts), check), func(i int, set *settings) {
		if i != 1 {
			set.fixture = ""
		}
		if i == 0 {
			set.config.Save, set.config.AppendOnly = nil, false
			set.join = func(front *Server) {
				front.engine.Served.Sentinel, s.monitor = true, sentinel.Of(front.engine)
				s.monitor.Switched = control.Inherit
			}
		}
	})
	if err != nil {
		return nil, err
	}
	var members []*sentinel.Member
	for i, node := range s.members {
		addr := node.sockets.addr.Load()
		s.addresses = append(s.addresses, config.Endpoint{Host: cmp.Or(host, addr.IP.String()), Port: cmp.Or(addr.Port, madeUpSentinelPort+i)})
		member := &sentinel.Member{Address: s.addresses[i], Engine: node.engine}
		members = append(members, member)
		node.engine.Do(func() {
			panel := control.Of(node.engine)
			panel.Host = watchedHost{panel.Host, func() { s.monitor.Changed(member) }}
		})
	}
	s.acquaint()
	s.monitor.Watch(s.name, members[1:])
	s.catchUp()
	s.open()
	return s, nil
}

// Addr is the sentinel's host and port, which is what a client is given.
func (s *Sentinel) Addr() string { return s.addresses[0].String() }

// Name is the name by which clients ask for the primary.
func (s *Sentinel) Name() string { return s.name }

// Primary is the server that the sentinel now names as the master.
func (s *Sentinel) Primary() *Server { return s.term().primary }

// A watchedHost reports the start and the end of an outage.
type watchedHost struct {
	control.Host
	changed func()
}

func (h watchedHost) Listen(on bool) error {
	h.changed()
	return h.Host.Listen(on)
}

// A term is one server's time as the primary.
type term struct {
	primary *Server
	epoch   int64
}

func (s *Sentinel) term() (now term) {
	s.members[0].engine.Inspect(func(bool) {
		now = term{s.members[slices.Index(s.addresses, s.monitor.Primary.Address)], s.monitor.Epoch}
	})
	return now
}

// Replicas are the other servers that hold data.
func (s *Sentinel) Replicas() []*Server {
	primary := s.Primary()
	return slices.DeleteFunc(s.Nodes()[1:], func(node *Server) bool { return node == primary })
}

// Do is [Server.Do] on the primary. A command that meets a failover runs on the new one.
func (s *Sentinel) Do(args ...any) (any, error) {
	for {
		began := s.term()
		reply, err := began.primary.do(args, engine.SeeksPrimary)
		refused := isReply(err, replication.ErrNotPrimary)
		switch {
		case !refused && !isReply(err, replication.ErrDemoted):
			return reply, err
		case s.term() != began:
		case refused: // it was told to follow another server, and the sentinel still names it
			return began.primary.Do(args...)
		default:
			return nil, err
		}
	}
}

// Failover is SENTINEL FAILOVER. When it returns, a replica is the primary, the others follow it, their
// clients have been disconnected, and +switch-master has been published. Only a held replica loses writes.
func (s *Sentinel) Failover() error {
	var finish func()
	err := control.With(s.members[0].engine, func(*control.Panel) (err error) {
		finish, err = s.monitor.BeginFailover()
		return err
	})
	if err == nil {
		finish()
	}
	return err
}
