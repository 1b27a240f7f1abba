package config

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/understudy-db/understudy/internal/errno"
)

// A Reason says why a value was refused, in the words that Redis uses.
type Reason string

func (r Reason) Error() string { return string(r) }

const (
	errNotInteger    Reason = "argument couldn't be parsed into an integer"
	errNotMemory     Reason = "argument must be a memory value"
	errArgumentCount Reason = "wrong number of arguments"
)

// SystemReason returns the cause of a failed system call as C programs word it.
func SystemReason(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		err = cause
	}
	text := err.Error()
	if errors.Is(err, fs.ErrNotExist) {
		text = "no such file or directory" // on Windows, even syscall.ENOENT has that system's words
	} else if n := errno.Of(err); n != 0 {
		text = n.Error()
	}
	return Reason(strings.ToUpper(text[:1]) + text[1:])
}
