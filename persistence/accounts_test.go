package persistence_test

import (
	"bufio"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/persistence/memfs"
)

// A watchedFS counts the files that are open, and fails the operations that it is told to.
type watchedFS struct {
	*memfs.FS
	open    int
	failing string // such as "write 1.incr.aof"
}

type watchedFile struct {
	disk.File
	fs   *watchedFS
	name string
}

type watchedReader struct {
	io.ReadCloser
	fs *watchedFS
}

func (w *watchedFS) check(op, name string) error {
	if wanted, suffix, _ := strings.Cut(w.failing, " "); wanted == op && strings.HasSuffix(name, suffix) {
		return memfs.ErrInjected
	}
	return nil
}

func (w *watchedFS) watch(name string, open func(string) (disk.File, error)) (disk.File, error) {
	f, err := open(name)
	if err != nil {
		return nil, err
	}
	w.open++
	return watchedFile{f, w, name}, nil
}

func (w *watchedFS) Create(name string) (disk.File, error) { return w.watch(name, w.FS.Create) }
func (w *watchedFS) Append(name string) (disk.File, error) { return w.watch(name, w.FS.Append) }

func (w *watchedFS) Open(name string) (io.ReadCloser, error) {
	if err := w.check("open", name); err != nil {
		return nil, err
	}
	r, err := w.FS.Open(name)
	if err != nil {
		return nil, err
	}
	w.open++
	return watchedReader{r, w}, nil
}

func (w *watchedFS) Truncate(name string, size int64) error {
	if err := w.check("truncate", name); err != nil {
		return err
	}
	return w.FS.Truncate(name, size)
}

func (f watchedFile) Close() error   { f.fs.open--; return f.File.Close() }
func (r watchedReader) Close() error { r.fs.open--; return r.ReadCloser.Close() }

func (f watchedFile) Sync() error {
	if err := f.fs.check("sync", f.name); err != nil {
		return err
	}
	return f.File.Sync()
}

func (f watchedFile) Write(b []byte) (int, error) {
	if err := f.fs.check("write", f.name); err != nil {
		n, _ := f.File.Write(b[:min(3, len(b)-1)])
		return n, err
	}
	return f.File.Write(b)
}

// logState is all that a log says of itself.
type logState struct {
	end, written, synced, buffered, size, base int64
	active, failing                            bool
}

func stateOf(l *persistence.Log) logState {
	size, base := l.Sizes()
	return logState{l.End(), l.Written(), l.Synced(), int64(l.Buffered()), size, base, l.Active(), l.Err() != nil}
}

func TestALogAccountsForItsBytesThroughFailures(t *testing.T) {
	a := command("a") // 11 bytes
	fs := &watchedFS{FS: logWith(twoFiles, a+a, a)}
	log, err := persistence.OpenLog(aofIn(fs))
	if err != nil {
		t.Fatal(err)
	}
	add := func() error { log.Append([]byte(a)); return nil }
	flush := func() error { return log.Flush(log.End()) }
	sync := func() error { return log.Sync(log.End()) }
	rewrite := func() error {
		r, err := log.BeginRewrite(false)
		if err != nil {
			return err
		}
		return r.Finish(func(w io.Writer) error {
			_, err := io.WriteString(w, a+a+a+a)
			return errors.Join(err, add())
		})
	}
	for i, step := range []struct {
		failing string
		do      func() error
		fails   bool
		want    logState
	}{
		{"", add, false, logState{11, 0, 0, 11, 33, 33, true, false}},
		{"", func() error { return errors.Join(log.Flush(0), log.Sync(0)) }, false, logState{11, 0, 0, 11, 33, 33, true, false}},
		{"", flush, false, logState{11, 11, 0, 0, 44, 33, true, false}},
		{"", sync, false, logState{11, 11, 11, 0, 44, 33, true, false}},
		{"sync 2", sync, false, logState{11, 11, 11, 0, 44, 33, true, false}},
		{"", add, false, logState{22, 11, 11, 11, 44, 33, true, false}},
		{"write 2", sync, true, logState{22, 11, 11, 11, 47, 33, true, true}},
		{"", add, false, logState{33, 11, 11, 22, 47, 33, true, true}},
		{"", flush, false, logState{33, 33, 11, 0, 66, 33, true, false}},
		// A rewrite that fails leaves the log as sound as it was.
		{"write base.aof", rewrite, true, logState{44, 33, 11, 11, 66, 33, true, false}},
		{"write incr.aof", rewrite, true, logState{55, 55, 11, 0, 88, 33, true, false}},
		{"sync incr.aof", rewrite, true, logState{66, 55, 11, 11, 88, 33, true, false}},
		{"sync 2", sync, true, logState{66, 66, 11, 0, 99, 33, false, true}},
		{"", add, false, logState{77, 66, 11, 11, 99, 33, false, true}},
		{"", sync, true, logState{77, 66, 11, 0, 99, 33, false, true}},
		{"", rewrite, false, logState{88, 88, 88, 0, 55, 55, true, false}},
		// One that succeeds mends a log whose file cannot be written.
		{"write 2.incr.aof", rewrite, false, logState{99, 99, 99, 0, 55, 55, true, false}},
		{"", add, false, logState{110, 99, 99, 11, 55, 55, true, false}},
		{"", log.Close, false, logState{110, 110, 110, 0, 66, 55, false, false}},
	} {
		fs.failing = step.failing
		if err := step.do(); (err != nil) != step.fails || stateOf(log) != step.want || (fs.open == 1) != step.want.active || fs.open > 1 {
			t.Fatalf("step %d: got %v, %+v and %d open files, want %+v", i, err, stateOf(log), fs.open, step.want)
		}
		if len(fs.Names()) != 3 {
			t.Fatalf("step %d leaves the files %v", i, fs.Names())
		}
	}
	if got, err := replay(fs.Crash(nil), persistence.Replay{}); err != nil || len(got) != 6 {
		t.Errorf("replayed %q: %v", got, err)
	}
}

