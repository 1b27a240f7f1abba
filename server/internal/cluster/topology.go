// Package cluster gives engines Redis Cluster's protocol: hash slots, redirections and cluster-wide messages.
//
// There is no gossip. The nodes are in one process and read one Layout, which is replaced and never
// changed, so they always agree and a command needs no lock to find its slot's owner. No node takes
// another's lock while it holds its own: it posts the work to the other's mailbox.
//
// Unless its comment says otherwise, a method of Node needs its engine's lock, and the rest needs none.
package cluster

import (
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Nobody is the shard of a slot that is not assigned.
const Nobody = -1

// A Topology is the nodes of one cluster. Each stays in its shard for life.
type Topology struct {
	nodes    []*Node
	layout   atomic.Pointer[Layout]
	steering chan struct{} // holds a token during a move or a failover

	mu       sync.Mutex // orders changes to the layout; no other lock is taken under it but a mailbox's
	versions int
}

// A Layout is who does what, at one instant.
type Layout struct {
	Shards []Shard
	Epoch  int64 // the highest that any shard has had
	// Assigned counts the slots that have a shard, Failed those whose primary is down, and Size the shards that have a slot.
	Assigned, Failed, Size int

	version version // changes with every edit, unless that only marks a node down or up
	ids     []string
	down    []bool
	quorate bool
	moves   map[place]Move
	owners  [Slots]int16
	// presumed marks the slots that a lone node took unasked, and so may still be given.
	presumed [Slots]bool
}

type version struct {
	of     *Topology
	number int
}

// A Shard is a primary and its replicas.
type Shard struct {
	ID      string
	Primary *Node
	Epoch   int64
}

type place struct{ shard, slot int }

// A Move is one shard's half of a slot's migration.
type Move struct {
	Importing bool
	Peer      int // the other shard
}

// NewTopology plans shards that share the slots evenly, each with so many replicas. The primaries are the first nodes.
// Every node must Join before any serves a client.
func NewTopology(shards, replicas int) *Topology {
	size := shards * (1 + replicas)
	t := &Topology{steering: make(chan struct{}, 1)}
	l := &Layout{version: version{of: t}, ids: make([]string, size), down: make([]bool, size)}
	for i := range size {
		t.nodes = append(t.nodes, &Node{Topology: t, Shard: i % shards, index: i, scriptSlot: noSlot})
	}
	slot := 0
	for i, primary := range t.nodes[:shards] {
		// This rounds as redis-cli --cluster create does.
		for end := (2*(i+1)*Slots + shards) / (2 * shards); slot < end; slot++ {
			l.owners[slot], l.presumed[slot] = int16(i), size == 1
		}
		if size > 1 {
			l.Epoch++
		}
		l.Shards = append(l.Shards, Shard{Primary: primary, Epoch: l.Epoch})
	}
	l.count()
	t.layout.Store(l)
	return t
}

// Nodes lists the nodes. It must not be changed.
func (t *Topology) Nodes() []*Node { return t.nodes }

// Layout is the present layout.
func (t *Topology) Layout() *Layout { return t.layout.Load() }

// Find returns the node that has an ID, or nil.
func (t *Topology) Find(id []byte) *Node {
	if i := slices.Index(t.Layout().ids, string(id)); i >= 0 {
		return t.nodes[i]
	}
	return nil
}

// replace lets edit change a copy of the layout, and unless it fails puts that in force and tells the nodes.
func (t *Topology) replace(edit func(*Layout) error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	l := *t.Layout()
	l.Shards, l.ids, l.down, l.moves = slices.Clone(l.Shards), slices.Clone(l.ids), slices.Clone(l.down), maps.Clone(l.moves)
	if err := edit(&l); err != nil {
		return err
	}
	l.count()
	t.layout.Store(&l)
	for i := 0; len(t.nodes) > 1 && i < len(t.nodes); i++ {
		t.nodes[i].post(0, t.nodes[i].adapt)
	}
	return nil
}

// change is replace for what a snapshot records.
func (t *Topology) change(edit func(*Layout) error) error {
	return t.replace(func(l *Layout) error {
		t.versions++
		l.version = version{t, t.versions}
		return edit(l)
	})
}

// restore goes back to an earlier layout. Nodes that are down stay so. Of another cluster's layout, it takes all but the IDs.
func (t *Topology) restore(saved *Layout) {
	if t.Layout().version != saved.version {
		_ = t.replace(func(l *Layout) error { // this edit cannot fail
			own := *l
			*l = *saved
			if l.down = own.down; saved.Shards[0].Primary.Topology != t {
				l.ids, l.Shards = own.ids, own.Shards
				for i, shard := range saved.Shards {
					l.Shards[i].Primary, l.Shards[i].Epoch = t.nodes[shard.Primary.index], shard.Epoch
				}
			}
			return nil
		})
	}
}

func (l *Layout) count() {
	slots := make([]int, len(l.Shards))
	for r, shard := range l.Ranges() {
		slots[shard] += r.Last - r.First + 1
	}
	l.Assigned, l.Failed, l.Size = 0, 0, 0
	up := 0
	for shard, n := range slots {
		l.Assigned, l.Size = l.Assigned+n, l.Size+min(n, 1)
		if l.Down(l.Shards[shard].Primary) {
			l.Failed += n
		} else {
			up += min(n, 1)
		}
	}
	l.quorate = up > l.Size/2
}

// Owner is the shard that has a slot, or Nobody.
func (l *Layout) Owner(slot int) int { return int(l.owners[slot]) }

// Presumed reports whether a lone node has the slot although nobody assigned it.
func (l *Layout) Presumed(slot int) bool { return l.presumed[slot] }

// Assign gives a slot to a shard, or to Nobody. It is for the copy that Node.Change passes.
func (l *Layout) Assign(slot, shard int) { l.owners[slot], l.presumed[slot] = int16(shard), false }

// Ranges yields each longest run of slots that one shard has, in order.
func (l *Layout) Ranges() iter.Seq2[Range, int] {
	return func(yield func(Range, int) bool) {
		for first, end := 0, 0; first < Slots; first = end {
			for end < Slots && l.owners[end] == l.owners[first] {
				end++
			}
			if shard := l.Owner(first); shard != Nobody && !yield(Range{first, end - 1}, shard) {
				return
			}
		}
	}
}

// RangesOf lists the slots of a shard.
func (l *Layout) RangesOf(shard int) (ranges []Range) {
	for r, owner := range l.Ranges() {
		if owner == shard {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

// ID is a node's name.
func (l *Layout) ID(n *Node) string { return l.ids[n.index] }

// Down reports whether a node has stopped.
func (l *Layout) Down(n *Node) bool { return l.down[n.index] }

// PrimaryOf is the primary of a node's shard, which may be that node.
func (l *Layout) PrimaryOf(n *Node) *Node { return l.Shards[n.Shard].Primary }

// Leads reports whether a node is a primary.
func (l *Layout) Leads(n *Node) bool { return l.PrimaryOf(n) == n }

// Members lists the nodes of a shard, its primary first.
func (l *Layout) Members(shard int) []*Node {
	primary := l.Shards[shard].Primary
	members := []*Node{primary}
	for _, n := range primary.Topology.nodes {
		if n.Shard == shard && n != primary {
			members = append(members, n)
		}
	}
	return members
}

// Move is the part that a shard has in a slot's migration, if it has one.
func (l *Layout) Move(shard, slot int) (Move, bool) {
	move, moving := l.moves[place{shard, slot}]
	return move, moving
}

// SetMove gives a shard a part in a slot's migration. It is for the copy that Node.Change passes.
func (l *Layout) SetMove(shard, slot int, move Move) {
	if l.moves == nil {
		l.moves = map[place]Move{}
	}
	l.moves[place{shard, slot}] = move
}

// EndMove undoes SetMove.
func (l *Layout) EndMove(shard, slot int) { delete(l.moves, place{shard, slot}) }

// Bump gives a shard the highest epoch, and reports false if it had it. It is for the copy that Node.Change passes.
func (l *Layout) Bump(shard int) bool {
	if epoch := l.Shards[shard].Epoch; epoch != 0 && epoch == l.Epoch {
		return false
	}
	l.Epoch++
	l.Shards[shard].Epoch = l.Epoch
	return true
}
