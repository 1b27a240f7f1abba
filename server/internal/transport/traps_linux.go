//go:build !386 && !understudy_portable

package transport

import "syscall"

const trapSendto, trapSendmsg, trapRecvfrom = syscall.SYS_SENDTO, syscall.SYS_SENDMSG, syscall.SYS_RECVFROM
