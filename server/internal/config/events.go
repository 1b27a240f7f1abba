package config

import "strings"

// Events is a set of the classes and channels of notify-keyspace-events.
type Events uint32

// eventLetters has each member's letter at the position of its bit, which is
// also the order that Redis prints them in.
const eventLetters = "g$lshzxetdanocKEmSTIV"

// The members of Events.
const (
	EventGeneric          Events = 1 << iota // g
	EventString                              // $
	EventList                                // l
	EventSet                                 // s
	EventHash                                // h
	EventZset                                // z
	EventExpired                             // x
	EventEvicted                             // e
	EventStream                              // t
	EventModule                              // d
	EventArray                               // a
	EventNew                                 // n
	EventOverwritten                         // o
	EventTypeChanged                         // c
	EventKeyspace                            // K
	EventKeyevent                            // E
	EventKeyMiss                             // m
	EventSubkeyspace                         // S
	EventSubkeyevent                         // T
	EventSubkeyspaceItem                     // I
	EventSubkeyspaceEvent                    // V

	// EventAll is what the letter A stands for.
	EventAll = EventNew - 1
)

func parseEvents(text string) (Events, error) {
	var events Events
	for i := range len(text) {
		switch bit := strings.IndexByte(eventLetters, text[i]); {
		case text[i] == 'A':
			events |= EventAll
		case bit >= 0:
			events |= 1 << bit
		default:
			return 0, Reason("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
	}
	return events, nil
}

// String returns e as CONFIG GET does, which leaves out n, o and c beside A
// although they are in effect.
func (e Events) String() string {
	if e&EventAll == EventAll {
		return "A" + (e &^ (EventAll | EventNew | EventOverwritten | EventTypeChanged)).letters()
	}
	return e.letters()
}

func (e Events) letters() string {
	var text []byte
	for bit := range len(eventLetters) {
		if e&(1<<bit) != 0 {
			text = append(text, eventLetters[bit])
		}
	}
	return string(text)
}
