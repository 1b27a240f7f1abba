//go:build !linux || understudy_portable

package transport

import "net"

// loop is Linux's event loop. Elsewhere every socket is a stream, as it is on Linux with the build tag understudy_portable.
type loop struct{}

func (t *Transport) startSocket(net.Conn) bool { return false }
func (l *loop) stop()                          {}
