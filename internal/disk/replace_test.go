package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestRenameWaitsASecondForAFileToBeClosed(t *testing.T) {
	for _, c := range []struct {
		failure  error
		lasts    time.Duration
		succeeds bool
	}{{syscall.EACCES, time.Second, true}, {syscall.EBUSY, time.Second, true}, {syscall.EACCES, 2 * time.Second, false}, {syscall.ENOSPC, 1, false}} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			err := whileOpenElsewhere(func() error {
				if time.Since(began) < c.lasts {
					return &os.LinkError{Op: "rename", Err: c.failure}
				}
				return nil
			})
			if (err == nil) != c.succeeds {
				t.Errorf("%v for %v gave %v", c.failure, c.lasts, err)
			}
		})
	}
}

func TestAbandonedTemporaryFileGoesAndOneInUseStays(t *testing.T) {
	dir := t.TempDir()
	dump := filepath.Join(dir, "dump")
	if err := errors.Join(os.WriteFile(filepath.Join(dir, tempPrefix+"abandoned"), nil, 0o644), os.WriteFile(dump, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	err := ReplaceShared(OS{}, dump, 0o600, func(w io.Writer) error {
		RemoveAbandoned(dir)
		_, err := io.WriteString(w, "new")
		return err
	})
	names, _ := OS{}.List(dir)
	if text, _ := os.ReadFile(dump); err != nil || len(names) != 1 || string(text) != "new" {
		t.Errorf("got %v, the files %q and the text %q", err, names, text)
	}
}
