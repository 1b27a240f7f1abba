//go:build !unix

package server

import "net"

// reserve would keep a port from other programs during an outage. Here it is left free.
func reserve(*net.TCPAddr) (release func()) { return func() {} }
