package command

import (
	"github.com/understudy-db/understudy/datatypes/set"
	"github.com/understudy-db/understudy/datatypes/zset"
)

// A sizeBound takes the next operand's size into the most that an operation's result can take.
type sizeBound func(bound, size int) int

func unionBound(bound, size int) int        { return bound + size }
func intersectionBound(bound, size int) int { return min(bound, size) }
func differenceBound(bound, _ int) int      { return bound }

// reserveResult asks for the memory to combine operands, of which there is at least one.
func reserveResult[T any](c *call, operands []T, sizeOf func(T) int, next sizeBound) error {
	bound := sizeOf(operands[0])
	for _, operand := range operands[1:] {
		bound = next(bound, sizeOf(operand))
	}
	if len(operands) > 2 { // a key may be named many times
		bound = min(bound, c.DB.Size())
	}
	return c.Reserve(bound)
}

func sizeOfSet(s *set.Set) int {
	if s == nil {
		return 0
	}
	return s.Size()
}

func sizeOfScored(in zset.Input) int {
	if in.Sorted != nil {
		return in.Sorted.Size()
	}
	return sizeOfSet(in.Plain)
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
