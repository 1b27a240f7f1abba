package keyspace

import (
	"fmt"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/stream"
)

func TestManyOpenEditsAreFoundWithoutAScan(t *testing.T) {
	space := New(1, nil, coreTypes)
	find := func(i int) *Entry {
		e := new(Entry)
		space.DB(i%2).Find(e, fmt.Append(nil, i/2))
		return e
	}
	for range 2 { // nothing of one command is left for the next
		opened := make([]datatypes.Value, 200)
		for i := range opened {
			opened[i] = find(i).Edit(stream.Type)
			if scanned := len(space.edits) - space.edited.covers; scanned > scannedEdits {
				t.Fatalf("a lookup scans %d edits", scanned)
			}
		}
		for i := 0; i < len(opened); i += 3 {
			find(i).Delete()
		}
		for i, before := range opened {
			now := find(i).Edit(stream.Type)
			if deleted := i%3 == 0; (now != before) != deleted {
				t.Fatalf("key %d: deleted is %v, but a new edit is %v", i, deleted, now != before)
			}
			opened[i] = now
		}
		for i, before := range opened {
			if find(i).Edit(stream.Type) != before {
				t.Fatalf("key %d was opened twice", i)
			}
		}
		space.Release()
	}
}
