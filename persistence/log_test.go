package persistence_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/understudy-db/understudy/internal/disk"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/persistence/memfs"
)

func aofIn(fs disk.FS) persistence.AOF {
	return persistence.AOF{FS: fs, Dir: "data", DirName: "log", FileName: "a.aof"}
}

func command(words string) string {
	text := fmt.Sprintf("*%d\r\n", len(strings.Fields(words)))
	for word := range strings.FieldsSeq(words) {
		text += fmt.Sprintf("$%d\r\n%s\r\n", len(word), word)
	}
	return text
}

// replay returns the log's commands. A base's keys count as commands.
func replay(fs disk.FS, to persistence.Replay) (commands []string, err error) {
	to.Begin = func(string) {}
	to.Cut = func(string, int64, error) {}
	to.Command = func(args [][]byte) error {
		commands = append(commands, string(bytes.Join(args, []byte(" "))))
		if string(args[0]) == "bad" {
			return errors.New("unknown command")
		}
		return nil
	}
	to.Snapshot = func(r *bufio.Reader) (int64, error) {
		return persistence.ReadRDB(r, persistence.Settings{}, persistence.Loader{Key: func(k *persistence.Key) error {
			return to.Command([][]byte{k.Name})
		}})
	}
	_, err = aofIn(fs).Replay(to)
	return commands, err
}

// base writes the keys 0 to n-1.
func base(w io.Writer, n int) error {
	rdb := persistence.NewRDBWriter(w, persistence.VersionBase, persistence.Settings{})
	for i := range n {
		_ = rdb.Key(&persistence.Key{Name: []byte(strconv.Itoa(i)), Idle: -1, Frequency: -1}) // Close reports it
	}
	return rdb.Close()
}

// A counter logs the commands 0, 1, 2 and so on.
type counter struct {
	log  *persistence.Log
	ends []int64
}

func (c *counter) add() int64 {
	c.ends = append(c.ends, c.log.Append([]byte(command(strconv.Itoa(len(c.ends))))))
	return c.log.End()
}

// upTo counts the commands that end by offset.
func (c *counter) upTo(offset int64) int {
	n, _ := slices.BinarySearch(c.ends, offset+1)
	return n
}

func checkPrefix(t *testing.T, fs disk.FS, atLeast int, when string) {
	t.Helper()
	got, err := replay(fs, persistence.Replay{CutTorn: true})
	if err != nil || len(got) < atLeast {
		t.Fatalf("%s: got %v and %v, want at least %d commands", when, got, err, atLeast)
	}
	for i, name := range got {
		if name != strconv.Itoa(i) {
			t.Fatalf("%s: got %v", when, got)
		}
	}
}

// A hookFS calls a function in the middle of a rewrite's last steps.
type hookFS struct {
	*memfs.FS
	hook func()
}

func (h hookFS) Rename(from, to string) error {
	h.hook()
	defer h.hook()
	return h.FS.Rename(from, to)
}

func TestFailingAnyOperationLosesNothingSynced(t *testing.T) {
	luck := rand.New(rand.NewPCG(5, 6))
	for _, failures := range []int{1, 2, 1000} {
		for n := 0; ; n++ {
			fs := memfs.NewStrict()
			fs.Fail(n, failures)
			c := new(counter)
			check := func() {
				when := fmt.Sprintf("%d failures after %d operations", failures, n)
				checkPrefix(t, fs.Crash(nil), c.upTo(c.log.Synced()), when)
				checkPrefix(t, fs.Crash(luck), c.upTo(c.log.Synced()), when)
			}
			work := func() {
				if end := c.add(); c.log.Sync(end) == nil && c.log.Active() && c.log.Synced() != end {
					t.Fatalf("Sync succeeded, but only %d of %d bytes are synced", c.log.Synced(), end)
				}
				_ = c.log.Flush(c.add())
				c.add()
				check()
			}
			rewrite := func() error {
				keys := len(c.ends)
				r, err := c.log.BeginRewrite(true)
				if err != nil {
					return err
				}
				defer work()
				return r.Finish(func(w io.Writer) error {
					work()
					return base(w, keys)
				})
			}
			c.log, _ = persistence.NewLog(aofIn(hookFS{fs, work}))
			_, _ = rewrite(), rewrite()
			reached := fs.Ops() > n

			fs.Fail(0, 0)
			if err := errors.Join(rewrite(), c.log.Close()); err != nil {
				t.Fatalf("after %d failures at %d, a sound disk did not mend the log: %v", failures, n, err)
			}
			checkPrefix(t, fs.Crash(nil), len(c.ends), "at the end")
			if !reached {
				if want := []string{"a.aof.3.base.rdb", "a.aof.3.incr.aof", "a.aof.manifest"}; !slices.EqualFunc(fs.Names(), want, inFolder) {
					t.Fatalf("got files %v, want %v", fs.Names(), want)
				}
				break
			}
		}
	}
}

