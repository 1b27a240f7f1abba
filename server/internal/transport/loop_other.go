//go:build !linux

package transport

import "net"

// loop is Linux's event loop. Elsewhere every socket is a stream.
type loop struct{}

func (t *Transport) startSocket(net.Conn) bool { return false }
func (l *loop) stop()                          {}
