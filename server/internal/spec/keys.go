package spec

import (
	"bytes"
	"slices"
)

// KeyFlags say what a command does with a key: one of RO, RW, OW and RM, and any of the rest.
type KeyFlags uint16

// The key flags, in the order of COMMAND INFO.
const (
	RO            KeyFlags = 1 << iota // reads the value
	RW                                 // reads and changes the value
	OW                                 // overwrites the value
	RM                                 // removes the key
	Access                             // reveals stored data, so it needs ACL read permission
	Update                             // replaces stored data; this and the next two need write permission
	Insert                             // only adds data
	Delete                             // deletes data
	NotKey                             // a shard channel: it has a cluster slot, but is no key
	Incomplete                         // the spec alone may miss keys
	VariableFlags                      // the flags depend on the other arguments
)

// Names lists the flags as COMMAND INFO does.
func (f KeyFlags) Names() []string {
	return bitNames(uint64(f), "RO RW OW RM access update insert delete not_key incomplete variable_flags")
}

// Search is the way in which a KeySpec finds its keys.
type Search uint8

// The ways to find keys.
const (
	ByRange Search = iota // from the start to Last
	ByCount               // the argument at the start counts the keys that follow it
	Unknown               // only the command's own rule can tell
)

// KeySpec locates one run of keys. Positions count the command's name as 0.
type KeySpec struct {
	Keyword string  // if set, the run starts after this word
	Notes   *string // for COMMAND INFO, which shows even empty ones
	Flags   KeyFlags
	Search  Search
	Index   int8 // where the run starts, or where the search for Keyword does
	Last    int8 // the last key: from the start of the run, or from the end if negative
	Step    int8
	Limit   int8 // if 2, keys take only the first half of the remaining arguments
	rule    rule // on a command's first spec only
}

// A rule stands in for the specs of a command that they cannot describe.
type rule uint8

const (
	regular rule = iota
	setRule
	delexRule
	bitfieldRule
	sortRule
	migrateRule
)

// Keys says where a command's keys are. Nil means that it has none.
type Keys []KeySpec

// KeyAt is the one key at position i.
func KeyAt(i int8, f KeyFlags) Keys { return Keys{{Flags: f, Index: i, Step: 1}} }

// KeyRange is the keys from first to last, where a last of -1 is the final argument.
func KeyRange(first, last int8, f KeyFlags) Keys {
	if last >= 0 {
		last -= first
	}
	return Keys{{Flags: f, Index: first, Last: last, Step: 1}}
}

// KeyPairs is the keys of the key-value pairs from first to the end.
func KeyPairs(first int8, f KeyFlags) Keys { return Keys{{Flags: f, Index: first, Last: -1, Step: 2}} }

// KeyCount is the keys that follow their count, which is at position i.
func KeyCount(i int8, f KeyFlags) Keys { return Keys{{Flags: f, Search: ByCount, Index: i, Step: 1}} }

// KeyCountPairs is the keys of the key-value pairs that follow their count at position i.
func KeyCountPairs(i int8, f KeyFlags) Keys {
	return Keys{{Flags: f, Search: ByCount, Index: i, Step: 2}}
}

// KeyAfter is the key that follows an optional keyword, sought from position from.
func KeyAfter(keyword string, from int8, f KeyFlags) Keys {
	return Keys{{Keyword: keyword, Flags: f, Index: from, Step: 1}}
}

// StreamKeys is the first half of what follows STREAMS, sought from position from.
func StreamKeys(from int8) Keys {
	return Keys{{Keyword: "STREAMS", Flags: RO | Access, Index: from, Last: -1, Step: 1, Limit: 2}}
}

// SetKeys is the key of SET, which reads it only with GET.
func SetKeys() Keys { return KeyAt(1, RW|Access|Update|VariableFlags).with(setRule) }

// DelexKeys is the key of DELEX, which reads it only with a condition.
func DelexKeys() Keys { return KeyAt(1, RW|Delete|VariableFlags).with(delexRule) }

// BitfieldKeys is the key of BITFIELD, which may only read it.
func BitfieldKeys() Keys { return KeyAt(1, RW|Access|Update|VariableFlags).with(bitfieldRule) }

// SortROKeys is the key of SORT_RO. Those that BY and GET reach cannot be known beforehand.
func SortROKeys() Keys {
	return append(KeyAt(1, RO|Access), KeySpec{Flags: RO | Access, Search: Unknown})
}

// SortKeys is the key of SORT, and the one after its last STORE.
func SortKeys() Keys {
	return append(SortROKeys(), KeySpec{Flags: OW | Update, Search: Unknown}).with(sortRule)
}

// MigrateKeys is the one key of MIGRATE, or those after KEYS.
func MigrateKeys() Keys {
	const f = RW | Access | Delete
	return append(KeyAt(3, f), KeySpec{Keyword: "KEYS", Flags: f | Incomplete, Index: -2, Last: -1, Step: 1}).with(migrateRule)
}

func (k Keys) with(r rule) Keys {
	k[0].rule = r
	return k
}

// Noted gives the last of the specs a note.
func (k Keys) Noted(text string) Keys {
	k[len(k)-1].Notes = &text
	return k
}

// And joins two sets of keys.
func (k Keys) And(more Keys) Keys { return slices.Concat(k, more) }

// HasKeys reports whether the command can name a key, which a shard channel is not.
func (k Keys) HasKeys() bool { return len(k) > 0 && k[0].Flags&NotKey == 0 }

func (s *KeySpec) fixed() bool { return s.Search == ByRange && s.Keyword == "" }

// Movable reports whether Range misses some of the keys.
func (k Keys) Movable() bool {
	return slices.ContainsFunc(k, func(s KeySpec) bool { return !s.fixed() })
}