func TestAnyFailureInOpeningALogIsReportedAndLeavesNothingOpen(t *testing.T) {
	for _, manifest := range []string{"file 1 seq 1 type b\n", oneFile} {
		for n, done := 0, false; !done; n++ {
			fs := &watchedFS{FS: logWith(manifest, command("0"))}
			fs.Fail(n, 1)
			log, err := persistence.OpenLog(aofIn(fs))
			if done = err == nil; done {
				fs.Fail(0, 0)
				log.Append([]byte(command("1")))
				if err := log.Close(); err != nil {
					t.Fatal(err)
				}
				checkPrefix(t, fs.Crash(nil), 2, "at the end")
			}
			if checkPrefix(t, fs.Crash(nil), 1, "after a failure"); fs.open != 0 {
				t.Errorf("failure %d leaves %d files open", n, fs.open)
			}
		}
	}
	fs := &watchedFS{FS: logWith(oneFile, ""), failing: "open manifest"}
	_, newErr := persistence.NewLog(aofIn(fs))
	_, openErr := persistence.OpenLog(aofIn(fs))
	if _, err := replay(fs, persistence.Replay{}); err == nil || newErr == nil || openErr == nil {
		t.Errorf("a manifest that cannot be read gives %v, %v and %v", err, newErr, openErr)
	}
}

func TestReplayTellsOfEachFileAndOfADurableCut(t *testing.T) {
	long := command("set k " + strings.Repeat("x", 600_000))
	for _, failing := range []string{"", "truncate 2"} {
		fs := &watchedFS{FS: logWith(twoFiles, "VALKEY"+command("a"), long+command("multi x")+"*2\r\n"), failing: failing}
		var seen []string
		found, err := aofIn(fs).Replay(persistence.Replay{
			CutTorn:  true,
			Begin:    func(path string) { seen = append(seen, filepath.Base(path)) },
			Snapshot: func(r *bufio.Reader) (int64, error) { n, err := r.Discard(6); return int64(n), err },
			Command:  func(args [][]byte) error { seen = append(seen, string(args[0])); return nil },
			Cut: func(path string, size int64, _ error) {
				if left, _ := fs.Crash(nil).Bytes(path); int(size) == len(left) && string(left) == long+command("multi x") {
					seen = append(seen, "cut")
				}
			},
		})
		want := []string{"1", "a", "2", "set", "multi", "cut"}[:6-min(len(failing), 1)]
		if !found || (err != nil) != (failing != "") || !slices.Equal(seen, want) || fs.open != 0 {
			t.Errorf("got %v, %v, %q and %d open files", found, err, seen, fs.open)
		}
	}
	if found, err := aofIn(memfs.NewStrict()).Replay(persistence.Replay{}); found || err != nil {
		t.Errorf("with no files: got %v and %v", found, err)
	}
}

