//go:build !understudy_portable

package transport

// These are the calls that package syscall lacks. x/sys/unix has them, but adds a CPU second to every importer's first build.

import (
	"syscall"
	"unsafe"
)

func descriptor(fd, _ uintptr, errno syscall.Errno) (int, error) {
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

func newEventfd() (int, error) {
	return descriptor(syscall.RawSyscall(syscall.SYS_EVENTFD2, 0, syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0))
}

func duplicate(fd uintptr) (int, error) {
	return descriptor(syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_DUPFD_CLOEXEC, 0))
}

// pollWritable asks, without waiting, whether a write would go ahead.
func pollWritable(fd uintptr) (ready, known bool) {
	const pollOut = 4
	request := struct {
		fd              int32
		events, revents int16
	}{fd: int32(fd), events: pollOut}
	var noWait syscall.Timespec
	n, _, errno := syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&noWait)), 0, 0, 0)
	return errno == 0 && n > 0, errno == 0
}

// setLength sets a field whose width depends on the processor.
func setLength[T uint32 | uint64](field *T, n int) { *field = T(n) }
