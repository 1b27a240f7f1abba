// Package memfs is a file system in memory. A server that must use no disk saves
// to one, and tests make one fail and lose power. It is not public API.
package memfs

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"

	"github.com/understudy-db/understudy/internal/disk"
)

// ErrInjected is the cause of every failure that a test asked for.
var ErrInjected = errors.New("no space left on device")

// An FS is a disk.FS that knows which bytes and names have been synced.
type FS struct {
	mu      sync.Mutex
	names   map[string]*inode
	durable map[string]*inode // the names as of each folder's last sync
	newDirs map[string]bool   // folders whose parent has not been synced since they were made

	ops, failFrom, failTo int
	strict                bool
}

type inode struct {
	data   []byte
	synced int
	open   int  // handles
	lost   bool // a sync failed: as on Linux, later ones succeed without saving those bytes
}

// New returns an empty file system.
func New() *FS {
	return &FS{names: map[string]*inode{}, durable: map[string]*inode{}, newDirs: map[string]bool{}}
}

// NewStrict returns one that, like Windows, refuses to rename, replace or remove a file that is open.
func NewStrict() *FS {
	m := New()
	m.strict = true
	return m
}

var errOpen = errors.New("the file is open")

// busy reports whether a file, which may be nil, is held in place by a handle.
func (m *FS) busy(n *inode) bool { return m.strict && n != nil && n.open > 0 }

// Fail lets skip more changes succeed and fails the count after them.
func (m *FS) Fail(skip, count int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failFrom = m.ops + skip
	m.failTo = m.failFrom + count
}

// Ops counts the changes tried so far.
func (m *FS) Ops() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ops
}

// Names lists the files in order.
func (m *FS) Names() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Sorted(maps.Keys(m.names))
}

// Crash returns what a power cut would leave: the synced names and bytes, and,
// unless luck is nil, a random part of the rest.
func (m *FS) Crash(luck *rand.Rand) *FS {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := m.durable
	lucky := luck != nil && luck.IntN(2) == 0
	if lucky {
		names = m.names
	}
	after := New()
	after.strict = m.strict
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if m.newDirs[filepath.Dir(name)] && !lucky {
			continue
		}
		n := names[name]
		keep := n.synced
		if luck != nil {
			keep += luck.IntN(len(n.data) - keep + 1)
		}
		after.names[name] = &inode{data: bytes.Clone(n.data[:keep]), synced: keep}
	}
	after.durable = maps.Clone(after.names)
	return after
}

// change runs do as one operation, which is told whether it is to fail.
func (m *FS) change(op, name string, do func(fail bool) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	fail := m.failFrom <= m.ops && m.ops < m.failTo
	m.ops++
	err := do(fail)
	if fail {
		err = ErrInjected
	}
	if err != nil {
		return &fs.PathError{Op: op, Path: name, Err: err}
	}
	return nil
}

// atomic is change for an operation that does nothing when it fails.
func (m *FS) atomic(op, name string, do func() error) error {
	return m.change(op, name, func(fail bool) error {
		if fail {
			return nil
		}
		return do()
	})
}

