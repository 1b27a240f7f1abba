package storage

import (
	"errors"
	"io"
	"sync/atomic"
	"time"
)

// Background work parks after each slice, because on one core a goroutine that
// only yields still keeps the scheduler from looking at the sockets.
const (
	slice = 2 * time.Millisecond
	rest  = 50 * time.Microsecond
)

var (
	errCancelled = errors.New("cancelled")
	errPanicked  = errors.New("internal error")
)

// A Pace spreads background work out, and ends it early. A nil Pace does neither. It needs no lock.
type Pace struct {
	cancel   <-chan struct{}
	keyDelay time.Duration // rdb-key-save-delay
	resumed  time.Time
	keys     atomic.Int64 // written so far
}

// NewPace returns the pace for one goroutine's work, which fails once cancel is closed.
func (s *Store) NewPace(cancel <-chan struct{}) *Pace {
	return &Pace{cancel: cancel, keyDelay: s.e.Config.RDBKeySaveDelay.Duration(), resumed: time.Now()}
}

// step parks if the slice is over.
func (p *Pace) step() error {
	if p == nil || time.Since(p.resumed) < slice {
		return nil
	}
	return p.park(rest)
}

func (p *Pace) park(d time.Duration) error {
	select {
	case <-p.cancel:
		return errCancelled
	case <-time.After(d):
		p.resumed = time.Now()
		return nil
	}
}

// key follows the nth key.
func (p *Pace) key(n int64) error {
	if p == nil || n%1024 != 0 && p.keyDelay <= 0 {
		return nil
	}
	if p.keys.Store(n); p.keyDelay > 0 {
		return p.park(p.keyDelay)
	}
	return p.step()
}

// A pacedWriter lets work park in the middle of a large value.
type pacedWriter struct {
	io.Writer
	pace *Pace
}

func (w pacedWriter) Write(b []byte) (int, error) {
	if err := w.pace.step(); err != nil {
		return 0, err
	}
	return w.Writer.Write(b)
}

// A history is the record of saves, or of rewrites.
type history struct {
	scheduled bool
	started   int64
	failures  int64         // in a row
	refused   bool          // the last failure was errDamaged
	lastTry   time.Duration // uptime
	took      time.Duration
	ran       bool // took is set
}

func (h *history) failed(err error) {
	h.failures++
	h.refused = errors.Is(err, errDamaged)
}

// forgetRefusals follows the end of the damage, and reports whether that was why it was failing.
func (h *history) forgetRefusals() bool {
	was := h.refused && h.failures > 0
	if was {
		h.failures, h.refused = 0, false
	}
	return was
}

// A job is a save or a rewrite in the background.
type job struct {
	of           *history
	keys         int
	pace         *Pace
	cancel, done chan struct{}
	err          error
	ended        func(error)
}

// begin runs work without the lock, and then ended with it.
func (s *Store) begin(of *history, keys int, work func(*Pace) error, ended func(error)) {
	j := &job{of: of, keys: keys, cancel: make(chan struct{}), done: make(chan struct{}), ended: ended}
	j.pace = s.NewPace(j.cancel)
	s.job, of.scheduled, of.lastTry = j, false, s.e.Clock.Uptime()
	of.started++
	if s.Background != nil {
		s.Background()
	}
	s.e.Go(func() {
		defer s.e.Do(func() { s.end(j) })
		defer close(j.done)
		j.err = errPanicked // unless work returns
		j.err = work(j.pace)
	})
}

func (s *Store) end(j *job) {
	if s.job == j {
		s.job, j.of.took, j.of.ran = nil, s.e.Clock.Uptime()-j.of.lastTry, true
		j.ended(j.err)
		s.planSoon()
	}
}

// cancelJob returns once no job is running. One that was nearly done may still succeed.
func (s *Store) cancelJob() {
	if j := s.job; j != nil {
		close(j.cancel)
		<-j.done
		s.end(j)
	}
}

func (s *Store) running(of *history) bool { return s.job != nil && s.job.of == of }
