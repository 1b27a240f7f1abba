package server

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/understudy-db/understudy/server/internal/control"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A Request is a command that a client has sent, and that waits for an [Server.Intercept] function.
// It runs when that returns, unless Fail, Reply or Drop has been called by then; the last of those counts.
type Request struct {
	Args     []string // with the command's name, as it was sent
	Client   int64    // as CLIENT ID tells
	Name     string   // as CLIENT SETNAME gave
	DB       int      // the selected database
	Protocol int      // 2 or 3
	Server   *Server  // that it was sent to

	ctx     context.Context
	verdict error
}

// Context ends when the request is no longer held: its client has gone, or the server was reset, closed or cleared of faults.
func (r *Request) Context() context.Context { return r.ctx }

// Fail replies with an error in place of running the command. The text is as a [Fault]'s Error.
func (r *Request) Fail(text string) { r.verdict = control.ErrorReply(text) }

// Drop closes the connection in place of running the command.
func (r *Request) Drop() { r.verdict = control.ErrDrop }

// RESP is a reply that is sent as it is, such as "+OK\r\n".
type RESP string

// Reply answers in place of running the command. The value is nil, a string, bytes, a number, a boolean,
// an error, [RESP], or a slice of these or a map from strings to them. It panics on anything else.
func (r *Request) Reply(value any) {
	w := resp.Writer{RESP3: r.Protocol == 3}
	must(encode(&w, value))
	r.verdict = engine.Answer(w.Buffer)
}

func encode(w *resp.Writer, value any) (err error) {
	switch value := value.(type) {
	case nil:
		return w.Null()
	case RESP:
		w.Encoded([]byte(value))
		return nil
	case error:
		return w.Error(value.Error())
	case bool:
		return w.Bool(value)
	}
	switch v, text := reflect.ValueOf(value), spell(value); {
	case v.CanInt():
		return w.Int64(v.Int())
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return w.Int64(int64(v.Uint()))
	case v.CanFloat():
		return w.Double(v.Float())
	case text != nil:
		return w.Bulk(text)
	case v.Kind() == reflect.Slice:
		err = w.Array(v.Len())
		for _, element := range v.Seq2() {
			err = errors.Join(err, encode(w, element.Interface()))
		}
		return err
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		entries := map[string]any{}
		for key, element := range v.Seq2() {
			entries[key.String()] = element.Interface()
		}
		err = w.Map(len(entries))
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			err = errors.Join(err, w.Text(key), encode(w, entries[key]))
		}
		return err
	}
	return fmt.Errorf("a %T cannot be a reply", value)
}

// Intercept shows f each request for a command before it runs or is refused, until remove, ClearFaults or Reset.
// The command is named as in a [Fault], and "" is every command, even one that the server lacks. It panics on an unknown name.
//
// f has a goroutine of its own, and only that client waits for it, so it may block or use the server. If it blocks,
// it should also watch [Request.Context]. A panic or t.Fatal in it fails the test, and the client gets an error.
func (s *Server) Intercept(command string, f func(*Request)) (remove func()) {
	return intercept(s.scope(), []*Server{s}, command, f)
}

func intercept(scope control.Scope, servers []*Server, command string, f func(*Request)) (remove func()) {
	remove, err := scope.Intercept(command, func(ctx context.Context, sent control.Request) error {
		r := &Request{Args: sent.Args, Client: sent.Client, Name: sent.Name, DB: sent.DB, Protocol: 2, ctx: ctx}
		if r.Server = servers[slices.Index(scope.Members(), sent.Engine)]; sent.RESP3 {
			r.Protocol = 3
		}
		f(r)
		return r.verdict
	})
	must(err)
	return remove
}

// awaitInterceptors gives the functions of a server that has closed the time to return, since they may use the test.
func (s *Server) awaitInterceptors(t TB) {
	const patience = 5 * time.Second
	var running []chan struct{}
	s.engine.Inspect(func(bool) { running = control.Of(s.engine).Intercepting() })
	for began := time.Now(); len(running) > 0; running = running[1:] {
		select {
		case <-running[0]:
		case <-time.After(patience - time.Since(began)):
			t.Errorf("understudy: an Intercept function is still running %v after the server closed; it should return once its request's Context has ended", patience)
			return
		}
	}
}
