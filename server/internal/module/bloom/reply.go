package bloom

import (
	"errors"

	"github.com/understudy-db/understudy/datatypes/paged"
	"github.com/understudy-db/understudy/server/internal/engine"
	"github.com/understudy-db/understudy/server/internal/resp"
)

// A figure is one line of an INFO command.
type figure struct {
	name  string
	value int64
}

func replyFigures(c *call, figures ...figure) error {
	c.Reply.Map(len(figures))
	for _, f := range figures {
		c.Reply.Status(f.name)
		c.Reply.Int64(f.value)
	}
	return nil
}

// replyEach answers for each argument that is left, or for the one argument of a command that takes no more.
func replyEach(c *call, test func(item []byte) bool) error {
	if takesMany(c) {
		c.Reply.Array(c.Args.Len())
	}
	for _, item := range c.Args.Rest() {
		c.Reply.Bool(test(item))
	}
	return nil
}

// replyCounts gives the count of each argument that is left.
func replyCounts(c *call, count func(item []byte) uint32) error {
	c.Reply.Array(c.Args.Len())
	for _, item := range c.Args.Rest() {
		c.Reply.Int64(int64(count(item)))
	}
	return nil
}

func takesMany(c *call) bool { return c.Command.Arity < 0 }

// replyChunk answers SCANDUMP with the bytes from an offset in one layer, after the iterator that follows them.
func replyChunk(c *call, iterator int64, layer *paged.Bytes, from int) error {
	n := min(layer.Len()-from, maxChunk)
	c.Reply.Array(2)
	c.Reply.Int64(iterator + int64(n))
	return c.Reply.BulkFrom(n, func(dst []byte) []byte { return layer.AppendTo(dst, from, n) })
}

const maxChunk = 16 << 20

// replyHeader answers the first SCANDUMP.
func replyHeader(c *call, header []byte) error {
	c.Reply.Array(2)
	c.Reply.Int(1)
	return c.Reply.Bulk(header)
}

// propagateDone propagates a command that has stopped early without the arguments that it left, or if it did nothing, not at all.
func propagateDone(c *call, done, left int) {
	if c.PreventPropagation(); done > 0 {
		args := c.Args.All()
		c.AlsoPropagate(args[0]).All(args[1 : len(args)-left])
	}
}

// addItems calls add, which replies unless it fails, for each argument that is left. failure words an error, and
// says whether it ends the command. A command of one item fails with that error; any other gives it as an element.
func addItems(c *call, add func(item []byte) error, failure func(error) (reply engine.Error, final bool)) error {
	items, start := c.Args.Rest(), c.Reply.Mark()
	for i, item := range items {
		err := add(item)
		if err == nil {
			continue
		}
		reply, final := failure(err)
		// The budget's refusal is final too, since a replica would not be refused.
		if final = final || !takesMany(c) || errors.Is(err, engine.ErrOverBudget); final {
			propagateDone(c, i, len(items)-i)
		}
		if !takesMany(c) {
			return reply
		} else if c.Fail(reply); final {
			items = items[:i+1]
			break
		}
	}
	if !takesMany(c) {
		return nil
	}
	return c.Reply.Enclose(start, (*resp.Writer).Array, len(items))
}
