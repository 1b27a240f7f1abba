package trace

import (
	"cmp"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/nocopy"
	"github.com/understudy-db/understudy/server/internal/spec"
)

// An ID names an event, and orders it among the others. None is 0.
type ID uint64

// A Kind is what sort of thing happened.
type Kind uint8

// The kinds. Those up to Struck have a request as their Args.
const (
	Command       Kind = iota // ran, blocked or was refused; its Cause is the script that sent it
	Discarded                 // was queued in a transaction that did not run
	Woken                     // a blocked command got its reply; its Cause made the key ready, or unblocked it
	Struck                    // a fault, which Text describes, met a request
	Message                   // Args are the channel and the message; its Cause sent it
	Expired                   // Args is the key
	FieldsExpired             // Args is the key
	Evicted                   // Args is the key
	Disconnected
	Clock    // Text tells how it was moved
	Reset    // Text tells how the data was put back
	Outage   // Text tells of its start or end, or of a restart
	Reshaped // Text tells of a failover or a slot's move
)

func (k Kind) String() string {
	return [...]string{"command", "discarded", "woken", "fault", "message", "expired", "fields-expired", "evicted",
		"disconnected", "clock", "reset", "outage", "topology"}[k]
}

// Flags are the circumstances of an event.
type Flags uint8

// The flags.
const (
	InExec   Flags = 1 << iota
	InScript       // a script inside a transaction has both
	Blocked        // so it has no reply yet
	Failed         // Text is the error
	FromGo         // its client is Server.Do
	Clipped        // Args are cut short
)

// Who is a client of some node, or that node itself.
type Who struct {
	Node   int   // its place in the group
	Client int64 // 0 for the server
}

// An Event is one thing that happened.
type Event struct {
	ID, Cause ID
	Kind      Kind
	Flags     Flags
	At        time.Duration // of real time since the first event that is kept; requests that came together share one
	Clock     int64         // the data clock, in unix ms
	Who
	Name string // the client's
	DB   int
	Row  *engine.Command // nil for an unknown command
	Args []string
	// Text is the reply of a Command or Woken in RESP, perhaps cut short, unless it Failed.
	Text string

	keys []string // if Clipped
}

// OfGroup reports whether the event befell every node, whichever noted it.
func (e *Event) OfGroup() bool { return e.Kind == Clock || e.Kind == Reset }

// Error is the reply if that was an error, and otherwise "".
func (e *Event) Error() string {
	if e.Flags&Failed == 0 {
		return ""
	}
	return e.Text
}

// Keys lists the keys that the event names.
func (e *Event) Keys() (keys []string) {
	switch {
	case e.Kind == Expired || e.Kind == FieldsExpired || e.Kind == Evicted:
		return e.Args[:1]
	case e.Flags&Clipped != 0 || e.Row == nil:
		return e.keys
	}
	args := make([][]byte, len(e.Args))
	for i, arg := range e.Args {
		args[i] = nocopy.Bytes(arg)
	}
	for _, key := range keysOf(nil, e.Row, args) {
		if key.Flags&spec.NotKey == 0 {
			keys = append(keys, e.Args[key.Pos])
		}
	}
	return keys
}

func keysOf(keys []spec.Key, row *engine.Command, args [][]byte) []spec.Key {
	if row == nil || !row.Accepts(len(args)) {
		return keys
	}
	return row.Keys.Append(keys, args)
}

// A Copy is a record as it was at one moment. It needs no lock.
type Copy struct {
	commands, others ring
	limit            int
	rows             []*engine.Command
}

// Events lists what happened, oldest first, and counts the earlier events that were not kept.
func (c Copy) Events() (events []Event, lost int) {
	commands, lostCommands := c.read(c.commands)
	others, lostOthers := c.read(c.others)
	if lostCommands > 0 { // what came before the first command would be told out of its context
		first, _ := slices.BinarySearchFunc(others, commands[0], byID)
		others, lostOthers = others[first:], lostOthers+first
	}
	events = append(commands, others...)
	slices.SortFunc(events, byID)
	events = withoutStrangers(events)
	// A script was timed at its end, and each node reads the clock for itself.
	for i := len(events) - 2; i >= 0; i-- {
		if e := &events[i]; events[i+1].Cause == e.ID {
			e.At = min(e.At, events[i+1].At)
		}
	}
	if len(events) > 0 {
		began, latest := events[0].At, events[0].At
		for i := range events {
			latest = max(latest, events[i].At)
			events[i].At = latest - began
		}
	}
	return events, lostCommands + lostOthers
}

// withoutStrangers drops the disconnection of a client that did nothing else, such as one of the test before.
func withoutStrangers(events []Event) []Event {
	seen := map[Who]bool{}
	return slices.DeleteFunc(events, func(e Event) bool {
		stranger := e.Kind == Disconnected && !seen[e.Who]
		seen[e.Who] = true
		return stranger
	})
}

func byID(a, b Event) int { return cmp.Compare(a.ID, b.ID) }

func (c Copy) read(r ring) (events []Event, lost int) {
	events = make([]Event, 0, r.held)
	for _, p := range r.full {
		text, start := nocopy.String(p.text), uint32(0)
		for _, h := range p.heads {
			e := Event{ID: h.id, Cause: h.cause, Kind: h.kind, Flags: h.flags, At: h.at, Clock: h.clock, Who: Who{int(h.node), h.clientID}, DB: int(h.db)}
			in := reader(text[start:h.end])
			if e.Name, e.Args = in.word(), in.list(); h.flags&Clipped != 0 {
				e.keys = in.list()
			}
			if e.Text, start = string(in), h.end; h.rowID != 0 {
				e.Row = c.rows[h.rowID-1]
			}
			events = append(events, e)
		}
	}
	slices.SortFunc(events, byID)
	extra := max(0, len(events)-c.limit)
	return events[extra:], r.lost + extra
}
