// Package errno gives a failed system call its POSIX error number on every system. On Windows, package
// syscall defines EADDRINUSE and the rest, with C's wording, but no call returns them and errors.Is does not match them.
package errno

import (
	"errors"
	"runtime"
	"syscall"
)

// Of returns the number behind an error, or 0.
func Of(err error) syscall.Errno {
	var n syscall.Errno
	if errors.As(err, &n) && runtime.GOOS == "windows" {
		return fromWindows(n)
	}
	return n
}

// fromWindows knows the errors that we act on, or whose wording clients and harnesses look for.
func fromWindows(n syscall.Errno) syscall.Errno {
	switch n {
	case 5: // ERROR_ACCESS_DENIED
		return syscall.EACCES
	case 32: // ERROR_SHARING_VIOLATION
		return syscall.EBUSY
	case 39, 112: // ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL
		return syscall.ENOSPC
	case 10048, 10013: // WSAEADDRINUSE, and WSAEACCES for a port that is held exclusively or set aside by Hyper-V
		return syscall.EADDRINUSE
	case 10049: // WSAEADDRNOTAVAIL
		return syscall.EADDRNOTAVAIL
	case 10061: // WSAECONNREFUSED
		return syscall.ECONNREFUSED
	}
	return n
}
