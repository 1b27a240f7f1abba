//go:build unix && (!linux || understudy_portable)

package transport

import "golang.org/x/sys/unix"

// pollWritable asks, without waiting, whether a write would go ahead.
func pollWritable(fd uintptr) (ready, known bool) {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 0)
	return n > 0, err == nil
}
