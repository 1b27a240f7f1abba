package server

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/command"
	"github.com/understudy-db/understudy/server/internal/engine"
	_ "github.com/understudy-db/understudy/server/search"
)

// A typeSample makes values of one type. In add, # stands for a number, which is 1 at first and then rises.
type typeSample struct {
	add   []string // the commands that make a key k, or change it; one after a ? runs only for 1
	read  string   // shows what the type's Elements and Digest might leave out
	shown string   // TEST SHOW has this after the key's type, once add has run for 1
}

// typeSamples must have an entry for each registered type.
var typeSamples = map[string][]typeSample{
	"string": {{[]string{"APPEND k v#"}, "GET k", " v1\n"}},
	"list":   {{[]string{"RPUSH k e#"}, "LRANGE k 0 -1", "\n    e1\n"}},
	"set":    {{[]string{"SADD k m#"}, "SORT_RO k ALPHA", "\n    m1\n"}, {[]string{"SADD k #"}, "SORT_RO k", "\n    1\n"}},
	"zset":   {{[]string{"ZADD k #.5 m#"}, "ZRANGE k 0 -1 WITHSCORES", "\n    m1 1.5\n"}},
	"hash": {
		{[]string{"HSET k f# v#"}, "HMGET k f1 f2", "\n    f1 v1\n"},
		{[]string{"HSET k f# v#", "HPEXPIREAT k 9000000000000 FIELDS 1 f#"}, "HPEXPIRETIME k FIELDS 2 f1 f2", "\n    f1 v1\n"},
	},
	"stream":    {{[]string{"XADD k #-1 f v#", "XGROUP CREATE k g# #"}, "XINFO GROUPS k", "\n    1-1 f v1\n"}},
	"array":     {{[]string{"ARSET k #0 v#"}, "ARLEN k", "\n    10 v1\n"}},
	"MBbloom--": {{[]string{"BF.ADD k item#"}, "BF.DEBUG k", "\n    items 1 capacity 100 filters 1\n"}},
	"MBbloomCF": {{[]string{"CF.INSERT k ITEMS item# other#"}, "CF.DEBUG k", "\n    items 2 capacity 1024 filters 1\n"}},
	"CMSk-TYPE": {{[]string{"?CMS.INITBYDIM k 700 3", "CMS.INCRBY k item# 2"}, "CMS.QUERY k item1", "\n    width 700 depth 3 count 2\n"}},
	"TopK-TYPE": {{[]string{"?TOPK.RESERVE k 700 2000 7 0.9", "TOPK.INCRBY k item# #"}, "TOPK.COUNT k item1", "\n    item1 1\n"}},
	"TDIS-TYPE": {{[]string{"?TDIGEST.CREATE k", "TDIGEST.ADD k #.5 -#"}, "TDIGEST.QUANTILE k 0.3", "\n    -1 1\n    1.5 1\n"}},
	"vectorset": {
		{[]string{`VADD k VALUES 2 # 0 e# SETATTR {"n":#}`}, "VSIM k VALUES 2 1 2 FILTER .n==1 WITHSCORES", "\n    e1 1,0 "},
		{[]string{"VADD k REDUCE 2 VALUES 4 # 0 0 0 e# BIN M 4"}, "VEMB k e1 RAW", "\n    e1 1,1\n"},
	},
	"ReJSON-RL": {{[]string{`JSON.MERGE k $ {"f#":[#.5],"last":"v#"}`}, "JSON.GET k", "\n    " + `"{\"f1\":[1.5],\"last\":\"v1\"}"` + "\n"}},
	"TSDB-TYPE": {
		{[]string{"TS.ADD k #0 #.5 CHUNK_SIZE 128 LABELS a b"}, "TS.RANGE k - + AGGREGATION avg 70", "\n    10 1.5\n"},
		{[]string{"TS.INCRBY k # TIMESTAMP # ENCODING UNCOMPRESSED RETENTION 300"}, "TS.REVRANGE k - +", "\n    1 1\n"},
	},
	"trietype0": {{[]string{"FT.SUGADD k word# #.5 PAYLOAD p#"}, "FT.SUGGET k word1 WITHSCORES WITHPAYLOADS", "\n    word1 1.5 p1\n"}},
	"tally":     {{[]string{"TALLY.ADD k -#"}, "OBJECT ENCODING k", "\n    -1\n"}},
}

