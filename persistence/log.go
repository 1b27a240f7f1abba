package persistence

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/understudy-db/understudy/internal/disk"
)

// A Log appends to an append-only file and replaces it with shorter ones. It
// starts no goroutine: its owner decides when to Flush and when to Sync. An offset
// counts the bytes appended since it was opened.
//
// A rewrite leaves the manifest alone until its very end. Meanwhile each append goes
// both to the old increment and to a new one that nothing lists yet. So a crash at any
// point finds a whole log, and the next start removes the unlisted files. Listing the new
// increment first, as Redis does, would stall writers for three syncs at the switch.
//
// A failed write is retried by the next Flush. A failed sync is not, because the
// system may have dropped the bytes: the log is then broken until a rewrite ends.
type Log struct {
	aof     AOF
	listed  manifest // these two belong to the rewrite in progress
	garbage []part

	// Locks are taken in this order, and each is held for ever shorter work.
	syncing, writing, mu sync.Mutex

	current *increment // nil if there is no log yet, or it is broken
	next    *increment // nil unless a rewrite is in progress
	pending []byte     // appended and not yet taken by Flush
	taken   []byte     // under writing: the other buffer
	end     int64
	broken  error
	stalled error // why the last Flush failed

	written, synced atomic.Int64
	size, baseSize  atomic.Int64
	failing         atomic.Bool
}

// An increment is a file being appended to.
type increment struct {
	disk.File
	offset   int64 // how far it has been written, under Log.writing
	err      error // of a next increment, which ends its rewrite; under Log.mu
	required bool  // a next increment that the manifest may list at any moment; under Log.mu
}

// NewLog returns a log that writes nothing until its first rewrite, which supersedes any files that are there.
func NewLog(a AOF) (*Log, error) {
	found, err := a.list()
	return &Log{aof: a, listed: found.manifest, garbage: found.history}, err
}

// OpenLog continues the log that Replay has just read.
func OpenLog(a AOF) (*Log, error) {
	found, err := a.list()
	if err != nil {
		return nil, err
	}
	l := &Log{aof: a, listed: found.manifest, garbage: found.history}
	if found.single {
		if err := l.adoptSingle(); err != nil {
			return nil, err
		}
	}
	f, err := l.openIncrement()
	if err != nil {
		return nil, err
	}
	l.current = &increment{File: f}
	l.sweep()
	for _, p := range l.listed.live() {
		size, _ := a.FS.Size(a.path(p.name)) // it only paces rewrites
		l.baseSize.Store(l.size.Add(size))
	}
	return l, nil
}

// adoptSingle makes a single-file log the base of a new one.
func (l *Log) adoptSingle() error {
	a := l.aof
	if err := l.makeFolder(); err != nil {
		return err
	}
	if err := disk.Replace(a.FS, a.manifestPath(), l.tempManifest(), l.listed.write); err != nil {
		return err
	}
	if err := a.FS.Rename(a.singlePath(), a.path(a.FileName)); err != nil {
		return err
	}
	if err := a.FS.SyncDir(a.folder()); err != nil {
		return err
	}
	return a.FS.SyncDir(a.Dir)
}

func (l *Log) makeFolder() error {
	if err := l.aof.FS.Mkdir(l.aof.folder()); err != nil {
		return err
	}
	return l.aof.FS.SyncDir(l.aof.Dir)
}

func (l *Log) tempManifest() string { return l.aof.path("temp-" + l.aof.FileName + ".manifest") }

func (l *Log) newPart(last int64, suffix string) part {
	return part{fmt.Sprintf("%s.%d.%s", l.aof.FileName, last+1, suffix), last + 1}
}

// openIncrement opens the last increment, or lists a first one. The process that
// wrote the manifest may have died before it synced the folder, so this does.
func (l *Log) openIncrement() (f disk.File, err error) {
	a := l.aof
	if n := len(l.listed.increments); n > 0 {
		if err := a.FS.SyncDir(a.folder()); err != nil {
			return nil, err
		}
		return a.FS.Append(a.path(l.listed.increments[n-1].name))
	}
	l.listed.increments = []part{l.newPart(0, incremental)}
	if f, err = a.FS.Create(a.path(l.listed.increments[0].name)); err != nil {
		return nil, err
	}
	if err = a.FS.SyncDir(a.folder()); err == nil {
		err = disk.Replace(a.FS, a.manifestPath(), l.tempManifest(), l.listed.write)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Append adds whole commands to the buffer, and returns the offset after them.
func (l *Log) Append(commands []byte) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pending = append(l.pending, commands...)
	l.end += int64(len(commands))
	return l.end
}

// End is the offset after the last Append.
func (l *Log) End() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.end
}

