package storage_test

import (
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/understudy-db/understudy/persistence/memfs"
	"github.com/understudy-db/understudy/server/internal/storage"
)

// Redis answers the command whose write finds the disk full, and refuses the next.
func TestFullDiskRefusesTheNextWrite(t *testing.T) {
	for _, policy := range []string{"everysec", "no"} {
		synctest.Test(t, func(t *testing.T) {
			fs := memfs.NewStrict()
			n := start(t, fs, logged, "appendfsync "+policy)
			other := n.dial()
			n.expect("INCR n", ":1")
			fs.Fail(0, math.MaxInt32)
			n.expect("SET long "+strings.Repeat("x", 1000), "+OK")
			n.expect("INCR n", "-MISCONF Errors writing to the AOF file")
			other.expect(`EVAL "return redis.call('INCR', 'n')" 0`, "-MISCONF")
			other.expect("GET n", "1")
			n.expect("INFO persistence", "aof_last_write_status:err")
			fs.Fail(0, 0)
			wait(time.Second)
			n.expect("INCR n", ":2")
			n.e.Close()
			start(t, fs.Crash(nil), logged).expect("STRLEN long", ":1000")
		})
	}
}

func TestNoWriteIsAcknowledgedAfterTheLastSave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := start(t, memfs.NewStrict(), "save 3600 1")
		n.e.Do(func() { storage.Of(n.e).Stop = func() {} })
		n.expect("SHUTDOWN", "closed")
		time.AfterFunc(time.Second, n.e.Close)
		if reply, _, err := n.e.NewSession(0).Do([][]byte{[]byte("INCR"), []byte("n")}); err == nil {
			t.Errorf("Go code got %v", reply)
		}
	})
}
