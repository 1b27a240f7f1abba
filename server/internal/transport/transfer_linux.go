//go:build !understudy_portable

package transport

import (
	"syscall"
	"unsafe"

	"github.com/understudy-db/understudy/server/internal/resp"
)

// These reads and writes cannot block, and so need not tell the scheduler.

func transfer(trap uintptr, fd int, b []byte) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall6(trap, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)), syscall.MSG_NOSIGNAL, 0, 0)
		if errno != syscall.EINTR {
			return max(int(n), 0), errno
		}
	}
}

// maxVectors is the most pieces that Linux takes in one write.
const maxVectors = 1024

// send writes once. What is left can wait for the socket to be writable, even if there was no error.
func (l *loop) send(fd int, out *resp.Outgoing) syscall.Errno {
	if b := out.Next(); len(b) == out.Len() {
		n, errno := transfer(trapSendto, fd, b)
		out.Sent(n)
		return errno
	}
	for piece := range out.Pieces {
		vector := syscall.Iovec{Base: unsafe.SliceData(piece)}
		vector.SetLen(len(piece))
		if l.vectors = append(l.vectors, vector); len(l.vectors) == maxVectors {
			break
		}
	}
	message := syscall.Msghdr{Iov: &l.vectors[0]}
	setLength(&message.Iovlen, len(l.vectors))
	n, _, errno := syscall.RawSyscall(trapSendmsg, uintptr(fd), uintptr(unsafe.Pointer(&message)), syscall.MSG_NOSIGNAL)
	clear(l.vectors)
	if l.vectors = l.vectors[:0]; errno == syscall.EINTR {
		return syscall.EAGAIN
	}
	out.Sent(max(int(n), 0))
	return errno
}
