//go:build unix

package transport

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// hasRoom reports whether a write to the socket would go ahead, if the system can tell.
func hasRoom(raw syscall.RawConn) (room, known bool) {
	_ = raw.Control(func(fd uintptr) { // fails only once it is closed
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 0)
		room, known = n > 0, err == nil
	})
	return room, known
}
