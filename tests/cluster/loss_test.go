package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/understudy-db/understudy/server"
	"github.com/understudy-db/understudy/tests/internal/require"
)

// killed is what a kill would leave if it found the folder of each of two shards as it is in the given dir.
func killed(t *testing.T, dirs ...string) string {
	t.Helper()
	to := t.TempDir()
	for shard, dir := range dirs {
		folder := fmt.Sprint("shards-2-node-", shard)
		require.NoError(t, os.CopyFS(filepath.Join(to, folder), os.DirFS(filepath.Join(dir, folder))))
	}
	return to
}

func TestKillAroundAMoveLosesNoKey(t *testing.T) {
	const key = "b" // of shard 0
	for _, mode := range [][2]string{{"appendonly", "yes"}, {"save", "3600 1"}} {
		for _, halfway := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				open := func(dir string) *server.Cluster {
					c := server.RunCluster(t, 2, 0, server.Config("port", "0"), server.Config("dir", dir), server.Config(mode[0], mode[1]))
					synctest.Wait()
					return c
				}
				survives := func(want string, dirs ...string) {
					t.Helper()
					c := open(killed(t, dirs...))
					defer c.Close()
					do(t, c, want, "GET", key)
					do(t, c.Shard(1)[0], "0", "DBSIZE")
				}
				dir := t.TempDir()
				c := open(dir)
				for from, value := range []string{"there", "back"} {
					giver, taker := c.Shard(from)[0], c.Shard(1 - from)[0]
					do(t, c, "OK", "SET", key, value)
					do(t, giver, "OK", "SAVE")
					before := killed(t, dir, dir)
					if halfway {
						require.NoError(t, c.MoveSlotHalfway(server.Slot(key), taker, key))
					} else {
						require.NoError(t, c.MoveSlot(server.Slot(key), taker))
					}
					inBoth := []string{dir, dir}
					inBoth[from] = before
					survives(value, inBoth...)

					// The giver's files must not bring back an older value.
					do(t, taker, "OK", "SET", key, value+" again")
					do(t, taker, "OK", "SAVE")
					survives(value+" again", dir, dir)
					if halfway {
						require.NoError(t, c.MoveSlot(server.Slot(key), taker))
					}
				}
			})
		}
	}
}

func TestKillAfterAMoveLosesNoKey(t *testing.T) {
	for _, mode := range [][2]string{{"appendonly", "yes"}, {"save", "3600 1"}} {
		synctest.Test(t, func(t *testing.T) {
			open := func(dir string) *server.Cluster {
				c := server.RunCluster(t, 2, 0, server.Config("port", "0"), server.Config("dir", dir), server.Config(mode[0], mode[1]))
				synctest.Wait()
				return c
			}
			dir := t.TempDir()
			c := open(dir)
			giver := c.Owner("b")
			do(t, giver, "OK", "SET", "b", "v")
			require.NoError(t, c.MoveSlot(server.Slot("b"), c.Shard(1)[0]))
			do(t, giver, "OK", "SAVE")

			// The next start moves the key again, to its first owner.
			dir = killed(t, dir, dir)
			do(t, open(dir).Shard(1)[0], "OK", "SAVE")
			do(t, open(killed(t, dir, dir)), "v", "GET", "b")
		})
	}
}

func TestMoveThatCannotBeStoredChangesNothing(t *testing.T) {
	dir := t.TempDir()
	c := server.RunCluster(t, 2, 0, server.Config("port", "0"), server.Config("dir", dir), server.Config("save", "3600 1"))
	giver, taker := c.Shard(0)[0], c.Shard(1)[0]
	do(t, giver, "OK", "SET", "b", "v")
	obstacle := filepath.Join(dir, "shards-2-node-1", "dump.rdb")
	require.NoError(t, os.MkdirAll(filepath.Join(obstacle, "full"), 0o755))
	if c.MoveSlot(server.Slot("b"), taker) == nil {
		t.Error("the move succeeded")
	}
	require.NoError(t, os.RemoveAll(obstacle))
	do(t, giver, "v", "GET", "b")
	do(t, taker, "0", "DBSIZE")
}

func TestStoppedPrimaryLeavesItsWritesWithAPausedReplica(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := server.RunCluster(t, 3, 1, server.Config("port", "0"))
		primary, replica := c.Shard(0)[0], c.Shard(0)[1]
		do(t, replica, "OK", "CLIENT", "PAUSE", 3600000)
		do(t, c, "1", "INCR", "b")
		require.NoError(t, c.StopNode(primary))
		require.NoError(t, c.Failover(replica))
		do(t, c, "2", "INCR", "b")
	})
}
