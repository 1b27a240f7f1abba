package keyspace

import (
	"bytes"
	"fmt"
	"maps"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/understudy-db/understudy/datatypes"
	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/datatypes/hash"
	"github.com/understudy-db/understudy/datatypes/list"
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/stream"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// A ledgerKey is the model of a key. Element i of a collection is the number i; a string is length copies of fill.
type ledgerKey struct {
	kind          *datatypes.Type
	length        int
	fill          byte
	form          Form
	deadline      int64
	fieldDeadline int64 // of a hash's first field
	stamp         uint32
}

type ledger [3]map[string]ledgerKey

func (l ledger) clone() ledger { return ledger{maps.Clone(l[0]), maps.Clone(l[1]), maps.Clone(l[2])} }

func resizeCollection(env *datatypes.Env, v datatypes.Value, n int) {
	for v.Len() != n {
		grow, i := v.Len() < n, v.Len()
		if !grow {
			i--
		}
		element := fmt.Appendf(nil, "element:%020d", i)
		switch v := v.(type) {
		case *list.List:
			if v.Push(env, list.Back, element); !grow {
				v.Drop(env, list.Back, 2)
			}
		case *set.Set:
			if v.Add(env, element); !grow {
				v.Remove(element)
			}
		case *zset.Set:
			if v.Set(env, element, 1); !grow {
				v.Remove(element)
			}
		case *hash.Hash:
			if v.Update(env, element, nil); !grow {
				v.Delete(element)
			}
		case *array.Array:
			if v.Set(uint64(i), element); !grow {
				v.Delete(uint64(i), uint64(i))
			}
		case *stream.Stream:
			if id, _ := v.NextID(0); grow {
				v.Add(env, id, [][]byte{element, nil})
			} else {
				v.Delete(v.FirstID())
			}
		}
	}
}

// checkLedger recounts everything that a database keeps count of.
func checkLedger(t *testing.T, c *contents, model map[string]ledgerKey) {
	t.Helper()
	lengths := map[*datatypes.Type]*Histogram{datatypes.String: {}}
	for _, t := range coreTypes {
		lengths[t] = new(Histogram)
	}
	var expiring, hashes, boxed, boxedBytes int
	var due int64
	for key, item := range c.Items() {
		got := ledgerKey{kind: item.Type(), length: len(item.Bytes), form: item.Form, deadline: item.Deadline, stamp: c.Stamp(key)}
		if item.Value != nil {
			got.length = item.Value.Len()
			got.fieldDeadline, _ = nextFieldDeadline(item.Value)
		}
		want := model[string(key)]
		if got.fill = want.fill; got != want || bytes.Count(item.Bytes, []byte{want.fill}) != len(item.Bytes) {
			t.Fatalf("%s is %+v holding %.20q, want %+v", key, got, item.Bytes, want)
		}
		lengths[got.kind][bits.Len(uint(got.length))]++
		expiring, due, hashes = expiring+int(min(got.deadline, 1)), due+got.deadline, hashes+int(min(got.fieldDeadline, 1))
		if _, r := c.table.Find(key); Record(r).boxed() {
			if boxedBytes += item.Value.Size(); !c.boxes.get(Record(r).box()).shelved() {
				boxed++
			}
		}
	}
	for of, counted := range c.Lengths {
		if *counted != *lengths[of] {
			t.Fatalf("the lengths of type %v are %v, want %v", of, *counted, *lengths[of])
		}
		delete(lengths, of)
	}
	for of, uncounted := range lengths {
		if *uncounted != (Histogram{}) {
			t.Fatalf("the lengths of type %v are not counted", of)
		}
	}
	count, mean := c.Expiring()
	got := []int{c.Len(), count, int(mean), c.ExpiringHashes(), len(slices.Collect(c.Boxed())), c.Size() - c.table.Size()}
	if want := []int{len(model), expiring, int(due) / max(expiring, 1), hashes, boxed, boxedBytes}; !slices.Equal(got, want) {
		t.Fatalf("keys, deadlines, their mean, expiring hashes, boxes and their bytes are %v, want %v", got, want)
	}
}

type ledgerTrial struct {
	*testing.T
	env   *datatypes.Env
	space *Keyspace
	model ledger
	loans map[*[]byte]byte // with the byte that fills each
}

func (l *ledgerTrial) key() []byte {
	return fmt.Append(nil, "k", l.env.Rand.IntN(1+l.env.Rand.IntN(200)))
}

// change makes one change to key, as a command would.
func (l *ledgerTrial) change(db int, key []byte) {
	r := l.env.Rand
	var e, other Entry
	l.space.DB(db).Find(&e, key)
	k, exists := l.model[db][string(key)]
	if e.Type() != k.kind {
		l.Fatalf("%s is a %v, want %v", key, e.Type(), k.kind)
	} else if !exists {
		k.stamp = l.space.Stamp
	}
	// The entry must stay usable while another key comes and goes.
	l.space.DB(db).Find(&other, []byte("passing"))
	if r.IntN(4) == 0 {
		other.SetString(make([]byte, r.IntN(900)), Plain, 0)
		other.Delete()
	}
	size, fill, deadline := r.IntN(1<<r.IntN(15)), byte(r.Uint32()), r.Int64N(2)*r.Int64N(1000)
	if r.IntN(2) == 0 && k.kind == datatypes.String {
		size = k.length
	}
	switch op := r.IntN(16); {
	case op < 2:
		k = ledgerKey{datatypes.String, size, fill, Form(r.IntN(2)), deadline, 0, k.stamp}
		e.SetString(bytes.Repeat([]byte{fill}, size), k.form, deadline)
	case op < 3:
		k = ledgerKey{datatypes.String, size, fill, Edited, 0, 0, k.stamp}
		copy(e.BlankString(size), bytes.Repeat([]byte{fill}, size))
	case op < 8 && k.kind == datatypes.String:
		b, kept := e.EditString(size), min(size, k.length)
		if bytes.Count(b[:kept], []byte{k.fill})+bytes.Count(b[kept:], []byte{0}) != size {
			l.Fatalf("%+v, resized to %d, holds %q", k, size, b)
		}
		copy(b, bytes.Repeat([]byte{fill}, size))
		k.length, k.fill, k.form = size, fill, Edited
	case op < 8:
		if k, exists = l.edit(db, &e, k); !exists {
			delete(l.model[db], string(key))
			return
		}
	case !exists:
		return
	case op < 10:
		k.deadline = deadline
		e.SetDeadline(deadline)
	case op < 12:
		k.stamp = r.Uint32N(MaxStamp)
		if e.SetStamp(k.stamp); e.Size() < len(key)+k.length {
			l.Fatalf("%+v has the size %d", k, e.Size())
		}
		if k.kind == datatypes.String && k.length >= 4096 {
			e.Lend()
			lent := e.Bytes()
			l.loans[&lent] = k.fill
		}
	case op < 15:
		toDB, to := r.IntN(len(l.model)), l.key()
		if toDB == db && bytes.Equal(to, key) {
			return
		}
		l.space.DB(toDB).Find(&other, to)
		if l.model[toDB][string(to)] = k; op == 12 {
			e.Share()
			other.Put(e.Item())
			other.SetStamp(k.stamp)
			break
		}
		e.MoveTo(&other, e.Item())
		fallthrough
	default:
		if e.Delete() != (op == 15) || e.Found() {
			l.Fatalf("%s is not removed once", key)
		}
		delete(l.model[db], string(key))
		return
	}
	l.model[db][string(key)] = k
}

func (l *ledgerTrial) edit(db int, e *Entry, k ledgerKey) (_ ledgerKey, exists bool) {
	r, existed := l.env.Rand, k.kind != nil
	if !existed {
		k.kind = coreTypes[r.IntN(len(coreTypes))]
	}
	v := e.Edit(k.kind)
	if v.Len() != k.length {
		l.Fatalf("%+v has %d elements", k, v.Len())
	}
	for range 1 + r.IntN(2) { // a command may go on with a value after a commit
		k.length = r.IntN(1 << r.IntN(9))
		resizeCollection(l.env, e.Edit(k.kind), k.length)
		if h, ok := e.Edit(k.kind).(*hash.Hash); ok && k.length > 0 && r.IntN(3) == 0 {
			k.fieldDeadline = 1 + r.Int64N(1000)
			h.SetDeadline(fmt.Appendf(nil, "element:%020d", 0), k.fieldDeadline)
		}
		exists = k.length > 0 || k.kind == stream.Type
		want := map[[2]bool]Outcome{{false, true}: Created, {true, false}: Emptied}[[2]bool{existed, exists}]
		if got := l.space.DB(db).Commit(e.Key); got != want {
			l.Fatalf("committing %+v gives %d, want %d", k, got, want)
		}
		if existed = exists; !exists {
			break
		}
	}
	return k, exists
}

func TestAccountsOfEveryKindAgainstALedger(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 7))
	env := &datatypes.Env{Rand: r, ListMaxListpackSize: -2, SetMaxListpackEntries: 200, SetMaxListpackValue: 64,
		HashMaxListpackEntries: 200, HashMaxListpackValue: 64, ZsetMaxListpackEntries: 20, ZsetMaxListpackValue: 64}
	l := &ledgerTrial{T: t, env: env, space: New(7, r, coreTypes), model: ledger{{}, {}, {}}, loans: map[*[]byte]byte{}}
	snapshots, models := []*Snapshot{l.space.Snapshot()}, []ledger{l.model.clone()}
	for step := range 2500 {
		db := r.IntN(1 + r.IntN(len(l.model)))
		batch, spans := make([][][]byte, 1+r.IntN(6)), make([]Span, 6)
		for i := range batch {
			batch[i] = [][]byte{nil, l.key(), l.key()}
			spans[i] = []Span{{}, {First: 1, Last: 1, Step: 1}, {First: 1, Last: -1, Step: 1}, {First: 2, Last: 5, Step: 2}, {First: 3, Last: 3, Step: 1}}[r.IntN(5)]
		}
		l.space.DB(db).PrefetchBatch(batch, spans)
		for _, args := range batch {
			l.space.Stamp++
			switch op, other := r.IntN(1000), r.IntN(len(l.model)); {
			case op < 6:
				snapshots, models = append(snapshots, l.space.Snapshot()), append(models, l.model.clone())
			case op < 8:
				i := r.IntN(len(snapshots))
				l.space.Restore(snapshots[i])
				l.model = models[i].clone()
			case op < 14:
				l.space.Swap(db, other)
				l.model[db], l.model[other] = l.model[other], l.model[db]
			case op < 15:
				l.space.DB(other).Clear()
				l.model[other] = map[string]ledgerKey{}
			}
			l.change(db, args[1])
			if l.space.Release(); r.IntN(4) > 0 {
				l.space.Tidy()
			}
			l.space.Step(1)
		}
		if l.space.EndBatch(); step%10 == 0 {
			l.checkAll()
		}
	}
	for i, snapshot := range snapshots {
		keys := 0
		for db, frozen := range snapshot.All() {
			checkLedger(t, &frozen.contents, models[i][db])
			keys += frozen.Len()
		}
		for db := range len(l.model) + 1 {
			if got := l.space.DB(0).TypeOf(snapshot.Record(db, []byte("k0"))); db < len(l.model) && got != models[i][db]["k0"].kind {
				t.Errorf("snapshot %d has a %v in database %d", i, got, db)
			}
		}
		if keys != len(models[i][0])+len(models[i][1])+len(models[i][2]) {
			t.Errorf("snapshot %d has %d keys", i, keys)
		}
	}
	for loan, fill := range l.loans {
		if bytes.Count(*loan, []byte{fill}) != len(*loan) {
			t.Fatal("bytes on loan were changed")
		}
	}
}

