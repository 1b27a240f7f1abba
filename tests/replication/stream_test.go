package replication

import "testing"

// XSETID can lower a stream's count of entries below what a group has read, which XGROUP SETID cannot restate alone.
func TestGroupThatHasReadMoreThanWasAdded(t *testing.T) {
	for name, second := range map[string]starter{"ours": ours, "Redis follows": redis} {
		t.Run(name, func(t *testing.T) {
			primary, replica := ours(t), second(t)
			replica.follow(primary)
			for _, line := range []string{
				"XGROUP CREATE x g 0 MKSTREAM", "XADD x 1 f v", "XADD x 2 f v", "XREADGROUP GROUP g c STREAMS x >",
				"XDEL x 1", "XSETID x 9 ENTRIESADDED 1", "XCLAIM x g c 0 7 LASTID 8",
			} {
				primary.do(line)
			}
			primary.is("WAIT 1 0", "1")
			for _, n := range []*node{primary, replica} {
				n.is("XINFO GROUPS x", `"last-delivered-id", "8-0", "entries-read", 2`)
				n.is("XINFO STREAM x", `"entries-added", 1`)
			}
		})
	}
}
