package differential

import (
	"slices"
	"strconv"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// readers give a key's whole content, by its type; the key goes in place of the empty word.
var readers = map[string][]call{
	"string": {fixed("GET", "")},
	"list":   {fixed("LRANGE", "", "0", "-1")},
	"set":    {fixed("SMEMBERS", "")},
	"zset":   {fixed("ZRANGE", "", "0", "-1", "WITHSCORES")},
	"hash":   {fixed("HGETALL", "")},
	"stream": {{"xinfo|stream", []string{"XINFO", "STREAM", "", "FULL", "COUNT", "0"}}},
	"array":  {fixed("ARSCAN", "", "0", "18446744073709551614"), fixed("ARNEXT", "")},
}

// keys selects a database on the control connection, and lists it in order.
func (s *server) keys(db int) wire.Value {
	return s.exchange(control, []string{"SELECT", strconv.Itoa(db)}, []string{"KEYS", "*"})[1].Sorted(1)
}

// readBack observes every key of both databases.
func (s *server) readBack() {
	for db := range 2 {
		keys, first := s.keys(db), len(s.seen)
		s.observe(control, fixed("KEYS", "*"), keys)
		var calls []call
		for _, key := range keys.Strings() {
			calls = append(calls, fixed("TYPE", key))
		}
		// Each round asks what the one before has shown there is to ask.
		for len(calls) > 0 {
			from := len(s.seen)
			s.work(control, []step{{calls: calls}})
			calls = nil
			for _, o := range s.seen[from:] {
				calls = append(calls, followUp(o)...)
			}
		}
		for i := first; i < len(s.seen); i++ {
			s.seen[i].db = db
		}
	}
}

// followUp returns the calls that read a key whose type is known, or the deadlines of a hash whose fields are.
func followUp(o observation) (calls []call) {
	switch o.name {
	case "type":
		key := o.args[1]
		deadline := "PEXPIRETIME"
		if o.version.before("7.0") {
			deadline = "PTTL"
		}
		calls = []call{fixed(deadline, key), {"object|encoding", []string{"OBJECT", "ENCODING", key}}}
		for _, reader := range readers[o.reply.Text] {
			reader.args = slices.Clone(reader.args)
			reader.args[slices.Index(reader.args, "")] = key
			calls = append(calls, reader)
		}
	case "hgetall":
		var fields []string
		for pair := range slices.Chunk(o.reply.Elems, 2) {
			fields = append(fields, pair[0].Text)
		}
		slices.Sort(fields)
		calls = []call{fixed(append([]string{"HPEXPIRETIME", o.args[1], "FIELDS", strconv.Itoa(len(fields))}, fields...)...)}
	}
	return calls
}

// dumpAll returns the payload of every key.
func (s *server) dumpAll() (dumps []string) {
	for db := range 2 {
		var commands [][]string
		for _, key := range s.keys(db).Strings() {
			commands = append(commands, []string{"DUMP", key})
		}
		dumps = append(dumps, wire.Value{Elems: s.exchange(control, commands...)}.Strings()...)
	}
	return dumps
}

// restore loads a run's dumps into an empty server and observes what they hold, whose times are that run's.
func (s *server) restore(from run) run {
	s.circumstances = circumstances{source: ", after each restored the other's dumps", reloaded: true}
	calls := []call{fixed("FLUSHALL")}
	for i, payload := range from.dumps {
		calls = append(calls, fixed("RESTORE", "restored"+strconv.Itoa(i), "0", payload))
	}
	s.must("CONFIG", "SET", "proto-max-bulk-len", "512mb")
	s.work(control, []step{{calls: calls}})
	s.must("CONFIG", "SET", "proto-max-bulk-len", bulkLimit)
	s.readBack()
	r := s.finish(run{began: from.began})
	r.took = from.took
	return r
}
