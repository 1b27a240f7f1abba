package topology

import (
	"cmp"
	"strings"

	"github.com/understudy-db/understudy/server/internal/cluster"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
)

func takeSlot(a *engine.Args) int {
	return a.IntIn(0, cluster.Slots-1, "ERR Invalid or out of range slot")
}

// takeSlots takes all that is left: slots, or if ranged their first and last.
func takeSlots(a *engine.Args, ranged bool) (ranges []cluster.Range) {
	for a.More() {
		first := takeSlot(a)
		r := cluster.Range{First: first, Last: first}
		if ranged {
			r.Last = takeSlot(a)
		}
		if ranges = append(ranges, r); r.First > r.Last {
			a.Fail(engine.Errorf("ERR start slot number %d is greater than end slot number %d", r.First, r.Last))
		}
	}
	return ranges
}

// A slotSet is the slots that a request names.
type slotSet [cluster.Slots]bool

// gather adds the ranges, and stops at a slot that is named twice or that check refuses.
func (set *slotSet) gather(ranges []cluster.Range, check func(slot int) error) error {
	for _, r := range ranges {
		for slot := r.First; slot <= r.Last; slot++ {
			if err := check(slot); err != nil {
				return err
			} else if set[slot] {
				return engine.Errorf("ERR Slot %d specified multiple times", slot)
			}
			set[slot] = true
		}
	}
	return nil
}

// CLUSTER ADDSLOTS or DELSLOTS slot [slot ...]
// CLUSTER ADDSLOTSRANGE or DELSLOTSRANGE start end [start end ...]
func clusterAssign(c *call, n *cluster.Node) error {
	adding, ranged := strings.HasPrefix(c.Command.Name, "add"), strings.HasSuffix(c.Command.Name, "range")
	if ranged && c.Args.Len()%2 != 0 {
		return c.ArityError()
	}
	ranges := takeSlots(&c.Args, ranged)
	if err := c.Args.Err(); err != nil {
		return err
	}
	return handler.ReplyOK(c, n.Change(func(l *cluster.Layout) error {
		var set slotSet
		err := set.gather(ranges, func(slot int) error {
			if free := l.Owner(slot) == cluster.Nobody; adding && !free && !l.Presumed(slot) {
				return engine.Errorf("ERR Slot %d is already busy", slot)
			} else if !adding && free {
				return engine.Errorf("ERR Slot %d is already unassigned", slot)
			}
			return nil
		})
		for slot, named := range &set {
			if named && adding {
				l.Assign(slot, n.Shard)
			} else if named {
				l.Assign(slot, cluster.Nobody)
			}
			if move, _ := l.Move(n.Shard, slot); named && move.Importing {
				l.EndMove(n.Shard, slot)
			}
		}
		return err
	}))
}

// CLUSTER FLUSHSLOTS
func clusterFlushslots(c *call, n *cluster.Node) error {
	if c.DB.Len() > 0 {
		return engine.Error("ERR DB must be empty to perform CLUSTER FLUSHSLOTS.")
	}
	return handler.ReplyOK(c, n.Change(func(l *cluster.Layout) error {
		giveUpSlots(l, n)
		return nil
	}))
}

func giveUpSlots(l *cluster.Layout, n *cluster.Node) {
	for slot := range cluster.Slots {
		if l.Owner(slot) == n.Shard && l.Leads(n) {
			l.Assign(slot, cluster.Nobody)
			l.EndMove(n.Shard, slot)
		}
	}
}

// CLUSTER SETSLOT slot <IMPORTING node-id | MIGRATING node-id | NODE node-id | STABLE>
func clusterSetslot(c *call, n *cluster.Node) error {
	a := &c.Args
	slot := takeSlot(a)
	var loser *cluster.Node
	err := n.Change(func(l *cluster.Layout) (err error) {
		if !l.Leads(n) {
			return engine.Error("ERR Please use SETSLOT only with masters.")
		}
		switch {
		case a.Err() != nil:
			return a.Err()
		case a.Len() == 2 && a.Flag("MIGRATING"):
			if l.Owner(slot) != n.Shard {
				return engine.Errorf("ERR I'm not the owner of hash slot %d", slot)
			}
			return openSlot(c, n, l, slot, false)
		case a.Len() == 2 && a.Flag("IMPORTING"):
			if l.Owner(slot) == n.Shard {
				return engine.Errorf("ERR I'm already the owner of hash slot %d", slot)
			}
			return openSlot(c, n, l, slot, true)
		case a.Len() == 2 && a.Flag("NODE"):
			loser, err = handOverSlot(c, n, l, slot)
			return err
		case a.Len() == 1 && a.Flag("STABLE"):
			l.EndMove(n.Shard, slot)
			return nil
		}
		return engine.Error("ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP")
	})
	if loser != nil {
		loser.Forsake(slot)
	}
	return handler.ReplyOK(c, err)
}