// Buffered counts the bytes that a Flush would try to write.
func (l *Log) Buffered() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stalled != nil {
		return int(l.end - l.Written())
	}
	return len(l.pending)
}

// Written is the offset up to which the log would survive the end of the process.
func (l *Log) Written() int64 { return l.written.Load() }

// Synced is the offset up to which the log would survive a power cut.
func (l *Log) Synced() int64 { return l.synced.Load() }

// Sizes returns the bytes on disk now, and as of the opening or the last rewrite.
func (l *Log) Sizes() (now, base int64) { return l.size.Load(), l.baseSize.Load() }

// Err says why appended commands are not reaching the disk, or is nil.
func (l *Log) Err() error {
	if !l.failing.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failure()
}

func (l *Log) failure() error {
	err := l.broken
	if err == nil {
		err = l.stalled
	}
	l.failing.Store(err != nil)
	return err
}

// Active reports whether commands are going to a listed file. If not, only a rewrite makes them.
func (l *Log) Active() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current != nil
}

// Flush hands everything appended to the system, unless that has been done up to
// offset. Callers that arrive during one write share the next.
func (l *Log) Flush(offset int64) error {
	const mostKept = 4 << 20
	if l.Written() >= offset {
		return nil
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.Written() >= offset {
		return nil
	}
	l.mu.Lock()
	if len(l.taken) == 0 {
		l.taken, l.pending = l.pending, l.taken
	} else {
		l.taken, l.pending = append(l.taken, l.pending...), l.pending[:0]
	}
	current, next, end := l.current, l.next, l.end
	if next != nil && next.err != nil {
		next = nil
	}
	l.mu.Unlock()

	n, err := current.catchUp(l.taken, end)
	l.size.Add(n)
	_, nextErr := next.catchUp(l.taken, end)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.spoil(next, nextErr)
	if l.stalled = err; err == nil {
		if l.taken = l.taken[:0]; cap(l.taken) > mostKept {
			l.taken = nil
		}
		if l.current != nil {
			l.written.Store(end)
		}
	}
	return l.failure()
}

// catchUp writes what f lacks of buf, which ends at the offset end.
func (f *increment) catchUp(buf []byte, end int64) (int64, error) {
	if f == nil || f.offset >= end {
		return 0, nil
	}
	n, err := f.Write(buf[len(buf)-int(end-f.offset):])
	f.offset += int64(n)
	return int64(n), err
}

// spoil ends the rewrite to which next belongs, if err is set.
func (l *Log) spoil(next *increment, err error) {
	if err == nil {
		return
	}
	if next.err = err; next.required {
		l.breakDown(err) // neither file is sure to be the one that a restart would read
	}
}

func (l *Log) breakDown(err error) {
	if l.current != nil {
		_ = l.current.Close() // it is being given up
	}
	l.current, l.broken = nil, err
	l.failing.Store(true)
}

// Sync makes everything appended durable, unless that has been done up to offset.
// Callers that arrive during one sync share the next, and Flush does not wait for it.
func (l *Log) Sync(offset int64) error {
	l.syncing.Lock()
	defer l.syncing.Unlock()
	if l.Synced() >= offset {
		return nil
	}
	if err := l.Flush(l.End()); err != nil {
		return err
	}
	l.mu.Lock()
	current, next, written := l.current, l.next, l.Written()
	both := next != nil && next.required
	l.mu.Unlock()

	var err, nextErr error
	if current != nil {
		err = current.Sync()
	}
	if both {
		nextErr = next.Sync()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spoil(next, nextErr); err != nil {
		l.breakDown(err)
	}
	if l.current != nil {
		l.synced.Store(written)
	}
	return l.failure()
}

// Close syncs the log and closes it. No rewrite may be in progress.
func (l *Log) Close() error {
	err := l.Sync(l.End())
	l.lockAll()
	defer l.unlockAll()
	if l.current != nil {
		err = errors.Join(err, l.current.Close())
		l.current = nil
	}
	return err
}

func (l *Log) lockAll() {
	l.syncing.Lock()
	l.writing.Lock()
	l.mu.Lock()
}

func (l *Log) unlockAll() {
	l.mu.Unlock()
	l.writing.Unlock()
	l.syncing.Unlock()
}
