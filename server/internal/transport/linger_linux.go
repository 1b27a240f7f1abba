//go:build !understudy_portable

package transport

import (
	"sync/atomic"
	"syscall"
	"unsafe"
)

// Parking in Go's poller costs five system calls and often a change of thread, and most clients send their next
// request soon. So in a process that is ours, the loop first waits in the kernel. It never spins: its clients may need the CPU.
const (
	// holdMillis is longer than the kernel's tick, so that a wait need not reprogram the timer.
	holdMillis = 10
	// shareMillis is for a process with one Go processor, which timers and new connections need too.
	shareMillis = 1
)

// holding is set while a loop waits with its processor, so that a cluster's loops cannot take them all.
var holding atomic.Bool

// linger returns the number of events, after as long a wait as the process allows.
func (l *loop) linger(alone bool) int {
	switch t := l.transport; {
	case alone && t.standalone:
		return l.poll(shareMillis)
	case !alone && t.program && holding.CompareAndSwap(false, true):
		defer holding.Store(false)
		return l.hold()
	}
	return l.poll(0)
}

// hold waits without telling the scheduler. Told, that takes the processor away every 10 ms and then checks every 20 µs
// for more to take, at up to a fifth of the server's CPU time. When it needs this goroutine to stop, its signal ends the wait.
func (l *loop) hold() int {
	n, _, _ := syscall.RawSyscall6(syscall.SYS_EPOLL_PWAIT, uintptr(l.epoll), uintptr(unsafe.Pointer(&l.events)), uintptr(len(l.events)), holdMillis, 0, 0)
	return max(int(n), 0)
}
