package transcripts

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/tests/internal/wire"
)

// A stage is a server that a transcript is played on: real Redis or ours.
type stage interface {
	dial(t *testing.T) *wire.Conn
	// settle returns once the server has done all that it can without more input or
	// time. sender, if not nil, has just sent a command.
	settle(sender *wire.Conn)
	// ready reports, without waiting, whether c has something to receive.
	ready(c *wire.Conn) bool
	// advance moves the data clock.
	advance(d time.Duration)
}

// A starter starts a server with redis.conf directives, each a name and its values.
type starter func(t *testing.T, config [][]string) stage

// A player takes one server through its section of a transcript.
type player struct {
	t        *testing.T
	stage    stage
	protocol int
	names    []string // of the open connections, oldest first
	conns    map[string]*wire.Conn
	saved    map[string]string
}

// play runs the transcript and hands each step's lines to seen.
func (tr *transcript) play(t *testing.T, start starter, protocol int, seen func(*step, []string)) {
	saved := map[string]string{}
	for steps := tr.steps; len(steps) > 0; {
		end := 1 + slices.IndexFunc(steps, func(s *step) bool { return s.verb == "---" })
		if end == 0 {
			end = len(steps)
		}
		var config [][]string
		p := player{t: t, protocol: protocol, conns: map[string]*wire.Conn{}, saved: saved}
		for _, s := range steps[:end] {
			if s.verb == "config" {
				config = append(config, p.arguments(s, 0))
			}
		}
		p.stage = start(t, config)
		for _, s := range steps[:end] {
			seen(s, p.run(s))
		}
		for len(p.names) > 0 {
			p.hangUp(p.names[0])
		}
		steps = steps[end:]
	}
}

func (p *player) run(s *step) []string {
	switch s.verb {
	case ">", ">>":
		for i := 1; i < s.marks.times; i++ {
			p.send(s, i)
		}
		return p.send(s, s.marks.times)
	case "close":
		p.hangUp(s.conn)
	case "sleep":
		p.stage.advance(s.pause)
	case "wait":
		time.Sleep(s.pause)
	default:
		return nil
	}
	p.stage.settle(nil)
	return p.overhear(s)
}

func (p *player) send(s *step, count int) []string {
	args := p.arguments(s, count)
	request := wire.AppendCommand(nil, args...)
	if s.verb == ">>" {
		request = []byte(strings.Join(args, ""))
	}
	c := p.conn(s.conn)
	_, _ = c.Write(request) // if the server hung up part-way, reading shows it
	p.stage.settle(c)
	lines := p.drain(s, s.conn, "")
	if len(lines) == 0 {
		lines = []string{"(blocked)"}
	}
	return append(lines, p.overhear(s)...)
}

func (p *player) arguments(s *step, count int) []string {
	args := make([]string, len(s.words))
	for i, w := range s.words {
		args[i] = w.text
		if value, ok := p.saved[w.text]; ok && w.bare {
			args[i] = value
		} else if count > 0 {
			args[i] = counted(w.text, count)
		}
	}
	return args
}

// overhear collects what has reached any connection unasked.
func (p *player) overhear(s *step) (lines []string) {
	for _, name := range slices.Clone(p.names) {
		lines = append(lines, p.drain(s, name, name+"< ")...)
	}
	return lines
}

func (p *player) drain(s *step, name, prefix string) (lines []string) {
	for c := p.conns[name]; p.stage.ready(c); {
		v, err := c.Receive()
		if errors.Is(err, wire.ErrMalformed) || errors.Is(err, os.ErrDeadlineExceeded) {
			p.t.Fatalf("line %d: %s: %v", s.line, s.source, err)
		} else if err != nil {
			p.hangUp(name)
			return append(lines, prefix+"(closed)")
		}
		if s.marks.saveAs != "" && prefix == "" {
			p.saved["$"+s.marks.saveAs] = v.Text
		}
		lines = append(lines, prefix+s.marks.show(v))
	}
	if s.marks.anyOrder {
		slices.Sort(lines)
	}
	return lines
}

func (p *player) conn(name string) *wire.Conn {
	if p.conns[name] == nil {
		p.conns[name] = place(p.stage, name).dial(p.t)
		p.names = append(p.names, name)
		if p.protocol == 3 {
			p.conns[name].Must(p.t, "HELLO", "3")
		}
	}
	return p.conns[name]
}

func (p *player) hangUp(name string) {
	c := p.conns[name]
	if c == nil {
		p.t.Fatalf("connection %q is not open", name)
	}
	_ = c.Close() // the server may have closed it first
	delete(p.conns, name)
	p.names = slices.DeleteFunc(p.names, func(n string) bool { return n == name })
}
