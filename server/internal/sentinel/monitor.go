// Package sentinel watches over one primary and its replicas, all in this process, as several Redis Sentinels would.
// They share one Monitor, which looks at the servers directly, so they have nothing to poll and never disagree.
//
// Unless its comment says otherwise, everything here needs the Monitor's lock. Locks are taken in this order:
// a sentinel's engine, the Monitor, a member's engine. No two of a kind are held at once.
package sentinel

import (
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
)

// A Monitor is what the sentinels know in common.
type Monitor struct {
	// Switched is told of each new primary, without the lock of either member.
	Switched func(old, next *engine.Engine)

	Primary *Member
	Epoch   int64
	// AgreedAt is when a quorum found the primary failed, or else zero.
	AgreedAt time.Time
	Settings

	mu          sync.Mutex
	members     []*Member
	sentinels   []*Sentinel // never changes after Watch, and so needs no lock
	failingOver bool
}

// Settings are what SENTINEL SET changes.
type Settings struct {
	DownAfter, FailoverTimeout int64 // milliseconds
	Quorum, ParallelSyncs      int64
}

// An Instance is a member or a sentinel.
type Instance struct {
	Engine  *engine.Engine
	Address config.Endpoint
	TLSPort int
	// FailedAt is when it had been down for DownAfter, or else zero.
	FailedAt time.Time

	forgotten bool // by Reset, and not yet found again
	timer     *time.Timer
}

// At is the address for a client that uses TLS, or does not.
func (in *Instance) At(tls bool) config.Endpoint {
	if tls && in.TLSPort != 0 {
		return config.Endpoint{Host: in.Address.Host, Port: in.TLSPort}
	}
	return in.Address
}

// Failed reports whether it is what Redis calls subjectively down.
func (in *Instance) Failed() bool { return !in.FailedAt.IsZero() }

// A Member is a server that holds data.
type Member struct{ Instance }

// A View is a member as it is now.
type View struct {
	replication.Status
	Down      bool // closed, or in an outage
	Busy      bool // with a script, or DEBUG SLEEP
	Priority  int
	Announced bool
}

// View takes the member's lock itself, and needs no other.
func (member *Member) View() (v View) {
	e := member.Engine
	e.Inspect(func(inScript bool) {
		v = View{
			Status: replication.Of(e).Status(), Down: e.Closed() || e.Down, Busy: inScript,
			Priority: e.Config.ReplicaPriority, Announced: e.Config.ReplicaAnnounced,
		}
	})
	return v
}

// Watch makes the first of the members the primary, and the rest its replicas. It must be called without any lock.
func (m *Monitor) Watch(sentinels []*Sentinel, members []*Member) {
	m.sentinels, m.members, m.Primary = sentinels, members, members[0]
	m.Settings = m.defaults()
	for i, member := range members {
		e := member.Engine
		changed := func() { m.Changed(member) }
		e.Do(func() {
			node := replication.Of(e)
			if i > 0 {
				node.Follow(members[0].Address)
			}
			node.RoleChanged = changed
			engine.SetHook(&e.Hooks.Closing, "sentinel", changed)
		})
	}
}

func (m *Monitor) defaults() Settings {
	return Settings{DownAfter: 30_000, FailoverTimeout: 180_000, Quorum: int64(len(m.sentinels)/2 + 1), ParallelSyncs: 1}
}

// Do runs f with the Monitor's lock, and then publishes its events. It must be called without any lock.
func (m *Monitor) Do(f func()) {
	m.Inspect(f)
	m.deliver()
}

// Inspect takes the Monitor's lock itself, and leaves any events unpublished.
func (m *Monitor) Inspect(f func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f()
}

// Changed has the monitor look at a member again soon, as it must when an outage begins or ends. It needs only the member's lock.
func (m *Monitor) Changed(member *Member) {
	member.Engine.Go(func() { m.Do(func() { m.look(member) }) })
}

// Replicas are the known members other than the primary.
func (m *Monitor) Replicas() []*Member {
	return slices.DeleteFunc(slices.Clone(m.members), func(member *Member) bool { return member == m.Primary || member.forgotten })
}

// MemberAt returns the member with that address, or nil. A REPLICAOF may have spelled the host as this machine.
func (m *Monitor) MemberAt(address config.Endpoint) *Member {
	local := address.Host == "localhost" || net.ParseIP(address.Host).IsLoopback()
	for _, member := range m.members {
		if (local || address.Host == member.Address.Host) && (address.Port == member.At(false).Port || address.Port == member.At(true).Port) {
			return member
		}
	}
	return nil
}