// Range gives the first key, last key and step of COMMAND INFO: zeros if no key has a fixed place.
func (k Keys) Range() (first, last, step int) {
	for _, s := range k {
		if !s.fixed() {
			continue
		}
		if first == 0 {
			first, step = int(s.Index), int(s.Step)
		}
		if last = int(s.Last); last >= 0 {
			last += int(s.Index)
		}
	}
	return first, last, step
}

// Key is one key of a request.
type Key struct {
	Pos   int // its index among the arguments, where the command's name is 0
	Flags KeyFlags
}

// Append adds the keys of a request to dst, allocating only to grow it. Shard
// channels come marked NotKey. If the arguments are too malformed to tell, as
// with a count that overruns them, it adds nothing.
func (k Keys) Append(dst []Key, args [][]byte) []Key {
	if len(k) == 0 || len(args) < 2 {
		return dst
	}
	if k[0].rule != regular {
		return k[0].rule.append(dst, args)
	}
	found := dst
	for i := range k {
		var ok bool
		if found, ok = k[i].append(found, args); !ok {
			return dst
		}
	}
	return found
}

func (s *KeySpec) append(dst []Key, args [][]byte) ([]Key, bool) {
	first, step := int(s.Index), int(s.Step)
	if s.Search == Unknown {
		return dst, true
	}
	if s.Keyword != "" {
		for first < len(args)-1 && !isWord(args[first], s.Keyword) {
			first++
		}
		if first++; first >= len(args) {
			return dst, true
		}
	}
	last := first + int(s.Last)
	switch {
	case s.Search == ByCount:
		if first >= len(args) {
			return dst, false
		}
		n := leadingCount(args[first], len(args))
		if n < 1 {
			return dst, false
		}
		first++
		last = first + (n-1)*step
	case s.Limit > 0:
		last += (len(args) - first) / int(s.Limit)
	case s.Last < 0:
		last = len(args) + int(s.Last)
	}
	if last >= len(args) {
		return dst, false
	}
	for i := first; i <= last; i += step {
		dst = append(dst, Key{i, s.Flags})
	}
	if s.Keyword != "" && s.Last == 0 {
		// GEORADIUS obeys the last of several STOREs, so ACL must see each of them.
		for i := last + 1; i < len(args)-1; i++ {
			if isWord(args[i], s.Keyword) {
				dst = append(dst, Key{i + 1, s.Flags})
			}
		}
	}
	return dst, true
}

// leadingCount reads the digits that a count of keys starts with, as Redis does when it only
// looks for keys; the command itself is stricter. It gives 0 for a count above limit.
func leadingCount(text []byte, limit int) (n int) {
	for _, b := range bytes.TrimPrefix(bytes.TrimLeft(text, " "), []byte("+")) {
		if b < '0' || b > '9' {
			break
		}
		if n = 10*n + int(b-'0'); n > limit {
			return 0
		}
	}
	return n
}

func (r rule) append(dst []Key, args [][]byte) []Key {
	switch r {
	case setRule:
		options := args[min(3, len(args)):]
		if hasWord(options, "GET") {
			return append(dst, Key{1, RW | Access | Update})
		} else if hasWord(options, "IFEQ", "IFNE", "IFDEQ", "IFDNE") {
			return append(dst, Key{1, RW | Update})
		}
		return append(dst, Key{1, OW | Update})
	case delexRule:
		if hasWord(args[2:], "IFEQ", "IFNE", "IFDEQ", "IFDNE") {
			return append(dst, Key{1, RW | Delete})
		}
		return append(dst, Key{1, RM | Delete})
	case bitfieldRule:
		return append(dst, Key{1, bitfieldFlags(args[2:])})
	case sortRule:
		return appendSortKeys(dst, args)
	default:
		return appendMigrateKeys(dst, args)
	}
}

func bitfieldFlags(ops [][]byte) KeyFlags {
	for len(ops) > 0 {
		switch {
		case len(ops) >= 3 && isWord(ops[0], "GET"):
			ops = ops[3:]
		case len(ops) >= 2 && isWord(ops[0], "OVERFLOW"):
			ops = ops[2:]
		default:
			return RW | Access | Update
		}
	}
	return RO | Access
}

func appendSortKeys(dst []Key, args [][]byte) []Key {
	dst = append(dst, Key{1, RO | Access})
	store := 0
	for i := 2; i < len(args)-1; i++ {
		switch {
		case isWord(args[i], "LIMIT"):
			i += 2
		case isWord(args[i], "GET"), isWord(args[i], "BY"):
			i++
		case isWord(args[i], "STORE"):
			i++
			store = i
		}
	}
	if store != 0 {
		dst = append(dst, Key{store, OW | Update})
	}
	return dst
}

func appendMigrateKeys(dst []Key, args [][]byte) []Key {
	const f = RW | Access | Delete
	if len(args) < 4 {
		return dst
	}
	for i := 6; i < len(args)-1; i++ {
		switch {
		case isWord(args[i], "AUTH"):
			i++
		case isWord(args[i], "AUTH2"):
			i += 2
		case isWord(args[i], "KEYS"):
			for i++; i < len(args) && len(args[3]) == 0; i++ {
				dst = append(dst, Key{i, f})
			}
			return dst
		}
	}
	return append(dst, Key{3, f})
}

func isWord(arg []byte, word string) bool {
	return len(arg) == len(word) && bytes.EqualFold(arg, []byte(word))
}

func hasWord(args [][]byte, words ...string) bool {
	for _, arg := range args {
		for _, word := range words {
			if isWord(arg, word) {
				return true
			}
		}
	}
	return false
}