// wrongTypeErrors are Redis's, and those that some modules have instead.
var wrongTypeErrors = []engine.Error{engine.ErrWrongType, "ERR " + engine.ErrWrongType, "Existing key has wrong Redis type", "ERR TSDB: the key is not a TSDB key"}

var tallyTable = sync.OnceValue(func() *engine.Table { return command.Table().With(tallyModule) })

// A typeTrial is one sample at one size, and a server on which it is the key k, with a deadline.
type typeTrial struct {
	*testing.T
	typeSample
	of      *datatypes.Type
	s       *Server
	options []Option
	last    int    // the number last used
	want    string // the state of k
}

func (r *typeTrial) start(options ...Option) *Server {
	return Run(r.T, append(options, Config("enable-debug-command", "yes"), func(s *settings) error {
		s.table = tallyTable()
		return nil
	})...)
}

// do runs a command, with key in place of k.
func (r *typeTrial) do(s *Server, command, key string, more ...any) string {
	r.Helper()
	var args []any
	for word := range strings.FieldsSeq(command) {
		if word == "k" {
			word = key
		}
		args = append(args, word)
	}
	reply, err := s.Do(append(args, more...)...)
	if err != nil {
		r.Fatalf("%s: %v", command, err)
	}
	return fmt.Sprint(reply)
}

func (r *typeTrial) change(s *Server, key string) {
	r.last++
	for _, command := range r.add {
		command, first := strings.CutPrefix(command, "?")
		if first && r.last > 1 {
			continue
		}
		r.do(s, strings.ReplaceAll(command, "#", strconv.Itoa(r.last)), key)
	}
}

func (r *typeTrial) state(s *Server, key string) (state string) {
	for _, command := range []string{"TYPE k", "PEXPIRETIME k", "DEBUG DIGEST-VALUE k", r.read} {
		state += r.do(s, command, key) + " "
	}
	return state
}

func (r *typeTrial) check(when string, s *Server, key string) {
	r.Helper()
	if got := r.state(s, key); got != r.want {
		r.Fatalf("%s, %s is %.200s, want %.200s", when, key, got, r.want)
	}
}

// diverge changes a key that is equal to k, and checks that this can be seen.
func (r *typeTrial) diverge(s *Server, key string) {
	r.Helper()
	before := r.do(s, "DEBUG DIGEST-VALUE k", key)
	if r.change(s, key); r.do(s, "DEBUG DIGEST-VALUE k", key) == before {
		r.Fatalf("the digest of %s does not follow a change", key)
	}
}

func (r *typeTrial) await(s *Server, command, part string) {
	r.Helper()
	for end := time.Now().Add(time.Minute); !strings.Contains(r.do(s, command, "k"), part); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			r.Fatalf("%s never has %q", command, part)
		}
	}
}

func (r *typeTrial) is(command, want string) {
	r.Helper()
	if got := r.do(r.s, command, "k"); got != want {
		r.Fatalf("%s gives %s, want %s", command, got, want)
	}
}

// restart leaves k only in the one file whose name matches, and loads it.
func (r *typeTrial) restart(file string) {
	dir := strings.TrimSuffix(strings.TrimPrefix(r.do(r.s, "CONFIG GET dir", ""), "[dir "), "]")
	r.s.Close()
	if found, _ := filepath.Glob(filepath.Join(dir, file)); len(found) != 1 {
		r.Fatalf("the files like %s are %q", file, found)
	}
	r.check("after loading "+file, r.start(r.options...), "k")
}

func (r *typeTrial) rewrite(base string) {
	r.do(r.s, "BGREWRITEAOF", "")
	r.await(r.s, "INFO persistence", "aof_rewrite_in_progress:0")
	r.restart("appendonlydir/*.2.base." + base)
}

