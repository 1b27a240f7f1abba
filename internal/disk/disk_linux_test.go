package disk

import "testing"

func TestAFolderThatCannotBeSyncedIsNoFailure(t *testing.T) {
	if err := (OS{}).SyncDir("/proc"); err != nil { // whose fsync gives EINVAL
		t.Error(err)
	}
	if (OS{}).SyncDir("/proc/missing") == nil {
		t.Error("a folder that is not there was synced")
	}
}