func takePrimary(c *call, n *cluster.Node, l *cluster.Layout, unknown string) (shard int, err error) {
	node, err := takeNode(c, n, unknown)
	if err != nil {
		return 0, err
	} else if !l.Leads(node) {
		return 0, engine.Error("ERR Target node is not a master")
	}
	return node.Shard, nil
}

func openSlot(c *call, n *cluster.Node, l *cluster.Layout, slot int, importing bool) error {
	peer, err := takePrimary(c, n, l, "I don't know about node")
	l.SetMove(n.Shard, slot, cluster.Move{Importing: importing, Peer: peer})
	return err
}

// handOverSlot heeds the slot's old owner and its new one. In Redis, gossip soon overrules what any other node is told.
// It returns the primary that has lost the slot without being asked, if there is one.
func handOverSlot(c *call, n *cluster.Node, l *cluster.Layout, slot int) (loser *cluster.Node, err error) {
	to, err := takePrimary(c, n, l, unknownNode)
	from := l.Owner(slot)
	switch {
	case err != nil:
		return nil, err
	case from == n.Shard && to != n.Shard && n.CountKeys(slot) > 0:
		return nil, engine.Errorf("ERR Can't assign hashslot %d to a different node while I still hold keys for this hash slot.", slot)
	case from == n.Shard || from == cluster.Nobody:
		l.Assign(slot, to)
	case to == n.Shard:
		l.Assign(slot, to)
		l.Bump(to)
		loser = l.Shards[from].Primary
	}
	l.EndMove(n.Shard, slot)
	return loser, nil
}

// TRIMSLOTS RANGES numranges start end [start end ...]
func trimslots(c *call, n *cluster.Node) error {
	a := &c.Args
	if !a.Flag("RANGES") {
		return engine.Error("ERR missing ranges argument")
	}
	if count := a.Int(); count < 1 || count > cluster.Slots || 2*count != a.Len() {
		a.Fail(engine.Error("ERR invalid number of ranges"))
	}
	var set slotSet
	ranges := takeSlots(a, true)
	if err := cmp.Or(a.Err(), set.gather(ranges, func(int) error { return nil })); err != nil {
		return err
	}
	l := n.Topology.Layout()
	for slot, named := range &set {
		if named && l.Owner(slot) == n.Shard && c.Client.Flags&engine.MustObey == 0 {
			return engine.Errorf("ERR the slot %d is served by this node", slot)
		}
	}
	n.Trim(c, func(slot int) bool { return set[slot] })
	return c.Reply.OK()
}

// CLUSTER MIGRATION <IMPORT start end [start end ...] | CANCEL <ID task-id | ALL> | STATUS <ID task-id | ALL>>
func clusterMigration(c *call, _ *cluster.Node) error {
	a := &c.Args
	if a.Flag("IMPORT") {
		return engine.Error("ERR atomic slot migration is not supported by this server: use CLUSTER SETSLOT with MIGRATE, or TEST CLUSTER MOVE")
	}
	status := a.Flag("STATUS")
	switch known := (status || a.Flag("CANCEL")) && (a.Len() == 1 && a.Flag("ALL") || a.Len() == 2 && a.Flag("ID")); {
	case !known:
		return engine.Error("ERR unknown argument")
	case status:
		return c.Reply.Array(0)
	}
	return c.Reply.Int(0)
}

// CLUSTER SYNCSLOTS ...
func clusterSyncslots(c *call, _ *cluster.Node) error {
	c.Client.Quit()
	return engine.Error("ERR CLUSTER SYNCSLOTS subcommands are only allowed for internal clients")
}
