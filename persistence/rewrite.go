package persistence

import (
	"errors"
	"io"

	"github.com/understudy-db/understudy/internal/disk"
)

// A Rewrite is the replacement of a log's files by a base and one increment.
type Rewrite struct {
	log   *Log
	files manifest
	next  *increment
	start int64
}

// BeginRewrite marks the instant that the new base will describe, so the caller must
// take its snapshot before the next Append. It must then call Finish, just once,
// before it begins another. The base is to be an RDB file, or else commands.
func (l *Log) BeginRewrite(rdb bool) (*Rewrite, error) {
	suffix := baseCommands
	if rdb {
		suffix = baseRDB
	}
	r := &Rewrite{log: l, files: manifest{
		base:       l.newPart(l.listed.base.seq, suffix),
		increments: []part{l.newPart(l.listed.lastSeq(), incremental)},
	}}
	if err := l.aof.FS.Mkdir(l.aof.folder()); err != nil {
		return nil, err
	}
	// The next manifest, empty as yet, tells a later start that the unlisted files are this rewrite's.
	f, err := l.aof.FS.Create(l.tempManifest())
	if err == nil {
		err = f.Close()
	}
	if err != nil {
		return nil, err
	}
	f, err = l.aof.FS.Create(l.aof.path(r.files.increments[0].name))
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	r.start, r.next = l.end, &increment{File: f, offset: l.end}
	l.next = r.next
	return r, nil
}

// Finish writes the base with write, which may take long, and switches to the new files.
func (r *Rewrite) Finish(write func(io.Writer) error) error {
	l, a := r.log, r.log.aof
	var synced int64
	err := disk.WriteSynced(a.FS, a.path(r.files.base.name), write)
	if err == nil {
		err = errors.Join(a.FS.SyncDir(a.Dir), a.FS.SyncDir(a.folder()))
	}
	if err == nil {
		synced, err = r.require()
	}
	if err == nil {
		err = disk.WriteAndRename(a.FS, a.manifestPath(), l.tempManifest(), r.files.write)
	}
	if err != nil {
		r.abandon()
		return err
	}
	l.garbage, l.listed = append(l.garbage, l.listed.live()...), r.files
	if err := r.switchOver(synced, a.FS.SyncDir(a.folder())); err != nil {
		return err // the old manifest may yet come back, so its files stay
	}
	l.sweep()
	return nil
}

// require brings the new increment level with the old, and has Sync keep it so. It returns how far it is synced.
func (r *Rewrite) require() (int64, error) {
	l := r.log
	if err := r.next.Sync(); err != nil { // the bulk of it, while no writer is waiting
		return 0, err
	}
	l.syncing.Lock()
	defer l.syncing.Unlock()
	end := l.End()
	_ = l.Flush(end) // the old file may be failing; the new one's error is in next.err
	l.mu.Lock()
	err := r.next.err
	r.next.required = err == nil
	l.mu.Unlock()
	if err != nil {
		return 0, err
	}
	if err = r.next.Sync(); err != nil {
		l.mu.Lock()
		r.next.required = false
		l.mu.Unlock()
	}
	return end, err
}

func (r *Rewrite) abandon() {
	l := r.log
	l.lockAll()
	l.next = nil
	l.unlockAll()
	_ = r.next.Close() // nothing lists these, and the next rewrite takes their names
	for _, p := range r.files.live() {
		_ = l.aof.FS.Remove(l.aof.path(p.name))
	}
	_ = l.aof.FS.Remove(l.tempManifest())
}

func (r *Rewrite) switchOver(synced int64, err error) error {
	l := r.log
	base, _ := l.aof.FS.Size(l.aof.path(r.files.base.name)) // it only paces rewrites
	l.lockAll()
	defer l.unlockAll()
	if l.current != nil {
		_ = l.current.Close() // the new files hold all that it did
	}
	l.current, l.next, l.broken, l.stalled = r.next, nil, nil, nil
	if err = errors.Join(err, r.next.err); err != nil {
		l.breakDown(err)
		return err
	}
	l.failing.Store(false)
	l.written.Store(r.next.offset)
	l.synced.Store(max(synced, l.Synced()))
	l.size.Store(base + r.next.offset - r.start)
	l.baseSize.Store(l.size.Load())
	return nil
}
