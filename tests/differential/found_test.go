package differential

import "testing"

// An approximate trim can leave a node whose entries are all deleted, and Redis refuses a payload that has one.
func TestRedisRestoresAStreamWithAnEmptiedNode(t *testing.T) {
	f := startFuzzer(t)
	v := f.try(episode{crossRestore: true, steps: []step{{calls: []call{
		fixed("XADD", "x", "5-0", "f", "v"), fixed("XADD", "x", "9-0", "f", "v"), fixed("XDEL", "x", "9-0"),
		fixed("XTRIM", "x", "MINID", "~", "9", "DELREF"),
	}}}})
	if v.difference != nil {
		t.Error(v.difference)
	}
}
