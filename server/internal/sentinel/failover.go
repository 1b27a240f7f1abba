package sentinel

import (
	"cmp"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/replication"
	"github.com/understudy-db/understudy/server/internal/storage"
)

const (
	pauseReason = "sentinel"
	// patience bounds the wait for a replica, which only a script that begins meanwhile can use up.
	patience = 5 * time.Second
)

// BeginFailover picks the next primary. The caller must then call finish, without any lock.
func (m *Monitor) BeginFailover() (finish func(), err error) {
	old, next := m.Primary, m.choose()
	switch {
	case m.anyOpen() == nil:
		return nil, engine.ErrClosed
	case m.failingOver:
		return nil, engine.Error("INPROG Failover already in progress")
	case next == nil:
		return nil, engine.Error("NOGOODSLAVE No suitable replica to promote")
	}
	m.failingOver = true
	m.Epoch++
	m.publish("+new-epoch", func(*Sentinel, bool) string { return strconv.FormatInt(m.Epoch, 10) })
	for _, event := range [...]string{"+try-failover", "+elected-leader", "+failover-state-select-slave"} {
		m.Announce(event, old, "")
	}
	for _, event := range [...]string{"+selected-slave", "+failover-state-send-slaveof-noone", "+failover-state-wait-promotion"} {
		m.Announce(event, next, "")
	}
	return func() { m.failOver(old, next) }, nil
}

// choose prefers the lowest replica-priority, other than 0, and then the most data.
func (m *Monitor) choose() (best *Member) {
	var bestView View
	for _, member := range m.Replicas() {
		v := member.View()
		if v.Down || v.Busy || v.Priority == 0 || v.Link == nil {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(v.Priority, bestView.Priority), cmp.Compare(bestView.Offset, v.Offset)) < 0 {
			best, bestView = member, v
		}
	}
	return best
}

// failOver loses no write unless next is held or cut off, or old is busy.
func (m *Monitor) failOver(old, next *Member) {
	if v := old.View(); !v.Down && !v.Busy {
		old.Engine.Do(func() { old.Engine.Pauses.Begin(pauseReason, engine.PauseWrites, math.MaxInt64) })
		next.await((*replication.Node).Drain)
	}
	next.Engine.Do(func() {
		replication.Of(next.Engine).Promote()
		storage.Of(next.Engine).Lead()
		next.dropClients()
	})
	var free []*Member
	m.Do(func() {
		m.Announce("+promoted-slave", next, "")
		m.Announce("+failover-state-reconf-slaves", old, "")
		for _, member := range m.Replicas() {
			if member == next || member.View().Down {
				continue
			}
			for _, event := range [...]string{"+slave-reconf-sent", "+slave-reconf-inprog", "+slave-reconf-done"} {
				m.Announce(event, member, "")
			}
		}
		m.Announce("+failover-end", old, "")
		m.switchTo(next)
		for _, member := range m.Replicas() {
			if !member.View().Busy {
				free = append(free, member)
			} else {
				member.Engine.Inspect(func(bool) { m.enrolLater(member) })
			}
		}
	})
	for _, member := range free {
		m.enrol(member)
	}
	m.Do(func() {
		m.failingOver = false
		m.decide() // the new primary may have failed meanwhile
	})
}

func (m *Monitor) switchTo(next *Member) {
	old := m.Primary
	if !m.AgreedAt.IsZero() {
		m.AgreedAt = time.Time{}
		m.Announce("-odown", old, "")
	}
	m.Primary, next.forgotten = next, false
	m.Switched(old.Engine, next.Engine)
	next.Engine.Inspect(func(bool) { storage.Of(next.Engine).Lead() })
	m.publish("+switch-master", func(s *Sentinel, tls bool) string {
		return s.Name + " " + spaced(old.At(tls)) + " " + spaced(next.At(tls))
	})
	for _, member := range m.Replicas() {
		m.Announce("+slave", member, "")
	}
}

// enrol makes a member follow whichever is the primary once it is no longer busy. It must be called without any lock.
func (m *Monitor) enrol(member *Member) {
	e, primary := member.Engine, member
	e.Do(func() {})
	m.Inspect(func() { primary = m.Primary })
	e.Do(func() {
		if primary != member {
			member.dropClients()
			replication.Of(e).Follow(primary.Address)
		}
		e.Pauses.End(pauseReason)
	})
	member.await((*replication.Node).CatchUp)
}

// enrolLater needs only the member's lock.
func (m *Monitor) enrolLater(member *Member) {
	if !member.Engine.Closed() {
		member.Engine.Go(func() { m.enrol(member) })
	}
}

// await must be called without any lock.
func (member *Member) await(catchUp func(*replication.Node, context.Context) error) {
	var node *replication.Node
	member.Engine.Inspect(func(bool) { node = replication.Of(member.Engine) })
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = catchUp(node, ctx) // a failover goes ahead whatever the links do
}

// dropClients sends applications back to the sentinel. It needs the member's lock.
// During an outage the only client is the one that is to end it.
func (member *Member) dropClients() {
	if member.Engine.Down {
		return
	}
	for _, cl := range member.Engine.Clients() {
		if cl.Flags&(engine.Replica|engine.MustObey) == 0 {
			cl.Kill()
		}
	}
}
