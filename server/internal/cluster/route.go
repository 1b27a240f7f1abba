package cluster

import (
	"bytes"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/script"
	"github.com/understudy-db/understudy/server/internal/spec"
)

type outcome uint8

const (
	served outcome = iota
	crossSlot
	unserved
	clusterDown
	onlyReads
	tryAgain
	ask
	moved
)

// A verdict is what becomes of a request, and for ask and moved where it belongs.
type verdict struct {
	outcome outcome
	slot    int
	node    *Node
}

// check is the gate.
func (n *Node) check(c *engine.Call) error {
	if c.Client.Flags&engine.MustObey != 0 || c.Command.Keys == nil && c.Command.Flags&engine.Commits == 0 || c.Command.Name == "sunsubscribe" {
		return nil
	}
	if !n.open {
		return nil // it is paused, and will ask again
	}
	if n.pause != engine.NotPaused && c.Client.Flags&engine.Hidden != 0 && c.Origin == 0 {
		n.held = append(n.held, c.Client)
		return engine.ErrPostponed
	}
	v := n.route(c)
	switch {
	case c.Origin&engine.InScript != 0:
		return n.checkInScript(c, v)
	case v.outcome == served:
		return nil
	}
	return engine.Redirection(n.refusal(c.Client, v).Error())
}

// eachKey visits the keys and shard channels of a request, or for EXEC of its whole transaction.
func (n *Node) eachKey(c *engine.Call, visit func(key []byte, channel bool)) {
	request := func(cmd *engine.Command, args [][]byte) {
		n.found = cmd.Keys.Append(n.found[:0], args)
		for _, key := range n.found {
			visit(args[key.Pos], key.Flags&spec.NotKey != 0)
		}
	}
	if c.Command.Flags&engine.Commits == 0 {
		request(c.Command, c.Args.All())
		return
	}
	for args := range c.Client.Queued().All {
		if cmd := n.e.Served.Lookup(args[0]).For(args); cmd != nil {
			request(cmd, args)
		}
	}
}

// Route returns the primary to send a request to, and the one to try if that answers ASK. For want of a better, it is the first shard's.
func (t *Topology) Route(commands *engine.Table, args [][]byte) (first, asked *Node) {
	l, shard, slot := t.Layout(), 0, noSlot
	if len(args) > 0 {
		if cmd := commands.Find(string(args[0])).For(args); cmd != nil && cmd.Accepts(len(args)) {
			if keys := cmd.Keys.Append(nil, args); len(keys) > 0 {
				slot = Slot(args[keys[0].Pos])
				shard = max(l.Owner(slot), 0)
			}
		}
	}
	move, _ := l.Move(shard, slot)
	return l.Shards[shard].Primary, l.Shards[move.Peer].Primary
}

// slotOf finds the one slot of a request, which may be noSlot, and whether it names only channels.
func (n *Node) slotOf(c *engine.Call) (slot int, channels, agree bool) {
	slot, channels, agree = noSlot, true, true
	n.eachKey(c, func(key []byte, channel bool) {
		next := Slot(key)
		slot, channels, agree = next, channels && channel, agree && (slot == noSlot || slot == next)
	})
	return slot, channels, agree
}

func (n *Node) route(c *engine.Call) verdict {
	slot, channels, agree := n.slotOf(c)
	if !agree {
		return verdict{outcome: crossSlot}
	} else if slot == noSlot {
		return verdict{slot: noSlot}
	}
	l, cfg := n.Topology.Layout(), n.e.Config
	owner, writes := l.Owner(slot), func() bool { return c.Flags()&spec.Write != 0 }
	switch {
	case owner == Nobody:
		return verdict{outcome: unserved}
	case n.Healthy(l), channels && cfg.ClusterAllowPubsubshardWhenDown:
	case channels || !cfg.ClusterAllowReadsWhenDown:
		return verdict{outcome: clusterDown}
	case writes():
		return verdict{outcome: onlyReads}
	}
	if move, moving := l.Move(n.Shard, slot); moving && l.Leads(n) {
		if v, decided := n.routeMoving(c, l, slot, move); decided {
			return v
		}
	}
	if owner == n.Shard && (l.Leads(n) || channels || c.Client.Flags&(engine.ReadOnly|engine.Hidden) != 0 && !writes()) {
		return verdict{slot: slot}
	}
	return verdict{moved, slot, l.Shards[owner].Primary}
}

