// Package spec holds the facts that a row of the command table states: flags,
// ACL categories, where the keys are, the syntax, and the Redis version that
// added the command. It knows nothing of clients or data.
package spec

import (
	"cmp"
	"math/bits"
	"strings"
)

// Flags say how the dispatcher treats a command. The bits from
// FirstEngineFlag up are free for the engine.
type Flags uint64

// The flags that COMMAND INFO shows, in its order, and then those it hides.
const (
	Write           Flags = 1 << iota // may change data
	ReadOnly                          // reads keys and changes none
	DenyOOM                           // refused when over maxmemory
	Module                            // never declared: belongs to a bundled module
	Admin                             // administers the server; hidden from MONITOR
	PubSub                            // belongs to publish and subscribe
	NoScript                          // refused inside scripts
	Blocking                          // may block the client
	Loading                           // allowed while data is loading
	Stale                             // allowed on a replica with stale data
	SkipMonitor                       // hidden from MONITOR
	SkipSlowlog                       // hidden from SLOWLOG
	Asking                            // implies ASKING in a cluster
	Fast                              // constant or logarithmic time
	NoAuth                            // allowed before authentication, and to every user
	NoMandatoryKeys                   // valid with no keys
	NoAsyncLoading                    // refused during a diskless load
	NoMulti                           // refused inside MULTI
	MovableKeys                       // never declared: see Keys.Movable
	AllowBusy                         // allowed while a script overruns

	MayReplicate         // no write, but may reach replicas, so CLIENT PAUSE WRITE holds it
	Protected            // needs its enable-*-command setting
	Sentinel             // also served by a sentinel
	OnlySentinel         // served only by a sentinel
	TouchesArbitraryKeys // reaches keys that its arguments do not name
	Deprecated           // COMMAND DOCS calls it deprecated
	SystemCommand        // COMMAND DOCS calls it internal

	// FirstEngineFlag is the lowest of the twelve bits that this package never uses.
	FirstEngineFlag Flags = 1 << 52
)

const flagNames = "write readonly denyoom module admin pubsub noscript blocking loading stale skip_monitor " +
	"skip_slowlog asking fast no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy"

// Names lists the flags as COMMAND INFO does.
func (f Flags) Names() []string { return bitNames(uint64(f), flagNames) }

// Category is a set of ACL categories.
type Category uint64

// The categories, in the order of ACL CAT.
const (
	ACLKeyspace Category = 1 << iota
	ACLRead
	ACLWrite
	ACLSet
	ACLSortedSet
	ACLList
	ACLHash
	ACLString
	ACLArray
	ACLBitmap
	ACLHyperLogLog
	ACLGeo
	ACLStream
	ACLPubSub
	ACLAdmin
	ACLFast
	ACLSlow
	ACLBlocking
	ACLDangerous
	ACLConnection
	ACLTransaction
	ACLScripting

	// AllCategories holds every category of Redis's own.
	AllCategories Category = 1<<iota - 1
)

const categoryNames = "keyspace read write set sortedset list hash string array bitmap hyperloglog geo " +
	"stream pubsub admin fast slow blocking dangerous connection transaction scripting"

// Categories names those that modules add, whose bits follow Redis's own.
type Categories struct {
	names  string // Redis's own and the added ones, or "" if there are none
	absent Category
}

// With adds more categories.
func (added Categories) With(names []string) Categories {
	for _, name := range names {
		added.names = added.all() + " " + name
	}
	return added
}

// Without takes some away. The others keep their bits.
func (added Categories) Without(names []string) Categories {
	for _, name := range names {
		c, _ := added.Parse(name, Latest)
		added.absent |= c
	}
	return added
}

func (added Categories) all() string { return cmp.Or(added.names, categoryNames) }

// Names lists some categories, without their "@", in Redis's order.
func (added Categories) Names(c Category) []string { return bitNames(uint64(c), added.all()) }

// Of gives the categories that release v has.
func (added Categories) Of(v Version) Category {
	all := (Category(2)<<strings.Count(added.all(), " ") - 1) &^ added.absent
	if v < 8_08_00 {
		return all &^ ACLArray
	}
	return all
}

// Parse finds a category of release v by its name, in any letter case.
func (added Categories) Parse(name string, v Version) (Category, bool) {
	c := Category(1)
	for known := range strings.FieldsSeq(added.all()) {
		if len(known) == len(name) && strings.EqualFold(known, name) {
			return c, c&added.Of(v) != 0
		}
		c <<= 1
	}
	return 0, false
}

// With adds to the declared categories those that follow from a command's flags.
func (c Category) With(f Flags) Category {
	if f&Write != 0 {
		c |= ACLWrite
	}
	if f&ReadOnly != 0 && c&ACLScripting == 0 {
		c |= ACLRead
	}
	if f&Admin != 0 {
		c |= ACLAdmin | ACLDangerous
	}
	if f&PubSub != 0 {
		c |= ACLPubSub
	}
	if f&Blocking != 0 {
		c |= ACLBlocking
	}
	if f&Fast != 0 {
		c |= ACLFast
	}
	if c&ACLFast == 0 {
		c |= ACLSlow
	}
	return c
}

// bitNames picks from names, which has a word for each bit from the lowest, those in set.
func bitNames(set uint64, names string) []string {
	picked := make([]string, 0, bits.OnesCount64(set))
	for name := range strings.FieldsSeq(names) {
		if set&1 != 0 {
			picked = append(picked, name)
		}
		set >>= 1
	}
	return picked
}