func inFolder(path, name string) bool { return path == filepath.Join("data", "log", name) }

func TestWritersShareALogThroughRewrites(t *testing.T) {
	fs := memfs.NewStrict()
	c := new(counter)
	c.log, _ = persistence.NewLog(aofIn(fs))
	var engine sync.Mutex
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 300 {
				engine.Lock()
				end := c.add()
				engine.Unlock()
				if err := errors.Join(c.log.Flush(end), c.log.Sync(end)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for range 20 {
		engine.Lock()
		keys := len(c.ends)
		r, err := c.log.BeginRewrite(true)
		engine.Unlock()
		if err = errors.Join(err, r.Finish(func(w io.Writer) error { return base(w, keys) })); err != nil {
			t.Fatal(err)
		}
	}
	writers.Wait()
	checkPrefix(t, fs.Crash(nil), 1200, "at the end")
}

func TestSingleFileIsAdoptedWhateverFails(t *testing.T) {
	var file bytes.Buffer
	if err := base(&file, 2); err != nil {
		t.Fatal(err)
	}
	file.WriteString(command("2"))
	for n, done := 0, false; !done; n++ {
		fs := memfs.NewStrict()
		fs.Put(filepath.Join("data", "a.aof"), file.Bytes())
		fs.Fail(n, 1000)
		_, err := persistence.OpenLog(aofIn(fs))
		done = err == nil
		fs.Fail(0, 0)
		for _, after := range []*memfs.FS{fs.Crash(nil), fs} {
			checkPrefix(t, after, 3, "after a failure")
			log, err := persistence.OpenLog(aofIn(after))
			if err != nil {
				t.Fatal(err)
			}
			if err := log.Sync(log.Append([]byte(command("3")))); err != nil {
				t.Fatal(err)
			}
			checkPrefix(t, after.Crash(nil), 4, "after reopening")
		}
	}
}

func TestReplaceKeepsTheOldOrTheNew(t *testing.T) {
	luck := rand.New(rand.NewPCG(7, 8))
	for n, done := 0, false; !done; n++ {
		fs := memfs.NewStrict()
		fs.Put("dump", []byte("old"))
		fs.Fail(n, 1)
		done = disk.Replace(fs, "dump", "temp", func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return err
		}) == nil
		for _, after := range []*memfs.FS{fs, fs.Crash(nil), fs.Crash(luck)} {
			if got, _ := after.Bytes("dump"); string(got) != "new" && (done || string(got) != "old") || len(fs.Names()) != 1 {
				t.Errorf("failure %d: got %q among %v", n, got, fs.Names())
			}
		}
	}
}

func TestReplaceNoticesAnyFailureInALongFile(t *testing.T) {
	part := make([]byte, 4<<20)
	for n, done := 0, false; !done; n++ {
		fs := memfs.NewStrict()
		fs.Fail(n, 1)
		err := disk.Replace(fs, "dump", "temp", func(w io.Writer) (err error) {
			for i := 0; i < 3 && err == nil; i++ {
				_, err = w.Write(part)
			}
			return err
		})
		if done = fs.Ops() <= n; done != (err == nil) {
			t.Fatalf("failure %d of %d operations: got %v", n, fs.Ops(), err)
		}
	}
}

func logWith(manifest string, files ...string) *memfs.FS {
	fs := memfs.NewStrict()
	fs.Put(filepath.Join("data", "log", "a.aof.manifest"), []byte(manifest))
	for i, text := range files {
		fs.Put(filepath.Join("data", "log", strconv.Itoa(i+1)), []byte(text))
	}
	return fs
}

const (
	oneFile  = "file 1 seq 1 type i\n"
	twoFiles = "file 1 seq 1 type b\nfile 2 seq 1 type i\n"
)

func TestTornTailIsCutToAWholeTransaction(t *testing.T) {
	first, transaction := "#TS:1\r\n"+command("a 1"), command("MULTI")+command("b 2")+command("c 3")+command("exec")
	for n := 1; n < len(transaction); n++ {
		fs := logWith(oneFile, first+transaction[:n])
		if _, err := replay(fs, persistence.Replay{}); err == nil || fs.Ops() > 0 {
			t.Fatalf("%d bytes: without leave to cut, got %v after %d changes", n, err, fs.Ops())
		}
		got, err := replay(fs, persistence.Replay{CutTorn: true})
		if left, _ := fs.Bytes(filepath.Join("data", "log", "1")); err != nil || !slices.Equal(got, []string{"a 1"}) || string(left) != first {
			t.Fatalf("%d bytes: got %q and %v, leaving %q", n, got, err, left)
		}
	}
}

func TestDamageIsReportedAndLeftAlone(t *testing.T) {
	a := command("a")
	for want, fs := range map[string]*memfs.FS{
		"1: offset 11: the file ends":                 logWith(twoFiles, a+"*1\r\n", a),
		`1: offset 11: expected '*', found 'x'`:       logWith(oneFile, a+"x"+a),
		"1: offset 0: an argument does not end":       logWith(oneFile, "*1\r\n$1\r\nab\r\n"),
		`1: offset 0: "-1\r\n" is not a length`:       logWith(oneFile, "*1\r\n$-1\r\n"),
		"1: offset 11: unknown command":               logWith(oneFile, a+command("bad")+"*1"),
		"1: offset 0: MULTI and EXEC":                 logWith(oneFile, command("exec")),
		"1: offset 9: unexpected EOF":                 logWith(oneFile, "REDIS0011"),
		"2: file does not exist":                      logWith(twoFiles, a),
		"manifest: it lists no files":                 logWith("# nothing\n"),
		`manifest: line 1: "../1" is a path`:          logWith("file ../1 seq 1 type i\n"),
		"manifest: line 2: sequence numbers":          logWith(oneFile + oneFile),
		"manifest: line 3: a second base":             logWith(twoFiles + twoFiles),
		"manifest: line 1: a file needs a name and a": logWith("file 1 type i"),
	} {
		if _, err := replay(fs, persistence.Replay{CutTorn: true}); err == nil || !strings.Contains(err.Error(), want) || fs.Ops() > 0 {
			t.Errorf("got %v after %d changes, want %s", err, fs.Ops(), want)
		}
	}
}

func TestCorruptTailIsCutOnlyWithinItsLimit(t *testing.T) {
	for limit, wantErr := range map[int64]bool{3: true, 4: false} {
		if _, err := replay(logWith(oneFile, command("a")+"junk"), persistence.Replay{CutCorrupt: limit}); (err != nil) != wantErr {
			t.Errorf("limit %d: got %v", limit, err)
		}
	}
}

func TestManifestAsPeopleSaveIt(t *testing.T) {
	fs := logWith("\ufeff# note\r\n\r\nseq 1 FILE \"\\x31\" Type b\r\nfile gone seq 9 type h\r\nfile 2 seq 4 type i startoffset 0", command("a"), command("b"))
	if got, err := replay(fs, persistence.Replay{}); err != nil || !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAwkwardFileNamesOnDisk(t *testing.T) {
	a := persistence.AOF{FS: disk.OS{}, Dir: t.TempDir(), DirName: "log", FileName: "it's é .aof"}
	log, _ := persistence.NewLog(a)
	r, err := log.BeginRewrite(true)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(r.Finish(func(w io.Writer) error { return base(w, 0) }), log.Close()); err != nil {
		t.Fatal(err)
	}
	if log, err = persistence.OpenLog(a); err != nil {
		t.Fatal(err)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
}

// FuzzAOF checks that a log that loads, after a cut or not, then loads the same without one.
func FuzzAOF(f *testing.F) {
	f.Add(oneFile, "#TS:1\r\n"+command("multi")+command("set a 1")+command("exec")+"*2\r\n$2000000000\r\nab")
	f.Add("file \"1\" seq 1 type b\n", command("a"))
	f.Fuzz(func(t *testing.T, manifest, file string) {
		if strings.HasPrefix(file, "REDIS") || strings.HasPrefix(file, "VALKE") {
			return // FuzzRDB's
		}
		fs := logWith(manifest, file)
		first, err := replay(fs, persistence.Replay{CutTorn: true})
		if err != nil {
			return
		}
		if second, err := replay(fs, persistence.Replay{}); err != nil || !slices.Equal(first, second) {
			t.Fatalf("got %q, then %q and %v", first, second, err)
		}
	})
}
