package keyspace

import "testing"

func TestItemsStopsWhenAsked(t *testing.T) {
	db := New(1, nil, coreTypes).DB(0)
	var e Entry
	for _, key := range []string{"a", "b"} {
		db.Find(&e, []byte(key))
		e.SetString(nil, Plain, 0)
	}
	seen := 0
	db.Items()(func([]byte, Item) bool {
		seen++
		return false
	})
	if seen != 1 {
		t.Errorf("%d items came, want 1", seen)
	}
}