var typeChecks = []struct {
	name  string
	files []string // directives, for a server that keeps files
	run   func(r *typeTrial)
}{
	{name: "lookup", run: func(r *typeTrial) {
		r.is("TYPE k", r.of.Name)
		r.do(r.s, "SET text v", "")
		r.do(r.s, "RPUSH list v", "")
		other := map[bool]string{true: "list", false: "text"}[r.of == datatypes.String]
		r.do(r.s, "DEL k", map[string]string{"list": "text", "text": "list"}[other])
		r.is("SCAN 0 TYPE "+r.of.Name, "[0 [k]]")
		args := []any{}
		for word := range strings.FieldsSeq(strings.ReplaceAll(r.add[slices.IndexFunc(r.add, func(s string) bool { return s[0] != '?' })], "#", "1")) {
			args = append(args, word)
		}
		args[1] = other
		if _, err := r.s.Do(args...); !slices.ContainsFunc(wrongTypeErrors, func(text engine.Error) bool { return isReply(err, text) }) {
			r.Fatalf("%v gives %v", args, err)
		}
	}},
	{name: "COPY", run: func(r *typeTrial) {
		if r.of.NoCopy {
			if _, err := r.s.Do("COPY", "k", "first"); err == nil {
				r.Fatal("it is copied")
			}
			return
		}
		r.is("COPY k first", "1")
		r.check("once copied", r.s, "first")
		r.diverge(r.s, "first")
		r.check("after a change to its copy", r.s, "k")
		r.is("COPY k other", "1")
		r.diverge(r.s, "k")
		r.check("after a change to its source", r.s, "other")
	}},
	{name: "RENAME", run: func(r *typeTrial) {
		r.do(r.s, "SET other overwritten", "")
		r.is("RENAME k other", "OK")
		r.is("KEYS *", "[other]")
		r.check("once renamed", r.s, "other")
		r.diverge(r.s, "other")
	}},
	{name: "DUMP", run: func(r *typeTrial) {
		other := r.start()
		r.do(other, "RESTORE k", "k", r.do(r.s, "PEXPIRETIME k", "k"), r.do(r.s, "DUMP k", "k"), "ABSTTL")
		r.check("once restored", other, "k")
		r.diverge(other, "k")
	}},
	{"RDB", []string{"--appendonly", "no"}, func(r *typeTrial) {
		r.is("SAVE", "OK")
		r.restart("dump.rdb")
	}},
	{"AOF", []string{"--appendonly", "yes"}, func(r *typeTrial) { r.restart("appendonlydir/*.1.incr.aof") }},
	{"AOF rewritten as RDB", []string{"--appendonly", "yes"}, func(r *typeTrial) { r.rewrite("rdb") }},
	{"AOF rewritten as commands", []string{"--appendonly", "yes", "--aof-use-rdb-preamble", "no"}, func(r *typeTrial) { r.rewrite("aof") }},
	{name: "snapshot", run: func(r *typeTrial) {
		r.is("TEST SNAPSHOT first", "OK")
		for range 2 {
			r.diverge(r.s, "k")
			r.is("TEST RESTORE first", "OK")
			r.check("back at the snapshot", r.s, "k")
		}
	}},
	{name: "fork", run: func(r *typeTrial) {
		r.is("TEST SNAPSHOT first", "OK")
		for range 2 {
			fork, err := r.s.Fork("first")
			if err != nil {
				r.Fatal(err)
			}
			r.check("in a fork", fork, "k")
			r.diverge(fork, "k")
			r.check("after a change in a fork", r.s, "k")
		}
	}},
	{name: "eviction", run: func(r *typeTrial) {
		if size, _ := strconv.Atoi(r.do(r.s, "MEMORY USAGE k", "k")); size < 2*r.last {
			r.Fatalf("%d elements take %d bytes", r.last, size)
		}
		r.is("CONFIG SET maxmemory-policy allkeys-lru maxmemory 1", "OK")
		r.await(r.s, "INFO stats", "evicted_keys:1\r")
		r.checkEmpty()
	}},
	{name: "expiry", run: func(r *typeTrial) {
		r.s.Advance(23 * time.Hour)
		r.check("before its deadline", r.s, "k")
		r.s.Advance(2 * time.Hour)
		r.await(r.s, "INFO stats", "expired_keys:1\r")
		r.checkEmpty()
	}},
	{name: "replication", run: func(r *typeTrial) {
		r.do(r.s, "CONFIG SET repl-diskless-sync-delay 0", "")
		replica := r.start()
		r.do(replica, "REPLICAOF "+strings.Replace(r.s.Addr(), ":", " ", 1), "")
		r.await(replica, "INFO replication", "master_link_status:up")
		r.check("after a full sync", replica, "k")
		r.diverge(r.s, "k")
		r.want = r.state(r.s, "k")
		r.do(r.s, "SET sent yes", "")
		r.await(replica, "GET sent", "yes")
		r.check("after a change on the primary", replica, "k")
	}},
	{name: "TEST SHOW", run: func(r *typeTrial) {
		r.do(r.s, "PERSIST k", "k")
		want := "k (" + r.of.Name + ")"
		if r.last == 1 {
			want += r.shown
		}
		if shown := r.do(r.s, "TEST SHOW", ""); !strings.Contains(shown, want) {
			r.Fatalf("%q is not in %q", want, shown)
		}
	}},
}

