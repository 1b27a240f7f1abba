package datatypes

import "github.com/cespare/xxhash/v2"

// An Assembler fills one collection after another with elements that ought to be
// distinct, as a saved one's are. Searching a small collection before each
// addition would be quadratic, so a filter proves most elements new instead.
type Assembler struct {
	seen [64]uint64

	expiring  packed // the fields that NoteDeadline was given
	deadlines []int64
	leading   bool // whether they were the first to be added
}

// Reset must be called before each collection, which must begin empty.
func (a *Assembler) Reset() {
	clear(a.seen[:])
	a.expiring, a.deadlines = a.expiring[:0], a.deadlines[:0]
}

// Expect prepares v, if it is an empty table, for exactly n elements.
func (*Assembler) Expect(v Value, n int) {
	if s, ok := v.(*Set); ok && s.table != nil {
		s.table.presize(n)
	} else if h, ok := v.(*Hash); ok && h.table != nil {
		h.table.presize(n)
	}
}

// isNew notes key. It may report false for a new key, but never true for an old one.
func (a *Assembler) isNew(key []byte) bool {
	hash := xxhash.Sum64(key)
	word, mask := &a.seen[hash>>58], uint64(1)<<(hash&63)|1<<(hash>>6&63)
	old := *word
	*word |= mask
	return old != *word
}

// AddField is h.Set.
func (a *Assembler) AddField(env *Env, h *Hash, field, value []byte) bool {
	if h.table != nil {
		p, _ := h.table.Find(field)
		added := !p.Found()
		copy(h.table.Resize(&p, field, len(value), 0), value)
		return added
	}
	if !a.isNew(field) || h.Len() >= env.HashMaxListpackEntries || max(len(field), len(value)) > env.HashMaxListpackValue {
		return h.Set(env, field, value)
	}
	h.small.push(field)
	h.small.push(value)
	return true
}

// NoteDeadline holds the deadline of the field last added to h, until SetDeadlines.
func (a *Assembler) NoteDeadline(h *Hash, field []byte, at int64) {
	a.leading = len(a.deadlines) == h.Len()-1
	a.expiring.push(field)
	a.deadlines = append(a.deadlines, at)
}

// SetDeadlines gives the fields of a whole hash the deadlines that were noted. Equal ones keep their order.
func (a *Assembler) SetDeadlines(h *Hash) {
	const keptBytes = 16 << 10
	h.loadDeadlines(a.expiring, a.deadlines, a.leading)
	if cap(a.expiring) > keptBytes {
		a.expiring, a.deadlines = nil, nil
	}
}

// AddMember is s.Add, except that it keeps even integers in order of arrival.
func (a *Assembler) AddMember(env *Env, s *Set, member []byte) bool {
	small := (*packed)(&s.small)
	if s.table != nil || !a.isNew(member) || small.len() >= env.SetMaxListpackEntries || len(member) > env.SetMaxListpackValue {
		if s.table == nil && s.Len() == 0 {
			s.toTable(env)
		}
		return s.Add(env, member)
	}
	small.push(member)
	return true
}

// AddInts fills the empty s from what Ints returned. It reports false, and
// leaves s empty, if they do not rise or are too many for an intset.
func (*Assembler) AddInts(env *Env, s *Set, width int, members []byte) bool {
	if len(members) == 0 || len(members)%width != 0 || len(members)/width > env.SetMaxIntsetEntries {
		return false
	}
	ints := intset(append(append(s.small[:0], byte(width), 0, 0, intsetMark), members...))
	for i := 1; i < ints.len(); i++ {
		if ints.at(i-1) >= ints.at(i) {
			return false
		}
	}
	s.small = ints
	return true
}

// AddElement is l.Push at the back.
func (*Assembler) AddElement(env *Env, l *List, element []byte) {
	if l.large == nil || !l.large.nodes.quicklist {
		l.Reserve(env, element)
	}
	if l.large == nil {
		l.small.push(element)
	} else {
		l.large.add(env, Back, element)
	}
}

// A Framing says how strings of under 64 bytes lie end to end: each follows a byte that is its
// length plus Mark, and takes Extra bytes beyond its own, that one included.
type Framing struct {
	Mark  byte
	Extra int
}

// cut returns the length of the string at b[at:], or false if no whole one is there.
func (f Framing) cut(b []byte, at int) (int, bool) {
	if at >= len(b) {
		return 0, false
	}
	n := int(b[at] - f.Mark)
	return n, n < 1<<6 && at+n+f.Extra <= len(b)
}

// AddElements is l.Push at the back, for each of up to most framed strings from the start of b. It stops
// early at one that needs more than copying. It returns how many it took, and their bytes.
func (*Assembler) AddElements(env *Env, l *List, b []byte, f Framing, most int) (count, at int) {
	limit := nodeLimit(env.ListMaxListpackSize)
	if l.large != nil {
		return l.large.extend(limit, b, f, most)
	}
	for most = min(most, limit.count()-l.small.len()); count < most; count++ {
		n, ok := f.cut(b, at)
		if !ok || len(l.small)+entrySize(n) > maxPackedList {
			break
		}
		l.small.push(b[at+1 : at+1+n])
		at += n + f.Extra
	}
	return count, at
}

// extend is AddElements while the last chunk and the last node have room. The list must not be empty, nor a fork.
func (l *largeList) extend(limit nodeLimit, b []byte, f Framing, most int) (count, at int) {
	const word = 16
	c, node := l.chunks.at(Back), l.nodes.at(Back)
	buf, end := c.buf[:cap(c.buf)], len(c.buf)-1
	tag, room := buf[end], limit.size()-entryEstimate-int(node.size)
	for most = min(most, limit.count()-int(node.count)); count < most; count++ {
		n, ok := f.cut(b, at)
		if !ok || n > room || end+n+1 >= len(buf) {
			break
		}
		buf[end], tag = tag^byte(n), byte(n)
		if n <= word && at+word < len(b) && end+word < len(buf) && b[at+1] > '9' {
			*(*[word]byte)(buf[end+1 : end+1+word]) = [word]byte(b[at+1 : at+1+word]) // too much, but at once
			room -= n + 2
		} else {
			copy(buf[end+1:], b[at+1:at+1+n])
			room -= int(listpackEntrySize(b[at+1 : at+1+n]))
		}
		at, end = at+n+f.Extra, end+n+1
	}
	l.chunks.count, l.chunks.bytes = l.chunks.count+count, l.chunks.bytes+end+1-len(c.buf)
	buf[end], c.buf, c.count = tag, buf[:end+1], c.count+int32(count)
	node.count, node.size = node.count+int32(count), int32(limit.size()-entryEstimate-room)
	return count, at
}

// AddScore is z.Set. It is fastest when scores rise.
func (a *Assembler) AddScore(env *Env, z *SortedSet, member []byte, score float64) bool {
	if z.large != nil || !a.isNew(member) || z.Len() >= env.ZsetMaxListpackEntries || len(member) > env.ZsetMaxListpackValue {
		return z.Set(env, member, score)
	}
	if z.Len() > 0 {
		if last, _ := z.small.prev(z.small.end()); score <= unpackScore(last) {
			z.small.insert(member, score)
			return true
		}
	}
	var room [8]byte
	z.small.push(member)
	z.small.push(packScore(&room, score))
	return true
}
