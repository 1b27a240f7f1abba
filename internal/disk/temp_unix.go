//go:build unix && !aix

package disk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// createLocked makes an empty file, and locks it until release or the end of the process.
func createLocked(name string, perm fs.FileMode) (release func(), err error) {
	for {
		f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
		if err != nil {
			return nil, err
		}
		for unix.Flock(int(f.Fd()), unix.LOCK_EX) == unix.EINTR { // where there are no locks, nothing is removed either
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
	if unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
		_ = os.Remove(name) // a leftover only wastes space
	}
	_ = f.Close()
}
