//go:build !linux && !windows

package server

import "net"

// reserve would keep a port from other programs during an outage. Here it is left free, since macOS
// leaves unanswered a connection to a port that is bound and not listening, and clients are to be refused.
func reserve(*net.TCPAddr) (release func()) { return func() {} }
