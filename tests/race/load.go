//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"
)

// A client counts replies without decoding them, so that it stays cheaper than any server.
type client struct {
	fd     int
	owed   int    // values still to come, nested ones included
	skip   int    // bytes left of the current bulk string
	line   []byte // a header cut short by the last read
	cursor int    // next batch
}

func dial(port int) (*client, error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	patience := &syscall.Timeval{Sec: 30}
	return &client{fd: fd}, errors.Join(
		syscall.SetsockoptInt(fd, syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1),
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, patience),
		syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_SNDTIMEO, patience),
		syscall.Connect(fd, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}))
}

func (c *client) send(batch []byte, commands int) error {
	c.owed += commands
	for len(batch) > 0 {
		n, err := syscall.Write(c.fd, batch)
		if err != nil && err != syscall.EINTR {
			return err
		}
		batch = batch[max(n, 0):]
	}
	return nil
}

func (c *client) waiting() bool { return c.owed > 0 || c.skip > 0 }

// receive reads once. An error reply fails the run: a refusal is not speed.
func (c *client) receive(buf []byte) error {
	kept := copy(buf, c.line)
	n, err := syscall.Read(c.fd, buf[kept:])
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

// fill loads the workload's script and data.
func fill(port int, w *workload) error {
	c, err := dial(port)
	if err != nil {
		return err
	}
	defer func() { _ = syscall.Close(c.fd) }()
	setup := w.setup
	if w.script != "" {
		load := template{{{text: "SCRIPT"}}, {{text: "LOAD"}}, {{text: w.script}}}
		setup = append([]repeated{{1, load}}, setup...)
	}
	random, buf := rand.New(rand.NewPCG(3, 4)), make([]byte, 1<<16)
	var batch []byte
	for _, step := range setup {
		for i := 0; i < step.times && err == nil; {
			first := i
			for batch = batch[:0]; i < step.times && len(batch) < 1<<15; i++ {
				batch = w.encode(batch, step.command, i, random)
			}
			for err = c.send(batch, i-first); err == nil && c.waiting(); {
				err = c.receive(buf)
			}
		}
	}
	return err
}

// settle waits out the work left in flight, which would otherwise slow the next server's turn.
func settle(port int) error {
	return fill(port, &workload{setup: []repeated{{1, template{{{text: "PING"}}}}}})
}

// drive keeps one pipeline in flight on each connection and counts answered commands.
func drive(port int, w *workload, batches [][][]byte, window time.Duration) (done int, took time.Duration, err error) {
	poller, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = syscall.Close(poller) }()
	clients := make([]*client, w.clients)
	for i := range clients {
		if clients[i], err = dial(port); err != nil {
			return 0, 0, err
		}
		defer func() { _ = syscall.Close(clients[i].fd) }()
		event := syscall.EpollEvent{Events: syscall.EPOLLIN, Fd: int32(i)}
		if err := syscall.EpollCtl(poller, syscall.EPOLL_CTL_ADD, clients[i].fd, &event); err != nil {
			return 0, 0, err
		}
	}
	next := func(i int) error {
		c := clients[i]
		c.cursor++
		return c.send(batches[i][(c.cursor-1)%len(batches[i])], w.pipeline)
	}
	began := time.Now()
	for i := range clients {
		if err := next(i); err != nil {
			return 0, 0, err
		}
	}
	events, buf := make([]syscall.EpollEvent, 256), make([]byte, 1<<18)
	for took < window || done == 0 {
		if took = time.Since(began); took > window+20*time.Second {
			return 0, 0, errors.New("no reply in 20 s")
		}
		n, _ := syscall.EpollWait(poller, events, 100)
		for _, event := range events[:max(n, 0)] {
			c := clients[event.Fd]
			if err = c.receive(buf); err == nil && !c.waiting() {
				done += w.pipeline
				err = next(int(event.Fd))
			}
			if err != nil {
				return 0, 0, err
			}
		}
	}
	return done, time.Since(began), nil
}
