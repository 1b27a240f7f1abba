//go:build (!unix && !windows) || aix || solaris

package disk

import (
	"io/fs"
	"os"
)

// createLocked only makes an empty file, since there is no flock here.
func createLocked(name string, perm fs.FileMode) (release func(), err error) {
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	return func() {}, f.Close()
}

// removeUnlocked cannot tell that a file is not in use, and so leaves it.
func removeUnlocked(string) {}
