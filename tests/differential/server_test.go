package differential

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/process"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

const (
	eventPattern = "__keyevent@*"
	lost         = "(connection lost)"
	marker       = "end-of-step"
	// bulkLimit keeps SETRANGE and SETBIT from making strings of half a gigabyte.
	bulkLimit = "1mb"
	// patience is long, because a loaded machine can stall a sound server for seconds.
	patience = time.Minute
)

// An observation is something that a server said, and what it was asked.
type observation struct {
	call
	conn  role
	db    int // for the control connection
	reply wire.Value
	circumstances
}

// circumstances say where the data came from, and so how closely two servers must agree.
type circumstances struct {
	source   string // for the report, if it is not the episode's live data
	ordered  bool   // no collection is a hash table
	reloaded bool   // it has been through a file or a dump
	version  release
}

// A server plays episodes on one process.
type server struct {
	t           *testing.T
	binary      string
	modules     []string
	process     *process.Server
	conns       [roles]*wire.Conn
	ids         [roles]string
	hasControls bool // it knows TEST, so it is not Redis

	circumstances
	tiny           bool
	kept, forkPort string // the name of the episode's checkpoint, and where a fork listens

	waiting [roles]*call // the command that each waiter has not been answered for
	out     []byte       // room for requests
	seen    []observation
	err     error // the first failure of a connection; nothing is sent after it
}

func startServer(t *testing.T, binary string, modules []string) *server {
	return startRelease(t, binary, modules, "")
}

// startRelease starts an older Redis, or our server as a stand-in for one.
func startRelease(t *testing.T, binary string, modules []string, r release) *server {
	s := &server{t: t, binary: binary, modules: modules, circumstances: circumstances{version: r}}
	s.start()
	return s
}

func (s *server) start() {
	s.process = process.Start(s.t, s.binary, slices.Concat(process.WithModules(s.t, s.binary, s.modules...), s.version.flags(s.binary), []string{
		"--databases", "2", "--proto-max-bulk-len", bulkLimit, "--notify-keyspace-events", s.version.eventClasses(),
		"--client-output-buffer-limit", "pubsub", "0", "0", "0",
	})...)
	for r := range roles {
		s.conns[r] = s.process.Dial(s.t)
		s.conns[r].Patience = patience
		s.ids[r] = s.conns[r].Must(s.t, "CLIENT", "ID").Text
	}
	s.err, s.waiting = nil, [roles]*call{}
	s.hasControls = s.exchange(control, []string{"TEST", "HELP"})[0].Kind != wire.Error
	s.exchange(events, []string{"PSUBSCRIBE", eventPattern})
}

func (s *server) restart() {
	s.process.Kill()
	s.start()
}

// play runs an episode and returns all that the server said. If the server died or
// hung, that is its last observation, and a new process takes over.
func (s *server) play(e episode) run {
	r := run{began: time.Now()}
	s.reset(e)
	for steps := e.steps; len(steps) > 0; {
		n := 1
		switch conn := steps[0].conn; conn {
		case waiter1, waiter2:
			s.release(conn)
			s.block(conn, steps[0].calls[0])
		case listener:
			s.listen(listener, steps[0].appendRequests(nil))
		default:
			for n < len(steps) && steps[n].conn == conn {
				n++
			}
			// SWAPDB serves the waiters for different keys in hash order, so only one may be left.
			if slices.ContainsFunc(steps[:n], func(s step) bool { return s.has("swapdb") }) {
				s.release(waiter2)
			}
			s.work(conn, steps[:n])
		}
		steps = steps[n:]
	}
	s.release(waiter1)
	s.release(waiter2)
	s.listen(listener, nil)
	s.listen(events, nil)
	if s.readBack(); e.crossRestore {
		r.dumps = s.dumpAll()
	}
	s.readKept()
	return s.finish(r)
}

func (s *server) finish(r run) run {
	if s.err != nil {
		s.process.Kill()
		log := s.process.Log()
		log = log[strings.Index(log, "Ready to accept"):]
		s.seen = append(s.seen, observation{call: fixed(lost), reply: wire.Value{Kind: wire.Error, Text: s.err.Error() + "\n" + log}})
		s.start()
	}
	r.seen, r.took, s.seen = s.seen, time.Since(r.began), nil
	return r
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
	s.tiny = e.tiny
	s.exchange(control, []string{"FLUSHALL"}, []string{"SCRIPT", "FLUSH"}, []string{"FUNCTION", "FLUSH"}, []string{"ACL", "DELUSER", drawnUser})
	s.setThresholds()
	s.listen(events, nil) // those caused by reading the last episode's data back
	s.seen, s.kept, s.circumstances = nil, "", circumstances{ordered: e.compact, version: s.version}
}

// setThresholds sets those of the episode, one to a command as 6.2 wants.
func (s *server) setThresholds() {
	var commands [][]string
	for _, t := range s.version.thresholds() {
		value := t[1]
		if s.tiny {
			value = t[2]
		}
		commands = append(commands, []string{"CONFIG", "SET", t[0], value})
	}
	for _, reply := range s.exchange(control, commands...) {
		if reply.Kind == wire.Error {
			s.err = errors.New(reply.Text)
		}
	}
}

func (s *server) send(r role, commands ...[]string) {
	s.out = s.out[:0]
	for _, args := range commands {
		s.out = wire.AppendCommand(s.out, args...)
	}
	if s.err == nil {
		_, s.err = s.conns[r].Write(s.out)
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

// must sends a command on the control connection, and gives the server up if it fails.
func (s *server) must(args ...string) {
	if reply := s.exchange(control, args)[0]; reply.Kind == wire.Error {
		s.err = fmt.Errorf("%s: %s", spell(args), reply.Text)
	}
}

func (s *server) observe(r role, c call, reply wire.Value) {
	if s.err == nil {
		s.seen = append(s.seen, observation{call: c, conn: r, reply: reply, circumstances: s.circumstances})
	}
}

// work pipelines steps, and takes EXEC's reply apart so that each part meets its own rules.
func (s *server) work(r role, steps []step) {
	var requests []request
	for _, step := range steps {
		requests = step.appendRequests(requests)
	}
	commands := make([][]string, 0, len(requests))
	for _, request := range requests {
		if request.isCheckpoint() && !s.hasControls {
			request.sent = onRedis[request.name]
		}
		commands = append(commands, request.sent)
	}
	s.send(r, commands...)
	s.seen = slices.Grow(s.seen, len(requests))
	var queued []call
	for _, request := range requests {
		alive := s.err == nil
		reply := s.receive(r)
		if alive && s.err != nil {
			s.err = fmt.Errorf("awaiting %.100s: %w", spell(request.sent), s.err)
		}
		switch {
		case request.isCheckpoint():
			s.observe(r, request.call, s.noteCheckpoint(request.call, reply))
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
