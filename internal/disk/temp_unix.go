//go:build unix && !aix && !solaris

package disk

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// createLocked makes an empty file, and locks it until release or the end of the process.
func createLocked(name string, perm fs.FileMode) (release func(), err error) {
	for {
		f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return nil, err
		}
		for syscall.Flock(int(f.Fd()), syscall.LOCK_EX) == syscall.EINTR { // where there are no locks, nothing is removed either
		}
		if _, err := os.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
			return func() { _ = f.Close() }, nil // nothing was written through it
		}
		_ = f.Close() // it was removed just before it was locked
	}
}

func removeUnlocked(name string) {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return
	}
	f, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return
	}
	if syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		_ = os.Remove(name) // a leftover only wastes space
	}
	_ = f.Close()
}
