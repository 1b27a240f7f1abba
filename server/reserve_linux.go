package server

import "syscall"

// listenerSocket can bind a port on which connections linger.
func listenerSocket(family int) (int, error) {
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err == nil {
		_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	}
	return fd, err
}

func closeSocket(fd int) error { return syscall.Close(fd) }
