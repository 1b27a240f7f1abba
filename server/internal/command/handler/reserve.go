package handler

import (
	"github.com/understudy-db/understudy/datatypes/set"
)

// A SizeBound takes the next operand's size into the most that an operation's result can take.
type SizeBound func(bound, size int) int

// UnionBound is a SizeBound, as the next two are.
func UnionBound(bound, size int) int        { return bound + size }
func IntersectionBound(bound, size int) int { return min(bound, size) }
func DifferenceBound(bound, _ int) int      { return bound }

// ReserveResult asks for the memory to combine operands, of which there is at least one.
func ReserveResult[T any](c *call, operands []T, sizeOf func(T) int, next SizeBound) error {
	bound := sizeOf(operands[0])
	for _, operand := range operands[1:] {
		bound = next(bound, sizeOf(operand))
	}
	if len(operands) > 2 { // a key may be named many times
		bound = min(bound, c.DB.Size())
	}
	return c.Reserve(bound)
}

// SizeOfSet takes nil for a missing set.
func SizeOfSet(s *set.Set) int {
	if s == nil {
		return 0
	}
	return s.Size()
}
