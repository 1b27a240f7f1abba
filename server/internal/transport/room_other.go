//go:build !unix

package transport

import "syscall"

func hasRoom(syscall.Conn) (room, known bool) { return false, false }
