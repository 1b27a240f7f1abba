//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"syscall"
)

// A client counts replies without decoding them, so that it stays cheaper than any server.
type client struct {
	io.ReadWriteCloser
	owed   int    // values still to come, nested ones included
	skip   int    // bytes left of the current bulk string
	line   []byte // a header cut short by the last read
	cursor int    // next batch
}

// A socket blocks its thread, which spares the load the cost of Go's poller.
type socket int

func (s socket) Read(b []byte) (int, error)  { return syscall.Read(int(s), b) }
func (s socket) Write(b []byte) (int, error) { return syscall.Write(int(s), b) }
func (s socket) Close() error                { return syscall.Close(int(s)) }

func dial(port int) (*client, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	patience := &syscall.Timeval{Sec: 30}
	return &client{ReadWriteCloser: socket(fd)}, errors.Join(
		syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1),
		// A signal would fail a connect that had a timeout.
		syscall.Connect(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}),
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, patience),
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, patience))
}

func (c *client) send(batch []byte, commands int) error {
	c.owed += commands
	for len(batch) > 0 {
		n, err := c.Write(batch)
		if err != nil && err != syscall.EINTR {
			return err
		}
		batch = batch[max(n, 0):]
	}
	return nil
}

// exchange sends a pipeline and reads all its replies.
func (c *client) exchange(batch []byte, commands int, buf []byte) error {
	err := c.send(batch, commands)
	for err == nil && c.waiting() {
		err = c.receive(buf)
	}
	return err
}

func (c *client) ping() error {
	return c.exchange([]byte("*1\r\n$4\r\nPING\r\n"), 1, make([]byte, 128))
}

func (c *client) hangUp() { _ = c.Close() }

func (c *client) waiting() bool { return c.owed > 0 || c.skip > 0 }

// receive reads once. An error reply fails the run: a refusal is not speed.
func (c *client) receive(buf []byte) error {
	kept := copy(buf, c.line)
	n, err := c.Read(buf[kept:])
	if err == syscall.EINTR {
		return nil
	}
	if n <= 0 {
		return fmt.Errorf("connection lost: %v", err)
	}
	b := buf[:kept+n]
	for {
		skipped := min(c.skip, len(b))
		c.skip -= skipped
		b = b[skipped:]
		end := bytes.IndexByte(b, '\n')
		if end < 0 {
			c.line = append(c.line[:0], b...)
			return nil
		}
		c.owed--
		switch b[0] {
		case '-':
			return fmt.Errorf("server replied %s", b[:end-1])
		case '$':
			if b[1] != '-' {
				c.skip = digits(b[1:end-1]) + 2
			}
		case '*':
			if b[1] != '-' {
				c.owed += digits(b[1 : end-1])
			}
		}
		b = b[end+1:]
	}
}

func digits(b []byte) (n int) {
	for _, d := range b {
		n = n*10 + int(d-'0')
	}
	return n
}
