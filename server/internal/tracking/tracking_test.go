package tracking

import (
	"fmt"
	"slices"
	"testing"
)

func TestTableTellsEachReaderOnce(t *testing.T) {
	var table Table
	for _, client := range []int64{3, 1, 3} {
		for _, key := range []string{"a", "b", "c"} {
			table.Remember([]byte(key), client)
		}
	}
	if got := table.Take([]byte("a")); !slices.Equal(got, []int64{1, 3}) || table.Take([]byte("a")) != nil {
		t.Errorf("a was read by %v", got)
	}
	told := 0
	table.Trim(1, func(_ []byte, readers []int64) { told += len(readers) })
	if told != 2 || table.Keys() != 1 || table.Items() != 2 {
		t.Errorf("told %d, leaving %d keys and %d items", told, table.Keys(), table.Items())
	}
}

func TestBroadcasts(t *testing.T) {
	var b Broadcasts
	b.Follow("b", 1)
	b.Follow("", 2)
	b.Follow("a", 1)
	b.Follow("c", 3)
	b.Changed([]byte("b2"), 2)
	b.Changed([]byte("b1"), 1)
	b.Changed([]byte("c"), 0)
	b.Leave(3)
	var got []string
	for range 2 {
		b.Flush(func(client int64) bool { return client == 2 }, func(client int64, keys []string) { got = append(got, fmt.Sprint(client, keys)) })
	}
	if want := []string{"2 [b1 c]", "1 [b1 b2]"}; !slices.Equal(got, want) || b.Prefixes() != 3 {
		t.Errorf("got %q with %d prefixes, want %q", got, b.Prefixes(), want)
	}
}
