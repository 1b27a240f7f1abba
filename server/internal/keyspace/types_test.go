package keyspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

var coreTypes = []*datatypes.Type{list.Type, set.Type, zset.Type, hash.Type, stream.Type, array.Type}

// A numbered is a value of any type at all.
type numbered struct {
	array.Array
	of *datatypes.Type
}

func (n *numbered) Type() *datatypes.Type { return n.of }

func manyTypes(n int) (types []*datatypes.Type) {
	for i := range n {
		t := &datatypes.Type{Name: fmt.Sprint("type", i), KeepEmpty: true}
		t.New = func() datatypes.Value { return &numbered{of: t} }
		types = append(types, t)
	}
	return types
}

func TestEveryCodeHoldsItsOwnType(t *testing.T) {
	types := manyTypes(MaxTypes)
	space := New(1, nil, types)
	var e Entry
	for _, of := range types {
		space.DB(0).Find(&e, []byte(of.Name))
		e.Edit(of)
		space.DB(0).Commit(e.Key)
		space.Release()
	}
	for of, lengths := range space.DB(0).Lengths {
		if space.DB(0).Find(&e, []byte(of.Name)); of != datatypes.String && (e.Type() != of || e.Value().Type() != of || lengths[0] != 1) {
			t.Errorf("the key of %v is a %v, and is counted %d times", of, e.Type(), lengths[0])
		}
	}
	if n := len(space.DB(0).lengths); n != 1+MaxTypes {
		t.Errorf("%d types are counted", n)
	}
}

func TestAnUnregisteredTypeIsRefused(t *testing.T) {
	space := New(1, nil, []*datatypes.Type{list.Type})
	var e Entry
	space.DB(0).Find(&e, []byte("k"))
	e.SetString([]byte("kept"), Plain, 0)
	for name, try := range map[string]func(){
		"Put":      func() { e.Put(Item{Value: new(stream.Stream)}) },
		"Edit":     func() { var e Entry; space.DB(0).Find(&e, nil); e.Edit(set.Type) },
		"Restore":  func() { space.Restore(New(1, nil, coreTypes).Snapshot()) },
		"too many": func() { New(1, nil, manyTypes(MaxTypes+1)) },
	} {
		func() {
			defer func() {
				if text, _ := recover().(string); !strings.HasPrefix(text, "keyspace: ") {
					t.Errorf("%s was not refused", name)
				}
			}()
			try()
		}()
		if space.Release(); space.DB(0).Len() != 1 || string(space.DB(0).Record(e.Key).Bytes()) != "kept" {
			t.Errorf("%s changed the database", name)
		}
	}
}
