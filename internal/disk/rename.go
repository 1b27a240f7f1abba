package disk

import (
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/understudy-db/understudy/internal/errno"
)

// Rename implements FS.
func (OS) Rename(from, to string) error {
	rename := func() error { return os.Rename(from, to) }
	if runtime.GOOS == "windows" {
		return whileOpenElsewhere(rename)
	}
	return rename()
}

// whileOpenElsewhere tries again for a second. Windows cannot rename or replace a file that
// is open, and virus scanners open each new one. A save that failed for that would stop all writes.
func whileOpenElsewhere(try func() error) error {
	for pause := time.Millisecond; ; pause *= 2 {
		err := try()
		if n := errno.Of(err); n != syscall.EACCES && n != syscall.EBUSY || pause > time.Second {
			return err
		}
		time.Sleep(pause)
	}
}
