package reliability

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/wire"
)

var full = flag.Bool("full", false, "run each test at its full size")

func size(quick, whole int) int {
	if *full {
		return whole
	}
	return quick
}

// connect may be called from any goroutine. It panics if it fails, as only a broken machine makes it.
func connect(s *server.Server, inMemory bool) *wire.Conn {
	dial := new(net.Dialer).DialContext
	if inMemory {
		dial = s.Dial
	}
	conn, err := dial(context.Background(), "tcp", s.Addr())
	if err != nil {
		panic(err)
	}
	c := wire.NewConn(conn)
	c.Patience = 5 * time.Minute
	return c
}

const workers = 100 // producers, and as many consumers

// A queue counts the deliveries of each job.
type queue struct {
	*server.Server
	deliveries         []atomic.Int32
	timeouts, leavings atomic.Int64
}

func (q *queue) deliver(job string) {
	n, _ := strconv.Atoi(job) // a mangled one shows as a second job 0
	q.deliveries[n].Add(1)
}

// produce holds back while jobs are waiting, so that consumers block and their timeouts race the pushes.
func (q *queue) produce(worker int) error {
	c := connect(q.Server, worker%2 == 0)
	defer func() { _ = c.Close() }()
	for job := worker; job < len(q.deliveries); job += workers {
		length, err := c.Do("RPUSH", "jobs", strconv.Itoa(job))
		if err != nil {
			return err
		}
		if job%499 == 0 || length.Int() > 1 {
			time.Sleep(time.Duration(min(length.Int(), 20)) * time.Millisecond)
		}
	}
	return nil
}

// run starts connections of consume over and over, until the producers are done and a consumer finds nothing.
func (q *queue) run(t *testing.T, consume func(worker int, name string, timeouts []string) error) {
	var producers, consumers sync.WaitGroup
	var produced atomic.Bool
	for worker := range workers {
		producers.Go(func() {
			if err := q.produce(worker); err != nil {
				t.Error(err)
			}
		})
		consumers.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for life := 0; ; life++ {
				if produced.Load() {
					if waiting, _ := q.Do("LLEN", "jobs"); waiting == int64(0) {
						return
					}
				}
				timeouts := make([]string, 1+random.IntN(size(20, 200)))
				for i := range timeouts {
					timeouts[i] = fmt.Sprintf("0.%03d", 1+random.IntN(10))
				}
				if err := consume(worker, fmt.Sprint("taken:", worker, ":", life), timeouts); err != nil {
					t.Error(err)
					return
				}
				q.leavings.Add(1)
			}
		})
	}
	producers.Wait()
	produced.Store(true)
	consumers.Wait()
}

func (q *queue) check(t *testing.T) {
	for job := range q.deliveries {
		if n := q.deliveries[job].Load(); n != 1 {
			t.Fatalf("job %d was delivered %d times", job, n)
		}
	}
	if q.timeouts.Load() == 0 {
		t.Error("no consumer ever timed out")
	}
	t.Logf("%d jobs, %d timeouts, %d disconnections", len(q.deliveries), q.timeouts.Load(), q.leavings.Load())
}

func newQueue(t *testing.T) *queue {
	return &queue{Server: server.Run(t), deliveries: make([]atomic.Int32, size(5_000, 1_000_000))}
}

// A consumer leaves by closing only its own half in the middle of a BLPOP, so it still sees any reply that was written.
func TestPoppedJobsAreDeliveredOnce(t *testing.T) {
	q := newQueue(t)
	q.run(t, func(_ int, _ string, timeouts []string) error {
		c := connect(q.Server, false)
		defer func() { _ = c.Close() }()
		for i, timeout := range timeouts {
			err := c.Send("BLPOP", "jobs", timeout)
			last := i == len(timeouts)-1
			if last {
				err = errors.Join(err, c.Conn.(*net.TCPConn).CloseWrite())
			}
			reply, readErr := c.Receive()
			switch {
			case last && readErr == io.EOF:
			case err != nil || readErr != nil:
				return errors.Join(err, readErr)
			case reply.Kind == wire.NilArray:
				q.timeouts.Add(1)
			default:
				q.deliver(reply.Elems[1].Text)
			}
		}
		return nil
	})
	q.check(t)
}

// A consumer vanishes in the middle of a BLMOVE. Its list must hold what it saw, and at most one job more.
func TestMovedJobsAreNeverLost(t *testing.T) {
	q := newQueue(t)
	var seen sync.Map
	q.run(t, func(worker int, list string, timeouts []string) error {
		c := connect(q.Server, worker%2 == 0)
		var jobs []string
		for _, timeout := range timeouts {
			reply, err := c.Do("BLMOVE", "jobs", list, "LEFT", "RIGHT", timeout)
			if err != nil {
				return err
			} else if reply.Kind == wire.Bulk {
				jobs = append(jobs, reply.Text)
			} else {
				q.timeouts.Add(1)
			}
		}
		seen.Store(list, jobs)
		return errors.Join(c.Send("BLMOVE", "jobs", list, "LEFT", "RIGHT", "0"), c.Close())
	})
	c := connect(q.Server, true)
	for list, value := range seen.Range {
		saw, holds := value.([]string), c.Must(t, "LRANGE", list.(string), "0", "-1").Strings()
		if extra := len(holds) - len(saw); extra < 0 || extra > 1 || !slices.Equal(saw, holds[:len(saw)]) {
			t.Fatalf("%s holds %v, but its consumer saw %v", list, holds, saw)
		}
		for _, job := range holds {
			q.deliver(job)
		}
	}
	q.check(t)
}

// Redis reads nothing during a script, so it runs a request before it sees that its sender has gone.
func TestRequestsBehindAScriptOutliveTheirConnection(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"))
	sleeper, leaver := connect(s, true), connect(s, true)
	err := errors.Join(sleeper.Send("DEBUG", "SLEEP", "0.2"), sleeper.Send("INCR", "n"), sleeper.Close(),
		leaver.Send("INCR", "n"), leaver.Send("BLPOP", "jobs", "0"), leaver.Send("INCR", "n"), leaver.Close())
	if err != nil {
		t.Fatal(err)
	}
	c := connect(s, true)
	if n := c.Must(t, "GET", "n"); n.Text != "2" {
		t.Errorf("n is %v, want 2", n)
	}
	if c.Must(t, "RPUSH", "jobs", "a"); c.Must(t, "LLEN", "jobs").Int() != 1 {
		t.Error("a client that had gone took a job")
	}
}
