//go:build !understudy_portable

package transport

// Linux has had these since 4.3, but package syscall does not name them.
const trapSendto, trapSendmsg, trapRecvfrom = 369, 370, 371
