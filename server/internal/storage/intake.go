package storage

import (
	"fmt"
	"slices"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/persistence"
	"github.com/understudy-db/understudy/server/internal/keyspace"
)

// An intake passes a file's keys to a Loader in batches. Finding a new key's slot is a cache miss, which
// a batch can overlap; and from the second batch on, a goroutine stores one while the next is being read.
type intake struct {
	loader      *Loader
	filling     *keyBatch
	full, empty chan *keyBatch     // nil until the goroutine starts; it closes empty
	views       []datatypes.Packer // one of each type that has been seen
	err         error              // the first; the goroutine's while it runs
}

type keyBatch struct {
	keys  []persistence.Key
	names [][]byte
	bytes []byte
}

const (
	batchKeys    = 256
	batchBytes   = 256 << 10
	batchesAhead = 8
)

// take copies what is transient. A small collection travels as its packed bytes, with a value of its type to unpack them into.
func (in *intake) take(key *persistence.Key) error {
	b, held := in.filling, *key
	if packer, ok := key.Value.(datatypes.Packer); ok {
		if packed, small := packer.Packed(); small && len(packed) > 0 && len(packed) <= keyspace.MaxPacked {
			held.Bytes, held.Value = packed, in.view(packer.Type())
		}
	}
	start := len(b.bytes)
	b.bytes = append(append(b.bytes, held.Name...), held.Bytes...)
	held.Name, held.Bytes = b.bytes[start:start+len(key.Name)], b.bytes[start+len(key.Name):]
	if b.keys, b.names = append(b.keys, held), append(b.names, held.Name); len(b.keys) == batchKeys || len(b.bytes) >= batchBytes {
		in.send()
	}
	return nil
}

func (in *intake) view(t *datatypes.Type) datatypes.Packer {
	i := slices.IndexFunc(in.views, func(v datatypes.Packer) bool { return v.Type() == t })
	if i < 0 {
		i, in.views = len(in.views), append(in.views, t.New().(datatypes.Packer))
	}
	return in.views[i]
}

func (in *intake) send() {
	if in.full == nil {
		in.full, in.empty = make(chan *keyBatch, batchesAhead), make(chan *keyBatch, batchesAhead+1)
		for range batchesAhead {
			in.empty <- new(keyBatch)
		}
		go func() {
			defer close(in.empty)
			for b := range in.full {
				in.store(b)
				in.empty <- b
			}
		}()
	}
	in.full <- in.filling
	in.filling = <-in.empty
}

func (in *intake) store(b *keyBatch) {
	defer func() {
		if cause := recover(); cause != nil {
			in.err = fmt.Errorf("internal error while loading: %v", cause)
		}
		b.keys, b.names, b.bytes = b.keys[:0], b.names[:0], b.bytes[:0]
	}()
	const prefetched = 64
	for i := 0; i < len(b.keys) && in.err == nil; i++ {
		key, l := &b.keys[i], in.loader
		if i%prefetched == 0 && key.DB < l.databases {
			l.data.DB(key.DB).Prefetch(b.names[i:min(i+prefetched, len(b.names))])
		}
		if key.Value != nil && len(key.Bytes) > 0 {
			key.Value.(datatypes.Packer).Unpack(key.Bytes)
		}
		if err := l.put(key); err != nil {
			in.err = key.Fault(err)
		}
	}
}

// finish stores what is left, and returns the first error.
func (in *intake) finish() error {
	if in.full != nil {
		close(in.full)
		for range in.empty {
		}
	}
	in.store(in.filling)
	return in.err
}
