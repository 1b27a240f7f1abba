// Least is the floor of BenchmarkExecToPong: a Go program that only listens on the port after --port, and answers PONG.
package main

import (
	"net"
	"os"
)

func main() {
	l, err := net.Listen("tcp4", "127.0.0.1:"+os.Args[2])
	for err == nil {
		var conn net.Conn
		if conn, err = l.Accept(); err == nil {
			_, _ = conn.Read(make([]byte, 64))
			_, err = conn.Write([]byte("+PONG\r\n"))
		}
	}
	os.Exit(1)
}
