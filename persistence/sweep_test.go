package persistence_test

import (
	"io"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/persistence/memfs"
)

// logFiles opens the log, and lists its folder.
func logFiles(t *testing.T, fs *memfs.FS) (*persistence.Log, []string) {
	t.Helper()
	log, err := persistence.OpenLog(aofIn(fs))
	if err != nil {
		t.Fatal(err)
	}
	names, _ := fs.List(filepath.Join("data", "log"))
	return log, names
}

func rewriteEmpty(log *persistence.Log) error {
	r, err := log.BeginRewrite(true)
	if err != nil {
		return err
	}
	return r.Finish(func(w io.Writer) error { return base(w, 0) })
}

func TestOpeningRemovesWhatAKilledRewriteLeft(t *testing.T) {
	for done, finished := 0, false; !finished; done++ {
		fs := memfs.NewStrict()
		log, _ := logFiles(t, fs)
		if err := rewriteEmpty(log); err != nil {
			t.Fatal(err)
		}
		before := fs.Ops()
		fs.Fail(done, math.MaxInt32) // a process that was killed does nothing more
		finished = rewriteEmpty(log) == nil && fs.Ops()-before <= done
		fs.Fail(0, 0)
		if _, names := logFiles(t, fs); len(names) != 3 {
			t.Errorf("a kill after %d operations left %q", done, names)
		}
		checkPrefix(t, fs, 0, "after the sweep")
	}
}

func TestSweepLeavesWhatMayBeAnothers(t *testing.T) {
	fs := memfs.NewStrict()
	kept := []string{"a.aof.4.base.rdb", "a.aof.4.incr.aof", "a.aof.5.incr.aof", "a.aof.manifest"}
	fs.Put(filepath.Join("data", "log", "a.aof.manifest"),
		[]byte("file a.aof.4.base.rdb seq 4 type b\nfile old seq 1 type h\nfile a.aof.4.incr.aof seq 4 type i\nfile a.aof.5.incr.aof seq 5 type i\n"))
	kept = append(kept, "a.aof.5.base.rdb", "a.aof.6.incr.aof", "a.aof.9.base.rdb", "a.aof.1.base.rdb.bak", "a.aof.01.incr.aof", "a.aof.0.incr.aof",
		"b.aof.1.base.rdb", "1.base.rdb", "temp-b.aof.manifest", "a.aof")
	for _, name := range append([]string{"old", "a.aof.3.base.aof", "a.aof.1.base.rdb", "a.aof.3.incr.aof"}, kept...) {
		if name != "a.aof.manifest" {
			fs.Put(filepath.Join("data", "log", name), nil)
		}
	}
	if _, names := logFiles(t, fs); !slices.Equal(names, slices.Sorted(slices.Values(kept))) {
		t.Errorf("the folder has %q", names)
	}
}