// routeMoving decides by which of a request's keys are here, while their slot is on its way in or out.
func (n *Node) routeMoving(c *engine.Call, l *Layout, slot int, move Move) (v verdict, decided bool) {
	var first []byte
	var present, missing, several bool
	n.eachKey(c, func(key []byte, channel bool) {
		if channel {
			return
		}
		if !present && !missing {
			first = bytes.Clone(key)
		}
		record := c.DB.Record(key)
		here := record.Found() && !record.Expired(c.Cutoff())
		present, missing, several = present || here, missing || !here, several || !bytes.Equal(key, first)
	})
	// A blocked client asked before it blocked, and Go code has no connection to ask on.
	asking := c.Client.Flags&(engine.Asking|engine.Hidden) != 0 || c.Command.Flags&spec.Asking != 0 || c.Origin&engine.Retry != 0
	switch leaving, arriving := !move.Importing && l.Owner(slot) == n.Shard, move.Importing && asking; {
	case c.Command.Name == "migrate":
	case !leaving && !arriving:
		return v, false
	case missing && (leaving && present || arriving && several):
		return verdict{outcome: tryAgain}, true
	case missing && leaving:
		return verdict{ask, slot, l.Shards[move.Peer].Primary}, true
	}
	return verdict{slot: slot}, true
}

func (n *Node) refusal(cl *engine.Client, v verdict) error {
	code := "MOVED"
	switch v.outcome {
	case crossSlot:
		return engine.Error("CROSSSLOT Keys in request don't hash to the same slot")
	case unserved:
		return engine.Error("CLUSTERDOWN Hash slot not served")
	case clusterDown:
		return engine.Error("CLUSTERDOWN The cluster is down")
	case onlyReads:
		return engine.Error("CLUSTERDOWN The cluster is down and only accepts read commands")
	case tryAgain:
		return engine.Error("TRYAGAIN Multiple keys request during rehashing of slot")
	case ask:
		code = "ASK"
	}
	a := v.node.AddressFor(cl)
	return engine.Errorf("%s %d %s:%d", code, v.slot, a.Endpoint, a.Port)
}

// checkInScript cannot redirect, since the script has begun.
func (n *Node) checkInScript(c *engine.Call, v verdict) error {
	switch v.outcome {
	case crossSlot:
		return engine.Errorf("ERR Command '%s' in script attempted to access keys that don't hash to the same slot", c.Command.FullName)
	case unserved:
		return engine.Error("ERR Script attempted to access a slot not served")
	case clusterDown:
		return engine.Error("ERR Script attempted to execute a command while the cluster is down")
	case onlyReads:
		return engine.Error("ERR Script attempted to execute a write command while the cluster is down and readonly")
	case tryAgain:
		return engine.Errorf("ERR Unable to execute command '%s' in script because undeclared keys were accessed during rehashing of the slot", c.Command.FullName)
	case ask, moved:
		return engine.Error("ERR Script attempted to access a non local key in a cluster node")
	}
	if v.slot == noSlot || script.Of(n.e).Running().Flags&(script.Undeclared|script.AllowCrossSlotKeys) != 0 {
		return nil
	}
	if n.scriptSlot == noSlot {
		if n.scriptSlot, _, _ = n.slotOf(c.Parent); n.scriptSlot == noSlot {
			n.scriptSlot = v.slot
		}
	}
	if v.slot != n.scriptSlot {
		return engine.Error("ERR Script attempted to access keys that do not hash to the same slot")
	}
	return nil
}
