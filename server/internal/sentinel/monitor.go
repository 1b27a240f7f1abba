// Package sentinel watches over one primary and its replicas, all in this process, as a Redis
// Sentinel with no peers would. It looks at them directly, so it has nothing to poll and nobody to ask for votes.
//
// Unless its comment says otherwise, everything here needs the lock of the sentinel's engine. Its holder
// may inspect a member, and so a member must never wait for that lock while it holds its own.
package sentinel

import (
	"fmt"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/config"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/pubsub"
	"github.com/understudy-db/understudy/server/internal/replication"
)

// A Monitor is the state of a sentinel.
type Monitor struct {
	// Switched is told of each new primary, without the lock of either member.
	Switched func(old, next *engine.Engine)

	Name    string
	Primary *Member
	Epoch   int64
	Settings

	e           *engine.Engine
	members     []*Member
	failingOver bool
}

var monitorLocal = engine.NewLocal[Monitor]()

// Settings are what SENTINEL SET changes.
type Settings struct {
	DownAfter, FailoverTimeout int64 // milliseconds
	Quorum, ParallelSyncs      int64
}

// A Member is a server that holds data.
type Member struct {
	Address config.Endpoint
	Engine  *engine.Engine
	// Failed is set once it has been down for DownAfter.
	Failed bool

	timer *engine.Timer
}

// Of returns the Monitor of a sentinel's engine.
func Of(e *engine.Engine) *Monitor { return monitorLocal.Of(e) }

// Init is for engine.Local.
func (m *Monitor) Init(e *engine.Engine) {
	m.e = e
	m.Refresh(e)
}

// Refresh is for engine.Engine.Refresh.
func (m *Monitor) Refresh(*engine.Engine) {
	m.Settings = Settings{DownAfter: 30_000, FailoverTimeout: 180_000, Quorum: 1, ParallelSyncs: 1}
}

// Watch makes the first of the members the primary, and the rest its replicas. It must be called without any lock.
func (m *Monitor) Watch(name string, members []*Member) {
	m.e.Do(func() { m.Name, m.members, m.Primary = name, members, members[0] })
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

// Changed has the monitor look at a member again soon, as it must when an outage begins or ends. It needs the member's lock.
func (m *Monitor) Changed(member *Member) {
	member.Engine.Go(func() { m.e.Do(func() { m.look(member) }) })
}

// Replicas are the members other than the primary.
func (m *Monitor) Replicas() []*Member {
	return slices.DeleteFunc(slices.Clone(m.members), func(member *Member) bool { return member == m.Primary })
}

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

// LookAtAll starts the count to DownAfter afresh for each member that is down.
func (m *Monitor) LookAtAll() {
	for _, member := range m.members {
		m.look(member)
	}
}

// look takes in a change of a member's health or role.
func (m *Monitor) look(member *Member) {
	member.timer.Stop()
	switch down := member.View().Down; {
	case down:
		member.timer = m.e.After(time.Duration(min(m.DownAfter, 1<<42))*time.Millisecond, func() { m.fail(member) })
	case member.Failed:
		member.Failed = false
		m.Announce("-sdown", member, "")
	}
	// Someone has used FAILOVER or REPLICAOF.
	if link := m.Primary.View().Link; link != nil && !m.failingOver {
		for _, next := range m.members {
			if next.Address == link.Primary && next.View().Link == nil {
				m.Epoch++
				m.switchTo(next)
			}
		}
	}
}

func (m *Monitor) fail(member *Member) {
	if !member.Failed {
		member.Failed = true
		m.Announce("+sdown", member, "")
	}
	if member != m.Primary || m.Quorum > 1 {
		return
	}
	m.Announce("+odown", member, " #quorum 1/1")
	if finish, err := m.BeginFailover(); err == nil {
		m.e.Go(finish)
	}
}

// Announce publishes an event about a member.
func (m *Monitor) Announce(event string, member *Member, more string) {
	at := m.Primary.Address
	if own := member.Address; member != m.Primary {
		m.publish(event, "slave %s %s %d @ %s %s %d%s", own, own.Host, own.Port, m.Name, at.Host, at.Port, more)
	} else {
		m.publish(event, "master %s %s %d%s", m.Name, at.Host, at.Port, more)
	}
}

func (m *Monitor) publish(event, format string, args ...any) {
	message := fmt.Appendf(nil, format, args...)
	m.e.Log.Noticef("%s %s", event, message)
	pubsub.Of(m.e).Publish(pubsub.Channel, []byte(event), message)
}
