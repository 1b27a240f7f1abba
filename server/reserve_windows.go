package server

import "syscall"

// listenerSocket can bind a port on which connections linger. That needs no SO_REUSEADDR here, which would let it take a port in use.
func listenerSocket(family int) (syscall.Handle, error) {
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	return fd, err
}

func closeSocket(fd syscall.Handle) error { return syscall.Closesocket(fd) }
