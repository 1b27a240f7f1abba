package differential

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const (
	eventClasses   = "EAnmoc"
	eventPattern   = "__keyevent@*"
	lost           = "(connection lost)"
	restoredPrefix = "restored"
	marker         = "end-of-step"
)

// An observation is something that a server said, and what it was asked.
type observation struct {
	call
	conn  role
	db    int // for the control connection
	reply wire.Value
}

// A server plays episodes on one process.
type server struct {
	t       *testing.T
	binary  string
	process *process.Server
	conns   [roles]*wire.Conn
	ids     [roles]string

	waiting [roles]*call // the command that each waiter has not been answered for
	seen    []observation
	dumps   []string // of every key, at the end of the last episode
	err     error    // the first failure of a connection; nothing is sent after it
}

func startServer(t *testing.T, binary string) *server {
	s := &server{t: t, binary: binary}
	s.start()
	return s
}

func (s *server) start() {
	// The small limit keeps SETRANGE and SETBIT from making strings of half a gigabyte.
	s.process = process.Start(s.t, s.binary, "--databases", "2", "--proto-max-bulk-len", "1mb", "--notify-keyspace-events", eventClasses)
	for r := range roles {
		s.conns[r] = s.process.Dial(s.t)
		s.conns[r].Patience = 3 * time.Second
		s.ids[r] = s.conns[r].Must(s.t, "CLIENT", "ID").Text
	}
	s.err, s.waiting = nil, [roles]*call{}
	s.exchange(events, []string{"PSUBSCRIBE", eventPattern})
}

// play runs an episode and returns all that the server said. If the server died or
// hung, that is its last observation, and a new process takes over.
func (s *server) play(e episode) []observation {
	s.seen, s.dumps = nil, nil
	s.reset(e)
	for steps := e.steps; len(steps) > 0; {
		n := 1
		switch conn := steps[0].conn; conn {
		case waiter1, waiter2:
			s.release(conn)
			s.block(conn, steps[0].calls[0])
		case listener:
			s.listen(listener, steps[0].requests())
		default:
			for n < len(steps) && steps[n].conn == conn {
				n++
			}
			s.work(conn, steps[:n])
		}
		steps = steps[n:]
	}
	s.release(waiter1)
	s.release(waiter2)
	s.listen(listener, nil)
	s.listen(events, nil)
	s.readBack(e.crossRestore)
	return s.finish()
}

func (s *server) finish() []observation {
	if s.err != nil {
		s.process.Kill()
		log := s.process.Log()
		log = log[strings.Index(log, "Ready to accept"):]
		s.seen = append(s.seen, observation{call: fixed(lost), reply: wire.Value{Kind: wire.Error, Text: s.err.Error() + "\n" + log}})
		s.start()
	}
	return s.seen
}

func (s *server) reset(e episode) {
	for _, r := range []role{worker1, worker2, waiter1, waiter2, listener} {
		protocol := "2"
		if e.resp3[r] {
			protocol = "3"
		}
		s.send(r, []string{"RESET"}, []string{"HELLO", protocol})
	}
	for _, r := range []role{worker1, worker2, waiter1, waiter2, listener} {
		for s.err == nil && s.receive(r).Text != "RESET" {
		}
		s.receive(r)
	}
	commands := [][]string{{"FLUSHALL"}, {"SCRIPT", "FLUSH"}, {"FUNCTION", "FLUSH"}, {"ACL", "DELUSER", drawnUser}}
	for _, t := range thresholds {
		value := t[1]
		if e.tiny {
			value = t[2]
		}
		commands = append(commands, []string{"CONFIG", "SET", t[0], value})
	}
	s.exchange(control, commands...)
	s.listen(events, nil) // those caused by reading the last episode's data back
	s.seen = nil
}

func (s *server) send(r role, commands ...[]string) {
	var b []byte
	for _, args := range commands {
		b = wire.AppendCommand(b, args...)
	}
	if s.err == nil {
		_, s.err = s.conns[r].Write(b)
	}
}

func (s *server) receive(r role) (v wire.Value) {
	if s.err == nil {
		v, s.err = s.conns[r].Receive()
	}
	return v
}

func (s *server) exchange(r role, commands ...[]string) []wire.Value {
	s.send(r, commands...)
	replies := make([]wire.Value, len(commands))
	for i := range replies {
		replies[i] = s.receive(r)
	}
	return replies
}

func (s *server) observe(r role, c call, reply wire.Value) {
	if s.err == nil {
		s.seen = append(s.seen, observation{call: c, conn: r, reply: reply})
	}
}

