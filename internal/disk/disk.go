// Package disk is the file system behind an interface, and the ways to replace a file so that a crash leaves all of the old or all of the new.
package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// An FS is as much of a file system as a server needs. A file's bytes are
// durable after its Sync, and its name after the SyncDir of its folder.
// For Windows's sake, a file must be closed before it is renamed, replaced or removed.
type FS interface {
	Open(name string) (io.ReadCloser, error)
	// Create opens an empty file for appending, in place of any old one.
	Create(name string) (File, error)
	// Append opens an existing file for appending.
	Append(name string) (File, error)
	// Truncate cuts a file short, durably. A File cannot, since on Windows a handle that appends has no right to.
	Truncate(name string, size int64) error
	Size(name string) (int64, error)
	// List gives the names in a folder, in any order.
	List(dir string) ([]string, error)
	Rename(from, to string) error
	Remove(name string) error
	// Mkdir succeeds if the folder is already there.
	Mkdir(dir string) error
	SyncDir(dir string) error
}

// A File is open for appending. Sync may run alongside Write.
type File interface {
	io.WriteCloser
	Sync() error
}

// OS is the operating system's FS.
type OS struct{}

// Open implements FS.
func (OS) Open(name string) (io.ReadCloser, error) { return os.Open(name) }

// Create implements FS.
func (OS) Create(name string) (File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
}

// Append implements FS.
func (OS) Append(name string) (File, error) {
	return os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
}

// Truncate implements FS.
func (OS) Truncate(name string, size int64) error {
	f, err := os.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Truncate(size), f.Sync(), f.Close())
}

// Size implements FS.
func (OS) Size(name string) (int64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// List implements FS.
func (OS) List(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	names, err := f.Readdirnames(0)
	return names, errors.Join(err, f.Close())
}

// Remove implements FS.
func (OS) Remove(name string) error { return os.Remove(name) }

// Mkdir implements FS.
func (OS) Mkdir(dir string) error { return os.MkdirAll(dir, 0o755) }

// SyncDir implements FS.
func (OS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be synced there
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	// Some file systems cannot sync a folder, such as those that a virtual machine shares with its host.
	if err = f.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EBADF) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return errors.Join(err, f.Close())
}

// Replace makes name hold what write produces, durably. Whatever fails, and
// whenever the machine stops, name holds all of the old or all of the new.
// The bytes pass through temp, which must be in the same folder.
func Replace(fs FS, name, temp string, write func(io.Writer) error) error {
	if err := WriteAndRename(fs, name, temp, write); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(name))
}

// WriteAndRename is Replace up to the folder's sync: if it fails, name is as it was.
func WriteAndRename(fs FS, name, temp string, write func(io.Writer) error) error {
	err := WriteSynced(fs, temp, write)
	if err == nil {
		err = fs.Rename(temp, name)
	}
	if err != nil {
		_ = fs.Remove(temp) // a leftover only wastes space
	}
	return err
}

// WriteSynced makes a file of what write produces, and syncs it. Its name is not yet durable.
func WriteSynced(fs FS, name string, write func(io.Writer) error) error {
	f, err := fs.Create(name)
	if err != nil {
		return err
	}
	w := &eagerWriter{file: f}
	if err = errors.Join(write(w), w.wait()); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// An eagerWriter syncs a long file while more of it is being made, so that the disk
// works alongside the processor and little is left for the last sync.
type eagerWriter struct {
	file     File
	unsynced int
	syncing  chan error // nil unless a sync has begun whose result has not been taken
}

func (w *eagerWriter) Write(b []byte) (int, error) {
	const step = 8 << 20
	if w.unsynced += len(b); w.unsynced >= step && (w.syncing == nil || len(w.syncing) > 0) {
		if err := w.wait(); err != nil {
			return 0, err
		}
		result := make(chan error, 1)
		w.unsynced, w.syncing = 0, result
		go func() { result <- w.file.Sync() }()
	}
	return w.file.Write(b)
}

func (w *eagerWriter) wait() (err error) {
	if w.syncing != nil {
		err, w.syncing = <-w.syncing, nil
	}
	return err
}
