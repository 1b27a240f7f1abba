package bloom_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/understudy-db/understudy/server"
)

// try runs a command of words between spaces.
func try(s *server.Server, format string, args ...any) string {
	var words []any
	for word := range strings.FieldsSeq(fmt.Sprintf(format, args...)) {
		words = append(words, word)
	}
	reply, err := s.Do(words...)
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(reply)
}

func do(t *testing.T, s *server.Server, format string, args ...any) string {
	t.Helper()
	reply := try(s, format, args...)
	if strings.HasPrefix(reply, "error: ") {
		t.Fatalf("%.80s: %s", fmt.Sprintf(format, args...), reply)
	}
	return reply
}

func await(t *testing.T, s *server.Server, command, part string) {
	t.Helper()
	for end := time.Now().Add(time.Minute); !strings.Contains(try(s, "%s", command), part); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("%s never has %q", command, part)
		}
	}
}

// contend fills a Top-K sketch by chance, and a t-digest that reads compress.
func contend(t *testing.T, s *server.Server) {
	do(t, s, "TOPK.RESERVE top 5")
	do(t, s, "TDIGEST.CREATE digest COMPRESSION 10")
	for i := range 300 {
		do(t, s, "TOPK.INCRBY top item%d %d", i*i%37, i%3+1)
		if do(t, s, "TDIGEST.ADD digest %d", i*i%101); i%17 == 0 {
			do(t, s, "TDIGEST.CDF digest 50")
		}
	}
}

func TestChanceFollowsTheSeed(t *testing.T) {
	var lists []string
	for _, seed := range []string{"1", "1", "2"} {
		s := server.Run(t, server.Config("seed", seed))
		contend(t, s)
		lists = append(lists, do(t, s, "TOPK.COUNT top item0 item3 item7 item9 item10 item11 item12 item16 item21 item25 item26 item27"))
	}
	if lists[0] != lists[1] || lists[0] == lists[2] {
		t.Errorf("the seeds 1, 1 and 2 give %q", lists)
	}
}

func TestReplicasAndTheLogEndWithTheSameData(t *testing.T) {
	debug, dir := server.Config("enable-debug-command", "yes"), t.TempDir()
	logged := server.Args("--dir", dir, "--appendonly", "yes", "--appendfsync", "no", "--repl-diskless-sync-delay", "0")
	primary, replica := server.Run(t, debug, logged, server.Config("seed", "1")), server.Run(t, debug, server.Config("seed", "2"))
	do(t, replica, "REPLICAOF %s", strings.Replace(primary.Addr(), ":", " ", 1))
	await(t, replica, "INFO replication", "master_link_status:up")

	contend(t, primary)
	do(t, primary, "CF.INSERT cuckoo CAPACITY 4 ITEMS a b c d e f g h i j k l")
	do(t, primary, "CF.LOADCHUNK cuckoo 3 \x00\x00") // Redis propagates no such chunk
	do(t, primary, "CF.COMPACT cuckoo")
	// The second layer is over the budget here, and nothing would refuse it elsewhere.
	do(t, primary, "CONFIG SET memory-budget 64mb")
	do(t, primary, "BF.RESERVE filter 1e-200 20 EXPANSION 32768")
	if reply := try(primary, "BF.MADD filter %s", strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), " ")); !strings.Contains(reply, "problem inserting") {
		t.Fatalf("growing past the budget gives %s", reply)
	}
	do(t, primary, "SET sent yes")

	const digests = "DEBUG DIGEST-VALUE top digest cuckoo filter"
	want := do(t, primary, digests)
	if await(t, replica, "GET sent", "yes"); do(t, replica, digests) != want {
		t.Errorf("the replica has %s, want %s", do(t, replica, digests), want)
	}
	primary.Close()
	if got := do(t, server.Run(t, debug, logged, server.Config("seed", "3")), digests); got != want {
		t.Errorf("the log gives %s, want %s", got, want)
	}
}

func TestAReadLeavesASnapshotsDigestAlone(t *testing.T) {
	s := server.Run(t)
	do(t, s, "TDIGEST.CREATE d")
	do(t, s, "TDIGEST.ADD d 3 1 2")
	waiting := do(t, s, "TDIGEST.INFO d")
	do(t, s, "TEST SNAPSHOT before")
	if do(t, s, "TDIGEST.QUANTILE d 0.5"); do(t, s, "TDIGEST.INFO d") == waiting {
		t.Error("the read has not compressed it")
	}
	if do(t, s, "TEST RESTORE before"); do(t, s, "TDIGEST.INFO d") != waiting {
		t.Error("the read has compressed the snapshot's")
	}
}

func TestALoneObservationIsSaved(t *testing.T) {
	s := server.Run(t, server.Config("enable-debug-command", "yes"), server.Config("dir", t.TempDir()))
	for _, command := range []string{"TDIGEST.CREATE d", "TDIGEST.ADD d 7", "DEBUG RELOAD", "TDIGEST.ADD d 9"} {
		do(t, s, "%s", command)
	}
	if got := do(t, s, "TDIGEST.TRIMMED_MEAN d 0 1"); got != "8" {
		t.Errorf("the mean is %s", got)
	}
}

