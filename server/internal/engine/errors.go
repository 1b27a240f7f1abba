package engine

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/understudy-db/understudy/server/internal/release"
)

// An Error is an error reply, starting with its code. Any other error that a handler returns is sent after "ERR ".
type Error string

func (e Error) Error() string { return string(e) }

// Errorf formats an Error.
func Errorf(format string, args ...any) error { return Error(fmt.Sprintf(format, args...)) }

// Errors that many commands share.
const (
	ErrSyntax      Error = "ERR syntax error"
	ErrWrongType   Error = "WRONGTYPE Operation against a key holding the wrong kind of value"
	ErrNotInteger  Error = "ERR value is not an integer or out of range"
	ErrNotFloat    Error = "ERR value is not a valid float"
	ErrNotPositive Error = "ERR value is out of range, must be positive"
	ErrNoSuchKey   Error = "ERR no such key"
	ErrNoSuchDB    Error = "ERR DB index is out of range"
	ErrNoAuth      Error = "NOAUTH Authentication required."
	ErrClosed      Error = "ERR the server has closed"
	ErrTooLarge    Error = "ERR reply is larger than the output limit"
)

// ErrPostponed, from a gate, keeps the request at the head of its client's input until Client.Resume.
var ErrPostponed = errors.New("postponed")

// errBlocked is how a handler that has called Block or Suspend returns.
var errBlocked = errors.New("blocked")

// ErrorText is err as it is sent. A package that does not know Error can give its errors a Reply method.
func ErrorText(err error) string {
	if reply, ok := err.(Error); ok { // errors.As would allocate
		return string(reply)
	}
	if coded, ok := err.(interface{ Reply() string }); ok {
		return coded.Reply()
	}
	if reply := Error(""); errors.As(err, &reply) {
		return string(reply)
	}
	return "ERR " + err.Error()
}

// ArityError is the reply to a wrong number of arguments.
func (c *Call) ArityError() error {
	if c.Command.Parent != nil && c.Lacks(release.SubcommandRows) {
		return c.SubcommandError()
	}
	return Errorf("ERR wrong number of arguments for '%s' command", c.Command.FullName)
}

// SubcommandError is the reply to a subcommand whose arguments make no sense.
func (c *Call) SubcommandError() error {
	args := c.Args.All()
	return Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.", Quote(args[1], 128), bytes.ToUpper(args[0]))
}

// Quote cuts an argument as Redis does when it puts one in an error: at a NUL, or at limit bytes.
func Quote(arg []byte, limit int) []byte {
	arg, _, _ = bytes.Cut(arg[:min(len(arg), limit)], []byte{0})
	return arg
}

// UnknownCommand is the reply to a command that Redis lacks in the server's mode.
func (c *Call) UnknownCommand() error { return c.Engine.unknownCommand(c.Args.All()) }

func (e *Engine) unknownCommand(args [][]byte) error {
	const room = 128
	name, arg := "ERR unknown command '%s'", "'%s' "
	if e.Served.Lacks(release.PlainQuotes) {
		name, arg = "ERR unknown command `%s`", "`%s`, "
	}
	text := fmt.Appendf(nil, name, Quote(args[0], room))
	if len(args) > 1 {
		text = append(text, ", with args beginning with: "...)
	}
	for start, i := len(text), 1; i < len(args) && len(text)-start < room; i++ {
		text = fmt.Appendf(text, arg, Quote(args[i], room-(len(text)-start)))
	}
	return Error(text)
}
