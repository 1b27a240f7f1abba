package persistence

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/understudy-db/understudy/internal/disk"
)

// An AOF says where an append-only log lives, in the terms of redis.conf.
type AOF struct {
	FS       disk.FS
	Dir      string // dir
	DirName  string // appenddirname
	FileName string // appendfilename
}

func (a AOF) folder() string { return filepath.Join(a.Dir, a.DirName) }

func (a AOF) path(name string) string { return filepath.Join(a.Dir, a.DirName, name) }

func (a AOF) manifestPath() string { return a.path(a.FileName + ".manifest") }

// singlePath is where Redis kept the whole log before version 7.
func (a AOF) singlePath() string { return filepath.Join(a.Dir, a.FileName) }

// A listing is what is on disk of a log.
type listing struct {
	manifest
	single bool // the base is still at singlePath
}

// list returns an empty listing if there is no log.
func (a AOF) list() (listing, error) {
	var l listing
	f, err := a.FS.Open(a.manifestPath())
	if err == nil {
		l.manifest, err = readManifest(f)
		if err = errors.Join(err, f.Close()); err != nil {
			return l, fmt.Errorf("%s: %w", a.manifestPath(), err)
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return l, err
	}
	// A single file moves in after its manifest is written, and a crash may come between the two.
	if len(l.live()) == 0 || l.base.name == a.FileName && a.missing(a.path(a.FileName)) {
		if l.single = !a.missing(a.singlePath()); l.single {
			l.base = part{a.FileName, 1}
		}
	}
	return l, nil
}

func (a AOF) missing(path string) bool {
	_, err := a.FS.Size(path)
	return errors.Is(err, fs.ErrNotExist)
}

// A Replay receives the contents of a log.
type Replay struct {
	// Begin is called before each file, whose commands start in database 0.
	Begin func(path string)
	// Snapshot must read one RDB from r and return its size.
	Snapshot func(r *bufio.Reader) (int64, error)
	// Command runs a command. Its arguments are valid only during the call.
	Command func(args [][]byte) error
	// Cut is told that the last file's damaged tail has been removed.
	Cut func(path string, size int64, cause error)

	CutTorn    bool  // aof-load-truncated
	CutCorrupt int64 // aof-load-corrupt-tail-max-size
}

// Replay reads the log, and reports whether there was one. The only change that
// it makes is to cut a tail, and only once everything before it has loaded.
func (a AOF) Replay(to Replay) (found bool, err error) {
	l, err := a.list()
	if err != nil {
		return false, err
	}
	parts := l.live()
	for i, p := range parts {
		path := a.path(p.name)
		if i == 0 && l.single {
			path = a.singlePath()
		}
		whole, err := a.replayFile(path, to)
		if err != nil && i == len(parts)-1 {
			err = a.cutTail(path, whole, err, to)
		}
		if err != nil {
			return true, fmt.Errorf("%s: %w", path, err)
		}
	}
	return len(parts) > 0, nil
}

// replayFile also returns where the last whole command ended.
func (a AOF) replayFile(path string, to Replay) (whole int64, err error) {
	f, err := a.FS.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close() //nolint:errcheck // it was only read
	to.Begin(path)
	r := commandReader{src: bufio.NewReaderSize(f, readBuffer)}
	if magic, _ := r.src.Peek(5); string(magic) == "REDIS" || string(magic) == "VALKE" {
		if r.offset, err = to.Snapshot(r.src); err != nil {
			return 0, err
		}
	}
	err = r.run(to.Command)
	return r.whole, err
}

// cutTail truncates the file to whole if the settings forgive cause, and otherwise returns cause.
func (a AOF) cutTail(path string, whole int64, cause error, to Replay) error {
	size, err := a.FS.Size(path)
	corrupt := errors.As(cause, new(syntaxError))
	forgiven := to.CutTorn && errors.Is(cause, errTorn) || corrupt && size-whole <= to.CutCorrupt
	if err != nil || !forgiven {
		return cause
	}
	if err := a.FS.Truncate(path, whole); err != nil {
		return err
	}
	to.Cut(path, whole, cause)
	return nil
}