// Redis sends too few elements here, so no transcript can have it.
func TestABadIncrementEndsTheReply(t *testing.T) {
	s := server.Run(t)
	do(t, s, "TOPK.RESERVE top 3")
	if reply := try(s, "TOPK.INCRBY top a 1 b x c 1"); !strings.Contains(reply, "TopK: increment") || do(t, s, "TOPK.LIST top") != "[a]" {
		t.Errorf("the reply is %s, and the list %s", reply, do(t, s, "TOPK.LIST top"))
	}
}

func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestWhatIsTooLargeIsRefusedBeforeItIsAllocated(t *testing.T) {
	s := server.Run(t, server.Config("memory-budget", "64mb"))
	for _, command := range []string{
		"BF.RESERVE k 0.001 1000000000", "BF.INSERT k CAPACITY 1000000000 ITEMS a", "CF.RESERVE k 1000000000", "CF.INSERT k CAPACITY 1000000000 ITEMS a",
		"CMS.INITBYDIM k 100000000 10", "CMS.INITBYPROB k 1e-9 0.1", "TOPK.RESERVE k 100000000", "TOPK.RESERVE k 1 100000000 10 0.9", "TDIGEST.CREATE k COMPRESSION 1000000000",
	} {
		var reply string
		if n := allocated(func() { reply = try(s, "%s", command) }); n > 1<<20 || !strings.Contains(reply, "memory") && !strings.Contains(reply, "allocation") {
			t.Errorf("%s takes %d bytes, and gives %s", command, n, reply)
		}
	}
	// Filters count in full before their pages exist, so together they cannot outgrow the budget either.
	granted := 0
	for i := range 10 {
		if try(s, "CF.RESERVE k%d 16000000", i) == "OK" {
			granted++
		}
	}
	if granted < 1 || granted > 3 {
		t.Errorf("%d filters of 16 MB are granted", granted)
	}
}

// One item fills its two buckets in four adds, so a short command asks for layer after layer.
func TestTheLayersOfOneCommandShareTheBudget(t *testing.T) {
	for _, first := range []string{"PING", "CF.RESERVE k 16000000"} {
		s := server.Run(t, server.Config("memory-budget", "64mb"))
		do(t, s, "%s", first)
		reply := try(s, "CF.INSERT k CAPACITY 16000000 ITEMS %s", strings.Repeat("a ", 40))
		if info := do(t, s, "CF.DEBUG k"); !strings.Contains(reply, "Insufficient memory") || !strings.Contains(info, "filters:2 ") {
			t.Errorf("after %s, the reply is %s, and the filter has %s", first, reply, info)
		}
	}
}

func TestAWriteAfterASnapshotCopiesLittle(t *testing.T) {
	s := server.Run(t)
	for _, c := range [][2]string{
		{"BF.RESERVE k 0.01 3000000", "BF.ADD k %d"}, {"CF.RESERVE k 4000000", "CF.ADD k %d"},
		{"CMS.INITBYDIM k 200000 5", "CMS.INCRBY k %d 1"}, {"TOPK.RESERVE k 10 100000 5 0.9", "TOPK.ADD k %d"},
	} {
		do(t, s, "FLUSHALL")
		do(t, s, "%s", c[0])
		for i := range 2000 {
			do(t, s, c[1], i)
		}
		do(t, s, "TEST SNAPSHOT before")
		if n := allocated(func() { do(t, s, c[1], -1) }); n > 200<<10 {
			t.Errorf("%s copies %d bytes of 4 MB", c[1], n)
		}
	}
}

func TestHotPathsMakeNoGarbage(t *testing.T) {
	s := server.Run(t)
	for _, command := range []string{"CMS.INITBYDIM m 100 5", "TOPK.RESERVE t 1 8 7 1", "TDIGEST.CREATE d COMPRESSION 5"} {
		do(t, s, "%s", command)
	}
	conn, err := s.Dial(t.Context(), "", "")
	if err != nil {
		t.Fatal(err)
	}
	var batch []byte
	for line := range strings.SplitSeq("BF.ADD b x,BF.MADD b x y,BF.EXISTS b x,CF.ADD c x,CF.COUNT c x,CF.DEL c x,CMS.INCRBY m x 1 y 2,CMS.QUERY m x,"+
		"TOPK.ADD t x y y x,TOPK.QUERY t x,TOPK.LIST t,TDIGEST.ADD d 1 2.5,TDIGEST.QUANTILE d 0.5,TDIGEST.BYRANK d 1", ",") {
		batch = fmt.Appendf(batch, "*%d\r\n", len(strings.Fields(line)))
		for word := range strings.FieldsSeq(line) {
			batch = fmt.Appendf(batch, "$%d\r\n%s\r\n", len(word), word)
		}
	}
	replies := make([]byte, 4096)
	if n := testing.AllocsPerRun(200, func() {
		if _, err := conn.Write(batch); err != nil {
			t.Fatal(err)
		} else if _, err := conn.Read(replies); err != nil {
			t.Fatal(err)
		}
	}); n > 0 {
		t.Errorf("a batch allocates %v times", n)
	}
}
