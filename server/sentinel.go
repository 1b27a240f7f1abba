package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/understudy-db/understudy/server/internal/command/info"
	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/sentinel"
)

const (
	// madeUpSentinelPort begins the ports by which servers that have no socket are told apart.
	madeUpSentinelPort = 26379
	// defaultSentinels is the fewest that can lose one and keep a majority. Redisson refuses to start on just one.
	defaultSentinels = 3
)

// A Sentinel is a primary, its replicas, and endpoints that clients take for Redis Sentinels watching them. Its nodes are the
// first sentinel, the primary that it started with, the replicas, and then the other sentinels. Reset and Restore leave
// the roles as they are. Its methods are safe for concurrent use.
type Sentinel struct {
	group
	name     string
	replicas int
	monitor  sentinel.Monitor
}

// sentinelSettings are what the options below have chosen.
type sentinelSettings struct {
	masterName string
	count      int
	password   *string
}

// Sentinels is an option that gives a [Sentinel] so many sentinels. Without it there are three. The quorum is a majority of them.
func Sentinels(n int) Option {
	return func(s *settings) error {
		if n < 1 {
			return errors.New("there must be 1 or more sentinels")
		}
		s.sentinel.count = n
		return nil
	}
}

// SentinelPassword is an option that gives the sentinels of a [Sentinel] a password of their own, or for "" none.
// requirepass, user and aclfile then apply only to the primary and the replicas.
func SentinelPassword(password string) Option {
	return func(s *settings) error {
		s.sentinel.password = &password
		return nil
	}
}

// MasterName is an option that names the primary of a [Sentinel]. Without it, the name is "mymaster".
func MasterName(name string) Option {
	return func(s *settings) error {
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
			return fmt.Errorf("a master's name is one word, which %q is not", name)
		}
		s.sentinel.masterName = name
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

// StartSentinel starts the sentinels, a primary and so many replicas, which are in sync when it returns. The options, requirepass
// too, apply to them all. A port that they name is the first node's, and the rest follow it. The caller must Close the Sentinel.
func StartSentinel(replicas int, opts ...Option) (*Sentinel, error) {
	common, err := gather(opts)
	if err != nil {
		return nil, err
	}
	cfg, sentinels := common.config, cmp.Or(common.sentinel.count, defaultSentinels)
	if replicas < 0 || sentinels >= maxGroup || replicas >= maxGroup-sentinels {
		return nil, fmt.Errorf("a primary can have 0 or more replicas, and with the sentinels there can be at most %d nodes", maxGroup)
	}
	if cfg.ClusterEnabled || cfg.ReplicaOf.Host != "" || cfg.ReplicaAnnouncePort != 0 {
		return nil, errors.New("cluster-enabled, replicaof and replica-announce-port do not go with a sentinel")
	}
	s := &Sentinel{name: cmp.Or(common.sentinel.masterName, "mymaster"), replicas: replicas}
	s.firstPrimary = func(i int) int { return min(i, 1) }
	s.monitor.Switched = control.Inherit
	var sentinelDir string
	err = s.startFrom(common, sentinels+1+replicas, 2+replicas, func(i int, set *settings) {
		if i != 1 {
			set.fixture = ""
		}
		// The sentinels share one folder: the next after the replicas' may hold the data of a start that had more.
		if i == 0 {
			sentinelDir = set.config.Dir
		}
		if s.isSentinel(i) {
			set.becomeSentinel(sentinelDir)
		}
	})
	if err != nil {
		return nil, err
	}
	for i, node := range s.members {
		addr := node.sockets.addr.Load()
		s.addresses = append(s.addresses, config.Endpoint{Host: cmp.Or(cfg.ReplicaAnnounceIP, addr.IP.String()), Port: cmp.Or(addr.Port, madeUpSentinelPort+i)})
	}
	s.acquaint()
	s.control.Spawn = spawner(s.Fork)
	s.watch()
	s.catchUp()
	s.open()
	return s, nil
}

func (s *Sentinel) isSentinel(node int) bool { return node == 0 || node > 1+s.replicas }

func (set *settings) becomeSentinel(dir string) {
	cfg := set.config
	cfg.Dir, cfg.Save, cfg.AppendOnly = dir, nil, false
	if password := set.sentinel.password; password != nil {
		cfg.RequirePass, cfg.Users, cfg.ACLFile = *password, nil, ""
	}
	set.join = func(s *Server) { s.engine.Served.Sentinel = true }
}

// watch puts the nodes under the monitor.
func (s *Sentinel) watch() {
	var sentinels []*sentinel.Sentinel
	var members []*sentinel.Member
	for i, e := range s.engines() {
		e.Do(func() {
			panel := control.Of(e)
			in := sentinel.Instance{Engine: e, Address: s.addresses[i], TLSPort: e.Config.TLS.Port}
			if s.isSentinel(i) {
				joined := s.monitor.Join(in, info.RunID(e), s.name)
				sentinels, panel.Host = append(sentinels, joined), watchedHost{panel.Host, joined.SetDown}
			} else {
				member := &sentinel.Member{Instance: in}
				members, panel.Host = append(members, member), watchedHost{panel.Host, func(bool) { s.monitor.Changed(member) }}
			}
		})
	}
	s.monitor.Watch(sentinels, members)
}

// Addr is the first sentinel's host and port, from which clients learn of the rest.
func (s *Sentinel) Addr() string { return s.addresses[0].String() }

// Addrs lists the host and port of each sentinel, in the order of Sentinels.
func (s *Sentinel) Addrs() (addrs []string) {
	for i, address := range s.addresses {
		if s.isSentinel(i) {
			addrs = append(addrs, address.String())
		}
	}
	return addrs
}

// Sentinels are the servers that answer SENTINEL. One can be closed, or in an outage, while the others carry on.
func (s *Sentinel) Sentinels() []*Server { return slices.Delete(s.Nodes(), 1, 2+s.replicas) }

// Name is the name by which clients ask for the primary.
func (s *Sentinel) Name() string { return s.name }

// Primary is the server that the sentinels now name as the master.
func (s *Sentinel) Primary() *Server { return s.term().primary }

// A watchedHost reports the start and the end of an outage.
type watchedHost struct {
	control.Host
	setDown func(bool)
}

func (h watchedHost) Listen(on bool) error {
	err := h.Host.Listen(on)
	if err == nil {
		h.setDown(!on)
	}
	return err
}

// A term is one server's time as the primary.
type term struct {
	primary *Server
	epoch   int64
}

func (s *Sentinel) term() (now term) {
	s.monitor.Inspect(func() {
		now = term{s.members[slices.Index(s.addresses, s.monitor.Primary.Address)], s.monitor.Epoch}
	})
	return now
}

// Replicas are the other servers that hold data.
func (s *Sentinel) Replicas() []*Server {
	primary := s.Primary()
	return slices.DeleteFunc(s.Nodes()[1:2+s.replicas], func(node *Server) bool { return node == primary })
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
func (s *Sentinel) Failover() (err error) {
	var finish func()
	s.monitor.Do(func() { finish, err = s.monitor.BeginFailover() })
	if err == nil {
		finish()
	}
	return err
}
