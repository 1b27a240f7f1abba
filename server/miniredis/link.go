package miniredis

import (
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/understudy-db/understudy/server/internal/engine"
)

// The errors of the methods that read and write data.
var (
	ErrKeyNotFound           = errors.New("ERR no such key")
	ErrWrongType             = errors.New(string(engine.ErrWrongType))
	ErrNotValidHllValue      = errors.New("WRONGTYPE Key is not a valid HyperLogLog string value.") //nolint:staticcheck // Redis's text
	ErrIntValueError         = errors.New(string(engine.ErrNotInteger))
	ErrIntValueOverflowError = errors.New("ERR increment or decrement would overflow")
	ErrFloatValueError       = errors.New("ERR value is not a valid float")
)

// errorOf gives an error reply its name, if it has one.
func errorOf(text string) error {
	switch text {
	case "ERR hash value is not an integer":
		return ErrIntValueError
	case "ERR hash value is not a float":
		return ErrFloatValueError
	}
	for _, err := range [...]error{ErrWrongType, ErrNotValidHllValue, ErrIntValueError, ErrIntValueOverflowError, ErrFloatValueError} {
		if text == err.Error() {
			return err
		}
	}
	return errors.New(text)
}

// A link carries the commands that the Go methods stand for. It has a hidden client of its own, so
// they meet no password, hook or fault, are not counted, and do not share a database with Server.Do.
type link struct {
	engine *engine.Engine

	mu      sync.Mutex
	session *engine.Session
}

// A reply is what a command gave, with any arrays flattened.
type reply struct {
	words []string // integers in decimal, and "" for a null
	sizes []int    // of the arrays, in order
	null  bool
	err   error
}

func (l *link) do(db int, words []string) (r reply) {
	must(l.engine.CheckBubble())
	request := make([][]byte, len(words))
	for i, word := range words {
		request[i] = []byte(word)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.session == nil || !l.session.Enter(db, 0) {
		l.session = l.engine.NewSession(db)
	}
	tokens, _, err := l.session.Do(request)
	if err != nil {
		return reply{err: err}
	}
	for _, token := range tokens {
		switch token.Kind {
		case '-':
			return reply{err: errorOf(string(token.Text))}
		case '*':
			r.sizes = append(r.sizes, int(token.Int))
		case ':':
			r.words = append(r.words, strconv.FormatInt(token.Int, 10))
		default:
			r.words, r.null = append(r.words, string(token.Text)), token.Kind == '_'
		}
	}
	return r
}

// found is for a command that gives nothing only when its key is missing.
func (r reply) found() reply {
	if r.err == nil && (r.null || len(r.words) == 0) {
		return reply{err: ErrKeyNotFound}
	}
	return r
}

func (r reply) word() string {
	if len(r.words) == 0 {
		return ""
	}
	return r.words[0]
}

func (r reply) number() int {
	n, _ := strconv.Atoi(r.word()) // 0 after an error
	return n
}

func (r reply) text() (string, error)   { return r.word(), r.err }
func (r reply) count() (int, error)     { return r.number(), r.err }
func (r reply) flag() (bool, error)     { return r.number() > 0, r.err }
func (r reply) float() (float64, error) { return parseFloat(r.word()), r.err }
func (r reply) list() ([]string, error) { return r.words, r.err }

func (r reply) sorted() ([]string, error) {
	slices.Sort(r.words)
	return r.words, r.err
}

// parseFloat gives 0 for a null.
func parseFloat(word string) float64 {
	f, _ := strconv.ParseFloat(word, 64)
	return f
}

func formatFloat(f float64) string { return strconv.FormatFloat(f, 'g', -1, 64) }
