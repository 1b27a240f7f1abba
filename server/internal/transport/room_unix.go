//go:build unix

package transport

import (
	"syscall"
)

// hasRoom reports whether a write to the socket would go ahead, if the system can tell.
func hasRoom(raw syscall.RawConn) (room, known bool) {
	_ = raw.Control(func(fd uintptr) { room, known = pollWritable(fd) }) // fails only once it is closed
	return room, known
}