func TestMalformedCommandsAndManifests(t *testing.T) {
	for want, fs := range map[string]*memfs.FS{
		"a command has no name":            logWith(oneFile, "*0\r\n"),
		`"1\n" is not a length`:            logWith(oneFile, "*1\n"),
		`"x\r\n" is not a length`:          logWith(oneFile, "*x\r\n"),
		`"2147483646\r\n" is not a length`: logWith(oneFile, "*1\r\n$2147483646\r\n"),
		"offset 0: the file ends":          logWith(oneFile, "*1\r\n$2147483645\r\n"),
		"a line is too long":               logWith(oneFile, "#"+strings.Repeat("x", 300_000)),
		"offset 15: MULTI and EXEC":        logWith(oneFile, command("multi")+command("multi")),
		"offset 26: unknown command":       logWith(oneFile, command("multi")+command("a")+command("bad")+command("exec")),
		"expected '$', found '*'":          logWith(oneFile, "*1\r\n*"),
		"needs a name":                     logWith("seq 1 type i"),
		"a sequence number":                logWith("file 1 seq 0 type i"),
		`unknown file type "x"`:            logWith("file 1 seq 1 type x"),
		`"a/b" is a path`:                  logWith("file a/b seq 1 type i"),
		`".." is a path`:                   logWith("file .. seq 1 type i"),
		"token too long":                   logWith(oneFile + strings.Repeat("x", 100_000)),
	} {
		if _, err := replay(fs, persistence.Replay{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestManifestsQuoteNamesAsRedisReadsThem(t *testing.T) {
	for name, want := range map[string]string{
		"!~": `!~.1.base.rdb`, "a b": `"a b.1.base.rdb"`, "\x1f\x7f": `"\x1f\x7f.1.base.rdb"`, `"'`: `"\x22\x27.1.base.rdb"`, "`a`": "`a`.1.base.rdb",
	} {
		fs := memfs.NewStrict()
		a := persistence.AOF{FS: fs, Dir: "data", DirName: "log", FileName: name}
		log, _ := persistence.NewLog(a)
		r, err := log.BeginRewrite(true)
		if err != nil {
			t.Fatal(err)
		}
		err = errors.Join(r.Finish(func(io.Writer) error { return nil }), log.Close())
		manifest, _ := fs.Bytes(filepath.Join("data", "log", name+".manifest"))
		if want = "file " + want + " seq 1 type b\nfile " + strings.Replace(want, "base.rdb", "incr.aof", 1) + " seq 1 type i\n"; err != nil || string(manifest) != want {
			t.Errorf("got %q and %v, want %q", manifest, err, want)
		}
		if found, err := a.Replay(persistence.Replay{Begin: func(string) {}}); !found || err != nil {
			t.Errorf("%q is not read back: %v", name, err)
		}
	}
}

func TestASingleFileStandsInOnlyForTheBaseThatIsItself(t *testing.T) {
	for manifest, want := range map[string]string{oneFile: "listed", "file a.aof seq 1 type b\n": "single", "file 1 seq 1 type b\n": "listed"} {
		fs := logWith(manifest, command("listed"))
		fs.Put(filepath.Join("data", "a.aof"), []byte(command("single")))
		if got, err := replay(fs, persistence.Replay{}); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %q and %v", manifest, got, err)
		}
		fs.Put(filepath.Join("data", "log", "a.aof"), []byte(command("moved")))
		if got, err := replay(fs, persistence.Replay{}); err != nil || !slices.Equal(got, []string{strings.Replace(want, "single", "moved", 1)}) {
			t.Errorf("%q, once it has moved in: got %q and %v", manifest, got, err)
		}
	}
}

// A slowSyncFS fails the first sync of a file, and lets any that has begun get there before a write ends.
type slowSyncFS struct{ *memfs.FS }

type slowSyncFile struct {
	disk.File
	syncs *atomic.Int32
}

func (s slowSyncFS) Create(name string) (disk.File, error) {
	f, err := s.FS.Create(name)
	return slowSyncFile{f, new(atomic.Int32)}, err
}

func (f slowSyncFile) Write(b []byte) (int, error) {
	synctest.Wait()
	return len(b), nil
}

func (f slowSyncFile) Sync() error {
	if f.syncs.Add(1) > 1 {
		return nil
	}
	return memfs.ErrInjected
}

func TestAFailedSyncInTheMiddleOfAFileFailsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		err := disk.Replace(slowSyncFS{memfs.NewStrict()}, "dump", "temp", func(w io.Writer) error {
			_, err := w.Write(make([]byte, 9<<20))
			return err
		})
		if !errors.Is(err, memfs.ErrInjected) {
			t.Errorf("got %v", err)
		}
	})
}
