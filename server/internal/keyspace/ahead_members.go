package keyspace

import (
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/table"
)

// members is what has been read ahead in the tables of large collections. The first request of a batch
// to reach one does that for the requests after it.
type members struct {
	lookups   []table.Lookup
	requests  []memberRequest // by request, or none until a collection is reached
	searches  int
	expecting *table.Table // has been told of the running request's lookup
}

type memberRequest struct {
	table  *table.Table // nil unless its member has been read ahead
	lookup int
}

// maxSearches bounds how many times a batch is searched for the requests to one collection.
const maxSearches = 4

func (m *members) forget() {
	m.release()
	clear(m.lookups)
	clear(m.requests)
	m.lookups, m.requests, m.searches = m.lookups[:0], m.requests[:0], 0
}

// release precedes anything that could freeze a table.
func (m *members) release() {
	if m.expecting != nil {
		m.expecting.Expect(nil)
		m.expecting = nil
	}
}

// reach is told of each boxed collection that a command is given, and whether nothing else holds it.
func (a *ahead) reach(key []byte, v datatypes.Value, owned bool) {
	if uint(a.running) >= uint(len(a.batch)) {
		return
	}
	holder, ok := v.(interface{ MemberTable() *table.Table })
	if !ok {
		return
	}
	m, table := &a.members, holder.MemberTable()
	if table == nil || !table.Huge() {
		return
	}
	if len(m.requests) == 0 {
		m.requests = slices.Grow(m.requests, len(a.batch))[:len(a.batch)]
	}
	request := &m.requests[a.running]
	if request.table == nil && m.searches < maxSearches {
		a.search(key, table, v)
	}
	if request.table == table && owned {
		m.release()
		m.expecting = table
		table.Expect(&m.lookups[request.lookup])
	}
}

// search guesses that a key of the same length and last byte is the same, that a hash's field
// follows the key, and that a member comes last.
func (a *ahead) search(key []byte, table *table.Table, v datatypes.Value) {
	_, fields := v.(datatypes.FieldExpirer)
	m := &a.members
	m.searches++
	first, n := len(m.lookups), len(m.lookups)
	lookups := slices.Grow(m.lookups, len(a.batch))[:first+len(a.batch)]
	for i := a.running; i < len(a.batch); i++ {
		if args := a.batch[i]; len(args) > 2 && len(args[1]) == len(key) && (len(key) == 0 || args[1][len(key)-1] == key[len(key)-1]) {
			member := len(args) - 1
			if fields {
				member = 2
			}
			lookups[n].Key, m.requests[i] = args[member], memberRequest{table, n}
			n++
		}
	}
	m.lookups = lookups[:n]
	table.Touch(lookups[first:n])
}
