//go:build unix && !aix

package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestOnlyAbandonedTemporaryFilesAreRemoved(t *testing.T) {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	if err := errors.Join(os.WriteFile(in(tempPrefix+"abandoned"), nil, 0o644), os.WriteFile(in("temp-1.rdb"), nil, 0o644),
		os.Mkdir(in(tempPrefix+"folder"), 0o755), os.Symlink("temp-1.rdb", in(tempPrefix+"link"))); err != nil {
		t.Fatal(err)
	}
	err := ReplaceShared(OS{}, in("dump"), 0o600, func(w io.Writer) error {
		RemoveAbandoned(dir)
		_, err := io.WriteString(w, "new")
		return err
	})
	names, _ := OS{}.List(dir)
	if slices.Sort(names); err != nil || !slices.Equal(names, []string{"dump", "temp-1.rdb", tempPrefix + "folder", tempPrefix + "link"}) {
		t.Fatalf("got %v and the files %q", err, names)
	}
	if info, err := os.Stat(in("dump")); err != nil || info.Mode().Perm() != 0o600 || info.Size() != 3 {
		t.Errorf("got %v and %v", info, err)
	}
	if ReplaceShared(OS{}, in("missing/dump"), 0o600, nil) == nil {
		t.Error("a file was written in a folder that is not there")
	}
}
