package engine

import (
	"errors"

	"github.com/understudy-db/understudy/server/internal/host"
)

// The errors of CheckBubble.
var (
	ErrStartedOutside = errors.New("a server that was started outside a testing/synctest bubble cannot be used inside it: " +
		`start one in the bubble, with server.Config("port", "0")`)
	ErrStartedInside = errors.New("a server that was started inside a testing/synctest bubble cannot be used outside it")
)

// CheckBubble refuses a caller on the other side of a synctest bubble's edge. The engine would read a clock that is
// decades off, and make timers and channels that the runtime ends the process for touching from this side. It needs no lock.
func (e *Engine) CheckBubble() error {
	switch {
	case host.InBubble() == e.inBubble:
		return nil
	case e.inBubble:
		return ErrStartedInside
	}
	return ErrStartedOutside
}
