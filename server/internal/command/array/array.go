package array

import (
	"math"
	"strconv"

	"github.com/understudy-db/understudy/datatypes/array"
	"github.com/understudy-db/understudy/server/internal/command/handler"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

const errArrayIndex engine.Error = "ERR invalid array index"

func takeArrayIndex(a *engine.Args) uint64 {
	index, ok := handler.ParseUnsigned(a.Bytes())
	if !ok || index > array.MaxIndex {
		a.Fail(errArrayIndex)
	}
	return index
}

// fewIndexes is how many indexes a command holds without allocating.
const fewIndexes = 32

// appendArrayIndexes takes the arguments that are left, of which every step-th is an index.
func appendArrayIndexes(indexes []uint64, a *engine.Args, step int) []uint64 {
	for a.More() {
		if indexes = append(indexes, takeArrayIndex(a)); step > 1 {
			a.Take(step - 1)
		}
	}
	return indexes
}

// replyUnsigned writes an integer, or a big number if it is too great for one.
func replyUnsigned(w *resp.Writer, n uint64) {
	if n > math.MaxInt64 {
		w.BigNumber(strconv.FormatUint(n, 10))
	} else {
		w.Int64(int64(n))
	}
}

// readArray gives an empty array for a missing key. It fails first with any error in the arguments taken so far.
func readArray(c *call, key []byte) (*array.Array, error) {
	if err := c.Args.Err(); err != nil {
		return nil, err
	}
	arr, err := arrays.Read(c, key)
	if arr == nil {
		arr = new(array.Array)
	}
	return arr, err
}

// ARSET key index value [value ...]
func arset(c *call) error {
	key, index, values := c.Args.Key(), takeArrayIndex(&c.Args), c.Args.Rest()
	if err := c.Args.Err(); err != nil {
		return err
	}
	if uint64(len(values)-1) > array.MaxIndex-index {
		return engine.Error("ERR array index overflow")
	}
	arr, err := arrays.Create(c, key)
	if err != nil {
		return err
	}
	added := arr.Set(index, values...)
	c.Changed(key, arrayEvent("arset").Times(len(values)))
	return c.Reply.Int(added)
}

// ARMSET key index value [index value ...]
func armset(c *call) error {
	a := &c.Args
	key := a.Key()
	if a.Len()%2 != 0 {
		return c.ArityError()
	}
	pairs := a.All()[a.Pos():]
	indexes := appendArrayIndexes(make([]uint64, 0, fewIndexes), a, 2)
	if err := a.Err(); err != nil {
		return err
	}
	arr, err := arrays.Create(c, key)
	if err != nil {
		return err
	}
	before := arr.Len()
	for i, index := range indexes {
		arr.Set(index, pairs[2*i+1])
	}
	c.Changed(key, arrayEvent("armset").Times(len(indexes)))
	return c.Reply.Int(arr.Len() - before)
}

// ARGET key index
func arget(c *call) error {
	arr, err := readArray(c, c.Args.Key())
	if err != nil {
		return err
	}
	index := takeArrayIndex(&c.Args)
	if err := c.Args.Err(); err != nil {
		return err
	}
	return c.Reply.BulkOrNull(arr.Get(index, new(array.Digits)))
}

// ARMGET key index [index ...]
func armget(c *call) error {
	arr, err := readArray(c, c.Args.Key())
	if err != nil {
		return err
	}
	var room array.Digits
	for c.Reply.Array(c.Args.Len()); c.Args.More(); {
		c.Reply.BulkOrNull(arr.Get(takeArrayIndex(&c.Args), &room))
	}
	return c.Args.Err()
}

// ARGETRANGE key start end
func argetrange(c *call) error {
	const most = 1_000_000
	key, from, to := c.Args.Key(), takeArrayIndex(&c.Args), takeArrayIndex(&c.Args)
	arr, err := readArray(c, key)
	if err != nil {
		return err
	}
	distance := func(index uint64) uint64 { return max(from, index) - min(from, index) }
	if distance(to) >= most {
		return engine.Errorf("ERR range exceeds maximum of %d items", most)
	}
	c.Reply.Array(int(distance(to)) + 1)
	var written uint64
	for index, value := range arr.Range(from, to) {
		for ; written < distance(index); written++ {
			c.Reply.Null()
		}
		c.Reply.Bulk(value)
		written++
	}
	for ; written <= distance(to); written++ {
		c.Reply.Null()
	}
	return nil
}

// ARDEL key index [index ...]
func ardel(c *call) error { return deleteFromArray(c, "ardel", 1) }

// ARDELRANGE key start end [start end ...]
func ardelrange(c *call) error { return deleteFromArray(c, "ardelrange", 2) }

// deleteFromArray removes ranges, each given by one index or by two.
func deleteFromArray(c *call, event string, width int) error {
	a := &c.Args
	key := a.Key()
	if a.Len()%width != 0 {
		return c.ArityError()
	}
	indexes := appendArrayIndexes(make([]uint64, 0, fewIndexes), a, 1)
	if err := a.Err(); err != nil {
		return err
	}
	arr, err := arrays.Edit(c, key)
	if arr == nil {
		return handler.ZeroUnless(c, err)
	}
	deleted := 0
	for i := 0; i < len(indexes); i += width {
		from, to := indexes[i], indexes[i+width-1]
		deleted += arr.Delete(min(from, to), max(from, to))
	}
	if deleted > 0 {
		c.Changed(key, arrayEvent(event).Times(deleted))
	}
	return c.Reply.Int(deleted)
}

// ARLEN key
func arlen(c *call) error {
	arr, err := readArray(c, c.Args.Key())
	if err != nil {
		return err
	}
	replyUnsigned(c.Reply, arr.Span())
	return nil
}

// ARCOUNT key
func arcount(c *call) error {
	arr, err := readArray(c, c.Args.Key())
	if err != nil {
		return err
	}
	return c.Reply.Int(arr.Len())
}

// ARINSERT key value [value ...]
func arinsert(c *call) error {
	key, values := c.Args.Key(), c.Args.Rest()
	arr, err := arrays.Create(c, key)
	if err != nil {
		return err
	}
	if uint64(len(values)) > math.MaxUint64-arr.Next {
		return engine.Error("ERR insert index overflow")
	}
	arr.Set(arr.Next, values...)
	arr.Next += uint64(len(values))
	c.Changed(key, arrayEvent("arinsert").Times(len(values)))
	replyUnsigned(c.Reply, arr.Next-1)
	return nil
}

// ARRING key size value [value ...]
func arring(c *call) error {
	key, size, values := c.Args.Key(), c.Args.Int64Or("ERR invalid size"), c.Args.Rest()
	if size <= 0 {
		c.Args.Fail(engine.Error("ERR size must be positive"))
		return c.Args.Err()
	}
	arr, err := arrays.Create(c, key)
	if err != nil {
		return err
	}
	arr.FitRing(uint64(size))
	for _, value := range values {
		index := arr.Next % uint64(size)
		arr.Set(index, value)
		arr.Next = index + 1
	}
	c.Changed(key, arrayEvent("arring").Times(len(values)))
	replyUnsigned(c.Reply, arr.Next-1)
	return nil
}

// ARNEXT key
func arnext(c *call) error {
	arr, err := readArray(c, c.Args.Key())
	if err != nil {
		return err
	}
	if arr.Next > array.MaxIndex {
		return c.Reply.Null()
	}
	replyUnsigned(c.Reply, arr.Next)
	return nil
}

// ARSEEK key index
func arseek(c *call) error {
	key := c.Args.Key()
	next, ok := handler.ParseUnsigned(c.Args.Bytes())
	if !ok {
		return errArrayIndex
	}
	arr, err := arrays.Edit(c, key)
	if arr == nil {
		return handler.ZeroUnless(c, err)
	}
	arr.Next = next
	c.Changed(key, arrayEvent("arseek"))
	return c.Reply.Int(1)
}

// ARLASTITEMS key count [REV]
func arlastitems(c *call) error {
	a := &c.Args
	key, count := a.Key(), a.Int64Or("ERR invalid COUNT")
	if count <= 0 && a.Err() == nil {
		return c.Reply.Array(0)
	} else if a.Len() > 1 {
		a.Fail(c.ArityError())
	}
	newestFirst := a.Flag("REV")
	a.Fail(a.Done())
	arr, err := readArray(c, key)
	if err != nil {
		return err
	}
	// The slots run back from the cursor, and on from the end of the array.
	span := arr.Span()
	n, next := min(uint64(count), uint64(arr.Len())), arr.Next
	var room array.Digits
	c.Reply.Array(int(n))
	for i := range n {
		back := n - i
		if newestFirst {
			back = i + 1
		}
		index := next - back
		if back > next {
			index += span
		}
		c.Reply.BulkOrNull(arr.Get(index, &room))
	}
	return nil
}
