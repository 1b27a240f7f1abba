package catalog

import (
	"encoding/binary"
	"slices"

	"github.com/understudy-db/understudy/server/internal/nocopy"
)

// A journal lists the changes to an index's keys. That gives the order of its documents, which decides ties, and so lets an
// index that is built again after a restore or a fork answer as the first one did. It is only ever appended to, so a snapshot
// shares its pages; and two journals with the same last page, of the same length, describe the same keys with the same values.
//
// A page is a record of the state: the byte recordJournal, and entries. An entry is a varint of its key's length and its
// change, and the key.
type journal struct {
	pages   [][]byte
	entries int
}

type change uint8

const (
	written change = iota
	removed
	renamedFrom // and then renamedTo
	renamedTo

	changeBits = 2
)

const firstPage, largestPage = 256, 32 << 10

// entryCost is what the budget is asked for an entry, besides its key.
const entryCost = 16

func (j *journal) add(what change, key []byte) {
	need, last := binary.MaxVarintLen64+len(key), len(j.pages)-1
	if last < 0 || cap(j.pages[last])-len(j.pages[last]) < need {
		size := max(1+need, min(firstPage<<min(len(j.pages), 8), largestPage))
		j.pages, last = append(j.pages, append(make([]byte, 0, size), recordJournal)), last+1
	}
	j.pages[last] = append(binary.AppendUvarint(j.pages[last], uint64(len(key))<<changeBits|uint64(what)), key...)
	j.entries++
}

func cutEntry(page []byte) (what change, key, rest []byte) {
	head, n := binary.Uvarint(page)
	end := n + int(head>>changeBits)
	return change(head & (1<<changeBits - 1)), page[n:end], page[end:]
}

// records appends the pages, cut so that whoever gets them cannot write beyond.
func (j *journal) records(all [][]byte) [][]byte {
	if len(j.pages) == 0 {
		j.pages = append(j.pages, []byte{recordJournal})
	}
	for _, page := range j.pages {
		all = append(all, slices.Clip(page))
	}
	return all
}

func (j *journal) same(other *journal) bool {
	if len(j.pages) == 0 || len(j.pages) != len(other.pages) {
		return false
	}
	a, b := j.pages[len(j.pages)-1], other.pages[len(j.pages)-1]
	return len(a) == len(b) && &a[0] == &b[0]
}

// replay returns the keys as they were written, and the place in that order of each that is left.
func (j *journal) replay() (order []string, places map[string]int) {
	var from string
	places = map[string]int{}
	for _, page := range j.pages {
		for page = page[1:]; len(page) > 0; {
			what, name, rest := cutEntry(page)
			key := nocopy.String(name)
			switch page = rest; what {
			case removed:
				delete(places, key)
			case renamedFrom:
				from = key
			case renamedTo:
				if place, found := places[from]; found {
					delete(places, from)
					order[place], places[key] = key, place
				} else { // as for a key that SKIPINITIALSCAN left out
					delete(places, key)
				}
			case written:
				order, places[key] = append(order, key), len(order)
			}
		}
	}
	return order, places
}

// keys returns the keys that are left, in order.
func (j *journal) keys() []string {
	order, places := j.replay()
	live := order[:0]
	for i, key := range order {
		if place, found := places[key]; found && place == i {
			live = append(live, key)
		}
	}
	return live
}