// Reset forgets the replicas and the sentinels, and finds again those that run and, for replicas, follow the primary.
func (m *Monitor) Reset() {
	m.Announce("+reset-master", m.Primary, "")
	for _, in := range m.instances() {
		if in != &m.Primary.Instance {
			in.forgotten, in.FailedAt = true, time.Time{}
		}
	}
	m.lookAtAll()
}

func (m *Monitor) instances() (all []*Instance) {
	for _, member := range m.members {
		all = append(all, &member.Instance)
	}
	for _, s := range m.sentinels {
		all = append(all, &s.Instance)
	}
	return all
}

// lookAtAll starts the count to DownAfter afresh for all that are down.
func (m *Monitor) lookAtAll() {
	for _, s := range m.sentinels {
		m.lookAtSentinel(s)
	}
	for _, member := range m.members {
		m.look(member)
	}
}

// look takes in a change of a member's health or role.
func (m *Monitor) look(member *Member) {
	v := member.View()
	if member.forgotten && !v.Down && v.Link != nil && m.MemberAt(v.Link.Primary) == m.Primary {
		member.forgotten = false
		m.Announce("+slave", member, "")
	}
	m.takeMemberHealth(member, v.Down)
	// Someone has used FAILOVER or REPLICAOF.
	if link := m.Primary.View().Link; link != nil && !m.failingOver {
		if next := m.MemberAt(link.Primary); next != nil && next.View().Link == nil {
			m.Epoch++
			m.switchTo(next)
		}
	}
	m.decide()
}

func (m *Monitor) takeMemberHealth(member *Member, down bool) {
	m.takeHealth(&member.Instance, down, func(event string) { m.Announce(event, member, "") })
}

func (m *Monitor) lookAtSentinel(s *Sentinel) {
	if s.forgotten && !s.Down {
		s.forgotten = false
		m.announceSentinel("+sentinel", s)
	}
	m.takeHealth(&s.Instance, s.Down, func(event string) { m.announceSentinel(event, s) })
}

// takeHealth ends an instance's failure, or counts DownAfter afresh before acting on it. No timer outlives the last sentinel.
func (m *Monitor) takeHealth(in *Instance, down bool, announce func(event string)) {
	if in.timer != nil {
		in.timer.Stop()
		in.timer = nil
	}
	if !down && in.Failed() {
		in.FailedAt = time.Time{}
		announce("-sdown")
	}
	if !down || in.forgotten || m.anyOpen() == nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(time.Duration(min(m.DownAfter, 1<<42))*time.Millisecond, func() {
		m.Do(func() {
			if in.timer != timer {
				return
			}
			if !in.Failed() {
				in.FailedAt = time.Now()
				announce("+sdown")
			}
			m.decide()
		})
	})
	in.timer = timer
}

// anyOpen returns a sentinel that has not closed, and so can own a goroutine, or nil.
func (m *Monitor) anyOpen() *Sentinel {
	if i := slices.IndexFunc(m.sentinels, func(s *Sentinel) bool { return !s.closed }); i >= 0 {
		return m.sentinels[i]
	}
	return nil
}

// Majority is how many of the known sentinels it takes to authorize a failover.
func (m *Monitor) Majority() int64 {
	return m.count(func(s *Sentinel) bool { return !s.forgotten })/2 + 1
}

// Usable counts the sentinels that are known and have not failed.
func (m *Monitor) Usable() int64 {
	return m.count(func(s *Sentinel) bool { return !s.forgotten && !s.Failed() })
}

func (m *Monitor) count(picks func(*Sentinel) bool) (n int64) {
	for _, s := range m.sentinels {
		if picks(s) {
			n++
		}
	}
	return n
}

// decide fails over from a failed primary, if enough sentinels are there to vote for that.
func (m *Monitor) decide() {
	votes := m.count(func(s *Sentinel) bool { return !s.Down && s.Name != "" })
	if !m.Primary.Failed() || !m.Primary.View().Down || votes < m.Quorum {
		if !m.AgreedAt.IsZero() {
			m.AgreedAt = time.Time{}
			m.Announce("-odown", m.Primary, "")
		}
		return
	}
	if m.AgreedAt.IsZero() {
		m.AgreedAt = time.Now()
		m.Announce("+odown", m.Primary, fmt.Sprintf(" #quorum %d/%d", votes, m.Quorum))
	}
	if votes < m.Majority() {
		return
	}
	if finish, err := m.BeginFailover(); err == nil {
		m.anyOpen().Engine.Go(finish)
	}
}