// work pipelines steps, and takes EXEC's reply apart so that each part meets its own rules.
func (s *server) work(r role, steps []step) {
	var requests []request
	var commands [][]string
	for _, step := range steps {
		requests = append(requests, step.requests()...)
	}
	for _, request := range requests {
		commands = append(commands, request.sent)
	}
	s.send(r, commands...)
	var queued []call
	for _, request := range requests {
		alive := s.err == nil
		reply := s.receive(r)
		if alive && s.err != nil {
			s.err = fmt.Errorf("awaiting %.100s: %w", spell(request.sent), s.err)
		}
		switch {
		case request.name == "multi":
			queued = nil
		case reply.Kind == wire.Status && reply.Text == "QUEUED":
			queued = append(queued, request.call)
		case request.name == "exec" && reply.Kind == wire.Array && len(reply.Elems) == len(queued):
			for i, c := range queued {
				s.observe(r, c, reply.Elems[i])
			}
		default:
			s.observe(r, request.call, reply)
		}
	}
}

// block sends a command that may block. The PING in the same packet is answered once
// the server has been through both.
func (s *server) block(r role, c call) {
	s.send(r, []string{"PING"}, c.args)
	s.receive(r)
	s.waiting[r] = &c
}

// release ends a wait, if nothing else has, and collects its reply.
func (s *server) release(r role) {
	if c := s.waiting[r]; c != nil {
		s.exchange(control, []string{"CLIENT", "UNBLOCK", s.ids[r]})
		s.observe(r, *c, s.receive(r))
		s.waiting[r] = nil
	}
}

// listen sends requests whose replies cannot be counted, and gathers all that has come
// as one observation.
func (s *server) listen(r role, requests []request) {
	c := fixed("(messages)")
	var commands [][]string
	for _, request := range requests {
		commands, c = append(commands, request.sent), request.call
	}
	s.send(r, append(commands, []string{"PING", marker})...)
	heard := wire.Value{Kind: wire.Array}
	for s.err == nil {
		v := s.receive(r)
		if v.Text == marker || len(v.Elems) == 2 && v.Elems[1].Text == marker {
			break
		}
		heard.Elems = append(heard.Elems, v)
	}
	s.observe(r, c, heard)
}

// readers give a key's whole content, by its type; the key goes in place of the empty word.
var readers = map[string][]call{
	"string": {fixed("GET", "")},
	"list":   {fixed("LRANGE", "", "0", "-1")},
	"set":    {fixed("SMEMBERS", "")},
	"zset":   {fixed("ZRANGE", "", "0", "-1", "WITHSCORES")},
	"hash":   {fixed("HGETALL", ""), fixed(append([]string{"HPEXPIRETIME", "", "FIELDS", strconv.Itoa(len(members))}, members...)...)},
	"stream": {{"xinfo|stream", []string{"XINFO", "STREAM", "", "FULL", "COUNT", "0"}}},
	"array":  {fixed("ARSCAN", "", "0", "18446744073709551614"), fixed("ARNEXT", "")},
}

// readBack observes every key of both databases.
func (s *server) readBack(dump bool) {
	for db := range 2 {
		list := fixed("KEYS", "*")
		found := s.exchange(control, []string{"SELECT", strconv.Itoa(db)}, list.args)[1].Sorted(1)
		first := len(s.seen)
		s.observe(control, list, found)
		var types, dumps [][]string
		for _, key := range found.Strings() {
			types, dumps = append(types, []string{"TYPE", key}), append(dumps, []string{"DUMP", key})
		}
		var calls []call
		for i, kind := range s.exchange(control, types...) {
			key := found.Elems[i].Text
			calls = append(calls, fixed("TYPE", key), fixed("PEXPIRETIME", key), call{"object|encoding", []string{"OBJECT", "ENCODING", key}})
			for _, reader := range readers[kind.Text] {
				reader.args = slices.Clone(reader.args)
				reader.args[slices.Index(reader.args, "")] = key
				calls = append(calls, reader)
			}
		}
		s.work(control, []step{{calls: calls}})
		for i := first; i < len(s.seen); i++ {
			s.seen[i].db = db
		}
		if dump {
			s.dumps = append(s.dumps, wire.Value{Elems: s.exchange(control, dumps...)}.Strings()...)
		}
	}
}

// restore loads payloads into an empty server and observes what they hold.
func (s *server) restore(dumps []string) []observation {
	s.seen = nil
	calls := []call{fixed("FLUSHALL")}
	for i, payload := range dumps {
		calls = append(calls, fixed("RESTORE", restoredPrefix+strconv.Itoa(i), "0", payload))
	}
	s.work(control, []step{{calls: calls}})
	s.readBack(false)
	return s.finish()
}