func (l *ledgerTrial) checkAll() {
	size := 0
	for db, model := range l.model {
		checkLedger(l.T, &l.space.DB(db).contents, model)
		if len(model) > 0 {
			size += l.space.DB(db).Size()
		}
		key, record := l.space.DB(db).RandomExpiring()
		if expiring, _ := l.space.DB(db).Expiring(); (expiring > 0) != (model[string(key)].deadline != 0) || record.Deadline() != model[string(key)].deadline {
			l.Fatalf("drew %q of %d keys with deadlines", key, expiring)
		}
		for _, k := range model {
			for _, at := range []int64{k.deadline, k.fieldDeadline} {
				if at != 0 && at < l.space.Soonest() {
					l.Fatalf("%+v is due before %d", k, l.space.Soonest())
				}
			}
		}
	}
	if l.space.Size() != size {
		l.Fatalf("the size is %d, want %d", l.space.Size(), size)
	}
}

func TestRareDeadlinesAreStillDrawn(t *testing.T) {
	space := New(1, rand.New(rand.NewPCG(1, 1)), coreTypes)
	db, drawn := space.DB(0), map[string]int{}
	for i := range 5000 {
		var e Entry
		db.Find(&e, fmt.Append(nil, i))
		e.SetString(nil, Plain, int64(i%1000/999*i))
	}
	for range 500 {
		key, _ := db.RandomExpiring()
		drawn[string(key)]++
	}
	for i := 999; i < 5000; i += 1000 {
		if n := drawn[fmt.Sprint(i)]; n < 60 || n > 140 {
			t.Fatalf("500 draws gave %v", drawn)
		}
	}
}
