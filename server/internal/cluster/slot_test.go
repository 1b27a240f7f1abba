package cluster

import "testing"

func TestSlot(t *testing.T) {
	// The first is the check value of CRC-16/XMODEM.
	for key, want := range map[string]int{"123456789": 0x31c3, "": 0, "b": 3300, "x{b}y": 3300, "{b}{c}": 3300} {
		if got := Slot([]byte(key)); got != want {
			t.Errorf("%q is in slot %d, want %d", key, got, want)
		}
	}
	for key, want := range map[string]string{"{}{b}": "", "{b": "", "b}{": "", "{{b}}": "{b"} {
		if tag, _ := hashTag([]byte(key)); string(tag) != want {
			t.Errorf("%q has the tag %q, want %q", key, tag, want)
		}
	}
}

func TestPatternKeepsTo(t *testing.T) {
	for pattern, want := range map[string]bool{"{b}*": true, "w{b}*->f": true, "b": true, "*{b}": false, "{c}*": false, "{b*}": false, "b*": false} {
		if got := PatternKeepsTo([]byte(pattern), []byte("b")); got != want {
			t.Errorf("%q: got %v", pattern, got)
		}
	}
}

func TestShardsShareEverySlot(t *testing.T) {
	for _, shards := range []int{1, 2, 3, 7, 256} {
		l, next := NewTopology(shards, 0).Layout(), 0
		for shard := range shards {
			ranges := l.RangesOf(shard)
			if len(ranges) != 1 || ranges[0].First != next {
				t.Fatalf("shard %d of %d has %v, want one range from %d", shard, shards, ranges, next)
			}
			if next = ranges[0].Last + 1; (next-ranges[0].First-Slots/shards)&^1 != 0 {
				t.Errorf("shard %d of %d has an uneven share: %v", shard, shards, ranges)
			}
		}
		if next != Slots {
			t.Errorf("%d shards have %d slots", shards, next)
		}
	}
}
