package pubsub

import (
	"bytes"
	"strconv"
	"strings"
)

// Feeds is a set of the channel families on which keyspace events are published.
type Feeds uint8

// The families, in the order of publishing, with their letters in notify-keyspace-events.
const (
	Keyspace         Feeds = 1 << iota // K
	Keyevent                           // E
	Subkeyspace                        // S
	Subkeyevent                        // T
	SubkeyspaceItem                    // I
	SubkeyspaceEvent                   // V
)

// Event is a change to a key, and to some of its fields if it is a hash.
type Event struct {
	DB      int
	Name    string
	Key     []byte
	Subkeys [][]byte
}

// Announcer spells events as messages, reusing its buffers. Its zero value is ready for use.
type Announcer struct{ channel, message []byte }

// Announce calls publish for each message that e causes on the given feeds.
// The slices last only for that call.
func (a *Announcer) Announce(feeds Feeds, e *Event, publish func(channel, message []byte)) {
	send := func(channel, message []byte) {
		a.channel, a.message = channel[:0], message[:0]
		publish(channel, message)
	}
	if feeds&Keyspace != 0 {
		send(append(a.prefix("keyspace", e), e.Key...), append(a.message, e.Name...))
	}
	if feeds&Keyevent != 0 {
		send(append(a.prefix("keyevent", e), e.Name...), append(a.message, e.Key...))
	}
	if len(e.Subkeys) == 0 {
		return
	}
	// A feed is skipped where its separator would be ambiguous.
	plainName := !strings.Contains(e.Name, "|")
	if feeds&Subkeyspace != 0 && plainName {
		send(append(a.prefix("subkeyspace", e), e.Key...), appendSized(append(append(a.message, e.Name...), '|'), e.Subkeys...))
	}
	if feeds&Subkeyevent != 0 {
		send(append(a.prefix("subkeyevent", e), e.Name...), appendSized(append(appendSized(a.message, e.Key), '|'), e.Subkeys...))
	}
	if feeds&SubkeyspaceItem != 0 && bytes.IndexByte(e.Key, '\n') < 0 {
		for _, subkey := range e.Subkeys {
			channel := append(append(a.prefix("subkeyspaceitem", e), e.Key...), '\n')
			send(append(channel, subkey...), append(a.message, e.Name...))
		}
	}
	if feeds&SubkeyspaceEvent != 0 && plainName {
		channel := append(append(a.prefix("subkeyspaceevent", e), e.Name...), '|')
		send(append(channel, e.Key...), appendSized(a.message, e.Subkeys...))
	}
}

func (a *Announcer) prefix(family string, e *Event) []byte {
	b := append(append(append(a.channel, "__"...), family...), '@')
	return append(strconv.AppendInt(b, int64(e.DB), 10), "__:"...)
}

// appendSized appends names as "2:ab,1:c".
func appendSized(dst []byte, names ...[]byte) []byte {
	for i, name := range names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(append(strconv.AppendInt(dst, int64(len(name)), 10), ':'), name...)
	}
	return dst
}