// read looks at a file that must be there. It is no change, and so is never made to fail.
func (m *FS) read(name string, look func(*inode)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := m.names[name]
	if n == nil {
		return &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	look(n)
	return nil
}

// Bytes returns a copy of a file.
func (m *FS) Bytes(name string) (data []byte, err error) {
	err = m.read(name, func(n *inode) { data = bytes.Clone(n.data) })
	return data, err
}

// Put makes a durable file.
func (m *FS) Put(name string, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	n := &inode{data: bytes.Clone(data), synced: len(data)}
	m.names[name], m.durable[name] = n, n
}

// Open implements disk.FS.
func (m *FS) Open(name string) (r io.ReadCloser, err error) {
	err = m.read(name, func(n *inode) { r = reader{bytes.NewReader(bytes.Clone(n.data)), m.handle(name, n)} })
	return r, err
}

type reader struct {
	io.Reader
	io.Closer
}

// Size implements disk.FS.
func (m *FS) Size(name string) (size int64, err error) {
	err = m.read(name, func(n *inode) { size = int64(len(n.data)) })
	return size, err
}

// List implements disk.FS.
func (m *FS) List(dir string) (names []string, err error) {
	for _, name := range m.Names() {
		if filepath.Dir(name) == dir {
			names = append(names, filepath.Base(name))
		}
	}
	return names, nil
}

// Create implements disk.FS.
func (m *FS) Create(name string) (f disk.File, err error) {
	err = m.atomic("open", name, func() error {
		n := cmp.Or(m.names[name], new(inode))
		*n = inode{open: n.open}
		m.names[name], f = n, m.handle(name, n)
		return nil
	})
	return f, err
}

// existing is atomic for an operation on a file that must be there.
func (m *FS) existing(op, name string, do func(*inode) error) error {
	return m.atomic(op, name, func() error {
		if m.names[name] == nil {
			return fs.ErrNotExist
		}
		return do(m.names[name])
	})
}

// Append implements disk.FS.
func (m *FS) Append(name string) (f disk.File, err error) {
	err = m.existing("open", name, func(n *inode) error {
		f = m.handle(name, n)
		return nil
	})
	return f, err
}

// Truncate implements disk.FS.
func (m *FS) Truncate(name string, size int64) error {
	return m.existing("truncate", name, func(n *inode) error {
		if n.data = n.data[:size]; !n.lost || n.synced > len(n.data) {
			n.synced = len(n.data)
		}
		return nil
	})
}

// Rename implements disk.FS.
func (m *FS) Rename(from, to string) error {
	return m.existing("rename", from, func(n *inode) error {
		if m.busy(n) || m.busy(m.names[to]) {
			return errOpen
		}
		delete(m.names, from)
		m.names[to] = n
		return nil
	})
}

// Remove implements disk.FS.
func (m *FS) Remove(name string) error {
	return m.existing("remove", name, func(n *inode) error {
		if m.busy(n) {
			return errOpen
		}
		delete(m.names, name)
		return nil
	})
}

// Mkdir implements disk.FS.
func (m *FS) Mkdir(dir string) error {
	return m.atomic("mkdir", dir, func() error {
		for name := range m.durable {
			if filepath.Dir(name) == dir {
				return nil
			}
		}
		m.newDirs[dir] = true
		return nil
	})
}

// SyncDir implements disk.FS.
func (m *FS) SyncDir(dir string) error {
	return m.atomic("sync", dir, func() error {
		maps.DeleteFunc(m.newDirs, func(name string, _ bool) bool { return filepath.Dir(name) == dir })
		maps.DeleteFunc(m.durable, func(name string, _ *inode) bool { return filepath.Dir(name) == dir })
		for name, n := range m.names {
			if filepath.Dir(name) == dir {
				m.durable[name] = n
			}
		}
		return nil
	})
}

type file struct {
	fs   *FS
	name string
	*inode
	closed bool
}

// handle needs the lock.
func (m *FS) handle(name string, n *inode) *file {
	n.open++
	return &file{fs: m, name: name, inode: n}
}

// Write writes half of p when it fails, as a disk that fills up does.
func (f *file) Write(p []byte) (int, error) {
	err := f.fs.change("write", f.name, func(fail bool) error {
		if fail {
			p = p[:len(p)/2]
		}
		f.data = append(f.data, p...)
		return nil
	})
	return len(p), err
}

func (f *file) Sync() error {
	return f.fs.change("sync", f.name, func(fail bool) error {
		if f.lost = f.lost || fail; !f.lost {
			f.synced = len(f.data)
		}
		return nil
	})
}

func (f *file) Close() error {
	f.fs.mu.Lock()
	defer f.fs.mu.Unlock()
	if !f.closed {
		f.closed = true
		f.open--
	}
	return nil
}
