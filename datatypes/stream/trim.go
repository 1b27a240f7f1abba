package stream

// A RefPolicy says what removing an entry does about the groups that refer to it.
type RefPolicy uint8

// The policies.
const (
	KeepRefs  RefPolicy = iota // the entry goes, and stays on pending lists
	DropRefs                   // the entry goes, from pending lists too
	OnlyAcked                  // the entry stays if a group has yet to read or acknowledge it
)

// A Trim says which of a stream's oldest entries to remove.
type Trim struct {
	ByID   bool // MinID applies, not MaxLen
	MinID  ID
	MaxLen int64
	// Approximate spares a block unless all of it can go. It means nothing but under KeepRefs.
	Approximate bool
	// Limit stops at the block that could take the count removed beyond it. Zero is no limit.
	Limit int64
	Refs  RefPolicy
}

// spares reports whether the trim ends before the entry id, in a stream of that length.
func (t *Trim) spares(id ID, length int) bool {
	if t.ByID {
		return !id.Less(t.MinID)
	}
	return int64(length) <= t.MaxLen
}

// Trim removes old entries and counts them. Under KeepRefs it costs O(log n) a
// block, plus the entries of the last; otherwise it asks every group about each entry.
func (s *Stream) Trim(t *Trim) int {
	before := s.length
	for b := s.head; b != nil && (t.ByID || int64(s.length) > t.MaxLen); {
		if t.Limit > 0 && int64(before-s.length+b.live) > t.Limit {
			break
		}
		whole := !t.spares(b.last, s.length-b.live+1)
		if t.Refs == KeepRefs && whole {
			s.dropBlock(b)
			b = s.head
			continue
		}
		if t.Refs == KeepRefs && t.Approximate {
			break
		}
		if b = s.trimBlock(t, b); !whole {
			break
		}
		next := s.blockAfter(b)
		if b.live == 0 {
			s.dropBlock(b)
		}
		b = next
	}
	return before - s.length
}

// trimBlock returns what is now b.
func (s *Stream) trimBlock(t *Trim, b *Block) *Block {
	for i := b.skip; i < b.len(); i++ {
		id := b.id(i)
		if t.spares(id, s.length) {
			break
		}
		if b.deleted(i) || t.Refs == OnlyAcked && s.Referenced(id) {
			continue
		}
		if t.Refs == DropRefs {
			s.DropRefs(id)
		}
		b = s.removeAt(b, i)
	}
	return b
}

// Referenced reports whether any group has yet to read or acknowledge id.
func (s *Stream) Referenced(id ID) bool {
	for g := range s.Groups() {
		if _, pending := g.Pending(id); pending || g.LastID.Less(id) {
			return true
		}
	}
	return false
}

// DropRefs takes id off the pending list of every group, and reports whether it was on any.
func (s *Stream) DropRefs(id ID) bool {
	// Editing a group may change the tree of groups, so that waits until the walk is over.
	holders := make([]*Group, 0, 8)
	for g := range s.Groups() {
		if _, pending := g.Pending(id); pending {
			holders = append(holders, g)
		}
	}
	for _, g := range holders {
		s.Edit(g).Ack(id)
	}
	return len(holders) > 0
}
