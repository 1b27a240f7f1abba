package engine

import (
	"net"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Session is a hidden client for Go code, which gets replies as values. Its methods
// take the lock themselves; only one goroutine may call them at a time.
type Session struct {
	client *Client
	tape   resp.Tape
	woken  chan struct{}
}

// NewSession connects a session that starts in database db.
func (e *Engine) NewSession(db int) (s *Session) {
	s = &Session{client: new(Client), woken: make(chan struct{}, 1)}
	e.enter()
	defer e.leave()
	e.register(s.client, (*sessionPeer)(s), Hidden)
	s.client.DB, s.client.out.Tape = db, &s.tape
	return s
}

// Do runs a request, waiting if it blocks, and returns its reply, valid until the next
// Do, and the database that the session is in. A request that ends the session still has its reply.
func (s *Session) Do(args [][]byte) (reply []resp.Token, db int, err error) {
	cl, e := s.client, s.client.Engine
	s.tape.Reset()
	cl.Submit([][][]byte{args})
	for {
		e.mu.Lock()
		ended, finished := cl.ended, cl.parked == notParked && cl.backlog.Len() == 0 && cl.holds == 0
		if finished && len(cl.precedent) > 0 {
			_, finished = cl.cleared()
		}
		db = cl.DB
		durability := e.Durability
		e.mu.Unlock()
		switch {
		case ended && (len(s.tape.Tokens) == 0 || cl.out.Overflowed):
			return nil, db, net.ErrClosed
		case ended || finished:
			if err := e.beforeSending(durability, true); err != nil {
				return nil, db, err
			}
			return s.tape.Tokens, db, nil
		}
		<-s.woken
	}
}

// Enter moves the session to a database, and reports false if it can run nothing more. mode is SeeksPrimary or 0.
func (s *Session) Enter(db int, mode ClientFlags) bool {
	e := s.client.Engine
	e.mu.Lock()
	defer e.mu.Unlock()
	s.client.DB, s.client.Flags = db, s.client.Flags&^SeeksPrimary|mode
	return !s.client.ended
}

// Close ends the session.
func (s *Session) Close() { s.client.Close() }

type sessionPeer Session

func (p *sessionPeer) Wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (p *sessionPeer) Abort()                      { p.Wake() }
func (*sessionPeer) Addrs() (remote, local string) { return "go:0", "go:0" }
func (*sessionPeer) Local() bool                   { return true }
