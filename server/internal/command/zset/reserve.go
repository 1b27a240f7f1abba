package zset

import (
	"github.com/understudy-db/understudy/datatypes/zset"
	"github.com/understudy-db/understudy/server/internal/command/handler"
)

func sizeOfScored(in zset.Input) int {
	if in.Sorted != nil {
		return in.Sorted.Size()
	}
	return handler.SizeOfSet(in.Plain)
}

// scoredEntryCost is about what a large sorted set takes for each member, beside its bytes.
const scoredEntryCost = 48

// reserveMembers asks for the memory to copy n members of a sorted set.
func reserveMembers(c *call, z *zset.Set, n int) error {
	if n <= 0 {
		return nil
	}
	return c.Reserve(n * (z.Size() / z.Len()))
}
