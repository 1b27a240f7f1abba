// Package planted is what the code calls where the mutation command has planted a fault. Only that
// command's overlay refers to it. Each function gives the right result unless its fault is the one turned on.
package planted

import (
	"cmp"
	"os"
	"strconv"
)

// The environment variables that steer a process with faults in it, and its children.
const (
	FaultVariable   = "UNDERSTUDY_PLANTED_FAULT"   // the number of the fault to turn on, from 1
	ReachedVariable = "UNDERSTUDY_PLANTED_REACHED" // a file with a byte for each fault, set where it would matter
)

var (
	active, _ = strconv.Atoi(os.Getenv(FaultVariable))
	reached   = share(os.Getenv(ReachedVariable))
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

type number interface {
	integer | ~float32 | ~float64
}

// On reports whether the fault is turned on, and notes that it was reached.
func On(id int) bool {
	if id < len(reached) {
		reached[id] = 1
	}
	return id == active
}

// pick counts a fault as reached only where it gives another value.
func pick[T comparable](id int, right, wrong T) T {
	if right != wrong && On(id) {
		return wrong
	}
	return right
}

func Negate(id int, b bool) bool { return b != On(id) }
func Never(id int, b bool) bool  { return b && !On(id) }

func And(id int, a bool, b func() bool) bool {
	if a {
		return b() || On(id)
	}
	return On(id) && b()
}

func Or(id int, a bool, b func() bool) bool {
	if a {
		return !On(id) || b()
	}
	return b() && !On(id)
}

func Less[T cmp.Ordered](id int, a, b T) bool    { return pick(id, a < b, a <= b) }
func AtMost[T cmp.Ordered](id int, a, b T) bool  { return pick(id, a <= b, a < b) }
func Greater[T cmp.Ordered](id int, a, b T) bool { return pick(id, a > b, a >= b) }
func AtLeast[T cmp.Ordered](id int, a, b T) bool { return pick(id, a >= b, a > b) }

func OneMore[T integer](id int, a T) T { return pick(id, a, a+1) }
func OneLess[T integer](id int, a T) T { return pick(id, a, a-1) }

func Add[T number](id int, a, b T) T        { return pick(id, a+b, a-b) }
func Subtract[T number](id int, a, b T) T   { return pick(id, a-b, a+b) }
func Multiply[T number](id int, a, b T) T   { return pick(id, a*b, a+b) }
func Divide[T number](id int, a, b T) T     { return pick(id, a/b, a*b) }
func Remainder[T integer](id int, a, b T) T { return pick(id, a%b, a/b) }
func BitAnd[T integer](id int, a, b T) T    { return pick(id, a&b, a|b) }
func BitOr[T integer](id int, a, b T) T     { return pick(id, a|b, a&b) }
func BitXor[T integer](id int, a, b T) T    { return pick(id, a^b, a|b) }
func BitClear[T integer](id int, a, b T) T  { return pick(id, a&^b, a&b) }

func ShiftLeft[T, N integer](id int, a T, n N) T  { return pick(id, a<<n, a>>n) }
func ShiftRight[T, N integer](id int, a T, n N) T { return pick(id, a>>n, a<<n) }
