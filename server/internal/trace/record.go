// Package trace keeps the record of what happened on a server, or on all the servers of a group.
// A Recorder listens to one engine and writes to a Record, from which Events are read. Package report presents them.
//
// Writing is on the path of every command, so it allocates nothing, reads no clock and holds no pointer:
// it copies the clipped request and reply into a page that is used again. All else is worked out by the reader.
//
// Unless its comment says otherwise, everything here needs the lock of an engine that writes to the record.
package trace

import (
	"slices"
	"sync"
	"time"
	"unsafe"
)

const (
	ringBytes  = 128 << 20
	pageEvents = 512
	pageBytes  = 64 << 10 // a page ends with the event that takes it past this
)

// A Record is the latest commands of clients, and as many other events. They are kept
// apart, so that a flood of messages or expiries does not push out the commands.
type Record struct {
	mu     sync.Mutex
	shared bool // by several engines, so that one's lock is not enough
	nodes  int
	began  time.Time

	limit            int
	lastID           ID
	commands, others ring

	// A control reaches the nodes one by one, and is to be noted once.
	note    string
	notedBy []int
}

func (r *Record) lock() {
	if r.shared {
		r.mu.Lock()
	}
}

func (r *Record) unlock() {
	if r.shared {
		r.mu.Unlock()
	}
}

// nextID leaves a gap below each ID for a script, which ends after its first command and belongs before it.
func (r *Record) nextID() ID {
	r.lastID += 2
	return r.lastID
}

// Clear forgets the events. A group's record needs no lock for it.
func (r *Record) Clear() {
	r.lock()
	defer r.unlock()
	r.commands, r.others, r.note = ring{}, ring{}, ""
}

// repeats reports whether another node has just made the same note.
func (r *Record) repeats(node int, note string) bool {
	r.lock()
	defer r.unlock()
	if note != r.note || slices.Contains(r.notedBy, node) {
		r.note, r.notedBy = note, r.notedBy[:0]
	}
	r.notedBy = append(r.notedBy, node)
	return len(r.notedBy) > 1
}

// A head is the fixed part of an event. The rest is in its page's text: the client's name as a word,
// the arguments as a list, if they are Clipped the keys as another, and then the reply.
// A word is two bytes of length and its bytes. A list is two bytes of count and its words.
type head struct {
	id, cause ID
	at        time.Duration
	clock     int64
	clientID  int64
	end       uint32 // of its text, which begins where the last event's ends
	db        int32
	node      uint16
	rowID     uint16 // the command's ID plus one, or 0
	kind      Kind
	flags     Flags
}

type page struct {
	heads []head
	text  []byte
}

func (p *page) size() int { return cap(p.heads)*int(unsafe.Sizeof(head{})) + cap(p.text) }

// A ring keeps at least a limit of events, unless they take more than ringBytes.
type ring struct {
	open  page
	full  []page
	held  int // events in full
	bytes int // of full
	lost  int // events that have been let go
}

// room returns the page that the next event goes in.
func (r *ring) room(limit int) *page {
	if len(r.open.heads) == pageEvents || len(r.open.text) > pageBytes {
		r.turnPage(limit)
	}
	return &r.open
}

func (r *ring) turnPage(limit int) {
	r.full, r.held, r.bytes = append(r.full, r.open), r.held+len(r.open.heads), r.bytes+r.open.size()
	var spare page
	for r.held-len(r.full[0].heads) >= limit || r.bytes > ringBytes {
		spare = r.full[0]
		r.held, r.bytes, r.lost = r.held-len(spare.heads), r.bytes-spare.size(), r.lost+len(spare.heads)
		r.full = slices.Delete(r.full, 0, 1)
	}
	if spare.heads == nil {
		spare = page{make([]head, 0, len(r.open.heads)), make([]byte, 0, len(r.open.text))}
	}
	r.open = page{spare.heads[:0], spare.text[:0]}
}

func (r *ring) clone() ring {
	pages := append(slices.Clone(r.full), r.open)
	for i, p := range pages {
		pages[i] = page{slices.Clone(p.heads), slices.Clone(p.text)}
	}
	return ring{full: pages, held: r.held + len(r.open.heads), lost: r.lost}
}
