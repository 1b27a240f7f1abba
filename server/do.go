package server

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// Do runs one command with every permission, and waits if it blocks. Arguments may be
// strings, byte slices, numbers or booleans. The reply is a string, an int64, nil or a []any
// of those, as under RESP2; an error reply is an error with Redis's text. A time.Duration or
// time.Time is refused, since only the command knows its unit.
//
// Calls made one after another share a connection, so SELECT and MULTI carry over until a
// Reset or Restart. Subscriptions need a real client.
func (s *Server) Do(args ...any) (any, error) { return s.do(args, 0) }

// do takes the mode of engine.Session.Enter.
func (s *Server) do(args []any, mode engine.ClientFlags) (any, error) {
	request, err := spellAll(args)
	if err != nil {
		return nil, err
	}
	if err := s.engine.CheckBubble(); err != nil {
		return nil, err
	}
	session, boot := s.sessions.take(s.engine, mode)
	tokens, db, err := session.Do(request)
	defer s.sessions.give(session, boot, db)
	if err != nil || len(tokens) == 0 {
		return nil, err
	}
	reply, _ := decode(tokens)
	if err, failed := reply.(error); failed {
		return nil, err
	}
	return reply, nil
}

// isReply reports whether Do's error is the reply want.
func isReply(err error, want engine.Error) bool { return err != nil && err.Error() == string(want) }

func spellAll(args []any) ([][]byte, error) {
	if len(args) == 0 {
		return nil, errors.New("understudy: Do needs a command")
	}
	request := make([][]byte, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case time.Duration:
			return nil, fmt.Errorf("understudy: argument %d is a time.Duration, which counts nanoseconds; Redis takes seconds or milliseconds, "+
				"as the command says: pass d.Milliseconds() or int(d.Seconds())", i)
		case time.Time:
			return nil, fmt.Errorf("understudy: argument %d is a time.Time; Redis takes Unix seconds or milliseconds, "+
				"as the command says: pass t.UnixMilli() or t.Unix()", i)
		}
		if request[i] = spell(arg); request[i] == nil {
			return nil, fmt.Errorf("understudy: argument %d is a %T, not a string, bytes, a number or a boolean", i, arg)
		}
	}
	return request, nil
}

// spell returns an argument's bytes, or nil if it has none.
func spell(arg any) []byte {
	switch v := reflect.ValueOf(arg); {
	case v.Kind() == reflect.String:
		return append([]byte{}, v.String()...)
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append([]byte{}, v.Bytes()...)
	case v.CanInt():
		return strconv.AppendInt(nil, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(nil, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(nil, v.Float(), 'f', -1, v.Type().Bits())
	case v.Kind() == reflect.Bool && v.Bool():
		return []byte("1")
	case v.Kind() == reflect.Bool:
		return []byte("0")
	}
	return nil
}

// decode turns the first reply on a tape into a Go value.
func decode(tokens []resp.Token) (reply any, rest []resp.Token) {
	token, rest := tokens[0], tokens[1:]
	switch token.Kind {
	case '_':
		return nil, rest
	case ':', '#':
		return token.Int, rest
	case ',':
		return token.Float, rest
	case '-':
		return errors.New(string(token.Text)), rest
	case '%', '|':
		token.Int *= 2
	case '*', '~', '>':
	default:
		return string(token.Text), rest
	}
	elements := make([]any, token.Int)
	for i := range elements {
		elements[i], rest = decode(rest)
	}
	return elements, rest
}

// sessions lends each Do a connection: the same one to calls that follow each other,
// and another while that one is busy or blocked. None outlives a reset or a restart.
type sessions struct {
	mu   sync.Mutex
	idle []*engine.Session
	db   int
	boot int64 // the engine's Boots that idle and db belong to
}

func (p *sessions) take(e *engine.Engine, mode engine.ClientFlags) (_ *engine.Session, boot int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if boot = e.Boots.Load(); boot != p.boot {
		for _, session := range p.idle {
			session.Close()
		}
		p.idle, p.db, p.boot = nil, 0, boot
	}
	for len(p.idle) > 0 {
		session := p.idle[len(p.idle)-1]
		if p.idle = p.idle[:len(p.idle)-1]; session.Enter(p.db, mode) {
			return session, boot
		}
	}
	session := e.NewSession(p.db)
	session.Enter(p.db, mode)
	return session, boot
}

func (p *sessions) give(session *engine.Session, boot int64, db int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if boot != p.boot {
		session.Close()
		return
	}
	p.idle, p.db = append(p.idle, session), db
}
