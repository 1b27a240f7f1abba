//go:build !unix

package transport

import "syscall"

func hasRoom(syscall.RawConn) (room, known bool) { return false, false }
