//go:build linux

package main

import (
	"errors"
	"math/rand/v2"
	"syscall"
	"time"
)

// fill loads the workload's script and data.
func fill(port int, w *workload) error {
	c, err := dial(port)
	if err != nil {
		return err
	}
	defer c.hangUp()
	return c.load(w)
}

func (c *client) load(w *workload) (err error) {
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
			err = c.exchange(batch, i-first, buf)
		}
	}
	return err
}

// settle waits out the work left in flight, which would otherwise slow the next server's turn.
func settle(port int) error {
	return fill(port, &workload{setup: []repeated{{1, template{{{text: "PING"}}}}}})
}

// connect opens connections one by one, each with a PING, so that the listener's backlog never overflows.
func connect(port, n int) (clients []*client, err error) {
	for len(clients) < n && err == nil {
		var c *client
		if c, err = dial(port); err == nil {
			clients, err = append(clients, c), c.ping()
		}
	}
	return clients, err
}

func hangUp(clients []*client) {
	for _, c := range clients {
		c.hangUp()
	}
}

// A turn is a stretch of load on one server.
type turn struct {
	done      int
	took, cpu time.Duration
}

// drive keeps one pipeline in flight on each connection and counts answered commands.
func drive(s *server, w *workload, batches [][][]byte, window time.Duration) (t turn, err error) {
	poller, err := syscall.EpollCreate1(syscall.EPOLL_CLOEXEC)
	if err != nil {
		return t, err
	}
	defer func() { _ = syscall.Close(poller) }()
	clients, err := connect(s.port, w.clients)
	defer hangUp(clients)
	if err != nil {
		return t, err
	}
	for i, c := range clients {
		event := syscall.EpollEvent{Events: syscall.EPOLLIN, Fd: int32(i)}
		if err := syscall.EpollCtl(poller, syscall.EPOLL_CTL_ADD, int(c.ReadWriteCloser.(socket)), &event); err != nil {
			return t, err
		}
	}
	next := func(i int) error {
		c := clients[i]
		c.cursor++
		return c.send(batches[i][(c.cursor-1)%len(batches[i])], w.pipeline)
	}
	cpu, began := s.cpuTime(), time.Now()
	for i := range clients {
		if err := next(i); err != nil {
			return t, err
		}
	}
	events, buf := make([]syscall.EpollEvent, 256), make([]byte, 1<<18)
	// With thousands of clients, a window could end before most had been answered once.
	for t.took < window || t.done < 8*w.clients {
		if t.took = time.Since(began); t.took > window+20*time.Second {
			return t, errors.New("no reply in 20 s")
		}
		n, _ := syscall.EpollWait(poller, events, 100)
		for _, event := range events[:max(n, 0)] {
			c := clients[event.Fd]
			if err = c.receive(buf); err == nil && !c.waiting() {
				t.done += w.pipeline
				err = next(int(event.Fd))
			}
			if err != nil {
				return t, err
			}
		}
	}
	return turn{t.done, time.Since(began), s.cpuTime() - cpu}, nil
}
