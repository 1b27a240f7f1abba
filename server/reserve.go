//go:build linux || windows

package server

import (
	"net"
	"syscall"
)

// reserve binds an address without listening, so that connections are refused and yet no other
// program is given the port. It does its best: without it, there is only a small chance of that.
func reserve(addr *net.TCPAddr) (release func()) {
	family, sockaddr := syscall.AF_INET6, syscall.Sockaddr(&syscall.SockaddrInet6{Port: addr.Port, Addr: [16]byte(addr.IP.To16())})
	if ip := addr.IP.To4(); ip != nil {
		family, sockaddr = syscall.AF_INET, &syscall.SockaddrInet4{Port: addr.Port, Addr: [4]byte(ip)}
	}
	fd, err := listenerSocket(family)
	if err != nil {
		return func() {}
	}
	_ = syscall.Bind(fd, sockaddr)
	return func() { _ = closeSocket(fd) }
}