func (r *typeTrial) checkEmpty() {
	r.is("DBSIZE", "0")
	var size int
	r.s.engine.Do(func() { size = r.s.engine.Data.DB(0).Size() - r.s.engine.Data.DB(0).Overhead() })
	if size != 0 {
		r.Fatalf("%d bytes are still counted", size)
	}
}

func TestEveryType(t *testing.T) {
	for _, of := range append(persistence.TypesOf(tallyTable().Types), datatypes.String) {
		if len(typeSamples[of.Name]) == 0 {
			t.Errorf("the type %v has no sample", of)
		}
		for _, sample := range typeSamples[of.Name] {
			for _, size := range []int{1, 600} { // inside the key's entry, and past every threshold
				for _, check := range typeChecks {
					t.Run(fmt.Sprint(of, "/", size, "/", check.name), func(t *testing.T) {
						t.Parallel()
						r := &typeTrial{T: t, typeSample: sample, of: of}
						if check.files != nil {
							r.options = slices.Clip([]Option{Args(append([]string{"--dir", t.TempDir(), "--save", "", "--appendfsync", "no"}, check.files...)...)})
						}
						r.s = r.start(r.options...)
						for range size {
							r.change(r.s, "k")
						}
						r.do(r.s, "EXPIRE k 86400", "k")
						r.want = r.state(r.s, "k")
						check.run(r)
					})
				}
			}
		}
	}
}

func TestAServerWithoutAModuleRefusesItsKeysByName(t *testing.T) {
	r := &typeTrial{T: t, typeSample: typeSamples["tally"][0]}
	dir := Config("dir", t.TempDir())
	r.s = r.start(dir)
	r.change(r.s, "k")
	if _, err := Run(t).Do("RESTORE", "k", 0, r.do(r.s, "DUMP k", "k")); err == nil {
		t.Error("its payload is restored")
	}
	r.is("SAVE", "OK")
	r.s.Close()
	if s, err := Start(dir); err == nil {
		s.Close()
		t.Error("its file is loaded")
	} else if !strings.Contains(err.Error(), `"tally-toy"`) {
		t.Errorf("the error is %v", err)
	}
}

func TestContributingShowsTheTypeThatIsTested(t *testing.T) {
	guide, err := os.ReadFile("../CONTRIBUTING.md")
	source, err2 := os.ReadFile("tally_test.go")
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if _, code, found := strings.Cut(string(source), "// A tally is"); !found || !strings.Contains(words(string(guide)), words(code)) {
		t.Error("CONTRIBUTING.md differs from tally_test.go")
	}
}
